import type { Failure, Success } from '../../model/check.ts';
import type { AcknowledgedPath } from '../../model/not-checked.ts';
import type { Observation, Slowness } from '../../model/observation.ts';
import type { Discard, Family, Reason, Variant } from '../../model/terms.ts';
import { memoize } from '../../util/memoize.ts';
import type { Check } from '../check.ts';
import type { Registry } from '../path-registry.ts';
import { countedInterval } from '../plan/intervals.ts';
import type { Sample } from '../schedule/scheduler.ts';
import { CheckCounters } from './check-counters.ts';
import { Coverage } from './coverage.ts';
import { awaitsPodNetwork, isUnproven } from './grace.ts';
import { LateAnswers } from './late-answers.ts';
import { awaitsPolicies } from './lockouts.ts';
import { HORIZON_MS, Series, type ExclusionReason } from './series.ts';
import { ZoneCounters } from './zone-counters.ts';

/** About as long as the kernel remembers a path MTU: one probe may be lost to learning it anew, with no word of that. */
const PATH_MTU_MEMORY_MS = 300_000;

/** Two failures within this time may be the first of many. */
const TROUBLE_MS = 15_000;
/** A secondary check may not run again for minutes. By then its failure has a finding, or was nothing. */
const SECONDARY_TROUBLE_MS = 60_000;

/** However long the window, an older result does not show that all is well now, unless no check runs so often. */
const CURRENT = { mostMs: 60_000, intervals: 3 };

export interface PathTotals {
  path: string;
  family: Family;
  sent: number;
  failed: number;
  reasons: Map<Reason, number>;
}

/** What the agent knows that excuses a failure. */
export interface Circumstances {
  /** For every check: the agent has only just started. */
  graceUntil: number;
  /** For checks that cross this node's pod network: the node is new. */
  podNetworkGraceUntil: number;
  /** For refusals by other agents: an inventory file does not say which of them are still starting. */
  refusalGraceUntil?: number;
  /** An address may have passed to another pod without our hearing of it. */
  inventoryStale: boolean;
}

// Keys are built once for each check: a new string must be hashed anew at every lookup.
const pathKey = memoize(({ path, family }: Check) => `${path}|${family}`);

/** Decides what each sample counts for, and keeps it. */
export class Results {
  readonly discarded: Record<Discard, number> = { stall: 0, resources: 0, path_mtu: 0, inconclusive: 0 };
  readonly series = new Map<string, Series>();
  readonly totals = new Map<string, PathTotals>();
  readonly byCheck = new CheckCounters();
  readonly byZone = new ZoneCounters();
  /** The zone of each node. It takes effect at the next `apply`. */
  zones = new Map<string, string>();
  circumstances: Circumstances = { graceUntil: 0, podNetworkGraceUntil: 0, inventoryStale: false };
  readonly coverage: Coverage;
  /** The values of `series`. */
  private all: Series[] = [];
  private readonly late = new LateAnswers();
  /** When the last two failures, or slow probes, came in. */
  private lastFailures: [number, number] = [-Infinity, -Infinity];
  readonly self: { node: string; variant: Variant; windowMs: number };

  constructor(self: Results['self'], registry: Registry, acknowledged: AcknowledgedPath[] = []) {
    this.coverage = new Coverage(self, registry, acknowledged);
    this.self = self;
  }

  apply(checks: Check[]): void {
    const previous = new Map(this.series);
    this.series.clear();
    for (const check of checks) {
      const known = previous.get(check.id);
      const retired = known?.check.use === 'ratio' && check.use !== 'ratio';
      // That it failed while it was optional says nothing against what it now finds.
      if (known?.check.use === 'optional' && check.use !== 'optional')
        known.attempts.splice(0, known.attempts.length - 1);
      // A prober that gives up its place must not forget the failures behind its finding.
      const goesOn = known && (!retired || known.check.ofProber || check.role === 'user');
      if (retired) known.clearWindow();
      const series = goesOn ? Object.assign(known, { check }) : new Series(check, this.self.windowMs);
      this.series.set(check.id, series);
    }
    this.all = [...this.series.values()];
    this.coverage.reviewLockouts(this.all);
    this.coverage.keepOnly(new Set(checks.map(({ node }) => node)));
    const paths = new Set(checks.filter(({ use }) => use === 'ratio').map(pathKey));
    for (const key of this.totals.keys()) if (!paths.has(key)) this.totals.delete(key);
    this.byCheck.apply(checks);
    this.byZone.apply(checks, this.zones);
    this.coverage.presumed.zones = this.zones;
  }

