// Waking the process costs more than most of its chores do. So they all run on the whole seconds of its monotonic clock.
// That clock starts with the process, which keeps agents out of step with each other.

/** A timer can fire just before its time, and must then not run again at once. */
const EARLY_MS = 2;

/** The time until the clock next shows a multiple of `periodMs`. */
export function untilNext(periodMs: number, now = performance.now()): number {
  return Math.ceil(periodMs * (Math.floor((now + EARLY_MS) / periodMs) + 1) - now);
}

/** Runs `chore` every `periodMs`, which is a whole number of seconds, until the result is called. */
export function onWholeSeconds(periodMs: number, chore: () => void): () => void {
  const run = (): void => {
    timer = setTimeout(run, untilNext(periodMs));
    chore();
  };
  let timer = setTimeout(run, untilNext(periodMs));
  return () => clearTimeout(timer);
}
