import { groupsOf } from '../util/groups.ts';
import type { Observation } from '../model/observation.ts';
import { isDown, isEcho, wasLost } from './select.ts';
import { isLossy, lossRate, tally } from './statistics.ts';

/** Small, since a lossy node has hundreds of checks on it, each a chance for a streak. */
const CHANCE = 1e-5;

/** Whether its streak could come from losing this share of probes at random. */
export const couldBeChance = ({ streak }: Observation, share: number): boolean => share ** streak > CHANCE;

const linkOf = ({ node, family }: Observation): string => `${node}|${family}`;

/** A streak is no outage while the loss that other checks of the same node see could have caused it. */
export function withoutChanceOutages(observations: Observation[]): Observation[] {
  const working = groupsOf(
    observations.filter((o) => isEcho(o) && o.state === 'up'),
    linkOf,
  );
  return observations.map((o) => {
    if (!isDown(o) || !wasLost(o) || o.reason === 'too_big') return o;
    const counts = tally(working.get(linkOf(o)) ?? []);
    return isLossy(counts) && couldBeChance(o, lossRate(counts)) ? { ...o, state: 'suspect' } : o;
  });
}
