import type { CheckSpec } from '../../engine/check.ts';
import {
  agentOn,
  asEvidence,
  COSTLY_SLOWDOWN,
  type PathInput,
  type Peer,
  type PlanInput,
} from '../../engine/plan/input.ts';
import { fastInterval, calmSlowdown, twoSpeeds } from '../../engine/plan/intervals.ts';
import { familyOf } from '../../model/address.ts';
import type { EchoProbe, Identity, Probe } from '../../model/check.ts';
import type { Variant } from '../../model/terms.ts';
import type { CommonProbe } from '../../net/common-probes.ts';
import type { SilentAddress } from './silent-addresses.ts';

const DEFAULT_KUBELET_PORT = 10250;
const FLOW_SLOWDOWN = 1.25;
/** The heartbeat tests UDP all the time, and ICMP counts in no ratio. */
const CALM_FACTOR = { tcp: 1, udp: 3, icmp: 4 };
/**
 * While all is calm, an agent sends one full-size probe in each fast interval. Traffic between zones is billed, and a
 * border's fault is seen by every agent, so they get only this share. A node's fault also shows within its zone.
 */
const MTU_SHARE_OF_OTHER_ZONES = 0.15;

export interface MtuProbe {
  kind: 'mtu';
  expect: Identity;
}

/** The agents to probe in full: those of the peers for the ratios, and those of the watched nodes for evidence. */
function remoteChecks<P extends Probe>(
  { agents, further, inventory, peers }: PathInput,
  checksTo: (agent: Peer) => CheckSpec<P>[],
  furtherHosts: string[] = [],
): CheckSpec<P>[] {
  return agents.flatMap((agent) => {
    const { node, variant } = agent;
    if (peers.includes(node)) return checksTo(agent);
    const isWanted = further.watched.includes(node) || (variant === 'host' && furtherHosts.includes(node));
    return isWanted && node !== inventory.node ? checksTo(agent).map(asEvidence) : [];
  });
}

/** The echoes and pings to the agents of one variant. */
export function meshChecks(whole: PathInput, variant: Variant): CheckSpec<CommonProbe>[] {
  const input = { ...whole, agents: whole.agents.filter((agent) => agent.variant === variant) };
  const { agents, further, inventory, settings } = input;
  const local =
    variant === 'host' || settings.variant === 'host' ? agentOn(agents, inventory.node, variant) : undefined;
  return [
    ...(local ? reachChecks(input, local) : []),
    ...remoteChecks(input, (agent) => reachChecks(input, agent)),
    ...agents
      .filter(({ node }) => further.sampled.includes(node))
      .flatMap((agent) => echoChecks(input, agent, 'tcp'))
      .map(asEvidence),
    ...flowChecks(input),
  ];
}

export const usableAddresses = ({ families }: PlanInput, agent: Peer): string[] =>
  families.flatMap((family) => agent.addresses.find((address) => familyOf(address) === family) ?? []);

/** As `pod/w1` or `node/w1`. */
export const agentLabel = ({ variant, node }: Identity): string => `${variant === 'host' ? 'node' : 'pod'}/${node}`;

function echoChecks(input: PlanInput, agent: Peer, protocol: 'tcp' | 'udp'): CheckSpec<EchoProbe>[] {
  const { node, variant, instance, graceUntil } = agent;
  return usableAddresses(input, agent).map((address) => ({
    target: node,
    node,
    toPod: variant === 'pod' || undefined,
    instance,
    graceUntil,
    address,
    protocol,
    port: agent.echoPort,
    probe: { kind: 'echo', expect: { node, variant } },
    ...twoSpeeds(input.settings, 1, CALM_FACTOR[protocol]),
  }));
}

function reachChecks(input: PlanInput, agent: Peer): CheckSpec<CommonProbe>[] {
  const tcp = echoChecks(input, agent, 'tcp');
  const pings = tcp
    .filter(({ address }) => input.icmpFamilies.includes(familyOf(address)))
    .map((check): CheckSpec<CommonProbe> => ({
      ...check,
      ...twoSpeeds(input.settings, 1, CALM_FACTOR.icmp),
      protocol: 'icmp',
      port: 0,
      probe: { kind: 'icmp' },
      canRaiseFinding: false,
    }));
  return [...tcp, ...echoChecks(input, agent, 'udp'), ...pings];
}

function flowChecks(input: PlanInput): CheckSpec<EchoProbe>[] {
  const { flow } = input.further;
  const agent = flow && input.agents.find(({ addresses }) => addresses.includes(flow.address));
  if (!agent) return [];
  const { sourcePort } = flow;
  return echoChecks(input, agent, 'udp')
    .filter(({ address }) => address === flow.address)
    .map((check) => ({
      ...asEvidence(check),
      idSuffix: String(sourcePort),
      role: 'flow',
      canRaiseFinding: false,
      awaitsLateAnswer: false,
      probe: { ...check.probe, sourcePort },
      // Each probe must have let go of the port before the next one starts.
      intervalMs: input.settings.replyTimeout * FLOW_SLOWDOWN,
    }));
}

export function kubeletConnect(
  { inventory, settings }: PlanInput,
  { node, address }: SilentAddress,
): CheckSpec<CommonProbe> {
  return {
    target: node,
    node,
    role: 'kubelet',
    address,
    protocol: 'tcp',
    probe: { kind: 'connect' },
    port: inventory.nodes.find(({ name }) => name === node)?.kubeletPort ?? DEFAULT_KUBELET_PORT,
    intervalMs: fastInterval(settings),
    use: 'evidence',
    canRaiseFinding: false,
    awaitsLateAnswer: false,
  };
}

export function mtuChecks(input: PathInput, furtherHosts?: string[]): CheckSpec<MtuProbe>[] {
  const { mtuOverTcp = [], agents, peers, inventory, settings } = input;
  const zones = agents
    .filter(({ node }) => peers.includes(node))
    .flatMap((agent) => usableAddresses(input, agent).map(() => agent.zone));
  const near = zones.filter((zone) => zone === inventory.zone).length;
  const calmTurnsOf = ({ zone }: Peer): number => {
    if (near === 0 || near === zones.length) return zones.length;
    if (zone === inventory.zone) return near / (1 - MTU_SHARE_OF_OTHER_ZONES);
    return (zones.length - near) / MTU_SHARE_OF_OTHER_ZONES;
  };
  const intervalMs = fastInterval(settings) * COSTLY_SLOWDOWN;
  const checksTo = (agent: Peer): CheckSpec<MtuProbe>[] =>
    echoChecks(input, agent, 'udp').map((check) => ({
      ...check,
      protocol: mtuOverTcp === 'all' || mtuOverTcp.includes(check.address) ? 'tcp' : 'udp',
      target: agentLabel(agent),
      probe: { kind: 'mtu', expect: check.probe.expect },
      lightProbe: undefined,
      intervalMs,
      calmIntervalMs: intervalMs * calmSlowdown(settings, calmTurnsOf(agent) / COSTLY_SLOWDOWN),
    }));
  return remoteChecks(input, checksTo, furtherHosts);
}
