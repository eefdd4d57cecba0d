import type { Health } from '../model/observation.ts';
import { HORIZON_MS } from '../results/health.ts';

/** Loss is real with this many failures, spread over this long, and this sure to be above background noise. */
const LOSS = { failures: 5, spreadMs: 5000, rate: 0.012 };
/** With no failure for this long, the loss has ended. */
export const LOSS_ENDS_MS = 12_000;
const Z_99 = 2.33;

export interface Tally {
  tried: number;
  lost: number;
  firstLossAge: number;
  lastLossAge: number;
}

export function tally(checks: readonly Health[]): Tally {
  const lossy = checks.filter(({ lost }) => lost > 0);
  return {
    tried: checks.reduce((sum, { tried }) => sum + tried, 0),
    lost: lossy.reduce((sum, { lost }) => sum + lost, 0),
    firstLossAge: Math.max(0, ...lossy.map(({ firstLossAge }) => firstLossAge)),
    lastLossAge: Math.min(Infinity, ...lossy.map(({ lastLossAge }) => lastLossAge)),
  };
}

export const lossRate = ({ tried, lost }: Tally): number => (tried > 0 ? lost / tried : 0);

/** Leaves out the share of probes that were sent before the last `ms`: they say nothing of a loss that began then. */
export const lately = (counts: Tally, ms: number): Tally => ({
  ...counts,
  tried: Math.max(counts.lost, counts.tried * Math.min(1, ms / HORIZON_MS)),
});

/** The lower end of the Wilson interval: the true rate is at least this, 99 times in 100. */
export function leastLossRate({ tried, lost }: Tally): number {
  if (tried === 0) return 0;
  const margin = Z_99 * Math.sqrt((lost * (tried - lost)) / tried + Z_99 ** 2 / 4);
  return (lost + Z_99 ** 2 / 2 - margin) / (tried + Z_99 ** 2);
}

export const isLossy = (counts: Tally): boolean =>
  counts.lost >= LOSS.failures &&
  counts.firstLossAge - counts.lastLossAge >= LOSS.spreadMs &&
  counts.lastLossAge < LOSS_ENDS_MS &&
  leastLossRate(counts) >= LOSS.rate;

/** Whether `some` loses so much more than `rest` that chance would do it less than once in a thousand times. */
export function losesMore(some: Tally, rest: Tally): boolean {
  if (lossRate(some) < 3 * lossRate(rest) || rest.tried === 0) return false;
  // If all lost alike, each loss would fall on `some` with this chance. Sum the binomial tail.
  const share = some.tried / (some.tried + rest.tried);
  const all = some.lost + rest.lost;
  let term = share ** all;
  let tail = term;
  for (let elsewhere = 1; elsewhere <= rest.lost; elsewhere++) {
    term *= ((all - elsewhere + 1) / elsewhere) * ((1 - share) / share);
    tail += term;
  }
  return tail < 0.001;
}
