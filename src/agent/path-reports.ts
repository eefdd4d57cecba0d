// Every report accounts for every path: it passes, it fails, or a sentence says why it has no results.
import type { Plan } from '../engine/plan/plan.ts';
import type { NotChecked } from '../model/not-checked.ts';
import { PATH_STATUSES, type PathReport, type PathStatus } from '../model/path-status.ts';
import { type CheckReport, isDownNow } from '../model/report.ts';
import { PATHS_IN_REPORTS } from '../paths/index.ts';
import { WORKLOADS } from '../paths/workloads/index.ts';
import type { Analyst } from './analyst.ts';

function statusOf(checks: CheckReport[]): PathStatus {
  if (checks.some(isDownNow)) return 'failing';
  if (checks.some(({ ok, sent }) => ok < sent)) return 'patchy';
  return checks.some(({ slow }) => slow) ? 'slow' : 'passing';
}

/** One agent's account. */
export function pathReports(checks: CheckReport[], lines: NotChecked[], unplanned: Plan['unplanned']): PathReport[] {
  const waiting = lines.find(({ reason }) => reason === 'waiting');
  return PATHS_IN_REPORTS.map((path) => {
    const counted = checks.filter((check) => check.path === path && check.counted);
    if (counted.length > 0) return { path, status: statusOf(counted) };
    const line = lines.find((one) => one.path === path) ?? waiting;
    if (line) return { path, status: 'not_checked', why: line.message };
    const { status, why } = unplanned.get(path) ?? { status: 'pending', why: 'It is probed, and has no result yet.' };
    return { path, status, why };
  });
}

/** Applications fail by themselves, so their traffic fails only where a finding says so. */
export function withWatchedPath(reports: PathReport[], { traffic, decision }: Analyst, now: number): PathReport[] {
  return reports.map((report): PathReport => {
    if (!traffic || report.path !== WORKLOADS.name || report.status !== 'passing') return report;
    const { sent, failed } = traffic.totals.inWindow(now);
    const hasFinding = decision.memory.tracked.some(
      ({ raised, conclusion }) => raised && decision.watched.some(({ key }) => conclusion.symptoms.includes(key)),
    );
    if (sent === 0 && !hasFinding)
      return { ...report, status: 'not_needed', why: 'No workload has lately been seen to connect or look up a name.' };
    const why = `${sent - failed} of the last ${sent} connects and lookups that were sampled got an answer.`;
    return { ...report, status: hasFinding ? 'failing' : 'passing', why };
  });
}

type Account = { paths?: PathReport[] };

/** What was `left` to somebody who has not answered is not checked. */
function merge(accounts: Account[], left: PathStatus, silence: string): PathReport[] {
  const rank = ({ status }: PathReport): number => PATH_STATUSES.indexOf(status);
  const chosen = new Map<string, PathReport>();
  for (const report of accounts.flatMap(({ paths = [] }) => paths)) {
    const rival = chosen.get(report.path);
    if (!rival || rank(report) < rank(rival)) chosen.set(report.path, report);
  }
  return PATHS_IN_REPORTS.flatMap((path) => chosen.get(path) ?? []).map((report) =>
    report.status === left ? { ...report, status: 'not_checked', why: `${report.why} ${silence}` } : report,
  );
}

export const nodePaths = (agents: Account[]): PathReport[] => merge(agents, 'other_agent', 'It gave no results.');

export const clusterPaths = (nodes: Account[]): PathReport[] =>
  merge(nodes, 'other_nodes', 'None of those is among the nodes that answered.');
