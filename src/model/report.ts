import type { Freshness } from './inventory.ts';
import type { NotChecked } from './not-checked.ts';
import type { Slowness } from './observation.ts';
import type { Platform } from './platform.ts';
import type { Discard, Family, Path, Protocol, Reason, Severity, Status, SubjectKind, Variant } from './terms.ts';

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
  /** Released agents send neither of these. */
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
}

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
  nodes: { node: string; zone: string; status: Status | 'silent'; links: Link[] }[];
}

/** Newest first. An entry with no `end` is still active. */
export interface History {
  node: string;
  variant: Variant;
  time: string;
  /** When this agent started: it knows nothing earlier. */
  since: string;
  findings: { cause: string; subject: string; severity: Severity; summary: string; start: string; end?: string }[];
  /** One for each variant, path and family that had checks down. `targets` holds the first few. */
  outages: {
    variant: Variant;
    path: Path;
    family: Family;
    targets: string[];
    reason: Reason;
    message: string;
    start: string;
    end?: string;
  }[];
}

/** All that a scrape shows. What is not listed has no series. */
export interface MetricsState {
  node: string;
  zone: string;
  variant: Variant;
  /** `ratio` is absent while the window is empty. */
  paths: { path: Path; family: Family; ratio?: number; sent: number; failed: number }[];
  targets: { path: Path; family: Family; target: string; protocol: Protocol; ratio: number }[];
  errors: { path: Path; reason: Reason; count: number }[];
  findings: Pick<Finding, 'cause' | 'subject' | 'severity'>[];
  notChecked: NotChecked[];
  discarded: Record<Discard, number>;
  inventory: Freshness;
  clusterNodes: number;
  /** The longest in force. */
  windowSeconds: number;
  /** Epoch seconds; the earliest among the API servers. */
  certificateExpiry?: number;
  icmpAvailable: boolean;
  /** Since another agent's echo last arrived, or since the start. */
  lastProbedSeconds: number;
  extraProbes: number;
  /** How often a cause has thrown. */
  diagnosisErrors: number;
}

/** What the HTTP routes ask of a running agent. */
export interface AgentApi {
  report(): Promise<Report>;
  cluster(): Promise<ClusterReport>;
  history(): History;
  /** As JSON. Undefined if this agent keeps none. */
  recording(): Buffer | undefined;
  metrics(): Promise<string>;
  ready(): boolean;
  /** Between agents, as JSON: `/v1/summary`, `/v1/snapshot`, `/v1/inventory` and `/v1/state`. */
  summary(): Promise<NodeSummary>;
  snapshot(): object;
  inventory(): object;
  state(): object;
}
