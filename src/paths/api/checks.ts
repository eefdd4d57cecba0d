import { isIP } from 'node:net';
import { familyOf, hostPort, type Endpoint } from '../../model/address.ts';
import type { Check } from '../../model/check.ts';
import { distinct } from '../../util/groups.ts';
import type { Family } from '../../model/terms.ts';
import {
  agentOn,
  COSTLY_SLOWDOWN,
  isControlPlane,
  makeCheck,
  VIP_SPEEDUP,
  type PlanInput,
} from '../../engine/plan/input.ts';

const COMMON_API_PORT = 6443;

type Server = Endpoint & Pick<Check, 'node' | 'role' | 'graceUntil'> & { family?: Family };

/** `service_vip`, `api_endpoint` and `hairpin`. */
export function apiChecks(input: PlanInput): Check[] {
  return [
    ...vipChecks(input),
    ...servers(input).flatMap((server) => serverChecks(input, server)),
    ...redirectChecks(input),
  ];
}

const nameOf = (server: Server): string => (server.node ? `${server.node}:${server.port}` : hostPort(server));

function connectAndReadyz(
  input: PlanInput,
  fields: Server & Pick<Check, 'path' | 'target'>,
  connectIntervalMs: number,
): Check[] {
  return [
    makeCheck({
      ...fields,
      protocol: 'tcp',
      probe: { kind: 'connect' },
      intervalMs: connectIntervalMs,
      budget: 'apiConnect',
    }),
    makeCheck({
      ...fields,
      protocol: 'https',
      probe: { kind: 'readyz' },
      intervalMs: input.settings.interval * COSTLY_SLOWDOWN,
      budget: 'apiTls',
    }),
  ];
}

function vipChecks(input: PlanInput): Check[] {
  const { vip } = input.inventory.api;
  if (!vip || !input.families.includes(familyOf(vip.address))) return [];
  return connectAndReadyz(
    input,
    { ...vip, path: 'service_vip', target: `default/kubernetes:${vip.port}` },
    input.settings.interval / VIP_SPEEDUP,
  );
}

const serverChecks = (input: PlanInput, server: Server): Check[] =>
  connectAndReadyz(input, { ...server, path: 'api_endpoint', target: nameOf(server) }, input.settings.interval);

/** API servers often listen in one family only: that of their Service. */
function controlPlaneAddresses({ inventory, families }: PlanInput): { node: string; address: string }[] {
  const known = inventory.api.endpoints[0] ?? inventory.api.vip;
  const family = known ? familyOf(known.address) : families[0];
  return inventory.controlPlane.flatMap(({ name, addresses }) => {
    const address = addresses.find((candidate) => familyOf(candidate) === family);
    return address && families.includes(familyOf(address)) ? [{ node: name, address }] : [];
  });
}

function servers(input: PlanInput): Server[] {
  const { inventory, settings, families } = input;
  const { endpoints } = inventory.api;
  const inService = endpoints
    .filter(({ address }) => families.includes(familyOf(address)))
    .map((endpoint): Server => ({ ...endpoint, role: 'in_service' }));

  // Behind a balancer the Service does not reveal the nodes' port. A guess counts only once it has worked.
  const port = settings.apiPort ?? endpoints.find(({ node }) => node)?.port;
  const ports = port
    ? [{ port }]
    : distinct([endpoints[0]?.port ?? COMMON_API_PORT, COMMON_API_PORT]).map((guess) => ({
        port: guess,
        graceUntil: Infinity,
      }));
  const offService = controlPlaneAddresses(input)
    .filter(({ node }) => !endpoints.some((endpoint) => endpoint.node === node))
    .flatMap((server) => ports.map((candidate): Server => ({ ...server, ...candidate, role: 'off_service' })));

  const balancer = settings.apiLoadBalancer;
  const named = balancer && !inService.some((server) => hostPort(server) === hostPort(balancer));
  const family = balancer && isIP(balancer.address) ? familyOf(balancer.address) : families[0];
  return [...inService, ...offService, ...(named ? [{ ...balancer, family, role: 'balancer' as const }] : [])];
}

function redirectChecks(input: PlanInput): Check[] {
  const { inventory, settings, hairpinApplies, agents } = input;
  if (settings.hairpin === 'off' || !isControlPlane(inventory)) return [];
  const applies = settings.hairpin === 'on' || hairpinApplies;
  const common = {
    port: settings.hairpinPort,
    protocol: 'https',
    probe: { kind: 'readyz' },
    budget: 'apiTls',
    use: applies ? 'ratio' : 'optional',
  } as const;
  // With no pod agent that can try this node's port from outside, only other nodes can tell that a redirect is in use.
  const tryOthers =
    settings.variant === 'host' && (input.podMayMissRedirect || !agentOn(agents, inventory.node, 'pod'));
  return controlPlaneAddresses(input).flatMap(({ node, address }) => {
    if (node === inventory.node)
      return [makeCheck({ ...common, path: 'hairpin', target: node, node, address, intervalMs: settings.interval })];
    if (!applies && !tryOthers) return [];
    return [
      makeCheck({
        ...common,
        path: 'api_endpoint',
        target: `${node}:${common.port}`,
        node,
        address,
        role: 'redirect',
        intervalMs: settings.interval * COSTLY_SLOWDOWN,
        graceUntil: settings.hairpin === 'on' ? undefined : Infinity,
      }),
    ];
  });
}
