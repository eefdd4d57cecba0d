// The outages of one check, judged by its own probes. The log and the history both come from these.
import { HORIZON_MS } from '../engine/results/series.ts';
import type { Attempt } from '../model/observation.ts';
import type { Reason } from '../model/terms.ts';

/** The target itself answered, and the answer was bad: chance does not do that. */
const DEFINITE: (Reason | undefined)[] = ['not_ready', 'too_big', 'tls', 'wrong_answer'];
/** One lost probe is chance. */
const LEAST_FAILURES = 2;
const LONG = { failures: 3, spanMs: 2400 };
const LONG_IF_DEFINITE = { failures: 2, spanMs: 900 };
/** On a lossy path a streak is an outage only if the loss would so rarely explain it. */
const CHANCE = 0.002;
/** This many outages within the horizon are one flapping path, and count as loss. */
const FLAPS = 3;

export interface CheckOutage {
  /** Of the first probe that failed, and of the next that passed. */
  start: number;
  end: number | undefined;
  /** More than a short burst of loss. */
  isLong: boolean;
  /** It is long, it goes on, and the check's earlier loss does not explain it. */
  isDown: boolean;
}

function isLong(run: Attempt[]): boolean {
  const { failures, spanMs } = run.every(({ reason }) => DEFINITE.includes(reason)) ? LONG_IF_DEFINITE : LONG;
  return run.length >= failures && (run.at(-1)?.at ?? 0) - (run[0]?.at ?? 0) >= spanMs;
}

function failureRuns(attempts: readonly Attempt[]): Attempt[][] {
  const runs: Attempt[][] = [];
  attempts.forEach((attempt, index) => {
    if (!attempt.reason) return;
    if (attempts[index - 1]?.reason) runs.at(-1)?.push(attempt);
    else runs.push([attempt]);
  });
  return runs;
}

/** The share of the recent probes that were lost in `runs`, if those are loss and not outages. */
function lossRate(runs: Attempt[][], attempts: readonly Attempt[], now: number): number {
  const isRecent = ({ at }: Attempt): boolean => now - at <= HORIZON_MS;
  const isFlapping = runs.filter((run) => isLong(run) && run.some(isRecent)).length >= FLAPS;
  const scattered = runs.filter((run) => isFlapping || !isLong(run)).flat();
  if (scattered.filter(isRecent).length < LEAST_FAILURES) return 0;
  // Under heavy loss the long runs are loss too.
  const failed = runs.flat().filter(isRecent).length;
  return failed / (failed + attempts.filter((attempt) => !attempt.reason && isRecent(attempt)).length);
}

/** `attempts` is in order of start. */
export function findOutages(attempts: readonly Attempt[], now: number): CheckOutage[] {
  const runs = failureRuns(attempts);
  return runs
    .filter(({ length }) => length >= LEAST_FAILURES)
    .map((run) => {
      const start = run[0]?.at ?? now;
      const goesOn = run.at(-1) === attempts.at(-1);
      return {
        start,
        end: attempts.find(({ at, reason }) => at > start && !reason)?.at,
        isLong: isLong(run),
        isDown: goesOn && isLong(run) && lossRate(runs.slice(0, -1), attempts, now) ** run.length < CHANCE,
      };
    });
}
