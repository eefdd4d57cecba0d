import type { SecureContext } from 'node:tls';
import type { Endpoint } from './address.ts';
import type { ClusterWide } from './cluster-wide.ts';
import type { Platform } from './platform.ts';
import type { AgentPolicy } from './policy.ts';
import type { ServiceName, WantedService } from './settings.ts';
import type { Severity, Variant } from './terms.ts';

/** What there is to probe. Plain JSON: the host agent hands it to its pod agent. */
export interface Inventory {
  node: string;
  /** Empty when the node has none. */
  zone: string;
  nodeAddresses: string[];
  /** Every known agent, this node's two included. In a large cluster, a part of them. */
  agents: AgentInfo[];
  /**
   * Only in a large cluster: `own` holds the nodes whose agents all see this same list, and `next`
   * the following group.
   */
  groups?: { own: string[]; next: string[] };
  /** Of the whole cluster, also when `agents` is a part. */
  nodeCount: number;
  api: { vip?: Endpoint; endpoints: ApiEndpoint[] };
  controlPlane: { name: string; addresses: string[] }[];
  dns: { nameservers: Endpoint[]; clusterDomain: string; replicas: DnsReplica[]; service?: DnsService };
  ownService?: ServiceInfo;
  /** The Services that the user named. One that does not exist has no `clusterIps`. */
  services: ServiceInfo[];
  /** Those that the user named, and that cannot be probed. Absent when there are none. */
  unusableServices?: UnusableService[];
  /** This node, and the suspects of the last `ApiQuestions`. */
  nodes: NodeStatus[];
  /** Set while this node's pod agent is scheduled but has no address, and its image is not being pulled. */
  podAgentWaiting?: { pod: string; since: string; sandboxError?: string };
  /** Absent while no NetworkPolicy selects the pod agents. */
  policy?: AgentPolicy;
  /** Only while `ApiQuestions.podNetwork`: host-network DaemonSets that do not tolerate this node's taints. */
  untoleratingDaemonSets?: string[];
  /** Only on the few agents that watch the whole cluster. */
  clusterWide?: ClusterWide;
}

export interface AgentInfo {
  node: string;
  zone: string;
  variant: Variant;
  /** Changes when the pod is replaced. */
  instance: string;
  addresses: string[];
  echoPort: number;
  httpPort: number;
  ready: boolean;
  terminating: boolean;
}

export interface ApiEndpoint extends Endpoint {
  /** The control-plane node that has this address, if any. */
  node?: string;
}

export interface DnsReplica extends Endpoint {
  pod: string;
  node?: string;
  ready: boolean;
  terminating: boolean;
}

export interface DnsService {
  namespace: string;
  name: string;
  /** Of its pods, as kubectl takes it. */
  selector?: string;
}

export const isServing = ({ ready, terminating }: DnsReplica): boolean => ready && !terminating;

export interface ServiceInfo extends ServiceName {
  clusterIps: string[];
  nodePort?: number;
  /** Of its findings, if the user gave one. */
  severity?: Severity;
  /**
   * Not for pathprobe's own Service: the ready endpoints of this port, in both families. Empty when there are
   * none. Absent while they are unknown, or if the Service has more than `MOST_BACKENDS` addresses.
   */
  backends?: Backend[];
  /** In their place, where there are too many. */
  someBackends?: Backend[];
  /** When they were read, in epoch milliseconds. */
  listedAt?: number;
  /** Its ClusterIP, or its NodePort, leads only to backends on the same node. */
  internalLocal?: boolean;
  externalLocal?: boolean;
  /** The API said 404. */
  missing?: boolean;
}

export const UNUSABLE_REASONS = ['no_such_service', 'no_such_port', 'external_name'] as const;

export interface UnusableService extends Omit<WantedService, 'severity'> {
  reason: (typeof UNUSABLE_REASONS)[number];
  /** The ports that it does have, as `80 (http)` or `53/UDP (dns)`. */
  ports: string[];
}

export interface Backend extends Endpoint {
  node?: string;
  pod?: string;
}

export const MOST_BACKENDS = 50;
/** The most backends of one Service that an agent probes. */
export const MOST_PROBED_BACKENDS = 12;

export const serviceLabel = ({ namespace, name, port }: WantedService): string => `${namespace}/${name}:${port}`;

export const knownBackends = ({ backends, someBackends }: ServiceInfo): Backend[] => backends ?? someBackends ?? [];

export interface NodeStatus {
  name: string;
  /** The API said 404. The other fields are then empty. */
  deleted: boolean;
  createdAt?: string;
  ready?: boolean;
  /** The kubelet's words, when a condition says that the pod network is not there. */
  networkProblem?: string;
  /** The problem is only the `NetworkUnavailable` condition, which plugins also set while they restart. */
  kubeletHasNetwork?: boolean;
  /** Cordoned, being deleted, or tainted for removal by an autoscaler. */
  leaving: boolean;
  /** As `key=value:Effect`. */
  taints: string[];
  kubeletPort?: number;
  /** As far as its labels, annotations and conditions show it. */
  platform?: Platform;
}

export interface Freshness {
  source: 'api' | 'file' | 'host-agent' | 'environment';
  /** Since the inventory was last known to be current; 0 while the watches are live. */
  ageSeconds: number;
  stale: boolean;
  /** What is stale or missing, why, and what to do. */
  problems: string[];
}

/** What the agent needs beyond the basics, so that discovery asks the API for no more than that. */
export interface ApiQuestions {
  /** Nodes being probed: both of their agents are wanted. */
  peers: string[];
  /** Nodes that fail: their `NodeStatus` is wanted, and kept current. */
  suspects: string[];
  /** This node lacks its pod network: `untoleratingDaemonSets` is wanted. */
  podNetwork: boolean;
  /** An API server is sick, or an address answers as somebody else: the watches may be behind. */
  listAnew: boolean;
  /** Services with a check that began to fail at this epoch time: their backends may have changed before that. */
  failingServices?: { label: string; since: number }[];
}

export interface InventorySource {
  /** The same object until something in it changes. Never empty-handed, never waits. */
  current(): Inventory;
  freshness(): Freshness;
  /** Cheap, and safe to call every second. */
  want(questions: ApiQuestions): void;
  /** Called after a reload of the settings, for a source that reads them. */
  settingsChanged?(): void;
  /** For a source that is a file: reads it again now. */
  reload?(): void;
  /** Resolves when the first attempt at a whole inventory has ended, well or badly. */
  readonly firstAttempt: Promise<void>;
  credentials: ApiCredentials;
  stop(): void;
}

/** Both follow their files as they rotate. */
export interface ApiCredentials {
  /** The name that an API server's certificate must carry. */
  serverName: string;
  secureContext(): SecureContext;
  token(): string | undefined;
}
