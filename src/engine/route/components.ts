// The parts of a cluster's network that can break, and the traits by which a fault can spare some of their traffic.

/** The comment on each kind says what its `name` is, and what its `other` is if it has one. */
export type ComponentKind =
  /** A node's kernel and its link. */
  | 'node'
  /** A node's pod bridge, pod routes and tunnel. */
  | 'pod_network'
  /** The way between two nodes, sorted. */
  | 'link'
  /** A zone's border. */
  | 'zone'
  /** The way between two zones, sorted. */
  | 'zone_link'
  /** The network between all nodes. */
  | 'network'
  /** What filters the ports of a node, or of all nodes. */
  | 'firewall'
  | 'all_firewalls'
  /** A node's agent, and its address. `other` is the variant. */
  | 'agent'
  | 'agent_address'
  /** The Service proxy of a node, or of all nodes. */
  | 'proxy'
  | 'all_proxies'
  /** A node's way from a pod back to the same pod. */
  | 'service_hairpin'
  /** An API server, by its node or else its address; or all of them. */
  | 'api_server'
  | 'all_api_servers'
  /** Whichever servers answer through the API's VIP. It stands in where the budget affords no probe of each. */
  | 'api_service'
  /** A node's way to the whole control plane, or to the one server in `other`. */
  | 'api_access'
  | 'api_server_access'
  /** A control-plane node's redirect port. */
  | 'redirect'
  /** The API's load balancer, by address; and its way from any backend back to that same backend. */
  | 'balancer'
  | 'balancer_hairpin'
  /** A DNS replica, by pod, with its node in `other`; or all of them. */
  | 'dns_replica'
  | 'all_dns_replicas'
  /** A node's way to cluster DNS, and its local cache. */
  | 'dns_access'
  | 'dns_cache'
  /** Whatever the cluster's DNS forwards outside names to. */
  | 'dns_upstream'
  /** A name, Service or check that the user configured. A Service that the API servers call is a `user_target` too. */
  | 'dns_name'
  | 'user_target'
  /** One backend of a Service, by address, with the Service in `other`. */
  | 'backend'
  /** A node's rules for the one Service in `other`. */
  | 'service_rules'
  /** The way from a node's pods to the one custom check in `other`. */
  | 'egress'
  /** The API servers' way to a node's kubelet, or to all. */
  | 'kubelet'
  | 'all_kubelets'
  /** The last resort: whatever lies between a node and the one target in `other`. */
  | 'path';

export interface Component {
  id: string;
  kind: ComponentKind;
  name: string;
  other: string;
}

/** Far above what one cluster has at a time. It only keeps departed nodes and pods from piling up. */
const MOST_KNOWN = 3000;
const known = new Map<ComponentKind, Map<string, Map<string, Component>>>();
let knownCount = 0;

/** Gives the same object for the same component, so that routes can be compared without comparing strings. */
export function component(kind: ComponentKind, name = '', other = ''): Component {
  const found = known.get(kind)?.get(name)?.get(other);
  if (found) return found;
  const byName = known.get(kind) ?? new Map<string, Map<string, Component>>();
  const byOther = byName.get(name) ?? new Map<string, Component>();
  const made = { id: `${kind} ${name} ${other}`, kind, name, other };
  known.set(kind, byName.set(name, byOther.set(other, made)));
  knownCount++;
  return made;
}

/** Call it between diagnoses, and never while routes are being compared. */
export function trimComponents(): void {
  if (knownCount < MOST_KNOWN) return;
  for (const [kind, byName] of known) if (!byName.has('')) known.delete(kind);
  knownCount = 0;
}

/** "Near" and "far" are a flow's two ends, as seen from the node that a component is named after. */
const TRAITS = [
  'ipv4',
  'ipv6',
  'tcp',
  'udp',
  'fromHost',
  'fromPod',
  'toHost',
  'toPod',
  // At least one end is a pod.
  'pods',
  'local',
  'remote',
  // Remote, and both ends are nodes of the cluster.
  'betweenNodes',
  'nearHost',
  'nearPod',
  'farHost',
  'farPod',
  // Opened by the near end, or by the far one.
  'outbound',
  'inbound',
  'agentPort',
  'api',
  'dns',
  // An HTTP request, which needs full-size packets.
  'request',
  // Needs full-size packets: a request, or an MTU probe.
  'large',
] as const;

export type Trait = (typeof TRAITS)[number];

/** A set of traits, one bit each. The localiser compares millions of them. */
export type Traits = number;

export const TRAIT = Object.fromEntries(TRAITS.map((name, index) => [name, 1 << index])) as Record<Trait, Traits>;

export const traitNames = (traits: Traits): Trait[] => TRAITS.filter((name) => traits & TRAIT[name]);

/** One component that a probe may pass through. */
export interface Hop {
  component: Component;
  traits: Traits;
  /** The share of the check's probes that take this hop: a third, for one of a VIP's three backends. */
  share: number;
  /** From 0 to 1, how sure we are that they do. A success clears a component only as far as this is sure. */
  certainty: number;
}

export type Route = Hop[];
