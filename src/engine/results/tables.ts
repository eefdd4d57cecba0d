import type { CheckReport, Link } from '../../model/report.ts';
import type { Variant } from '../../model/terms.ts';
import { groupBy, median, type Group } from '../../util/groups.ts';
import { duration } from '../../util/text.ts';
import { NODES } from '../check.ts';
import type { Registry } from '../path-registry.ts';
import { SLOW } from '../thresholds.ts';
import { pooled } from './pooled.ts';
import type { Results } from './results.ts';
import type { Series } from './series.ts';
import { hasPrivateAddress } from '../explain/restricted.ts';

/** One slow probe is noise. */
const LEAST_SLOW = 2;
/** Fewer failures in a row may be mere loss. */
const LEAST_IN_A_ROW = 3;
/** A late answer and the latest failure are then of the same trouble. */
const SAME_TROUBLE_MS = 15_000;

function slowOf({ slowness, attempts }: Series): CheckReport['slow'] {
  const count = attempts.filter(({ slow }) => slow).length;
  if (!slowness || count < LEAST_SLOW) return undefined;
  return { worstMs: rounded(slowness.worstMs), usualMs: rounded(slowness.usualMs), count, of: attempts.length };
}

/** The same for checks that end at the same servers. */
const serversOf = ({ check }: Series): string | undefined =>
  check.definition.group === NODES ? `node ${check.node}` : check.definition.group;

/**
 * Diagnosis times only some checks, such as DNS over UDP. Once one of those is slow, so is any other check of the same
 * servers whose latest probe was.
 */
function slowBeside(series: Series, slowOnes: Series[]): CheckReport['slow'] {
  const other = slowOnes.find((one) => serversOf(one) === serversOf(series));
  if (!other?.slowness || series.failing) return undefined;
  const { latestMs, leastMs } = series;
  // One that began during the fault has no usual time of its own.
  const usualMs = leastMs < other.slowness.worstMs / 2 ? leastMs : other.slowness.usualMs;
  const floorMs = other.check.definition.slowFloorMs?.(other.check) ?? Infinity;
  if (latestMs <= SLOW.factor * usualMs + floorMs) return undefined;
  return { worstMs: rounded(latestMs), usualMs: rounded(usualMs), count: 1, of: 1 };
}

function failuresInARow({ attempts, isLeftToPeers }: Series, recent: string): number | undefined {
  const count = attempts.length - 1 - attempts.findLastIndex(({ reason }) => !reason);
  if (count >= LEAST_IN_A_ROW) return count;
  const passes = attempts.length - 1 - attempts.findLastIndex(({ reason }) => reason);
  return passes >= LEAST_IN_A_ROW && recent.endsWith('x') && !isLeftToPeers ? 0 : undefined;
}

function lateWords({ lastLateAnswer: late }: Series, failedAt: number): string {
  return late && late.time > failedAt - SAME_TROUBLE_MS ? `; answers come late, after ${duration(late.ms)}` : '';
}

const rounded = (ms: number): number => Math.round(ms * 100) / 100;

export function checkReports(results: Results, now: number): CheckReport[] {
  const all = [...results.series.values()];
  const slowOnes = all.filter((series) => slowOf(series) && serversOf(series));
  return all.flatMap((series) => {
    const { sent, ok, latencies } = series.window(now);
    if (sent === 0) return [];
    const { path, target, address, port, protocol, family } = series.check;
    const latency = median(latencies);
    const failure = series.lastFailure;
    const recent = series.strip();
    return [
      {
        path,
        target,
        address,
        port,
        ...(hasPrivateAddress(series.check) && { restricted: true }),
        protocol,
        family,
        sent,
        ok,
        ratio: ok / sent,
        counted: results.counts(series.check),
        latencyMs: latency === undefined ? undefined : rounded(latency),
        slow: slowOf(series) ?? slowBeside(series, slowOnes),
        recent,
        recentLatency: series.latencyStrip(),
        failedInARow: failuresInARow(series, recent),
        lastFailure: failure && {
          time: new Date(failure.time).toISOString(),
          reason: failure.reason,
          message: failure.message + lateWords(series, failure.time),
        },
      },
    ];
  });
}

/** A link has the ratio of its worse family: pooled, an outage of IPv4 alone would look like 50% loss. */
function linkOf(variant: Variant, target: string, checks: Group<CheckReport>): Link {
  const families = [...pooled(checks, ({ family }) => family).values()];
  const latencies = checks.flatMap(({ latencyMs }) => latencyMs ?? []);
  const shareUp = (some: CheckReport[]): number => some.filter((check) => !check.failedInARow).length / some.length;
  const passingNow = Math.min(...groupBy(checks, ({ family }) => family).map(shareUp));
  const slowTimes = checks.flatMap(({ slow }) => slow?.worstMs ?? []);
  return {
    variant,
    path: checks[0].path,
    target,
    ratio: Math.round(Math.min(...families.map(({ ok, sent }) => ok / sent)) * 1000) / 1000,
    passingNow: passingNow < 1 ? rounded(passingNow) : undefined,
    latencyMs: latencies.length > 0 ? Math.max(...latencies) : undefined,
    slowMs: slowTimes.length > 0 ? Math.max(...slowTimes) : undefined,
  };
}

/** One link for each path and node. */
export function linksOf(variant: Variant, checks: CheckReport[], registry: Registry): Link[] {
  // A report's targets are all that another agent tells of its checks.
  const nodeOf = ({ target }: CheckReport): string => target.replace(/^(pod|node)\//, '');
  const toNodes = checks.filter(({ path, counted }) => counted && registry.path(path)?.group === NODES);
  return groupBy(toNodes, (check) => `${check.path}|${nodeOf(check)}`).map((group) =>
    linkOf(variant, nodeOf(group[0]), group),
  );
}

/** All the targets of a path make one link, so that their number does not grow with the cluster. */
export function sharedLinksOf(variant: Variant, checks: CheckReport[], registry: Registry): Link[] {
  return registry.sharedGroups.flatMap((target) => {
    const toTarget = checks.filter(({ path, counted }) => counted && registry.path(path)?.group === target);
    return groupBy(toTarget, ({ path }) => path).map((group) => linkOf(variant, target, group));
  });
}
