import { Histogram } from 'prom-client';
import type { Freshness } from './inventory.ts';
import type { NotChecked } from './not-checked.ts';
import type { Finding } from './report.ts';
import type { Discard, Family, Protocol, Reason, Variant } from './terms.ts';

/** Scheduled probes that count in a ratio, since the agent started. */
export interface Totals {
  path: string;
  family: Family;
  sent: number;
  failed: number;
}

export interface ZoneTotals extends Totals {
  zone: string;
}

/** It only counts. A scrape gives it its name, and the labels that are in force then. */
export const durationHistogram = (buckets: number[]): Histogram =>
  new Histogram({ name: 'duration', help: 'In seconds.', buckets, registers: [] });

/** In seconds. The settings allow a deadline as long as the last. */
export const CHECK_BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 60];

/** Of one of the user's checks or Services. */
export interface CheckTotals extends Totals {
  check: string;
  /** Of its successes. */
  durations?: Histogram;
}

/** Of the workloads' own connects or lookups, as far as the host agent has sampled them. */
export interface HandshakeCount {
  kind: string;
  result: string;
  count: number;
}

export interface FindingState extends Pick<Finding, 'cause' | 'subject' | 'severity' | 'summary' | 'node'> {
  /** The user's check that it is about, if any. */
  check?: string;
  /** The NetworkPolicies that it blames. */
  policies?: string[];
  /** Set if its alert goes to an application's team. */
  team?: { namespace: string; labels: Record<string, string> };
}

/** All that a scrape shows. What is not listed has no series. */
export interface MetricsState {
  node: string;
  zone: string;
  variant: Variant;
  /** `ratio` is absent while the window is empty. */
  paths: (Totals & { ratio?: number })[];
  targets: { path: string; family: Family; target: string; protocol: Protocol; ratio: number }[];
  errors: { path: string; reason: Reason; count: number }[];
  /** These have a ratio, and no probes to count. */
  watchedPaths: { path: string; family: Family; ratio: number }[];
  handshakes: HandshakeCount[];
  zones: ZoneTotals[];
  checks: CheckTotals[];
  /** The user's labels, by the name of the check. */
  checkLabels: Map<string, Record<string, string>>;
  findings: FindingState[];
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
