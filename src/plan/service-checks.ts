import { familyOf } from '../model/address.ts';
import type { Check } from '../model/check.ts';
import type { ServiceInfo } from '../model/inventory.ts';
import { agentOn, makeCheck, type PlanInput } from './input.ts';

/** Until a new pod is Ready and the proxy knows it. */
const OWN_SERVICE_GRACE_MS = 60_000;

const nameOf = ({ namespace, name }: ServiceInfo, port: number): string => `${namespace}/${name}:${port}`;

/** `service` and `service_hairpin`. */
export function serviceChecks(input: PlanInput): Check[] {
  return [
    ...ownServiceChecks(input),
    ...input.inventory.services.flatMap((service) => userServiceChecks(input, service)),
  ].filter(({ family }) => input.families.includes(family));
}

function ownServiceChecks({ inventory, settings, agents, resident }: PlanInput): Check[] {
  const service = inventory.ownService;
  const backend = agentOn(agents, inventory.node, 'pod');
  const fromPod = settings.variant === 'pod';
  if (!settings.ownService || !service || !backend?.ready || (fromPod && !resident)) return [];
  return service.clusterIps
    .filter((clusterIp) => backend.addresses.some((address) => familyOf(address) === familyOf(clusterIp)))
    .map((address) =>
      makeCheck({
        path: fromPod ? 'service_hairpin' : 'service',
        target: nameOf(service, service.port),
        node: inventory.node,
        address,
        port: service.port,
        protocol: 'tcp',
        probe: { kind: 'echo', expect: { node: inventory.node, variant: 'pod' } },
        instance: backend.instance,
        intervalMs: settings.interval,
        graceUntil: backend.since + OWN_SERVICE_GRACE_MS,
      }),
    );
}

function userServiceChecks({ inventory, settings }: PlanInput, service: ServiceInfo): Check[] {
  const { clusterIps, port, nodePort } = service;
  const endpoints = clusterIps.flatMap((address) => {
    const nodeAddress = inventory.nodeAddresses.find((own) => familyOf(own) === familyOf(address));
    return [{ address, port }, ...(nodePort && nodeAddress ? [{ address: nodeAddress, port: nodePort }] : [])];
  });
  return endpoints.map((endpoint) =>
    makeCheck({
      ...endpoint,
      path: 'service',
      target: nameOf(service, endpoint.port),
      role: 'user',
      protocol: 'tcp',
      probe: { kind: 'connect' },
      intervalMs: settings.interval,
    }),
  );
}
