/**
 * Runs jobs in order, one for each turn of the event loop. The replies that have come are read between any two, so a
 * probe's latency leaves out the wait for the rest of its beat. The loop does not sleep meanwhile, so it costs no wakeup.
 */
export function oneAtATime(): (job: () => void) => void {
  const waiting: (() => void)[] = [];
  const next = (): void => {
    const job = waiting.shift();
    if (waiting.length > 0) setImmediate(next);
    job?.();
  };
  return (job) => {
    if (waiting.push(job) === 1) setImmediate(next);
  };
}
