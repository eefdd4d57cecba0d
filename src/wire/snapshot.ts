// What the two agents of a node tell each other, on /v1/snapshot. During a rollout either may be a released one.
import * as v from 'valibot';
import { BUDGETS, type FailureDetails } from '../model/check.ts';
import type { ClusterWide } from '../model/cluster-wide.ts';
import type { Facts } from '../model/facts.ts';
import type { Attempt, Observation } from '../model/observation.ts';
import type { AgentReport } from '../model/report.ts';
import { FAMILIES, PATHS, PROTOCOLS, REASONS, VARIANTS, type Reason, type Variant } from '../model/terms.ts';
import { attemptOf, markOf } from './attempts.ts';
import { clusterWideSchema } from './cluster-wide.ts';
import { factsSchema } from './facts.ts';
import { readAgentReport, slownessFields } from './report-schema.ts';
import { amount, list, maybe, name, or, read, text, word } from './schema-parts.ts';

/** Stands for "never" in an age, since JSON has no Infinity. */
export const NEVER = 1e12;

/** A summary of one check's probes, which is all that a released agent sends or reads. Ages are in milliseconds. */
export interface Health {
  /** `suspect`: the last probe failed, but too few in a row to call it `down`. */
  state: 'up' | 'suspect' | 'down';
  /** Failures in a row. */
  streak: number;
  okAge: number;
  failureAge: number;
  /** Since the streak began; when `up`, since the first of the `lost`. */
  troubleAge: number;
  /** Recent probes, and the scattered failures among them. An outage is in neither. */
  tried: number;
  lost: number;
  firstLossAge: number;
  lastLossAge: number;
}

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

/** With these, a snapshot stays within what a released agent accepts. */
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
  matters: v.boolean(),
  temporary: maybe(v.boolean()),
  mayBeClosed: maybe(v.boolean()),
  budget: maybe(v.picklist(BUDGETS)),
  reason: maybe(word),
  message: maybe(text(200)),
  detail: maybe(text(200)),
  details: maybe(detailsSchema),
  slowness: maybe(v.object(slownessFields)),
  ages: maybe(v.pipe(v.array(amount), v.maxLength(MOST.attempts))),
  results: maybe(v.string()),
  streak: amount,
  okAge: amount,
  failureAge: amount,
  troubleAge: amount,
});
type Received = v.InferOutput<typeof observation>;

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

export function writeObservation(check: Observation, health: Health, now: number): object {
  const { key, variant, path, target, node, role, address, port, protocol, family, matters, temporary, budget } = check;
  const { reason, message, details } = check.failure ?? {};
  const detail =
    details && (details.failedChecks ?? details.status ?? details.rcode ?? details.largestPacket)?.toString();
  return {
    key,
    variant,
    path,
    target,
    node,
    role,
    address,
    port,
    protocol,
    family,
    matters,
    temporary,
    mayBeClosed: check.mayBeClosed,
    budget,
    reason,
    message,
    details,
    detail,
    slowness: check.slowness,
    ages: check.attempts.map(({ at }) => Math.max(0, Math.round(now - at))),
    results: check.attempts.map(markOf).join(''),
    ...health,
  };
}

/** `at` is when it was asked for, on the reader's monotonic clock. */
export function readSnapshot(json: unknown, at: number): Snapshot | undefined {
  const rest = read(snapshot, json);
  const report = rest && readAgentReport(rest.report);
  if (!report) return undefined;
  const observations = rest.observations
    .filter(({ variant }) => variant === report.variant)
    .map((check) => toObservation(check, rest.node, at));
  return { ...rest, report, observations };
}

function toObservation(check: Received, source: string, at: number): Observation {
  const { key, variant, path, target, node, role, address, port, protocol, family, matters, temporary, budget } = check;
  const reason = check.reason === undefined ? undefined : (REASONS.find((known) => known === check.reason) ?? 'other');
  return {
    key,
    source,
    variant,
    path,
    target,
    node,
    role,
    address,
    port,
    protocol,
    family,
    budget,
    matters,
    temporary,
    attempts: attemptsOf(check, reason ?? 'other', at),
    neverPassed: check.okAge >= NEVER,
    mayBeClosed: check.mayBeClosed,
    slowness: check.slowness,
    failure: reason && {
      reason,
      message: check.message ?? '',
      details: check.details ?? releasedDetails(reason, check.detail),
    },
  };
}

function attemptsOf(
  { ages, results = '', streak, okAge, failureAge, troubleAge }: Received,
  reason: Reason,
  at: number,
): Attempt[] {
  if (ages) return ages.map((age, index) => attemptOf(results[index], at - age));
  // A released agent gives only its last success and the streak after it, which is spread evenly here.
  const count = Math.min(Math.floor(streak), MOST.attempts);
  const firstAge = Math.min(troubleAge, okAge);
  const failures = Array.from({ length: count }, (_, index) => ({
    at: at - failureAge - ((firstAge - failureAge) * (count - 1 - index)) / Math.max(1, count - 1),
    reason,
  }));
  return okAge < NEVER ? [{ at: at - okAge }, ...failures] : failures;
}

function releasedDetails(reason: Reason, detail: string | undefined): FailureDetails | undefined {
  if (detail === undefined) return undefined;
  if (reason === 'not_ready') return { failedChecks: detail.split(',') };
  if (reason === 'dns_rcode') return { rcode: detail };
  const number = Number(detail) || undefined;
  return reason === 'too_big' ? { largestPacket: number } : { status: number };
}
