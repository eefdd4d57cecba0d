import type { Outcome } from '../../model/check.ts';
import type { Slowness } from '../../model/observation.ts';
import { onCron } from '../../util/cron.ts';
import { hash32 } from '../../util/hash.ts';
import { chargeOf, type Check } from '../check.ts';
import { accountOf, isScarceAllowance } from '../plan/budget.ts';
import type { Plan } from '../plan/plan.ts';
import { oneAtATime } from './one-at-a-time.ts';
import { TokenBucket } from './token-bucket.ts';
import { calmTurns } from '../plan/intervals.ts';

export interface Sample {
  check: Check;
  outcome: Outcome;
  /** On the monotonic clock. */
  startedAt: number;
  scheduled: boolean;
  /** Set by the agent if it passed, and took far longer than it should. */
  slowness?: Slowness;
  /** Set by the agent if it failed, and a peer is already looking into that. */
  isLeftToPeers?: boolean;
}

/** A standing request for extra probes of one check. */
export interface ExtraProbes {
  gapMs: number;
  /** Higher goes first. Above 0, it also keeps a scarce budget from being spent on anything lower. */
  priority: number;
}

export interface SchedulerOptions {
  intervalMs: number;
  /** If given, its beats begin this long after a whole second of the clock. */
  offsetMs?: number;
  /** Whether the check may keep to its calm speed just now. */
  isCalm(check: Check): boolean;
  probe(check: Check, scheduled: boolean): Promise<Outcome>;
  onSample(sample: Sample): void;
}

interface Slot {
  check: Check;
  due: number;
  /** Its first run comes ahead of its beat, to which it then returns. */
  isEarly: boolean;
  /** How many turns it has had. */
  turns: number;
  /** From 0 to 1, which of them it keeps while all is calm. */
  calmPhase: number;
  lastStart: number;
  inFlight: number;
  /** What its extra probes are paid from. */
  bucket?: TokenBucket;
  cron?: { stop(): void };
}

const EXTRAS = { perSecond: 48, burst: 24 };
const MOST_IN_FLIGHT = 3;
/** With so many probes under way, a check of the user's waits for its last one. */
const BUSY_IN_FLIGHT = 500;
/** However small the cluster, its agents do not all run a cron check in one second. */
const CRON_SPREAD_MS = 5000;
/** Probes start back to back on a few beats an interval: waking the process costs more than a probe does. */
const BEATS = 5;
/** Every check first runs within this time. */
const FIRST_RUN_MS = 10_000;
/** A check that runs less often than once in this many intervals is rare. */
const REGULAR_INTERVALS = 2;
/** On a scarce budget, a few probes must be spread out to show that a failure lasts. */
const SCARCE_GAP_MS = 1300;
/** Its multiples lie evenly between whole numbers, however many there are. */
const GOLDEN_RATIO = 0.618034;

function whileSlow({ check, inFlight }: Slot): ExtraProbes | undefined {
  return inFlight > 0 && check.slowAfterMs ? { gapMs: check.slowAfterMs, priority: 1 } : undefined;
}

/** Runs each check on its interval, and extra probes within their limits. */
export class Scheduler {
  extraProbes = 0;
  private readonly slots = new Map<string, Slot>();
  private readonly extras = new TokenBucket(EXTRAS);
  private budgets = new Map<string, TokenBucket>();
  private readonly options: SchedulerOptions;
  private readonly seed = Math.random();
  private readonly enqueue = oneAtATime();
  /** By path and protocol, how many checks have been added. */
  private readonly added = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;
  /** A check that has a `phase` is under way. */
  private isPhasedRunning = false;
  private inFlight = 0;

  constructor(options: SchedulerOptions) {
    this.options = options;
  }

  /** A check that stays keeps its beat. The result of one that goes in mid-probe is dropped. */
  apply({ checks, allowances }: Pick<Plan, 'checks' | 'allowances'>): void {
    const now = performance.now();
    const wanted = new Set(checks.map(({ id }) => id));
    for (const id of this.slots.keys()) if (!wanted.has(id)) this.remove(id);
    for (const check of checks) {
      const slot = this.slots.get(check.id);
      if (!slot) this.add(check, now);
      else {
        if (slot.check.intervalMs !== check.intervalMs && !slot.cron) Object.assign(slot, this.firstRun(check, now));
        slot.check = check;
      }
    }
    this.assignBuckets(allowances);
    this.beat();
  }

