// Small questions about one observation, shared by the localiser, the causes and the choice of probes.
import type { Attempt, Observation } from '../model/observation.ts';
import type { Reason } from '../model/terms.ts';

export const isEcho = ({ path, canRaiseFinding }: Observation): boolean =>
  (path === 'node_ip' || path === 'pod') && canRaiseFinding;
export const isTcpEcho = (check: Observation): boolean => isEcho(check) && check.protocol === 'tcp';
export const isClusterDns = ({ path, role }: Observation): boolean => path === 'dns' && role !== 'user';
export const isApiServer = ({ path, role }: Observation): boolean => path === 'api_endpoint' && role !== 'redirect';

/** The packets did not get there, or did not get back. */
export const isSilence = (reason: Reason | undefined): boolean =>
  reason === 'timeout' || reason === 'unreachable' || reason === 'blocked';

/** The failures since the last success. */
export function streakOf({ attempts }: Observation): readonly Attempt[] {
  return attempts.slice(attempts.findLastIndex(({ reason }) => !reason) + 1);
}

export const isFailing = ({ attempts }: Observation): boolean => attempts.at(-1)?.reason !== undefined;

export const triedSince = ({ attempts }: Observation, time: number): boolean =>
  (attempts.at(-1)?.at ?? -Infinity) >= time;

/** A contrast needs a success from after the failure began: an older one proves nothing. */
export const worksSince = (check: Observation, time: number): boolean => triedSince(check, time) && !isFailing(check);

export function tally(checks: readonly Observation[], since: number): { tried: number; failed: number } {
  const attempts = checks.flatMap((check) => check.attempts.filter(({ at }) => at >= since));
  return { tried: attempts.length, failed: attempts.filter(({ reason }) => reason).length };
}
