// One timer serves the deadlines of all probes in flight, and by its lateness shows when the process stalled.
// It runs only while a probe does.

export interface Deadline {
  /** On the clock of `performance.now()`. */
  dueAt: number;
  expire(): void;
}

const TICK_MS = 200;
/** A tick later than this is a stall. So every pause of `TICK_MS + STALL_MS` is seen, and none under `STALL_MS`. */
const STALL_MS = 150;

const pending = new Set<Deadline>();
let timer: NodeJS.Timeout | undefined;
let tickAt = Infinity;
let lastStallAt = -Infinity;

/** Call it again whenever `dueAt` changes. */
export function watch(deadline: Deadline, now: number): void {
  pending.add(deadline);
  if (deadline.dueAt < tickAt) arm(deadline.dueAt, now);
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

function noteLateness(now: number): void {
  if (now - tickAt <= STALL_MS) return;
  lastStallAt = now;
  // One stall is noted once: it must not taint the probes that start after it.
  tickAt = now;
}

function arm(dueAt: number, now: number): void {
  const delay = Math.max(1, Math.min(TICK_MS, Math.ceil(dueAt - now)));
  clearTimeout(timer);
  timer = setTimeout(tick, delay);
  tickAt = now + delay;
}

function tick(): void {
  const now = performance.now();
  noteLateness(now);
  let next = Infinity;
  let overdue = false;
  for (const { dueAt } of pending) {
    if (dueAt <= now) overdue = true;
    else next = Math.min(next, dueAt);
  }
  arm(next, now);
  // Timers run before I/O and immediates after it, so an answer that is already here gets in first.
  if (overdue) setImmediate(expireDue, now);
}

function expireDue(asOf: number): void {
  for (const deadline of pending) if (deadline.dueAt <= asOf) deadline.expire();
}
