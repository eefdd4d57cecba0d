import type { Outcome } from '../../model/check.ts';
import { CHECK_BUCKETS, durationHistogram, type CheckTotals } from '../../model/metrics.ts';
import { memoize } from '../../util/memoize.ts';
import type { Check } from '../check.ts';

const isCounted = ({ role, use, isPooled, definition }: Check): boolean =>
  role === 'user' && use === 'ratio' && !isPooled && definition.exportsChecks === true;

const keyOf = memoize(({ path, family, target }: Check) => `${path}|${family}|${target}`);

/** Counts the probes of each of the user's checks and Services, for SLOs. */
export class CheckCounters {
  private readonly counters = new Map<string, CheckTotals>();

  /** Counters start at 0, so that Prometheus sees the first failure of a check that runs rarely as an increase. */
  apply(checks: Check[]): void {
    const previous = new Map(this.counters);
    this.counters.clear();
    for (const check of checks.filter(isCounted))
      this.counters.set(keyOf(check), previous.get(keyOf(check)) ?? noProbes(check));
  }

  add(check: Check, outcome: Outcome): void {
    const totals = isCounted(check) && this.counters.get(keyOf(check));
    if (!totals) return;
    totals.sent++;
    if (!outcome.ok) totals.failed++;
    else if (!outcome.untimed) totals.durations?.observe(outcome.durationMs / 1000);
  }

  totals(): CheckTotals[] {
    return [...this.counters.values()];
  }
}

function noProbes({ path, family, target }: Check): CheckTotals {
  return { path, family, check: target, sent: 0, failed: 0, durations: durationHistogram(CHECK_BUCKETS) };
}
