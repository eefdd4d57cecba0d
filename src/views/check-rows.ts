import { hostPort } from '../model/address.ts';
import { type CheckReport, isDownNow, type Report } from '../model/report.ts';
import { VARIANTS, type Variant } from '../model/terms.ts';
import { PATHS_IN_REPORTS } from '../paths/index.ts';
import { distinct, groupBy, median } from '../util/groups.ts';
import { sortByName } from './sort-by-name.ts';
import { between, latency, safe } from './words.ts';

// Lays the two variants' checks side by side, for the text and the page alike.

/** `slow` rows pass, and take too long. `uncounted` rows have failures, but none that counts in a ratio. */
export type RowStatus = 'failing' | 'slow' | 'passing' | 'uncounted';

/** One target over one protocol and family or, once folded, several that fare alike. */
export interface Row extends Record<Variant, CheckReport[]> {
  status: RowStatus;
  path: string;
  targets: string[];
}

export const failed = (check: CheckReport): boolean => check.ok < check.sent || isDownNow(check);

const passesAgain = ({ recent, failedInARow }: CheckReport): boolean =>
  failedInARow === undefined ? recent.endsWith('...') : failedInARow === 0;

const checksOf = (row: Row): CheckReport[] => [...row.host, ...row.pod];

const pathOrder = (path: string): number => PATHS_IN_REPORTS.indexOf(path) + 1 || PATHS_IN_REPORTS.length + 1;

function statusOf(checks: CheckReport[]): RowStatus {
  if (checks.some((check) => failed(check) && check.counted)) return 'failing';
  if (checks.some(failed)) return 'uncounted';
  return checks.some(({ slow }) => slow) ? 'slow' : 'passing';
}

export function rowsOf(report: Report): Row[] {
  const all = report.agents.flatMap(({ variant, checks }) => checks.map((check) => ({ variant, check })));
  const keyOf = ({ check }: { check: CheckReport }): string =>
    `${pathOrder(check.path)} ${check.path} ${check.target} ${check.family} ${check.protocol}`;
  return sortByName(groupBy(all, keyOf), ([first]) => keyOf(first)).map((group) => {
    const from = (variant: Variant): CheckReport[] =>
      group.filter((entry) => entry.variant === variant).map((entry) => entry.check);
    const status = statusOf(group.map((entry) => entry.check));
    const { path, target } = group[0].check;
    return { status, path: safe(path), targets: [safe(target)], host: from('host'), pod: from('pod') };
  });
}

export interface Tally {
  sent: number;
  ratio: number;
}

export function tally(checks: CheckReport[]): Tally | undefined {
  const sent = checks.reduce((sum, check) => sum + check.sent, 0);
  if (sent === 0) return undefined;
  const ok = checks.reduce((sum, check) => sum + check.ok, 0);
  return { sent, ratio: Math.min(1, ok / sent) };
}

/** The median of the checks' medians. That lags by half a window, so slow checks give their worst time instead. */
export function latencyWords(checks: CheckReport[]): string {
  const slowTimes = checks.flatMap(({ slow }) => slow?.worstMs ?? []);
  if (slowTimes.length > 0 && !checks.some(failed)) return `up to ${latency(Math.max(...slowTimes))}`;
  return latency(median(checks.flatMap((check) => check.latencyMs ?? [])));
}

/** As `tcp udp v4 v6`. */
export function transport(row: Row): string {
  const checks = checksOf(row);
  const families = distinct(checks.map((check) => check.family))
    .sort()
    .map((family) => family.slice(2));
  return [...distinct(checks.map((check) => safe(check.protocol))).sort(), ...families].join(' ');
}

/** In one step of a fold, rows with the same key become one. */
const merge = (rows: Row[], keyOf: (row: Row) => string): Row[] =>
  groupBy(rows, (row) => `${row.status} ${row.path} ${keyOf(row)}`).map((group) => ({
    ...group[0],
    targets: distinct(group.flatMap((row) => row.targets)),
    host: group.flatMap((row) => row.host),
    pod: group.flatMap((row) => row.pod),
  }));

function healthOf(checks: CheckReport[]): string {
  if (!checks.some(failed)) return checks.length > 0 ? 'up' : 'none';
  return checks.every(isDownNow) ? 'down' : 'patchy';
}

/** One row a path, except for slow targets, which a median would hide, and failures: those fold only where every target fails in every way that the row names. */
export function fold(rows: Row[]): Row[] {
  const healthKey = (row: Row): string => VARIANTS.map((variant) => healthOf(row[variant])).join();
  const families = (row: Row): string => distinct(checksOf(row).map((check) => check.family)).join();
  const protocols = (row: Row): string => distinct(checksOf(row).map((check) => check.protocol)).join();
  let failing = rows.filter((row) => row.status === 'failing');
  failing = merge(failing, (row) => `${healthKey(row)} ${row.targets.join()} ${families(row)}`);
  failing = merge(failing, (row) => `${healthKey(row)} ${row.targets.join()} ${protocols(row)}`);
  failing = merge(failing, (row) => `${healthKey(row)} ${transport(row)}`);
  return [
    ...failing,
    ...merge(
      rows.filter((row) => row.status !== 'failing'),
      (row) => (row.status === 'slow' ? row.targets.join() : ''),
    ),
  ];
}

/** What stands under a row: why it is listed where it is. */
export function remarks(row: Row, now: string): string[] {
  if (row.status === 'failing') return [...lastErrors(row, now), ...slowProbes(row)];
  return row.status === 'slow' ? slowProbes(row) : [];
}

function slowProbes(row: Row): string[] {
  return VARIANTS.flatMap((variant) => {
    const slow = row[variant].flatMap((check) => check.slow ?? []);
    const [worst] = slow.toSorted((a, b) => b.worstMs - a.worstMs);
    if (!worst) return [];
    const sum = (field: 'count' | 'of'): number => slow.reduce((total, one) => total + one[field], 0);
    const which =
      sum('of') === 1 ? 'the latest probe took' : `${sum('count')} of ${sum('of')} recent probes took up to`;
    return `${variant}: ${which} ${latency(worst.worstMs)}, where ${latency(worst.usualMs)} is usual`;
  });
}

/** Each variant's latest failure in words; said once where both have the same. */
function lastErrors(row: Row, now: string): string[] {
  const latest = VARIANTS.flatMap((variant) => {
    const failures = row[variant]
      .filter(failed)
      .flatMap((check) => (check.lastFailure ? [{ variant, check, ...check.lastFailure }] : []));
    return failures.sort((a, b) => Number(a.time < b.time) - Number(a.time > b.time)).slice(0, 1);
  });
  return groupBy(latest, ({ reason, message }) => `${reason} ${message}`).map((group) => {
    const { check, time, reason, message } = group[0];
    const where = message.includes(check.address) ? '' : `${check.port > 0 ? hostPort(check) : check.address}, `;
    const when = between(time, now);
    const hasRecovered = group.every(({ variant }) => row[variant].every(passesAgain));
    // Early in an outage the ratio alone would pass for mere loss.
    const streak = Math.max(check.failedInARow ?? 0, check.recent.length - 1 - check.recent.lastIndexOf('.'));
    const trend = hasRecovered ? '; now passing' : streak > 2 && check.ok > 0 ? `; the last ${streak} failed` : '';
    return (
      `${group.map(({ variant }) => variant).join(' and ')}: ${safe(message || reason)} ` +
      `(${safe(where)}${when ? `${when} ago` : safe(reason)}${trend})`
    );
  });
}
