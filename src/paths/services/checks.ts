import type { CheckSpec } from '../../engine/check.ts';
import { dutyFor } from '../../engine/plan/duty.ts';
import { agentOn, isChosenVariant, usedFirst, type PathInput, type PlanInput } from '../../engine/plan/input.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { familyOf } from '../../model/address.ts';
import { knownBackends, MOST_PROBED_BACKENDS, serviceLabel, type ServiceInfo } from '../../model/service.ts';
import type { Variant } from '../../model/terms.ts';
import { backendsUsedBy } from '../../model/traffic-policy.ts';
import type { CommonProbe } from '../../net/common-probes.ts';
import {
  NODE_PORT_PEERS,
  SAMPLED_BACKENDS,
  serviceKey,
  visitIntervalMs,
  type ServicePace,
  type PacedService,
} from './pace.ts';

/** Until a new pod is Ready and the proxy knows it. */
const OWN_SERVICE_GRACE_MS = 60_000;

type ServiceCheck = CheckSpec<CommonProbe>;

const CONNECT = { protocol: 'tcp', probe: { kind: 'connect' } } as const;

const usable = ({ families }: PlanInput, addresses: string[]): string[] =>
  addresses.filter((address) => families.includes(familyOf(address)));

const inFamiliesOf = (others: string[], addresses: string[]): string[] =>
  addresses.filter((address) => others.some((other) => familyOf(other) === familyOf(address)));

const aliasOf = (service: ServiceInfo): Pick<ServiceCheck, 'alias'> =>
  service.portName ? { alias: serviceLabel({ ...service, port: service.portName }) } : {};

/** pathprobe's own Service, which leads to this node's pod agent. */
export function ownServiceChecks(input: PlanInput, from: Variant): ServiceCheck[] {
  const { inventory, settings, agents, resident } = input;
  const service = inventory.ownService;
  const backend = agentOn(agents, inventory.node, 'pod');
  if (settings.variant !== from || (from === 'pod' && !resident)) return [];
  if (!settings.ownService || !service || !backend?.ready) return [];
  return usable(input, inFamiliesOf(backend.addresses, service.clusterIps)).map((address) => ({
    target: serviceLabel(service),
    node: inventory.node,
    address,
    port: service.port,
    protocol: 'tcp',
    probe: { kind: 'echo', expect: { node: inventory.node, variant: 'pod' } },
    instance: backend.instance,
    intervalMs: fastInterval(settings),
    graceUntil: backend.since + OWN_SERVICE_GRACE_MS,
  }));
}

/** With `internalTrafficPolicy: Local`, its ClusterIP is meant to lead nowhere from a node that has no backend. */
export const servesOnlyOtherNodes = (service: ServiceInfo, node: string): boolean =>
  service.internalLocal === true &&
  knownBackends(service).length > 0 &&
  knownBackends(service).every((backend) => backend.node !== node);

/** Without `ownNodePort`, only its ClusterIPs. */
export function userServiceChecks(
  input: PlanInput,
  {
    service,
    clusterIp: pace,
    ownNodePort,
  }: Pick<PacedService, 'service' | 'clusterIp'> & { ownNodePort?: ServicePace },
): ServiceCheck[] {
  const { clusterIps, port, nodePort, listedAt } = service;
  const endpoints = usable(input, clusterIps).flatMap((address) => {
    const [nodeAddress] = inFamiliesOf([address], input.inventory.nodeAddresses);
    const clusterIp = servesOnlyOtherNodes(service, input.inventory.node) ? [] : [{ ...pace, address, port }];
    return [
      ...clusterIp,
      ...(ownNodePort && nodePort && nodeAddress ? [{ ...ownNodePort, address: nodeAddress, port: nodePort }] : []),
    ];
  });
  return endpoints.map((endpoint) => ({
    ...CONNECT,
    ...endpoint,
    target: serviceLabel({ ...service, port: endpoint.port }),
    ...(endpoint.port === port && aliasOf(service)),
    role: 'user',
    listedAt,
  }));
}

export const serviceVisits = (input: PlanInput): ServiceCheck[] =>
  input.inventory.services
    .filter((service) => dutyFor(input, serviceKey(service)) === 'visits')
    .flatMap((service) =>
      userServiceChecks(input, { service, clusterIp: { intervalMs: visitIntervalMs(input, service) } }),
    );

/** Connects to a sample of the backends, in the Service's first family. They share one `target`, and so one series. */
export function backendChecks(
  { inventory, families }: PlanInput,
  service: ServiceInfo,
  fields: ServicePace & Pick<CheckSpec, 'role'>,
  more = false,
): ServiceCheck[] {
  const family = [...service.clusterIps.map(familyOf), ...families].find((one) => families.includes(one));
  const backends = knownBackends(service).filter(({ address }) => familyOf(address) === family);
  const sample = usedFirst(
    inventory.node,
    backendsUsedBy(inventory, backends, service.internalLocal).map(({ address }) => address),
    backends.map(({ address }) => address),
  ).slice(0, more ? MOST_PROBED_BACKENDS : SAMPLED_BACKENDS);
  return backends
    .filter(({ address }) => sample.includes(address))
    .map(({ address, port, node }) => ({
      ...CONNECT,
      ...fields,
      ...aliasOf(service),
      target: serviceLabel(service),
      node,
      address,
      port,
      listedAt: service.listedAt,
      use: sample.indexOf(address) < SAMPLED_BACKENDS ? (fields.use ?? 'ratio') : 'evidence',
    }));
}

export function nodePortChecks(input: PathInput, { service, behind }: PacedService): ServiceCheck[] {
  const { nodePort: port, clusterIps, externalLocal, listedAt } = service;
  if (!port || !isChosenVariant(input, 'host')) return [];
  const mustAnswer = (node: string): boolean =>
    !externalLocal || knownBackends(service).some((backend) => backend.node === node);
  return input.peers
    .filter(mustAnswer)
    .flatMap((node) => agentOn(input.agents, node, 'host') ?? [])
    .slice(0, NODE_PORT_PEERS)
    .flatMap(({ node, addresses, graceUntil }) =>
      usable(input, inFamiliesOf(clusterIps, addresses)).map((address) => ({
        ...CONNECT,
        ...behind,
        target: serviceLabel(service),
        node,
        address,
        port,
        graceUntil,
        // Which nodes answer then depends on where the backends are.
        listedAt: externalLocal ? listedAt : undefined,
      })),
    );
}