  /** Starts the extra probes that are due and can be afforded: by priority, and then the most overdue first. */
  runExtras(requestFor: (check: Check) => ExtraProbes | undefined): void {
    const now = performance.now();
    const reservedFor = new Map<TokenBucket, number>();
    const due: { slot: Slot; priority: number; overdue: number; bucket: TokenBucket | undefined }[] = [];
    for (const slot of this.slots.values()) {
      const request = requestFor(slot.check) ?? whileSlow(slot);
      if (!request || slot.inFlight >= MOST_IN_FLIGHT) continue;
      const { priority } = request;
      const { bucket } = slot;
      let { gapMs } = request;
      if (bucket && isScarceAllowance(bucket.limit)) {
        reservedFor.set(bucket, Math.max(priority, reservedFor.get(bucket) ?? 0));
        gapMs = Math.max(gapMs, SCARCE_GAP_MS);
      }
      const overdue = (now - slot.lastStart) / gapMs;
      if (overdue >= 1) due.push({ slot, priority, overdue, bucket });
    }
    due.sort((a, b) => b.priority - a.priority || b.overdue - a.overdue);
    for (const { slot, priority, bucket } of due) {
      if (!this.extras.has(now)) return;
      if (this.mustWait(slot.check)) continue;
      if (bucket && (!bucket.has(now) || (priority === 0 && reservedFor.get(bucket)))) continue;
      bucket?.take(chargeOf(slot.check.definition, slot.check)?.cost);
      this.extras.take();
      this.start(slot, false);
    }
  }

  /** For a check with no budget: sends an extra probe unless the last began within `gapMs`, and tells whether it did. */
  prompt(id: string, gapMs: number): boolean {
    const now = performance.now();
    const slot = this.slots.get(id);
    if (!slot || now - slot.lastStart < gapMs || slot.inFlight >= MOST_IN_FLIGHT || !this.extras.has(now)) return false;
    this.extras.take();
    this.start(slot, false);
    return true;
  }

  /** At the change to the fast speed, so that diagnosis need not wait for the turns that were skipped. */
  catchUp(mostIntervalMs = Infinity): void {
    const now = performance.now();
    for (const slot of this.slots.values()) {
      const { check, turns, lastStart } = slot;
      const skipsTurns = turns > 0 && calmTurns(check) > 1 && !check.lightProbe;
      if (skipsTurns && check.intervalMs <= mostIntervalMs && now - lastStart > check.intervalMs)
        this.start(slot, false);
    }
  }

  /** Sets the rates that peers lend, by account. */
  borrow(rates: Map<string, number>): void {
    for (const [account, bucket] of this.budgets) bucket.borrowed = rates.get(account) ?? 0;
  }

  /** The results of its probes that are under way are dropped, even if it comes back meanwhile. */
  remove(id: string): void {
    this.slots.get(id)?.cron?.stop();
    this.slots.delete(id);
  }

  stop(): void {
    clearTimeout(this.timer);
    for (const id of this.slots.keys()) this.remove(id);
  }

  private assignBuckets(allowances: Plan['allowances']): void {
    const previous = this.budgets;
    this.budgets = new Map([...previous].filter(([key]) => key in allowances));
    for (const slot of this.slots.values()) {
      const limit = allowances[slot.check.budget ?? ''];
      if (!limit) continue;
      const key = accountOf(slot.check, limit);
      slot.bucket = Object.assign(this.budgets.get(key) ?? previous.get(key) ?? new TokenBucket(limit), { limit });
      this.budgets.set(key, slot.bucket);
    }
  }

  /** Each agent waits for its own moment, which comes no more often than the budget allows. */
  private afterCron(slot: Slot, untilNextMs: number): void {
    const now = performance.now();
    const spreadMs = Math.max(slot.check.leastIntervalMs ?? 0, Math.min(CRON_SPREAD_MS, untilNextMs / 2), 1);
    const phase = (this.seed + hash32(slot.check.id) / 2 ** 32) * spreadMs;
    slot.due = Math.min(slot.due, now + spreadMs - ((now + phase) % spreadMs));
    this.beat();
  }

  private add(check: Check, now: number): void {
    const kind = `${check.path} ${check.protocol}`;
    const place = this.added.get(kind) ?? 0;
    this.added.set(kind, place + 1);
    const slot: Slot = {
      check,
      turns: 0,
      calmPhase: (this.seed + hash32(kind) / 2 ** 32 + place * GOLDEN_RATIO) % 1,
      ...(check.cron ? { due: Infinity, isEarly: false } : this.firstRun(check, now)),
      lastStart: now - check.intervalMs,
      inFlight: 0,
    };
    if (check.cron) slot.cron = onCron(check.cron, (untilNextMs) => this.afterCron(slot, untilNextMs));
    this.slots.set(check.id, slot);
  }

