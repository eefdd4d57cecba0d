// One timer serves the deadlines of all probes in flight, and by its lateness shows when the process was held up.
// It runs only while a probe does.

export interface Deadline {
  /** On the clock of `performance.now()`. */
  startedAt: number;
  dueAt: number;
  expire(): void;
}

/** The gap between ticks grows with the newest probe's age, so a pause that no tick sees at most doubles its time. */
const TICK_MS = { least: 10, most: 200 };
/** A tick later than this is a stall. So every pause of `TICK_MS.most + STALL_MS` is seen, and none under `STALL_MS`. */
const STALL_MS = 150;

const pending = new Set<Deadline>();
let timer: NodeJS.Timeout | undefined;
let tickAt = Infinity;
let lastStallAt = -Infinity;
const lateness = { totalMs: 0, countedUntil: 0 };

/** Call it again whenever `dueAt` changes. */
export function watch(deadline: Deadline, now: number): void {
  pending.add(deadline);
  const next = nextTickFor(deadline, now);
  if (next < tickAt) arm(next, now);
}

export function unwatch(deadline: Deadline): void {
  pending.delete(deadline);
  if (pending.size > 0) return;
  clearTimeout(timer);
  tickAt = Infinity;
}

/** Whether the event loop was blocked, or the process stopped, at some time after `since`. Ask before `unwatch`. */
export function stalledSince(since: number, now: number): boolean {
  noteLateness(now);
  return lastStallAt > since;
}

/** A running total of how late the ticks were. Ask before `unwatch`. */
export function ownDelayMs(now: number): number {
  noteLateness(now);
  return lateness.totalMs;
}

function noteLateness(now: number): void {
  if (now <= tickAt) return;
  lateness.totalMs += now - Math.max(tickAt, lateness.countedUntil);
  lateness.countedUntil = now;
  if (now - tickAt <= STALL_MS) return;
  lastStallAt = now;
  // One stall is noted once: it must not taint the probes that start after it.
  tickAt = now;
}

function nextTickFor({ startedAt, dueAt }: Deadline, now: number): number {
  return Math.min(dueAt, now + Math.min(TICK_MS.most, Math.max(TICK_MS.least, now - startedAt)));
}

function arm(at: number, now: number): void {
  const delay = Math.max(1, Math.min(TICK_MS.most, Math.ceil(at - now)));
  clearTimeout(timer);
  timer = setTimeout(tick, delay);
  tickAt = now + delay;
}

function tick(): void {
  const now = performance.now();
  noteLateness(now);
  let next = Infinity;
  let overdue = false;
  for (const deadline of pending) {
    if (deadline.dueAt <= now) overdue = true;
    else next = Math.min(next, nextTickFor(deadline, now));
  }
  arm(next, now);
  // Timers run before I/O and immediates after it, so an answer that is already here gets in first.
  if (overdue) setImmediate(expireDue, now);
}

function expireDue(asOf: number): void {
  for (const deadline of pending) if (deadline.dueAt <= asOf) deadline.expire();
}
