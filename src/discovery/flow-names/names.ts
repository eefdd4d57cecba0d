// From the objects that were read to what they say of a flow. Nothing here reads.
import { familyOf, hostPort, type Endpoint } from '../../model/address.ts';
import type { AddressOwner, FlowQuestion, NamedPod, NamedService } from '../../model/flow-names.ts';
import type { Inventory } from '../../model/inventory.ts';
import { backendsUsedBy, type HintedBackend } from '../../model/traffic-policy.ts';
import { groupBy } from '../../util/groups.ts';
import { portNamed } from '../objects/fields.ts';
import { meshProxyOf, type Pod } from '../objects/pod.ts';
import { PROXY_LABEL, type Service, type ServicePort } from '../objects/service.ts';
import type { Slice } from '../objects/slice.ts';

/** An `AddressOwner` with the whole Pod. */
export type Holder = { kind: 'pod'; pod: Pod } | Exclude<AddressOwner, NamedPod>;

/** The way into a Service that a destination is. */
export interface ServiceFront {
  service: Service;
  port: ServicePort;
  via: NamedService['via'];
}

export interface ServiceEndpoint extends Endpoint, HintedBackend {
  pod: string | undefined;
  ready: boolean;
}

export const namedPod = (pod: Pod): NamedPod => ({
  kind: 'pod',
  namespace: pod.namespace,
  name: pod.name,
  node: pod.node,
  ready: pod.ready,
  terminating: pod.terminating,
  createdAt: Date.parse(pod.createdAt) || 0,
  hasOtherWays: pod.hasOtherNetworks || meshProxyOf(pod) !== undefined,
});

export const namedOwner = (holder: Holder | undefined): AddressOwner | undefined =>
  holder?.kind === 'pod' ? namedPod(holder.pod) : holder;

export function frontOf(
  service: Service,
  { protocol, destination: { address, port: number } }: FlowQuestion,
  isNodeAddress: boolean,
): ServiceFront | undefined {
  const ports = service.ports.filter((one) => one.protocol === protocol.toUpperCase());
  const port = ports.find((one) => one.port === number);
  if (port && service.vips.includes(address)) return { service, port, via: 'cluster_ip' };
  if (port && service.externalAddresses.includes(address)) return { service, port, via: 'external' };
  const nodePort = ports.find((one) => one.nodePort === number);
  const hasFamily = service.vips.some((vip) => familyOf(vip) === familyOf(address));
  return nodePort && isNodeAddress && hasFamily ? { service, port: nodePort, via: 'node_port' } : undefined;
}

/** Of the front's port and the destination's family, each once. */
export function endpointsOf(
  { port: { name } }: ServiceFront,
  slices: Slice[],
  { address }: Endpoint,
): ServiceEndpoint[] {
  const listed = slices.flatMap((slice) => {
    const port = portNamed(slice, name);
    return port === undefined ? [] : slice.endpoints.map(({ hints, ...endpoint }) => ({ ...endpoint, ...hints, port }));
  });
  const ofFamily = listed.filter((one) => familyOf(one.address) === familyOf(address));
  return groupBy(ofFamily, hostPort).map((same) => same.find(({ ready }) => ready) ?? same[0]);
}

/** Whether this node's proxy leaves the destination to another node, or to a balancer. */
export const isServedElsewhere = (
  { service, via }: ServiceFront,
  { destination, backend }: FlowQuestion,
  isOwnAddress: boolean,
): boolean =>
  !backend && (via === 'node_port' ? !isOwnAddress : service.proxiedAddresses.includes(destination.address));

export function usableEndpoints(
  { service, via }: ServiceFront,
  endpoints: ServiceEndpoint[],
  { origin }: FlowQuestion,
  here: Pick<Inventory, 'node' | 'zone'>,
): ServiceEndpoint[] {
  // From within the cluster an external address leads to all endpoints. For a pod at a NodePort, proxies differ.
  const isExternal = origin === 'network' || (origin === 'pod' && via === 'node_port');
  const isLocalOnly = via === 'cluster_ip' ? service.internalLocal : service.externalLocal && isExternal;
  const ready = endpoints.filter((one) => one.ready);
  return backendsUsedBy(here, ready, isLocalOnly);
}

export function namedService(
  { service, port, via }: ServiceFront,
  endpoints: ServiceEndpoint[],
  usable: number,
  { backend }: FlowQuestion,
): Omit<NamedService, 'revision'> {
  const listed = backend && endpoints.find((one) => hostPort(one) === hostPort(backend));
  const state = listed?.ready ? 'ready' : 'not_ready';
  return {
    namespace: service.namespace,
    name: service.name,
    port: port.port,
    via,
    usable,
    leadsOutside: endpoints.some(({ pod }) => pod === undefined) || undefined,
    backend: backend && (listed ? state : 'absent'),
    mayRefuse: PROXY_LABEL in service.labels || (via !== 'cluster_ip' && service.limitsSources),
  };
}

/** Where a host port should lead. */
export interface HostPortTarget extends Endpoint {
  pod: Pod;
}

/** `pods` are those of the node that has the destination's address, the live ones first. */
export function hostPortAmong(pods: Pod[], { protocol, destination }: FlowQuestion): HostPortTarget | undefined {
  const family = familyOf(destination.address);
  const hostIps = ['', family === 'ipv4' ? '0.0.0.0' : '::', destination.address];
  for (const pod of pods) {
    const asked = pod.hostPorts.find(
      (one) =>
        one.port === destination.port && one.protocol === protocol.toUpperCase() && hostIps.includes(one.address),
    );
    // Until it has an address of the family, there is nothing that the port could lead to.
    const address = pod.addresses.find((own) => familyOf(own) === family);
    if (asked && address && !pod.hostNetwork) return { pod, address, port: asked.containerPort };
  }
  return undefined;
}