  /** A check should not leave its first result for an hour, unless the cluster cannot afford it sooner. */
  private firstRun(check: Check, now: number): Pick<Slot, 'due' | 'isEarly'> {
    const { intervalMs, leastIntervalMs = 0, phase } = check;
    const regularMs = REGULAR_INTERVALS * this.options.intervalMs;
    const soonMs = Math.max(Math.min(FIRST_RUN_MS, regularMs), leastIntervalMs);
    if (phase !== undefined || intervalMs <= soonMs) return { due: this.nextBeat(check, now), isEarly: false };
    // Regular checks must go on to cover their whole interval. So must a target's few probers, which may all
    // have started together. Any other rare check may keep the beat of its first run.
    const isRegular = intervalMs <= regularMs || check.ofProber === true;
    if (!isRegular && soonMs === regularMs) return { due: this.nextBeat(check, now, soonMs), isEarly: false };
    return { due: now + ((this.nextBeat(check, now) - now) * soonMs) / intervalMs, isEarly: isRegular };
  }

  /** Each agent has its own random offset. The checks of one node share a beat, so that they can be compared. */
  private nextBeat(check: Check, from: number, periodMs = check.intervalMs): number {
    const next = (at: number): number => from + ((((at - from) % periodMs) + periodMs) % periodMs);
    if (check.phase !== undefined) return next((this.seed + check.phase) * check.intervalMs);
    const { intervalMs, offsetMs } = this.options;
    const beatMs = intervalMs / BEATS;
    const beats = Math.max(1, Math.floor(check.intervalMs / beatMs));
    const randomMs = this.seed * beatMs;
    const ownMs = offsetMs === undefined ? randomMs : randomMs - (randomMs % 1000) + offsetMs;
    // TLS takes milliseconds of CPU, which must not show in the latency of other checks, so it runs between their beats.
    const heavyMs = check.protocol === 'https' ? beatMs / 2 : 0;
    return next(ownMs + heavyMs + (hash32(`${this.seed}${check.node ?? check.id}`) % beats) * beatMs);
  }

  private mustWait({ phase }: Check): boolean {
    return phase !== undefined && this.isPhasedRunning;
  }

  /** Each probe under way holds a socket, and the user can ask for a thousand that hang. */
  private isOverloaded({ check, inFlight }: Slot): boolean {
    return check.role === 'user' && inFlight > 0 && this.inFlight >= BUSY_IN_FLIGHT;
  }

  private readonly beat = (): void => {
    clearTimeout(this.timer);
    const now = performance.now();
    let next = Infinity;
    for (const slot of this.slots.values()) {
      if (slot.due <= now + 2) {
        const { intervalMs } = slot.check;
        // Beats missed in a stall are skipped, not made up for.
        slot.due += intervalMs * (Math.floor(Math.max(0, now - slot.due) / intervalMs) + 1);
        if (slot.isEarly) slot.due = this.nextBeat(slot.check, now + intervalMs / 2);
        slot.isEarly = false;
        if (slot.cron) slot.due = Infinity;
        if (!this.mustWait(slot.check) && !this.isOverloaded(slot)) this.takeTurn(slot);
      }
      next = Math.min(next, slot.due);
    }
    // Whole milliseconds: Node keeps a list for each distinct delay. The cap keeps far-off times within a timer's range.
    if (next < Infinity) this.timer = setTimeout(this.beat, Math.min(Math.ceil(next - now), 60_000));
  };

  /** Which turns count never depends on what is going on, or an outage would weigh more in a ratio than it lasted. */
  private takeTurn(slot: Slot): void {
    const { check, calmPhase } = slot;
    const [turn, every] = [slot.turns++, calmTurns(check)];
    const isKept = turn % every === Math.floor(calmPhase * every);
    if (check.lightProbe) this.start(slot, true, !isKept && this.options.isCalm(check));
    else if (isKept || turn === 0) this.start(slot, true);
    else if (!this.options.isCalm(check)) this.start(slot, false);
  }

  private start(slot: Slot, scheduled: boolean, isLight = false): void {
    const isWanted = (): boolean => this.slots.get(slot.check.id) === slot;
    if (!scheduled) this.extraProbes++;
    slot.lastStart = performance.now();
    slot.inFlight++;
    this.inFlight++;
    const isPhased = slot.check.phase !== undefined;
    this.isPhasedRunning ||= isPhased;
    const finish = (): void => {
      slot.inFlight--;
      this.inFlight--;
      if (isPhased) this.isPhasedRunning = false;
    };
    this.enqueue(() => {
      if (!isWanted()) return finish();
      const startedAt = performance.now();
      const { check } = slot;
      const sent = isLight && check.lightProbe ? { ...check, probe: check.lightProbe } : check;
      void this.options.probe(sent, scheduled).then((outcome) => {
        finish();
        if (isWanted()) this.options.onSample({ check: slot.check, outcome, startedAt, scheduled });
      });
    });
  }
}
