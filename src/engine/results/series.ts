import type { Failure, Outcome } from '../../model/check.ts';
import { latencyMark } from '../../model/latency-marks.ts';
import type { Attempt, Slowness } from '../../model/observation.ts';
import type { Check } from '../check.ts';
import { countedInterval } from '../plan/intervals.ts';

/** Scattered failures are forgotten after this long. */
export const HORIZON_MS = 30_000;
const MOST_ATTEMPTS = 80;
/** Kept however old, so that a check on a long interval can still show a streak. */
const LEAST_ATTEMPTS = 6;
const STRIP_LENGTH = 60;
/** The window holds at least this many intervals. */
const LEAST_INTERVALS = 3;
/** Failures that are closer together than this are one run. */
const RUN_GAP_MS = 10_000;
/** After a longer gap, a failure may be that of a target which has been taken away meanwhile. */
const SUSPICION_GAP_MS = 60_000;
const VOTE = { most: 3, lapsesMs: 12_000 };
// In place of a duration.
const FAILED = -1;
const UNTIMED = -2;

function durationOf(outcome: Outcome): number {
  if (!outcome.ok) return FAILED;
  return outcome.untimed ? UNTIMED : outcome.durationMs;
}

export type ExclusionReason = 'never_worked' | 'policy' | 'target_policy' | 'isolated' | 'no_proof' | 'forbidden';

/** The results of one check: a window of scheduled probes for its ratio, and all recent ones for diagnosis. */
export class Series {
  check: Check;
  /** When the first probe that worked began: its grace is over for those that began later. */
  provenAt = Infinity;
  /** When its first answer came, which a repeated SYN can make much later. */
  answeredAt = Infinity;
  /** The last failure was excused. */
  excused = false;
  /** Its last probe failed, and diagnosis is not told, since a peer is looking into that. */
  isLeftToPeers = false;
  /** Set while its results tell nothing. `results` counts those that confirm this. */
  excluded: { reason: ExclusionReason; results: number } | undefined;
  lastFailure: (Failure & { time: number }) | undefined;
  lastLateAnswer: { ms: number; time: number } | undefined;
  /** The latest failure of the kind that most recent ones were: one stray timeout must not change a diagnosis. */
  typicalFailure: Failure | undefined;
  private typicalVotes = 0;
  lastOkAt = -Infinity;
  lastFailedAt = -Infinity;
  lastPathMtuDiscardAt = -Infinity;
  /** What its latest timed success took, and its quickest. Extra probes count. */
  latestMs = 0;
  leastMs = Infinity;
  certificateExpiry: number | undefined;
  /** For a target that the API lists: in epoch milliseconds, when its latest run of failures began, and ended. */
  suspected: { since: number; until: number } | undefined;
  /** In epoch milliseconds, when its latest run of failures began. A success within the run does not end it. */
  failingSince = 0;
  /** The slowest of its recent probes. */
  private slowest: (Slowness & { at: number }) | undefined;
  /** Scheduled and extra probes alike, in the order of their start. */
  readonly attempts: Attempt[] = [];
  // Parallel arrays of plain numbers: a fraction of the memory of objects.
  private times: number[] = [];
  private durations: number[] = [];
  private readonly baseWindowMs: number;

  constructor(check: Check, windowMs: number) {
    this.check = check;
    this.baseWindowMs = windowMs;
  }

  get windowMs(): number {
    return Math.max(this.baseWindowMs, LEAST_INTERVALS * countedInterval(this.check));
  }

  get failing(): boolean {
    return this.attempts.at(-1)?.reason !== undefined;
  }

  get tried(): boolean {
    return this.attempts.length > 0;
  }

  exclude(reason: ExclusionReason): NonNullable<Series['excluded']> {
    this.attempts.length = 0;
    this.excused = false;
    if (this.excluded?.reason !== reason) this.excluded = { reason, results: 0 };
    return this.excluded;
  }

  /** What failed while it was set aside stays out of the ratio. */
  include(): void {
    if (!this.excluded) return;
    this.excluded = undefined;
    this.clearWindow();
  }

  clearWindow(): void {
    [this.times, this.durations] = [[], []];
  }

