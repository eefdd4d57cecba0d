import { isIP } from 'node:net';
import type { CheckSpec } from '../../engine/check.ts';
import { agentOn, COSTLY_SLOWDOWN, isControlPlane, type PlanInput } from '../../engine/plan/input.ts';
import { fastInterval, sharedSpeeds, twoSpeeds } from '../../engine/plan/intervals.ts';
import { familyOf, hostPort, type Endpoint } from '../../model/address.ts';
import type { Inventory } from '../../model/inventory.ts';
import { distinct } from '../../util/groups.ts';

const COMMON_API_PORT = 6443;
/** The cheap probe of the VIP runs this much more often, to see one bad backend in three. */
const VIP_SPEEDUP = 5;
/** A healthy server answers in milliseconds, and one that has lost etcd takes two seconds to say so. */
const SLOW_READYZ_MS = 1200;

export type ApiProbe = { kind: 'connect' | 'readyz'; path?: '/healthz' };
type ApiCheck = CheckSpec<ApiProbe>;
type Server = Endpoint & Pick<ApiCheck, 'node' | 'role' | 'graceUntil' | 'family'>;

/**
 * A managed control plane bills for its audit log, and the usual policy, as on EKS, leaves out `/healthz` and not
 * `/readyz`. Both name the checks that fail, such as etcd. An inventory file knows of no kubelet.
 */
function healthProbe({ controlPlane, nodes }: Inventory): ApiProbe {
  const isManaged = controlPlane.length === 0 && nodes.some(({ kubeletPort }) => kubeletPort);
  return isManaged ? { kind: 'readyz', path: '/healthz' } : { kind: 'readyz' };
}

function connectAndReadyz(input: PlanInput, fields: Server & Pick<ApiCheck, 'target' | 'detects'>): ApiCheck[] {
  const { settings, inventory } = input;
  const speeds = fields.detects
    ? { intervalMs: fastInterval(settings) / VIP_SPEEDUP }
    : sharedSpeeds(input, fields.node);
  return [
    { ...fields, protocol: 'tcp', probe: { kind: 'connect' }, ...speeds },
    {
      ...fields,
      protocol: 'https',
      probe: healthProbe(inventory),
      ...sharedSpeeds(input, fields.node, COSTLY_SLOWDOWN),
      slowAfterMs: SLOW_READYZ_MS,
    },
  ];
}

export function vipChecks(input: PlanInput): ApiCheck[] {
  const { vip } = input.inventory.api;
  if (!vip || !input.families.includes(familyOf(vip.address))) return [];
  return connectAndReadyz(input, { ...vip, target: `default/kubernetes:${vip.port}`, detects: true });
}

export function serverChecks(input: PlanInput): ApiCheck[] {
  const nameOf = (server: Server): string => (server.node ? `${server.node}:${server.port}` : hostPort(server));
  return [
    ...servers(input).flatMap((server) => connectAndReadyz(input, { ...server, target: nameOf(server) })),
    ...othersRedirects(input),
  ];
}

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
  return [...inService, ...offService, ...(named ? [{ ...balancer, family, role: 'balancer' }] : [])];
}

/** One for the redirect port of each control-plane node, if this node is one. */
function redirects(input: PlanInput): ApiCheck[] {
  const { inventory, settings, hairpinApplies } = input;
  if (settings.hairpin === 'off' || !isControlPlane(inventory)) return [];
  const applies = settings.hairpin === 'on' || hairpinApplies;
  return controlPlaneAddresses(input).map(({ node, address }) => ({
    target: node,
    node,
    address,
    port: settings.hairpinPort,
    protocol: 'https',
    probe: { kind: 'readyz' },
    intervalMs: fastInterval(settings),
    use: applies ? 'ratio' : 'optional',
    slowAfterMs: applies ? SLOW_READYZ_MS : undefined,
  }));
}

export const hairpinChecks = (input: PlanInput): ApiCheck[] =>
  redirects(input).filter(({ node }) => node === input.inventory.node);

function othersRedirects(input: PlanInput): ApiCheck[] {
  const { inventory, settings, agents } = input;
  // With no pod agent that can try this node's port from outside, only other nodes can tell that a redirect is in use.
  const mustTry = settings.variant === 'host' && (input.podMayMissRedirect || !agentOn(agents, inventory.node, 'pod'));
  return redirects(input)
    .filter(({ node, use }) => node !== inventory.node && (use === 'ratio' || mustTry))
    .map((check) => ({
      ...check,
      target: `${check.node}:${check.port}`,
      role: 'redirect',
      ...twoSpeeds(settings, COSTLY_SLOWDOWN),
      graceUntil: settings.hairpin === 'on' ? undefined : Infinity,
    }));
}
