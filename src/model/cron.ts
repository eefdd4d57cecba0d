import { createTask } from 'node-cron';

/** How long a step of the wall clock can go unnoticed. */
const LOOK_MS = 10_000;
/** More than this between the wall clock and the monotonic one is a step, not drift. */
const STEP_MS = 2000;

/**
 * Runs `job`, which must not throw, at the times of a cron expression. Times that pass during a stall give one run;
 * times that a step of the clock jumps over give none.
 *
 * node-cron works out the times, but its runner is never started: that falls silent after a backward step,
 * and after a forward one blocks the process while it walks through every slot in between.
 */
export function onCron(expression: string, job: () => void): { stop(): void } {
  const task = createTask(expression, job);
  const nextTime = (): number => task.getNextRuns(1)[0]?.getTime() ?? Infinity;
  const clockOffset = (): number => Date.now() - performance.now();
  let due = nextTime();
  let offset = clockOffset();
  let timer: NodeJS.Timeout;

  function arm(): void {
    timer = setTimeout(look, Math.max(1, Math.min(due - Date.now(), LOOK_MS)));
  }

  function look(): void {
    const stepped = Math.abs(clockOffset() - offset) > STEP_MS;
    const reached = Date.now() >= due;
    offset = clockOffset();
    if (stepped || reached) due = nextTime();
    arm();
    if (reached && !stepped) job();
  }

  arm();
  return {
    stop() {
      clearTimeout(timer);
      void task.destroy();
    },
  };
}
