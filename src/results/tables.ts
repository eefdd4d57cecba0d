import { groupBy, median } from '../util/groups.ts';
import type { CheckReport, Link, MetricsState } from '../model/report.ts';
import type { Variant } from '../model/terms.ts';
import { duration } from '../util/text.ts';
import type { Results } from './results.ts';
import type { Series } from './series.ts';

/** One slow probe is noise. */
const LEAST_SLOW = 2;
/** A late answer and the latest failure are then of the same trouble. */
const SAME_TROUBLE_MS = 15_000;

function slowOf({ slowness, attempts }: Series): CheckReport['slow'] {
  const count = attempts.filter(({ slow }) => slow).length;
  if (!slowness || count < LEAST_SLOW) return undefined;
  return { worstMs: rounded(slowness.worstMs), usualMs: rounded(slowness.usualMs), count, of: attempts.length };
}

function lateWords({ lastLateAnswer: late }: Series, failedAt: number): string {
  return late && late.time > failedAt - SAME_TROUBLE_MS ? `; answers come late, after ${duration(late.ms)}` : '';
}

const rounded = (ms: number): number => Math.round(ms * 100) / 100;

export function checkReports(results: Results, now: number): CheckReport[] {
  return [...results.series.values()].flatMap((series) => {
    const { sent, ok, latencies } = series.window(now);
    if (sent === 0) return [];
    const { path, target, address, port, protocol, family } = series.check;
    const latency = median(latencies);
    const failure = series.lastFailure;
    return [
      {
        path,
        target,
        address,
        port,
        protocol,
        family,
        sent,
        ok,
        ratio: ok / sent,
        counted: results.counts(series.check),
        latencyMs: latency === undefined ? undefined : rounded(latency),
        slow: slowOf(series),
        recent: series.strip(),
        lastFailure: failure && {
          time: new Date(failure.time).toISOString(),
          reason: failure.reason,
          message: failure.message + lateWords(series, failure.time),
        },
      },
    ];
  });
}

/** Adds up the rows that share a key. */
function pooled<T extends { sent: number; ok: number }>(rows: T[], keyOf: (row: T) => string): Map<string, T> {
  const pools = new Map<string, T>();
  for (const row of rows) {
    const pool = pools.get(keyOf(row));
    pools.set(keyOf(row), pool ? { ...pool, sent: pool.sent + row.sent, ok: pool.ok + row.ok } : row);
  }
  return pools;
}

export function ratioMetrics(results: Results, now: number): Pick<MetricsState, 'paths' | 'targets' | 'errors'> {
  const rows = [...results.series.values()]
    .filter(({ aside }) => !aside)
    .map((series) => ({ check: series.check, ...series.window(now) }))
    .filter(({ sent }) => sent > 0);
  const byPath = pooled(
    rows.filter(({ check }) => results.counts(check)),
    ({ check }) => `${check.path}|${check.family}`,
  );
  const byTarget = pooled(rows, ({ check }) => `${check.path}|${check.family}|${check.target}|${check.protocol}`);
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

/** Each link has the ratio of its worse family: pooled, an outage of IPv4 alone would look like 50% loss. */
export function linksOf(variant: Variant, checks: CheckReport[]): Link[] {
  const rows = checks
    .filter(({ path, counted }) => counted && ['node_ip', 'pod', 'mtu'].includes(path))
    .map(({ path, target, family, sent, ok }) => ({
      path,
      target: target.replace(/^(pod|node)\//, ''),
      family,
      sent,
      ok,
    }));
  const byFamily = pooled(rows, ({ path, target, family }) => `${path}|${target}|${family}`).values();
  return groupBy(byFamily, ({ path, target }) => `${path}|${target}`).map((families) => {
    const [{ path, target }] = families;
    return {
      variant,
      path,
      target,
      ratio: Math.round(Math.min(...families.map(({ ok, sent }) => ok / sent)) * 1000) / 1000,
    };
  });
}
