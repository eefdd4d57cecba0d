// Checks have two speeds. While all is calm, the heartbeat watches the peers, and most checks run only as often as their
// ratios need. While anything looks wrong, and always for the checks that no heartbeat can stand in for, they run fast.
import type { Settings } from '../../config/schema.ts';
import { isWatcher } from '../../discovery/cluster-wide/watchers.ts';
import type { Check } from '../check.ts';
import type { PlanInput } from './input.ts';

type Intervals = Pick<Settings, 'interval'>;

/** The thresholds of diagnosis expect a result of each basic check this often. */
const FAST_MS = 5000;
const MOST_SPEEDUP = 5;

export const fastInterval = ({ interval }: Intervals): number =>
  Math.max(Math.min(interval, FAST_MS), Math.round(interval / MOST_SPEEDUP));

/** From 0, where `interval` is so short that there is only one speed, to 1. */
const calmness = (settings: Intervals): number => (settings.interval / fastInterval(settings) - 1) / (MOST_SPEEDUP - 1);

/** For a check that is `slowdown` times rarer than the basic ones, and while all is calm `calmFactor` times rarer again. */
export function twoSpeeds(
  settings: Intervals,
  slowdown = 1,
  calmFactor = 1,
): { intervalMs: number; calmIntervalMs: number } {
  return {
    intervalMs: fastInterval(settings) * slowdown,
    calmIntervalMs: settings.interval * slowdown * calmSlowdown(settings, calmFactor),
  };
}

/**
 * For a check of a server that all nodes share, and that answers no heartbeat. The watchers and the agents beside it
 * keep the fast speed, so that its failure is met as soon in a small cluster as in a large one.
 */
export function sharedSpeeds(
  { settings, inventory }: PlanInput,
  serverNode: string | undefined,
  slowdown = 1,
): Pick<Check, 'intervalMs' | 'calmIntervalMs'> {
  const speeds = twoSpeeds(settings, slowdown);
  const keepsWatch = serverNode === inventory.node || isWatcher(inventory, settings.variant);
  return keepsWatch ? { intervalMs: speeds.intervalMs } : speeds;
}

/** `factor` at the default `interval`, and 1 where there is only one speed. */
export const calmSlowdown = (settings: Intervals, factor: number): number => 1 + (factor - 1) * calmness(settings);

/** While all is calm, one of so many turns of a check sends its probe. A budget may already have made it rare. */
export const calmTurns = ({ intervalMs, calmIntervalMs = 0 }: Pick<Check, 'intervalMs' | 'calmIntervalMs'>): number =>
  Math.max(1, Math.round(calmIntervalMs / intervalMs));

/** The time between the probes that count in a check's ratio. */
export const countedInterval = (check: Check): number => check.intervalMs * (check.lightProbe ? 1 : calmTurns(check));