  /** Returns whether the sample counted in its path's ratio. */
  record(sample: Sample, now: number): boolean {
    const { check, outcome, startedAt, scheduled, slowness } = sample;
    const series = this.series.get(check.id);
    if (!series || (!outcome.ok && this.discards(series, outcome, now))) return false;
    // An API server that says "not ready" has shown that it is there.
    if (outcome.ok || outcome.reason === 'not_ready') series.provenAt = Math.min(series.provenAt, startedAt);
    if (outcome.ok) series.answeredAt = Math.min(series.answeredAt, now);
    if (outcome.ok) this.coverage.passed(series.check, startedAt);
    if (outcome.ok && !slowness) this.coverage.presumed.recovered(series);
    const exclusion = this.coverage.reasonToExclude(series, outcome, now);
    if (exclusion) {
      this.recordExcluded(series, exclusion, sample, now);
      return false;
    }
    series.include();
    if (!outcome.ok) series.suspect();
    series.excused = !outcome.ok && this.excuses(series, outcome, startedAt);
    if (series.excused) return false;

    series.isLeftToPeers = sample.isLeftToPeers === true;
    if (!outcome.ok && series.isLeftToPeers) series.lastFailure = { ...outcome, time: Date.now() };
    else this.recordForDiagnosis(series, sample, now);
    if (!scheduled || check.use !== 'ratio') return false;
    series.addToWindow(outcome, now);
    if (!this.counts(check)) return false;

    this.byCheck.add(check, outcome);
    this.byZone.add(check, outcome);
    const totals = this.totals.get(pathKey(check)) ?? {
      path: check.path,
      family: check.family,
      sent: 0,
      failed: 0,
      reasons: new Map<Reason, number>(),
    };
    this.totals.set(pathKey(check), totals);
    totals.sent++;
    if (!outcome.ok) {
      totals.failed++;
      totals.reasons.set(outcome.reason, (totals.reasons.get(outcome.reason) ?? 0) + 1);
    }
    return true;
  }

  /** Takes what became of a probe after its deadline. `answer` is absent if it failed for good. */
  recordLate(
    { check, startedAt }: Sample,
    answer: Success | undefined,
    limits: { connectTimeout: number; usualMs: number },
    now: number,
  ): void {
    const series = this.series.get(check.id);
    const attempt = series?.attempts.find((one) => one.at === startedAt && this.late.awaited.has(one));
    if (!series || !attempt) return;
    this.late.awaited.delete(attempt);
    const lateness = answer && this.late.judge(check, attempt, answer, limits.connectTimeout, now);
    if (!answer || lateness === 'lost') return;
    series.withdraw(attempt);
    const worstMs = check.protocol === 'tcp' ? (answer.connectMs ?? answer.durationMs) : answer.durationMs;
    const slowness: Slowness = { worstMs, usualMs: limits.usualMs };
    if (lateness === 'slow') series.addAttempt(answer, startedAt, slowness);
    series.lastLateAnswer = { ms: worstMs, time: Date.now() };
  }

  counts(check: Check): boolean {
    return check.use === 'ratio' && check.canRaiseFinding && !this.series.get(check.id)?.excluded;
  }

  /** Takes the keys of checks that a firewall has always stopped, and sets aside all that are like them. */
  close(keys: string[]): void {
    if (keys.length === 0) return;
    const failing = [...this.series.values()].filter((series) => series.failing);
    for (const { check } of failing) if (keys.includes(this.keyOf(check))) this.coverage.close(check);
    for (const series of failing) {
      const reason = this.coverage.reasonToExpectFailure(series.check);
      if (reason) series.exclude(reason).results = Infinity;
    }
  }

  /** Whether there is anything to diagnose: one lost probe, since made good, is not. It is asked every second. */
  hasTrouble(now: number): boolean {
    if (now - this.lastFailures[0] < TROUBLE_MS) return true;
    for (const series of this.series.values()) {
      if (!series.lastFailure || !series.failing) continue;
      const { check, lastFailure } = series;
      if (check.use === 'optional' || !check.canRaiseFinding) continue;
      if (!check.definition.secondary || Date.now() - lastFailure.time < SECONDARY_TROUBLE_MS) return true;
    }
    return false;
  }

