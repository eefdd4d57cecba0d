// Finds the two ends of each flow that a walk tried, and asks what their NetworkPolicies say of it.
import { familyOf, hostPort } from '../model/address.ts';
import type { ClusterView } from './cluster-view.ts';
import { backendsIn, type Destination, portFor } from './destination.ts';
import { meshProxyOf, type Pod } from '../discovery/objects/pod.ts';
import type { Service } from '../discovery/objects/service.ts';
import { type Denial, denialOf, type FlowEnd, selectsNamespaces } from '../discovery/policy-flow.ts';
import { failureAt, type Visit, type Walk } from './walk-format.ts';

/** A backend, or an address that is not a Service's. */
export interface Receiver {
  visit: Visit;
  pod: string | undefined;
  node: string | undefined;
  /** Known to be no pod. */
  isOutside: boolean;
  /** Known to be a node's own address, or an agent's port. */
  isNode?: true;
  isAgent?: boolean;
  /** What accepts the connections in the pod's stead. */
  meshProxy?: string;
  denial: Denial | undefined;
}

export interface TraceSource {
  /** For sentences: `shop/web-1`, or `this machine`. */
  label: string;
  namespace: string;
  /** Absent outside a pod, or if it could not be read. */
  pod?: Pod;
  inPod: boolean;
  meshProxy?: string;
}

export const isAgentPod = (pod: Pod): boolean => pod.labels['app.kubernetes.io/name'] === 'pathprobe';

const DNS_PORT = 53;
const UNKNOWN_END = { pod: undefined, node: undefined, isOutside: false, denial: undefined };

async function endAt(address: string | undefined, pod: FlowEnd['pod'], view: ClusterView): Promise<FlowEnd> {
  if (typeof pod !== 'object' || pod.hostNetwork) return { address, pod };
  return { address, pod, policies: await view.policies(pod.namespace) };
}

/** A namespace is read only if the other end has a rule that could select it, since few callers may. */
async function withNamespaceLabels(end: FlowEnd, other: FlowEnd, view: ClusterView): Promise<FlowEnd> {
  if (typeof end.pod !== 'object' || !selectsNamespaces(other)) return end;
  return { ...end, namespaceLabels: await view.namespaceLabels(end.pod.namespace) };
}

export async function denialBetween(
  source: TraceSource,
  receiver: { address?: string; port?: number; protocol: string; pod: FlowEnd['pod'] },
  view: ClusterView,
): Promise<Denial | undefined> {
  const { address, port, protocol } = receiver;
  const ownAddress = source.pod?.addresses.find((own) => familyOf(own) === familyOf(address ?? own));
  const from = await endAt(ownAddress, source.pod, view);
  const to = await endAt(address, receiver.pod, view);
  return denialOf({
    from: await withNamespaceLabels(from, to, view),
    to: await withNamespaceLabels(to, from, view),
    port,
    protocol,
  });
}

export async function podBehind(
  service: Pick<Service, 'namespace' | 'selector'>,
  address: string,
  view: ClusterView,
): Promise<Pod | undefined> {
  return (await view.podsOf(service))?.find(({ addresses }) => addresses.includes(address));
}

/** The pods on a node's own network tell whose address this is, and few users may read Nodes. */
async function ownerOf({ address, port }: Visit, view: ClusterView): Promise<Partial<Receiver>> {
  const pods = await view.podsAt(address).catch(() => []);
  const isAgent = pods.some((pod) => isAgentPod(pod) && pod.ports.some((one) => one.port === port));
  const node = pods.find(({ hostNetwork }) => hostNetwork)?.node;
  return node ? { node, isNode: true, isAgent } : { isAgent };
}

async function backendReceiver(
  visit: Visit,
  source: TraceSource,
  { service, backends }: Destination,
  view: ClusterView,
): Promise<Receiver> {
  const listed = backends?.find((backend) => hostPort(backend) === hostPort(visit));
  // An endpoint that names no pod, such as an API server's, is an address like any other.
  const pod = service && listed?.pod ? await podBehind(service, visit.address, view) : 'outside';
  const denial = await denialBetween(source, { ...visit, protocol: 'TCP', pod }, view);
  const meshProxy = typeof pod === 'object' ? meshProxyOf(pod) : undefined;
  const owner = pod === 'outside' && failureAt(visit) ? await ownerOf(visit, view) : {};
  return { visit, pod: listed?.pod, node: listed?.node, isOutside: pod === 'outside', meshProxy, denial, ...owner };
}

