import type { MetricsState } from '../../model/metrics.ts';
import { pooled } from './pooled.ts';
import type { Results } from './results.ts';

export function ratioMetrics(results: Results, now: number): Pick<MetricsState, 'paths' | 'targets' | 'errors'> {
  const rows = [...results.series.values()]
    .filter(({ excluded }) => !excluded)
    .map((series) => ({ check: series.check, ...series.window(now) }))
    .filter(({ sent }) => sent > 0);
  const byPath = pooled(
    rows.filter(({ check }) => results.counts(check)),
    ({ check }) => `${check.path}|${check.family}`,
  );
  // The secondary paths can have dozens of targets, which the report shows.
  const exported = rows.filter(
    ({ check }) => !check.isPooled && (!check.definition.secondary || check.definition.exportsTargets),
  );
  const byTarget = pooled(exported, ({ check }) => `${check.path}|${check.family}|${check.target}|${check.protocol}`);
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