  /** Undefined unless one of its attempts was slow. */
  get slowness(): Slowness | undefined {
    if (!this.slowest || !this.attempts.some(({ slow }) => slow)) return undefined;
    return { worstMs: this.slowest.worstMs, usualMs: this.slowest.usualMs };
  }

  /** Whether its target may have been taken away before it began to fail. Leaving is not failing. */
  get awaitsListing(): boolean {
    return (this.check.listedAt ?? Infinity) < (this.suspected?.since ?? 0);
  }

  suspect(): void {
    if (this.check.listedAt === undefined) return;
    const now = Date.now();
    const gapMs = Math.max(SUSPICION_GAP_MS, LEAST_INTERVALS * this.check.intervalMs);
    const goesOn = this.suspected && now - this.suspected.until < gapMs;
    this.suspected = { since: goesOn ? (this.suspected?.since ?? now) : now, until: now };
  }

  /** Diagnosis forgets a failure whose answer came after all. The ratio does not. */
  withdraw(attempt: Attempt): void {
    const index = this.attempts.indexOf(attempt);
    if (index >= 0) this.attempts.splice(index, 1);
  }

  addAttempt(outcome: Outcome, at: number, slowness?: Slowness): Attempt {
    const attempt: Attempt = slowness ? { at, slow: true } : { at, reason: outcome.ok ? undefined : outcome.reason };
    const { slowest } = this;
    if (slowness && (!slowest || slowness.worstMs > slowest.worstMs || at - slowest.at > HORIZON_MS))
      this.slowest = { ...slowness, at };
    // A timeout ends after probes that started later.
    const index = this.attempts.findLastIndex((earlier) => earlier.at <= at) + 1;
    this.attempts.splice(index, 0, attempt);
    const { memoryMs = HORIZON_MS } = this.check.definition;
    const expired = (): boolean =>
      at - (this.attempts[0]?.at ?? at) > memoryMs && this.attempts.length > LEAST_ATTEMPTS;
    while (this.attempts.length > MOST_ATTEMPTS || expired()) this.attempts.shift();
    if (outcome.ok) {
      this.certificateExpiry = outcome.certificateExpiry;
      this.lastOkAt = Math.max(this.lastOkAt, at);
      if (!outcome.untimed) {
        this.latestMs = outcome.durationMs;
        this.leastMs = Math.min(this.leastMs, outcome.durationMs);
      }
    } else {
      if (at - this.lastFailedAt > Math.max(RUN_GAP_MS, 2 * this.check.intervalMs)) this.failingSince = Date.now();
      this.lastFailure = { ...outcome, time: Date.now() };
      this.vote(outcome, at);
      this.lastFailedAt = Math.max(this.lastFailedAt, at);
    }
    return attempt;
  }

  private vote(failure: Failure, at: number): void {
    if (at - this.lastFailedAt > VOTE.lapsesMs) this.typicalVotes = 0;
    const agrees = this.typicalVotes === 0 || failure.reason === this.typicalFailure?.reason;
    this.typicalVotes = agrees ? Math.min(this.typicalVotes + 1, VOTE.most) : this.typicalVotes - 1;
    if (agrees || this.typicalVotes === 0) this.typicalFailure = failure;
  }

  addToWindow(outcome: Outcome, now: number): void {
    this.times.push(now);
    this.durations.push(durationOf(outcome));
    while (this.times.length > STRIP_LENGTH && now - (this.times[0] ?? now) > this.windowMs) {
      this.times.shift();
      this.durations.shift();
    }
  }

  /** A check by cron expression keeps its last result until the next. */
  window(now: number): { sent: number; ok: number; latencies: number[] } {
    const first = this.times.findIndex((time) => now - time <= this.windowMs);
    const durations = first >= 0 ? this.durations.slice(first) : this.check.cron ? this.durations.slice(-1) : [];
    const passed = durations.filter((duration) => duration !== FAILED);
    return { sent: durations.length, ok: passed.length, latencies: passed.filter((duration) => duration !== UNTIMED) };
  }

  latencyStrip(): string {
    return this.durations.slice(-STRIP_LENGTH).map(latencyMark).join('');
  }

  strip(): string {
    return this.durations
      .slice(-STRIP_LENGTH)
      .map((duration) => (duration === FAILED ? 'x' : '.'))
      .join('');
  }
}