/** A bare connect proves nothing if a mesh takes the connections of the pod at that address. */
async function meshAt(visit: Visit, source: TraceSource, view: ClusterView): Promise<Partial<Receiver>> {
  if (source.meshProxy || visit.tls || visit.http) return {};
  const pods = await view
    .podsAt(visit.address)
    .catch(() => view.podsAt(visit.address, source.namespace))
    .catch(() => []);
  const pod = pods.find((one) => !one.hostNetwork && meshProxyOf(one));
  return pod ? { pod: pod.name, node: pod.node, meshProxy: meshProxyOf(pod) } : {};
}

async function addressReceiver(
  visit: Visit,
  source: TraceSource,
  view: ClusterView,
  isFirst: boolean,
): Promise<Receiver> {
  // Searching all pods is costly, so of the addresses that pass, the first stands for all.
  const unknown = { visit, ...UNKNOWN_END, ...(failureAt(visit) && (await ownerOf(visit, view))) };
  if (visit.connect.ok) return isFirst ? { ...unknown, ...(await meshAt(visit, source, view)) } : unknown;
  const pod = await view.podAt(visit.address, source.namespace);
  // It may be a VIP, as behind an ExternalName, and policies see only what a VIP is translated to.
  const service = typeof pod === 'object' ? undefined : await view.serviceAt(visit.address, source.namespace);
  const mayBeVip = typeof pod !== 'object' && (service !== undefined || view.hasUnreadServices);
  const receiver = mayBeVip ? { protocol: 'TCP', pod: undefined } : { ...visit, protocol: 'TCP', pod };
  const denial = await denialBetween(source, receiver, view);
  if (typeof pod === 'object') return { ...unknown, pod: pod.name, node: pod.node, denial };
  return { ...unknown, isOutside: pod === 'outside' && !mayBeVip, denial };
}

/** With a VIP whose backends are unknown, only a policy that allows no TCP at all can be blamed. */
async function vipReceiver(visit: Visit, source: TraceSource, view: ClusterView): Promise<Receiver> {
  return { visit, ...UNKNOWN_END, denial: await denialBetween(source, { protocol: 'TCP', pod: undefined }, view) };
}

/** Where the connections end: at the backends if they are known, and else at the addresses dialled. */
export function receiversOf(walk: Walk, source: TraceSource, to: Destination, view?: ClusterView): Promise<Receiver[]> {
  if (!view) return Promise.resolve(walk.fronts.map((visit) => ({ visit, ...UNKNOWN_END })));
  if (walk.backends.length > 0)
    return Promise.all(walk.backends.map((visit) => backendReceiver(visit, source, to, view)));
  return Promise.all(
    walk.fronts.map((visit, index) =>
      to.service?.vips.includes(visit.address)
        ? vipReceiver(visit, source, view)
        : addressReceiver(visit, source, view, index === 0),
    ),
  );
}

/** Set if policies keep the source from every server behind its first nameserver. */
export async function dnsDenial(
  nameserver: string,
  source: TraceSource,
  view: ClusterView,
): Promise<Denial | undefined> {
  const service = await view.serviceAt(nameserver, 'kube-system');
  const port = service?.ports.find((one) => one.port === DNS_PORT && one.protocol === 'UDP');
  const replicas = service && port ? backendsIn((await view.slices(service)) ?? [], portFor(port)) : [];
  if (!service || replicas.length === 0) return denialBetween(source, { protocol: 'UDP', pod: undefined }, view);
  const denials = await Promise.all(
    replicas.map(async (replica) => {
      const pod = await podBehind(service, replica.address, view);
      return denialBetween(source, { ...replica, protocol: 'UDP', pod }, view);
    }),
  );
  return denials.every(Boolean) ? denials[0] : undefined;
}
