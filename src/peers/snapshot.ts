// What the two agents of a node tell each other, on /v1/snapshot.
import * as v from 'valibot';
import { BUDGETS } from '../model/check.ts';
import type { ClusterWide } from '../model/cluster-wide.ts';
import type { Facts } from '../model/facts.ts';
import type { Observation } from '../model/observation.ts';
import type { AgentReport } from '../model/report.ts';
import { FAMILIES, PATHS, PROTOCOLS, REASONS, VARIANTS, type Variant } from '../model/terms.ts';
import { attemptOf, markOf } from './attempts.ts';
import { clusterWideSchema } from './cluster-wide.ts';
import { factsSchema } from './facts.ts';
import { readAgentReport, slownessFields } from './report-schema.ts';
import { amount, list, maybe, name, or, read, text, word } from './schema-parts.ts';

/** A peer's report that the agent has heard, as it came. */
export interface HeardReport {
  node: string;
  variant: Variant;
  ageMs: number;
  base64: string;
}

/** As read: times are on the reader's clock. */
export interface Snapshot {
  node: string;
  report: AgentReport;
  /** It has failures of its own to diagnose. */
  troubled: boolean;
  observations: Observation[];
  /** The observations that did not fit. Failing ones come first. */
  omitted: number;
  peerReports: HeardReport[];
  facts?: Facts;
  clusterWide?: ClusterWide;
}

/** With these, a snapshot stays within what its reader accepts. */
export const MOST = { observations: 600, attempts: 80, peerReports: 24, reportCharacters: 2000 };

export const detailsSchema = v.object({
  failedChecks: maybe(list(text(100), 20)),
  status: maybe(amount),
  rcode: maybe(word),
  largestPacket: maybe(amount),
  sourcePort: maybe(amount),
});

// An observation of a path that only a newer agent knows is left out: that agent diagnoses it.
const observation = v.object({
  key: text(1200),
  variant: v.picklist(VARIANTS),
  path: v.picklist(PATHS),
  target: name,
  node: maybe(name),
  role: maybe(word),
  address: name,
  port: amount,
  protocol: v.picklist(PROTOCOLS),
  family: v.picklist(FAMILIES),
  canRaiseFinding: v.boolean(),
  temporary: maybe(v.boolean()),
  mayBeClosed: maybe(v.boolean()),
  budget: maybe(v.picklist(BUDGETS)),
  neverPassed: v.boolean(),
  failure: maybe(
    v.object({ reason: or(v.picklist(REASONS), 'other'), message: text(200), details: maybe(detailsSchema) }),
  ),
  slowness: maybe(v.object(slownessFields)),
  ages: v.pipe(v.array(amount), v.maxLength(MOST.attempts)),
  results: v.string(),
});

const snapshot = v.object({
  node: name,
  report: v.unknown(),
  troubled: or(v.boolean(), false),
  observations: or(list(observation, 1000), []),
  omitted: or(amount, 0),
  peerReports: or(
    list(
      v.object({ node: name, variant: v.picklist(VARIANTS), ageMs: amount, base64: text(MOST.reportCharacters) }),
      MOST.peerReports,
    ),
    [],
  ),
  facts: maybe(factsSchema),
  clusterWide: maybe(clusterWideSchema),
});

export function writeObservation({ attempts, ...check }: Observation, now: number): object {
  return {
    ...check,
    ages: attempts.map(({ at }) => Math.max(0, Math.round(now - at))),
    results: attempts.map(markOf).join(''),
  };
}

/** `at` is when it was asked for, on the reader's monotonic clock. */
export function readSnapshot(json: unknown, at: number): Snapshot | undefined {
  const rest = read(snapshot, json);
  const report = rest && readAgentReport(rest.report);
  if (!report) return undefined;
  const observations = rest.observations
    .filter(({ variant }) => variant === report.variant)
    .map(({ ages, results, ...check }) => ({
      ...check,
      source: rest.node,
      attempts: ages.map((age, index) => attemptOf(results[index], at - age)),
    }));
  return { ...rest, report, observations };
}
