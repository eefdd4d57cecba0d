// Whether one check is down, judged by itself. The log tells of outages by this.
import type { Attempt } from '../../model/observation.ts';
import type { Reason } from '../../model/terms.ts';

/** The target itself answered, and the answer was bad: chance does not do that. */
const DEFINITE: (Reason | undefined)[] = ['not_ready', 'too_big', 'tls', 'wrong_answer'];
/** Scattered failures are forgotten after this long. */
export const HORIZON_MS = 30_000;
const OUTAGE = { failures: 3, spanMs: 2400 };
const DEFINITE_OUTAGE = { failures: 2, spanMs: 900 };
/** On a lossy path a streak is an outage only if the loss would so rarely explain it. */
const CHANCE = 0.002;
/** This many outages within the horizon are one flapping path, and count as loss. */
const FLAPS = 3;

export function isOutage(run: Attempt[]): boolean {
  const { failures, spanMs } = run.every(({ reason }) => DEFINITE.includes(reason)) ? DEFINITE_OUTAGE : OUTAGE;
  return run.length >= failures && (run.at(-1)?.at ?? 0) - (run[0]?.at ?? 0) >= spanMs;
}

export function failureRuns(attempts: readonly Attempt[]): Attempt[][] {
  const runs: Attempt[][] = [];
  attempts.forEach((attempt, index) => {
    if (!attempt.reason) return;
    if (attempts[index - 1]?.reason) runs.at(-1)?.push(attempt);
    else runs.push([attempt]);
  });
  return runs;
}

/** Tells an outage from loss. `attempts` is in order of start. */
export function isDown(attempts: readonly Attempt[], now: number): boolean {
  const isRecent = (attempt: Attempt | undefined): boolean => attempt !== undefined && now - attempt.at <= HORIZON_MS;
  const runs = failureRuns(attempts);
  const streak = attempts.at(-1)?.reason ? (runs.pop() ?? []) : [];
  const flapping = runs.filter((run) => isOutage(run) && isRecent(run.at(-1))).length >= FLAPS;
  const scattered = runs
    .filter((run) => flapping || !isOutage(run))
    .flat()
    .filter(isRecent);
  const passed = attempts.filter((attempt) => !attempt.reason && isRecent(attempt)).length;

  // Under heavy loss the long runs are loss too.
  const failed = runs.flat().filter(isRecent).length;
  const lossRate = scattered.length >= 2 ? failed / (failed + passed) : 0;
  return isOutage(streak) && lossRate ** streak.length < CHANCE;
}
