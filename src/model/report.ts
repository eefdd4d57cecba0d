import type { ClusterHistory, History, HistoryRecords } from './history.ts';
import type { Freshness } from './inventory.ts';
import type { NotChecked } from './not-checked.ts';
import type { Slowness } from './observation.ts';
import type { Platform } from './platform.ts';
import type { Family, Path, Severity, Status, SubjectKind, Variant } from './terms.ts';

// The JSON of the HTTP routes. Causes, paths and reasons are plain strings where they may come from a newer agent.

/** Carried by every document that agents exchange. Readers ignore fields that they do not know. */
export const REPORT_VERSION = 1;

export interface Finding {
  cause: string;
  subject: string;
  subjectKind: SubjectKind;
  severity: Severity;
  since: string;
  summary: string;
  evidence: string[];
  next: string[];
  /** The node that a pod subject runs on. */
  node?: string;
  /** In a cluster's verdict: the nodes that report it. */
  seenBy?: string[];
}

export interface CheckReport {
  path: string;
  target: string;
  address: string;
  port: number;
  protocol: string;
  family: Family;
  /** Scheduled probes in the window. A check with none yet is not listed. */
  sent: number;
  ok: number;
  ratio: number;
  /** Whether it counts in its path's ratio. ICMP does not, except in `custom`. */
  counted: boolean;
  /** Median of the window's successes. */
  latencyMs?: number;
  /** Set while it is slow: `count` of its `of` recent probes, extra ones included, took far longer than usual. */
  slow?: Slowness & { count: number; of: number };
  /** The last scheduled probes, oldest first, at most 60: `.` passed and `x` failed. */
  recent: string;
  /** Outlives the window. */
  lastFailure?: { time: string; reason: string; message: string };
}

export interface AgentReport {
  variant: Variant;
  version: string;
  windowSeconds: number;
  inventory: Freshness;
  /** The agent's own trouble, and what to do: ICMP unavailable, descriptors used up. */
  notices: string[];
  checks: CheckReport[];
  notChecked?: NotChecked[];
  platform?: Platform;
}

export interface Report {
  version: number;
  node: string;
  zone: string;
  time: string;
  status: Status;
  /** False while failures are being looked into that have no finding yet. */
  settled: boolean;
  findings: Finding[];
  notChecked?: NotChecked[];
  platform?: Platform;
  /** Host first. */
  agents: AgentReport[];
  /** A variant whose results could not be had. */
  missing: { variant: Variant; why: string }[];
}

/** How well one agent reaches one node. */
export interface Link {
  variant: Variant;
  /** `node_ip`, `pod` or `mtu`. */
  path: string;
  target: string;
  ratio: number;
  /** The highest median among its checks. */
  latencyMs?: number;
}

/** What every node depends on besides the other nodes, and the paths that lead there. */
export const SHARED_TARGETS = {
  API: ['service_vip', 'api_endpoint', 'hairpin'],
  DNS: ['dns', 'dns_endpoint', 'dns_pair', 'dns_upstream', 'dns_fresh'],
  Services: ['service', 'service_hairpin', 'service_backend', 'node_port'],
  Checks: ['custom'],
} satisfies Record<string, Path[]>;

/** A node's answer to the fan-out. */
export interface NodeSummary {
  version: number;
  node: string;
  zone: string;
  status: Status;
  settled: boolean;
  findings: Finding[];
  notChecked?: NotChecked[];
  links: Link[];
  /** One for each variant and path of `SHARED_TARGETS`. Apart from `links`, whose targets readers take for nodes. */
  shared?: Link[];
}

export interface ClusterReport {
  version: number;
  time: string;
  /** The node that asked the others. */
  answeredBy: string;
  status: Status;
  /** False while any node is not settled. */
  settled: boolean;
  findings: Finding[];
  /** What any of the nodes does not check. */
  notChecked?: NotChecked[];
  /** Of the node that asked. */
  platform?: Platform;
  asked: number;
  total: number;
  /** False when the cap made this a sample. */
  complete: boolean;
  /** A pair with no link was not sampled. */
  nodes: { node: string; zone: string; status: Status | 'silent'; links: Link[]; shared?: Link[] }[];
}

/** What came of asking for a node's report by its name. */
export type NodeAnswer =
  | { outcome: 'answered'; report: Report }
  /** `findings` are those of the agent that asked. */
  | { outcome: 'silent'; why: string; askedBy: string; findings: Finding[] }
  | { outcome: 'not_in_inventory' }
  /** Too many other nodes are being asked. */
  | { outcome: 'busy' };

/** What the HTTP routes ask of a running agent. */
export interface AgentApi {
  report(): Promise<Report>;
  cluster(): Promise<ClusterReport>;
  /** The nodes that `node` will ask. */
  nodeNames(): Set<string>;
  node(name: string): Promise<NodeAnswer>;
  history(): History;
  clusterHistory(): Promise<ClusterHistory>;
  /** As JSON. Undefined if this agent keeps none. */
  recording(): Buffer | undefined;
  metrics(): Promise<string>;
  ready(): boolean;
  /** Between agents, as JSON: `/v1/summary`, `/v1/snapshot`, `/v1/inventory`, `/v1/state` and `/v1/incidents`. */
  summary(): Promise<NodeSummary>;
  snapshot(): object;
  inventory(): object;
  state(): object;
  incidents(which: 'all' | 'news'): HistoryRecords;
}
