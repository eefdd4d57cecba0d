import { familyOf } from '../model/address.ts';
import type { AgentInfo } from '../model/inventory.ts';
import type { Settings } from '../config/schema.ts';
import { VARIANTS } from '../model/terms.ts';
import { ipsOf, portNamed } from './objects/fields.ts';
import type { Slice } from './objects/slice.ts';

/** One for each endpoint, so a dual-stack agent comes twice. */
export function agentsInSlices(slices: readonly Slice[], settings: Settings): AgentInfo[] {
  return slices.flatMap((slice) => {
    const variant = VARIANTS.find((candidate) => slice.service === `${settings.name}-${candidate}`);
    const echoPort = portNamed(slice, 'echo') ?? settings.echoPort;
    const httpPort = portNamed(slice, 'http') ?? settings.httpPort;
    return slice.endpoints.flatMap(({ address, pod, node, zone, ready, terminating }) =>
      variant && node
        ? {
            node,
            zone,
            variant,
            instance: pod ?? address,
            addresses: [address],
            echoPort,
            httpPort,
            ready,
            terminating,
          }
        : [],
    );
  });
}

const rank = (agent: AgentInfo): number => (agent.terminating ? 0 : agent.ready ? 2 : 1);

/**
 * One agent for each node and variant, in a fixed order. Sightings of one pod add up, the earlier one leading;
 * of two pods, the one that is staying wins. A pod's name is its `instance`: a DaemonSet makes a new one each time,
 * and slices, Pods and the downward API all know it.
 */
export function mergeAgents(agents: readonly AgentInfo[], knownZones: Iterable<[string, string]>): AgentInfo[] {
  const zones = new Map(knownZones);
  const pods = new Map<string, AgentInfo>();
  for (const agent of agents) {
    if (agent.zone && !zones.has(agent.node)) zones.set(agent.node, agent.zone);
    const key = `${agent.node} ${agent.variant} ${agent.instance}`;
    const first = pods.get(key);
    pods.set(
      key,
      !first
        ? agent
        : {
            ...first,
            addresses: withOtherFamily(first.addresses, agent.addresses),
            terminating: first.terminating || agent.terminating,
          },
    );
  }
  const chosen = new Map<string, AgentInfo>();
  for (const agent of pods.values()) {
    const key = `${agent.node} ${agent.variant}`;
    const rival = chosen.get(key);
    if (!rival || rank(agent) > rank(rival)) chosen.set(key, agent);
  }
  return [...chosen.keys()].sort().map((key) => {
    const agent = chosen.get(key)!;
    return { ...agent, zone: zones.get(agent.node) ?? '' };
  });
}

/** A pod has one address of each family. A second one is from before its sandbox was replaced. */
const withOtherFamily = (known: string[], more: string[]): string[] =>
  ipsOf([...known, ...more.filter((address) => !known.some((other) => familyOf(other) === familyOf(address)))]);

/** This agent as the downward API gives it, for as long as the API does not. */
export function ownAgent(node: string, settings: Settings): AgentInfo[] {
  const { variant, podName, podIps, echoPort, httpPort } = settings;
  if (podIps.length === 0) return [];
  return [
    {
      node,
      zone: '',
      variant,
      instance: podName ?? node,
      addresses: ipsOf(podIps),
      echoPort,
      httpPort,
      ready: false,
      terminating: false,
    },
  ];
}
