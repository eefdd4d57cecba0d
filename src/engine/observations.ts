// Small questions about one observation, shared by the localiser, the causes and the choice of probes.
import type { Attempt, Observation } from '../model/observation.ts';
import type { Reason } from '../model/terms.ts';
import type { Observed } from './evidence.ts';
import { EVIDENCE } from './thresholds.ts';

/** Diagnosis forgets its older probes, except for a streak that still goes on. */
export const windowOf = ({ definition }: Observed): number => definition.memoryMs ?? EVIDENCE.windowMs;

export const isEcho = ({ definition, canRaiseFinding }: Observed): boolean =>
  definition.echo === true && canRaiseFinding;
export const isTcpEcho = (check: Observed): boolean => isEcho(check) && check.protocol === 'tcp';
/** Whether it is an echo or a ping, to a node or to a pod. */
export const goesToNode = ({ definition, toPod }: Observed): boolean => definition.echo === true && !toPod;
export const goesToPod = ({ definition, toPod }: Observed): boolean => definition.echo === true && toPod === true;

/** The packets did not get there, or did not get back. */
export const isSilence = (reason: Reason | undefined): boolean =>
  reason === 'timeout' || reason === 'unreachable' || reason === 'blocked';

/** The failures since the last success. */
export function streakOf({ attempts }: Pick<Observation, 'attempts'>): readonly Attempt[] {
  return attempts.slice(attempts.findLastIndex(({ reason }) => !reason) + 1);
}

export const isFailing = ({ attempts }: Observation): boolean => attempts.at(-1)?.reason !== undefined;

export const hasFailures = ({ attempts }: Observation): boolean => attempts.some(({ reason }) => reason);

export const keepsFailing = (check: Observation): boolean => streakOf(check).length > 1;

export const triedSince = ({ attempts }: Observed, time: number): boolean => (attempts.at(-1)?.at ?? -Infinity) >= time;

/** A contrast needs a success from after the failure began: an older one proves nothing. */
export const worksSince = (check: Observed, time: number): boolean => triedSince(check, time) && !isFailing(check);

export function tally(checks: readonly Observed[], since: number): { tried: number; failed: number } {
  const attempts = checks.flatMap((check) => check.attempts.filter(({ at }) => at >= since));
  return { tried: attempts.length, failed: attempts.filter(({ reason }) => reason).length };
}
