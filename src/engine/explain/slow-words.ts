// What the three causes about slowness share. In their faults, a slow probe counts as a failure.
import type { Slowness } from '../../model/observation.ts';
import { duration } from '../../util/text.ts';
import type { Observed } from '../evidence.ts';
import type { Fault } from '../fault.ts';
import { tally } from '../observations.ts';
import { percent } from './words.ts';

function times(checks: Observed[]): string {
  const known = checks.flatMap(({ slowness }): Slowness | [] => slowness ?? []);
  const [worst] = known.sort((a, b) => b.worstMs - a.worstMs);
  if (!worst) return 'far longer than usual';
  return `up to ${duration(worst.worstMs)}${worst.usualMs > 0 ? `, where ${duration(worst.usualMs)} is usual` : ''}`;
}

export function slowResultOf(checks: Observed[], since: number): string {
  const { tried, failed } = tally(checks, since);
  return `${failed} of ${tried} were slow, and took ${times(checks)}`;
}

/** As `45% of lookups take up to 220 ms, where 0.3 ms is usual`. */
export function howSlow({ failing, since }: Fault, what: string): string {
  const { tried, failed } = tally(failing, since);
  return `${failed === tried ? 'all' : percent(failed / tried)} of the ${what} take ${times(failing)}`;
}