  /** False when all recent samples were discarded, and the old ones prove nothing any more. */
  areCurrent(now: number): boolean {
    let [lastAt, leastIntervalMs] = [-Infinity, Infinity];
    for (const { check, lastOkAt, lastFailedAt } of this.series.values()) {
      if (!this.counts(check) || check.definition.secondary) continue;
      lastAt = Math.max(lastAt, lastOkAt, lastFailedAt);
      leastIntervalMs = Math.min(leastIntervalMs, countedInterval(check));
    }
    const currentMs = Math.min(this.self.windowMs, CURRENT.mostMs);
    return now - lastAt < Math.max(currentMs, HORIZON_MS, CURRENT.intervals * leastIntervalMs);
  }

  /** The series that diagnosis may use. A check whose failures are still excused has nothing to tell. */
  diagnosable(): Series[] {
    return [...this.series.values()].filter(
      ({ check, tried, excused, excluded }) => check.use !== 'optional' && !excluded && (tried || !excused),
    );
  }

  observe(series: Series): Observation {
    const { node: source, variant } = this.self;
    const { check, typicalFailure: failure, lastOkAt, slowness } = series;
    const { path, target, node, role, address, port, protocol, family, budget, toPod, definition } = check;
    const neverPassed = lastOkAt === -Infinity;
    return {
      key: this.keyOf(check),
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
      toPod,
      params: definition.publicParams?.(check.probe),
      attempts: this.late.conclusive(series.attempts, performance.now()),
      slowness,
      canRaiseFinding: check.canRaiseFinding,
      temporary: check.use === 'evidence',
      neverPassed,
      awaitsPolicies: (awaitsPolicies(series) && !this.circumstances.inventoryStale) || undefined,
      mayBeClosed: (neverPassed && this.coverage.mayBeClosed(check)) || undefined,
      failure: failure && { reason: failure.reason, message: failure.message, details: failure.details },
    };
  }

  observations(): Observation[] {
    return this.diagnosable().map((series) => this.observe(series));
  }

  /** Unique among the checks of this node's two agents. */
  readonly keyOf = memoize((check: Check) => `${this.self.variant}|${check.id}`);

  private recordForDiagnosis(series: Series, { check, outcome, startedAt, slowness }: Sample, now: number): void {
    const attempt = series.addAttempt(outcome, startedAt, slowness);
    if (!outcome.ok) this.late.sawFailure(check, outcome, attempt);
    if (outcome.ok && slowness) this.late.sawSlow(outcome, now);
    if ((!outcome.ok || slowness) && check.use !== 'optional' && check.canRaiseFinding)
      this.lastFailures = [this.lastFailures[1], now];
  }

  /** The report still shows it, as not counted. */
  private recordExcluded(
    series: Series,
    reason: ExclusionReason,
    { outcome, startedAt, scheduled }: Sample,
    now: number,
  ): void {
    const { check } = series;
    const excluded = series.exclude(reason);
    if (!outcome.ok) series.lastFailure = { ...outcome, time: Date.now() };
    if (scheduled && check.use === 'ratio') series.addToWindow(outcome, now);
    // What is only just starting has not worked yet either.
    const isTooEarly =
      check.protocol === 'tcp'
        ? !outcome.ok && this.excuses(series, outcome, startedAt)
        : !this.coverage.knowsTcp(check);
    if (reason !== 'never_worked' || !isTooEarly) excluded.results++;
  }

  private discards(series: Series, { discard }: Failure, now: number): boolean {
    if (!discard) return false;
    if (discard === 'path_mtu') {
      if (now - series.lastPathMtuDiscardAt < PATH_MTU_MEMORY_MS) return false;
      series.lastPathMtuDiscardAt = now;
    }
    this.discarded[discard]++;
    return true;
  }

  private excuses(series: Series, failure: Failure, at: number): boolean {
    const { check, provenAt, awaitsListing } = series;
    const { graceUntil, podNetworkGraceUntil, refusalGraceUntil = 0, inventoryStale } = this.circumstances;
    if (inventoryStale && failure.reason === 'wrong_peer' && check.instance) return true;
    if (awaitsListing && check.definition.listing !== 'never-excuses') return true;
    const onNodeNetwork = this.self.variant === 'host' && check.definition.skipsPodNetwork;
    const isNodeNew = at < podNetworkGraceUntil && !onNodeNetwork && !check.cron;
    if (isNodeNew && awaitsPodNetwork(series, this.all, at)) return true;
    if (at >= provenAt) return false;
    const isOfAnAgent = check.instance !== undefined || check.probe.kind === 'echo';
    if (failure.reason === 'refused' && isOfAnAgent && at < refusalGraceUntil) return true;
    // A cron check would have to wait for its next turn.
    if (check.cron) return false;
    if (at < graceUntil) return true;
    return at < (check.graceUntil ?? 0) && isUnproven(series, this.all, at);
  }
}
