import type { SecureContext } from 'node:tls';
import * as v from 'valibot';
import type { ApplicationSource } from './application.ts';
import { clusterWideSchema } from './cluster-wide.ts';
import { platformSchema } from './platform.ts';
import { policySchema, targetPolicySchema } from './policy.ts';
import { amount, flag, identifier, ip, list, maybe, name, or, port, strictList, text, word } from './schema-parts.ts';
import { serviceLabel, serviceSchema, unusableServiceSchema, type ServiceInfo } from './service.ts';
import { systemPodSchema } from './system-pod.ts';
import { VARIANTS } from './terms.ts';
import { hintFields } from './traffic-policy.ts';

/** Twice what Kubernetes allows. */
export const MOST_NODES = 10_000;
/** Recordings hold inventories and must go on opening, so no limit may be lowered. */
const MOST_OF_A_KIND = 2000;

const sentence = text(2000);
const endpoint = v.object({ address: ip, port });
const addresses = strictList(ip, MOST_OF_A_KIND);
const nodeNames = strictList(identifier, MOST_NODES);

const agent = v.object({
  node: identifier,
  zone: identifier,
  variant: v.picklist(VARIANTS),
  /** Changes when the pod is replaced. */
  instance: identifier,
  addresses: strictList(ip, 64),
  echoPort: port,
  httpPort: port,
  ready: v.boolean(),
  terminating: v.boolean(),
});
export type AgentInfo = v.InferOutput<typeof agent>;

/** `node` is the control-plane node that has this address, if any. */
const apiEndpoint = v.object({ ...endpoint.entries, node: v.optional(identifier) });
export type ApiEndpoint = v.InferOutput<typeof apiEndpoint>;

const dnsReplica = v.object({
  ...apiEndpoint.entries,
  ...hintFields,
  pod: name,
  ready: v.boolean(),
  terminating: v.boolean(),
});
export type DnsReplica = v.InferOutput<typeof dnsReplica>;

export const isServing = ({ ready, terminating }: DnsReplica): boolean => ready && !terminating;

/** `selector` is that of its pods, as kubectl takes it. */
const dnsService = v.object({ namespace: name, name, selector: maybe(name), internalLocal: flag });
export type DnsService = v.InferOutput<typeof dnsService>;

const nodeStatus = v.object({
  name: identifier,
  /** The API said 404. The other fields are then empty. */
  deleted: v.boolean(),
  createdAt: v.optional(word),
  ready: flag,
  readySince: v.optional(word),
  /** It is NotReady, and not for lack of a pod network. `isSilent`: the kubelet has stopped reporting. */
  notReady: maybe(v.object({ since: maybe(word), message: sentence, isSilent: v.boolean() })),
  /** The kubelet's words, when a condition says that the pod network is not there. */
  networkProblem: v.optional(sentence),
  /** The problem is only the `NetworkUnavailable` condition, which plugins also set while they restart. */
  kubeletHasNetwork: flag,
  /** Cordoned, being deleted, or tainted for removal by an autoscaler. */
  leaving: v.boolean(),
  /** As `key=value:Effect`. */
  taints: strictList(name, MOST_OF_A_KIND),
  kubeletPort: v.optional(port),
  podCidrs: maybe(list(word, 2)),
  maxPods: maybe(amount),
  /** When a plugin that has a start-up taint first said that it was ready here. */
  pluginReadyAt: v.optional(word),
  /** As far as its labels, annotations and conditions show it. */
  platform: maybe(platformSchema),
});
export type NodeStatus = v.InferOutput<typeof nodeStatus>;

/** Until a plugin removes one of these, a new pod may get its network from an earlier plugin. */
const STARTUP_TAINT =
  /^(node\.cilium\.io\/agent-not-ready|(ignore|startup)-taint\.cluster-autoscaler\.kubernetes\.io\/cilium-agent-not-ready)[=:]/;

export const startupTaintOf = (status: NodeStatus | undefined): string | undefined =>
  status?.taints.find((taint) => STARTUP_TAINT.test(taint));

