// Localises the failures of each secondary path, as far as the basic paths' faults do not account for them.
import type { Observation } from '../../model/observation.ts';
import { isSecondary, SECONDARY_PATHS } from '../../model/terms.ts';
import { idleSecondsOf } from '../../paths/streams/checks.ts';
import { groupBy } from '../../util/groups.ts';
import type { Evidence } from '../evidence.ts';
import type { Fault, Localised } from '../fault.ts';
import { isFailing, streakOf } from '../observations.ts';
import { SECONDARY } from '../thresholds.ts';
import { excuseFor, withoutFailuresUpTo } from './excuses.ts';
import { localise, topologyOf } from './localise.ts';
import { SECONDARY_MODES } from './secondary-modes.ts';

/** By key, the time up to which a check's failures are accounted for. A rare check outlasts the evidence of why. */
export type ExcusedUntil = Record<string, number>;

const hasFailures = ({ attempts }: Observation): boolean => attempts.some(({ reason }) => reason);

/** The shortest idle time that this node's connections do not survive. */
export function failingIdleSeconds(checks: Observation[]): number | undefined {
  const failing = checks.filter((check) => check.path === 'idle' && isFailing(check));
  return failing.length > 0 ? Math.min(...failing.map(idleSecondsOf)) : undefined;
}

/** The evidence without the secondary checks' failures that `faults`, or earlier ones, account for. */
export function withoutExcused(
  evidence: Evidence,
  faults: Fault[],
  remembered: ExcusedUntil,
  now: number,
): { evidence: Evidence; excusedUntil: ExcusedUntil } {
  const excusedUntil: ExcusedUntil = {};
  const failing = evidence.observations.filter((check) => isSecondary(check.path) && hasFailures(check));
  if (failing.length === 0) return { evidence, excusedUntil };
  const topology = topologyOf(evidence);
  const idleSeconds = failingIdleSeconds(
    failing.map((check) => withoutFailuresUpTo(check, remembered[check.key] ?? -Infinity)),
  );

  for (const check of failing) {
    let until = remembered[check.key];
    const excuse = excuseFor(check, faults, topology, now);
    // A transfer has hundreds of packets, so the least loss can spoil every one.
    const isLikely =
      excuse && (check.path === 'bulk' || excuse.share ** streakOf(check).length > SECONDARY.unlikelyStreak);
    if (isLikely) until = Math.max(until ?? -Infinity, excuse.until);
    // A connection that dies after one minute of silence dies after two as well.
    if (check.path === 'idle' && idleSecondsOf(check) > (idleSeconds ?? Infinity)) until = now;
    if (until !== undefined) excusedUntil[check.key] = until;
  }
  const observations = evidence.observations.map((check) => {
    const until = excusedUntil[check.key];
    return until === undefined ? check : withoutFailuresUpTo(check, until);
  });
  return { evidence: { ...evidence, observations }, excusedUntil };
}

export function localiseSecondary(evidence: Evidence, now: number): Localised[] {
  return SECONDARY_PATHS.flatMap((topic) => {
    const checks = evidence.observations.filter(({ path }) => path === topic);
    if (!checks.some(hasFailures)) return [];
    const onTopic = (fault: Fault): Fault => ({ ...fault, topic });
    return comparable(checks)
      .flatMap((group) => localise(group, SECONDARY_MODES[topic], evidence, now))
      .map(({ fault, rivals }) => ({ fault: onTopic(fault), rivals: rivals.map(onTopic) }));
  });
}

/** Groups one path's checks so that a success in a group speaks against a failure in it. */
function comparable(checks: Observation[]): Observation[][] {
  const path = checks[0]?.path;
  if (path === 'node_port') return groupBy(checks, ({ target }) => target);
  if (path !== 'idle') return [checks];
  const seconds = failingIdleSeconds(checks);
  return [checks.filter((check) => idleSecondsOf(check) === seconds)];
}
