import { familyOf } from '../../model/address.ts';
import type { Check } from '../../model/check.ts';
import { knownBackends, MOST_PROBED_BACKENDS, serviceLabel, type ServiceInfo } from '../../model/inventory.ts';
import { agentOn, inOwnOrder, isChosenVariant, makeCheck, type PlanInput } from '../../engine/plan/input.ts';

/** Until a new pod is Ready and the proxy knows it. */
const OWN_SERVICE_GRACE_MS = 60_000;

const SAMPLED_BACKENDS = 3;
const NODE_PORT_PEERS = 3;

const nameOf = (service: ServiceInfo, port: number): string => serviceLabel({ ...service, port });

/** `service`, `service_hairpin`, `service_backend` and `node_port`. */
export function serviceChecks(input: PlanInput, peers: string[]): Check[] {
  const direct = {
    path: 'service_backend',
    role: 'user',
    intervalMs: input.settings.interval,
    budget: 'service',
  } as const;
  return [
    ...ownServiceChecks(input),
    ...input.inventory.services.flatMap((service) => [
      ...userServiceChecks(input, service),
      ...backendChecks(input, service, direct),
      ...nodePortChecks(input, service, peers),
    ]),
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
  const { clusterIps, port, nodePort, listedAt } = service;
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
      listedAt,
    }),
  );
}

/** Connects to a sample of the backends, in the Service's first family. They share one `target`, and so one series. */
export function backendChecks(
  { inventory, families, further }: PlanInput,
  service: ServiceInfo,
  fields: Pick<Check, 'path' | 'role' | 'intervalMs' | 'budget'>,
): Check[] {
  const target = serviceLabel(service);
  const family = [...service.clusterIps.map(familyOf), ...families].find((one) => families.includes(one));
  const backends = knownBackends(service).filter(({ address }) => familyOf(address) === family);
  const count = further.moreBackends?.includes(target) ? MOST_PROBED_BACKENDS : SAMPLED_BACKENDS;
  const sample = inOwnOrder(
    inventory.node,
    backends.map(({ address }) => address),
  ).slice(0, count);
  return backends
    .filter(({ address }) => sample.includes(address))
    .map(({ address, port, node }) =>
      makeCheck({
        ...fields,
        target,
        node,
        address,
        port,
        protocol: 'tcp',
        probe: { kind: 'connect' },
        listedAt: service.listedAt,
        use: sample.indexOf(address) < SAMPLED_BACKENDS ? 'ratio' : 'evidence',
      }),
    );
}

function nodePortChecks(input: PlanInput, service: ServiceInfo, peers: string[]): Check[] {
  const { nodePort: port, clusterIps, externalLocal, listedAt } = service;
  if (!port || !isChosenVariant(input, 'host')) return [];
  const mustAnswer = (node: string): boolean =>
    !externalLocal || knownBackends(service).some((backend) => backend.node === node);
  return peers
    .filter(mustAnswer)
    .flatMap((node) => agentOn(input.agents, node, 'host') ?? [])
    .slice(0, NODE_PORT_PEERS)
    .flatMap(({ node, addresses, graceUntil }) =>
      addresses
        .filter((address) => clusterIps.some((clusterIp) => familyOf(clusterIp) === familyOf(address)))
        .map((address) =>
          makeCheck({
            path: 'node_port',
            target: serviceLabel(service),
            node,
            address,
            port,
            protocol: 'tcp',
            probe: { kind: 'connect' },
            intervalMs: input.settings.interval,
            budget: 'service',
            graceUntil,
            // Which nodes answer then depends on where the backends are.
            listedAt: externalLocal ? listedAt : undefined,
          }),
        ),
    );
}