/** What there is to probe. The host agent hands it to its pod agent, and recordings hold it. */
export const inventorySchema = v.object({
  node: identifier,
  /** Empty when the node has none. */
  zone: identifier,
  nodeAddresses: addresses,
  /** Those that a check's `nodeSelector` names. Absent if none does, or the Node has not been read. */
  nodeLabels: maybe(v.record(v.pipe(v.string(), v.maxLength(317)), word)),
  /** Every known agent, this node's two included. In a large cluster, a part of them. */
  agents: strictList(agent, 2 * MOST_NODES),
  /** Only in a large cluster: `own` holds the nodes whose agents all see this same list, and `next` the following group. */
  groups: v.optional(
    v.object({
      own: nodeNames,
      next: nodeNames,
      /** Only in the last group: a few of its nodes, which share out the user's targets, so that none is left to chance. */
      sureProbers: v.optional(nodeNames),
    }),
  ),
  /** Of the whole cluster, also when `agents` is a part. */
  nodeCount: v.pipe(amount, v.integer(), v.maxValue(1_000_000)),
  api: v.object({ vip: v.optional(endpoint), endpoints: strictList(apiEndpoint, MOST_OF_A_KIND) }),
  controlPlane: strictList(v.object({ name: identifier, addresses }), MOST_OF_A_KIND),
  dns: v.object({
    nameservers: strictList(endpoint, MOST_OF_A_KIND),
    clusterDomain: name,
    /** From the agent's resolv.conf. The kubelet writes at most 32 domains. */
    search: maybe(list(name, 32)),
    ndots: maybe(v.number()),
    /** There may be one on every node. */
    replicas: strictList(dnsReplica, 2 * MOST_NODES),
    service: maybe(dnsService),
  }),
  ownService: v.optional(serviceSchema),
  /** In its place, where the cluster is too large for the proxies to serve it. */
  ownServiceIgnored: flag,
  /** The Services that the user named. One that does not exist has no `clusterIps`. */
  services: strictList(serviceSchema, MOST_OF_A_KIND),
  /** Those that the user named, and that cannot be probed. Absent when there are none. */
  unusableServices: maybe(list(unusableServiceSchema, 1000)),
  /** This node, and the suspects of the last `ApiQuestions`. */
  nodes: strictList(nodeStatus, MOST_OF_A_KIND),
  /** Set while this node's pod agent is scheduled but has no address, and its image is not being pulled. */
  podAgentWaiting: v.optional(v.object({ pod: identifier, since: word, sandboxError: v.optional(sentence) })),
  /** Absent while no NetworkPolicy selects the pod agents. */
  policy: v.optional(policySchema),
  /** Of cluster DNS and of `services`. */
  targetPolicies: maybe(list(targetPolicySchema, MOST_OF_A_KIND)),
  /** Only while `ApiQuestions.podNetwork`: host-network DaemonSets that do not tolerate this node's taints. */
  untoleratingDaemonSets: v.optional(strictList(identifier, MOST_OF_A_KIND)),
  /** Only those that `ApiQuestions.ownNodePods` and `dnsPods` ask for. */
  systemPods: maybe(list(systemPodSchema, 20)),
  /** Only on the few agents that watch the whole cluster. */
  clusterWide: v.optional(clusterWideSchema),
});
export type Inventory = v.InferOutput<typeof inventorySchema>;

export const freshnessSchema = v.object({
  source: or(v.picklist(['api', 'file', 'host-agent', 'environment']), 'api'),
  /** Since the inventory was last known to be current; 0 while the watches are live. */
  ageSeconds: amount,
  stale: v.boolean(),
  /** What is stale or missing, why, and what to do. */
  problems: or(list(sentence, 20), []),
});
export type Freshness = v.InferOutput<typeof freshnessSchema>;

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
  /** The Services of the settings that this agent only visits, as `namespace/name`: their backends can wait. */
  visitedServices?: string[];
  /** Services with a check that began to fail at this epoch time: their backends may have changed before that. */
  failingServices?: { label: string; since: number }[];
  /** Targets with a check that began to fail at this epoch time: their NetworkPolicies may have changed before that. */
  failingTargets?: { target: string; since: number }[];
  /** A finding is about this node: the pods of its network plugin and its kube-proxy are wanted. */
  ownNodePods?: boolean;
  /** The DNS replicas that findings are about, as `NAMESPACE/NAME`. Only the watchers read them. */
  dnsPods?: string[];
  /** A check of pathprobe's own Service fails: the proxies may have been told to ignore it. */
  ownServiceFails?: boolean;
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
  /** For a large cluster: reads the pod agents of the group that has their `sureProbers`. */
  readLastGroup?(): Promise<AgentInfo[]>;
  /** Only a resident pod agent in a cluster has any. */
  readonly applications?: ApplicationSource;
  /** Resolves when the first attempt at a whole inventory has ended, well or badly. */
  readonly firstAttempt: Promise<void>;
  credentials: ApiCredentials;
  stop(): void;
}

/** Both follow their files as they rotate. */
export interface ApiCredentials {
  /** The name that an API server's certificate must carry. */
  serverName: string;
  /** The name to ask for, where the API is known by one: a balancer may route by it. It is accepted too. */
  hostName?: string;
  secureContext(): SecureContext;
  token(): string | undefined;
}

/** A check's target has the Service's port, or its NodePort. */
export const serviceNamed = (target: string, services: ServiceInfo[]): ServiceInfo | undefined =>
  services.find((service) =>
    [service.port, service.nodePort ?? service.port].some((port) => target === serviceLabel({ ...service, port })),
  );
