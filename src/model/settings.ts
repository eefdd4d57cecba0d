import type { Endpoint } from './address.ts';
import type { AcknowledgedPath, DisabledPath } from './not-checked.ts';
import type { Family, Severity, Variant } from './terms.ts';

/** Durations are milliseconds. The names are the keys of the settings file. */
export interface Settings {
  variant: Variant;
  nodeName: string | undefined;
  /** The node's addresses, and this agent's own, from the downward API. */
  nodeIps: string[];
  podIps: string[];
  podName: string | undefined;
  namespace: string;
  /** Prefix of the DaemonSets and headless Services (`NAME-host`, `NAME-pod`), and name of the ClusterIP Service. */
  name: string;
  inventory: string | undefined;
  serviceAccountDir: string;
  resolvConf: string;

  httpPort: number;
  echoPort: number;
  /** File with the bearer token that guards the HTTP routes. */
  tokenFile: string | undefined;
  /** `uid:gid` to become once the raw sockets are open, when started as root. */
  runAs: { uid: number; gid: number } | undefined;

  interval: number;
  window: number;
  connectTimeout: number;
  replyTimeout: number;
  /** For HTTP(S), where a sick API server takes seconds to say so. */
  httpTimeout: number;
  peers: number;
  icmp: boolean;

  hairpin: 'auto' | 'on' | 'off';
  hairpinPort: number;
  /** The API port on control-plane nodes, where the `kubernetes` Service does not reveal it. */
  apiPort: number | undefined;
  /** Its address may be a host name. */
  apiLoadBalancer: Endpoint | undefined;

  clusterDomain: string | undefined;
  dnsNamespace: string;
  dnsSelector: string;
  dnsNames: string[];

  ownService: boolean;
  services: WantedService[];
  custom: CustomCheck[];
  disable: DisabledPath[];
  acknowledge: AcknowledgedPath[];

  /** Write findings as Kubernetes Events. */
  events: boolean;
  /** Set a Node condition for a fault of that node alone. */
  nodeCondition: boolean;
  /** How suggested commands reach a node. `auto` is kubectl, and ssh while the API is down. */
  commands: 'auto' | 'kubectl' | 'ssh';
  /** The image in suggested kubectl commands. */
  debugImage: string;

  /** Per second, for the whole cluster. */
  apiTlsBudget: number;
  apiConnectBudget: number;
  dnsBudget: number;
  serviceBudget: number;
  /** Kilobytes a second, for each agent. */
  bulkBudget: number;
  /** Most nodes that `/cluster` asks. */
  fanOut: number;
  /** Above this many nodes an agent watches only a few EndpointSlices. */
  watchAllUpTo: number;
}

/** Written `namespace/name:port`. */
export interface ServiceName {
  namespace: string;
  name: string;
  port: number;
}

/** An entry of `services`. */
export interface WantedService extends Omit<ServiceName, 'port'> {
  /** Its number, or its name in the Service. */
  port: number | string;
  severity?: Severity;
}

export const DEFAULT_DEBUG_IMAGE = 'nicolaka/netshoot';

export const HTTP_METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'] as const;
export type HttpMethod = (typeof HTTP_METHODS)[number];

export type CustomCheck = {
  name: string;
  interval: number | undefined;
  cron: string | undefined;
  /** In place of `connectTimeout`, `replyTimeout` and `httpTimeout`. */
  timeout: number | undefined;
  variant: Variant | undefined;
  /** For a host name. The default is the agent's first family. */
  family: Family | undefined;
  mustFail: boolean;
  severity: Severity;
  /** Prometheus labels for its metrics and alerts. */
  labels: Record<string, string>;
} & (
  | { type: 'tcp'; host: string; port: number }
  | { type: 'icmp'; host: string }
  | {
      type: 'http';
      url: string;
      method: HttpMethod;
      /** By their names in lower case. The values may be secrets. */
      headers: Record<string, string>;
      expectStatus: number[];
      expectText: string | undefined;
      caFile: string | undefined;
    }
  | { type: 'dns'; query: string; recordType: 'A' | 'AAAA'; server: Endpoint | undefined; expect: string[] }
);
