import type { Finding } from './report.ts';
import type { Family, Path, Reason, Variant } from './terms.ts';

/** An entry with no `end` is still active. */
interface Times {
  start: string;
  end?: string;
}

type Diagnosis = Pick<Finding, 'cause' | 'subject' | 'subjectKind' | 'node' | 'severity' | 'summary'>;

export type PastFinding = Diagnosis & Times;

/** Targets that failed together and came back together. `targets` holds the first few. */
export interface PastOutage extends Times {
  variant: Variant;
  path: Path;
  family: Family;
  targets: string[];
  reason: Reason;
  message: string;
}

/** What one agent has seen, newest first. */
export interface History {
  node: string;
  variant: Variant;
  time: string;
  /** When this agent started: it knows nothing earlier. */
  since: string;
  findings: PastFinding[];
  outages: PastOutage[];
}

/** An outage that no finding explains. Each list holds the first few. */
export interface ShortOutage extends Times {
  targets: string[];
  paths: string[];
  seenBy: string[];
  reason: string;
  message: string;
}

/** What all agents, and those before them, have seen, newest first. */
export interface ClusterHistory {
  version: number;
  time: string;
  answeredBy: string;
  /** No finding is missing from this time on, and no outage from `outagesSince` on. */
  since: string;
  outagesSince: string;
  /** The nodes that gave their latest entries just now, and all nodes. */
  answered: number;
  total: number;
  findings: (PastFinding & { seenBy: string[] })[];
  outages: ShortOutage[];
}

/** In epoch milliseconds. While it is open, `end` is the last time at which it was known to go on. */
export interface Period {
  start: number;
  end: number;
  open: boolean;
}

export type FindingRecord = Diagnosis & Period & { seenBy: string[] };
export type OutageRecord = Period & Omit<ShortOutage, 'targets' | keyof Times> & { target: string };

/** The cluster's history as agents hand it to each other. Times are epoch milliseconds. */
export interface HistoryRecords {
  version: number;
  node: string;
  /** When the first agent started whose records these include. */
  began: number;
  /** The latest end of a record that was dropped for room or age. */
  dropped: { findings: number; outages: number };
  findings: FindingRecord[];
  outages: OutageRecord[];
}

/** The limits of each list of records. */
export const HISTORY_LIMITS = { records: 200, names: 8, days: 14 };
