import type { MetricsState } from '../../model/metrics.ts';
import { groupBy, type Group } from '../../util/groups.ts';
import { memoize } from '../../util/memoize.ts';
import type { Check } from '../check.ts';
import { pooled } from './pooled.ts';
import type { Results } from './results.ts';

interface Row {
  check: Check;
  sent: number;
  ok: number;
}

// Keys are built once for each check: a new string must be hashed anew at every scrape.
const keysOf = memoize(({ path, family, target, protocol }: Check) => ({
  path: `${path}|${family}`,
  target: `${path}|${target}`,
  series: `${path}|${family}|${target}|${protocol}`,
}));

const isPrimaryOfUser = ({ role, definition }: Check): boolean => role === 'user' && !definition.secondary;

export const hasHistogram = (check: Check): boolean => check.definition.exportsLatency ?? isPrimaryOfUser(check);

/** The secondary paths can have dozens of targets, which the report shows. */
const mayExportTarget = ({ isPooled, definition }: Check): boolean =>
  !isPooled && (!definition.secondary || definition.exportsTargets === true);

/** While all of a target's checks pass, their ratios say the same, so the first in the plan stands for them. */
function exportedOf(ofTarget: Group<Row>): Row[] {
  const [first] = ofTarget;
  if (isPrimaryOfUser(first.check) || ofTarget.some(({ sent, ok }) => ok < sent)) return ofTarget;
  return first.check.definition.exportsTargets ? [first] : [];
}

export function ratioMetrics(results: Results, now: number): Pick<MetricsState, 'paths' | 'targets' | 'errors'> {
  const rows = [...results.series.values()]
    .filter(({ check, excluded }) => check.use === 'ratio' && !excluded)
    .map((series): Row => {
      const { sent, ok } = series.window(now);
      return { check: series.check, sent, ok };
    });
  const byPath = pooled(
    rows.filter(({ check, sent }) => sent > 0 && results.counts(check)),
    ({ check }) => keysOf(check).path,
  );
  const exported = groupBy(
    rows.filter(({ check }) => mayExportTarget(check)),
    ({ check }) => keysOf(check).target,
  )
    .flatMap(exportedOf)
    .filter(({ sent }) => sent > 0);
  const byTarget = pooled(exported, ({ check }) => keysOf(check).series);
  const failures = [...results.totals.values()].flatMap(({ path, reasons }) =>
    [...reasons].map(([reason, sent]) => ({ path, reason, sent, ok: 0 })),
  );
  return {
    paths: [...results.totals].map(([key, { path, family, sent, failed }]) => {
      const window = byPath.get(key);
      return { path, family, sent, failed, ratio: window && window.ok / window.sent };
    }),
    targets: [...byTarget.values()].map(({ check: { path, family, target, protocol }, sent, ok }) => ({
      path,
      family,
      target,
      protocol,
      ratio: ok / sent,
    })),
    errors: [...pooled(failures, ({ path, reason }) => `${path}|${reason}`).values()].map(({ path, reason, sent }) => ({
      path,
      reason,
      count: sent,
    })),
  };
}
