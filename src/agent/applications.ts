// Joins a pod agent's applications to its findings and reports.
import { wholePathLine, type CoverageInput } from '../engine/path.ts';
import type { Decision } from '../engine/think.ts';
import { APPLICATION_STATUSES, type ApplicationFault, type ApplicationReport } from '../model/application.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { PathReport } from '../model/path-status.ts';
import type { Finding, NodeSummary } from '../model/report.ts';
import certificateExpiring from '../paths/applications/causes/certificate_expiring.ts';
import type { PlatformFault } from '../paths/applications/cover.ts';
import { APPLICATION } from '../paths/applications/index.ts';
import type { ApplicationMonitor } from '../paths/applications/monitor.ts';
import { REGISTRY } from '../registry.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { compareText } from '../util/text.ts';

/** The reports' list of applications has the rest. */
const MOST_LINES = 5;
const MOST_PROBERS_NAMED = 20;

/** A warning is left out: it can last for months, and would hide every later fault. */
export function platformFaults({ findings, memory }: Decision): PlatformFault[] {
  const suspicions = memory.tracked.flatMap(({ conclusion, raised }) => (raised ? [] : conclusion));
  return [...findings, ...suspicions]
    .filter(({ severity }) => severity === 'critical')
    .map((one) => ({ ...one, breaks: REGISTRY.cause(one.cause)?.breaks, isSuspicion: !('since' in one) }));
}

/** The same for as long as no finding would begin, end or change its severity. */
export const alarmsIn = (faults: ApplicationFault[] = []): string =>
  faults.map(({ cause, subject, severity }) => `${cause} ${subject} ${severity}`).join();

export const applicationFailures = (findings: Finding[]): Finding[] =>
  findings.filter(({ owner, cause }) => owner && cause !== certificateExpiring.name);

export function applicationLines(monitor: ApplicationMonitor, input: CoverageInput): NotChecked[] {
  const parts = monitor
    .reports()
    .flatMap(({ subject, notChecked = [] }) =>
      notChecked.map((why) => ({ reason: 'hop', message: `${subject}: ${why}` })),
    );
  return [...monitor.blindSpots(), ...parts.slice(0, MOST_LINES)].map((line) =>
    wholePathLine(input, { path: APPLICATION.name, ...line }),
  );
}

export function withApplicationPath(reports: PathReport[], monitor: ApplicationMonitor | undefined): PathReport[] {
  if (!monitor?.isInUse) return reports;
  const states = monitor.reports().map(({ status }) => status);
  const count = (status: ApplicationReport['status']): number => states.filter((one) => one === status).length;
  const status = APPLICATION_STATUSES.find((one) => count(one) > 0);
  const own: PathReport = status
    ? { path: APPLICATION.name, status, why: `${count('passing')} of the ${states.length} that one node probes pass.` }
    : { path: APPLICATION.name, status: 'other_nodes', why: 'A few nodes in each zone probe each of them.' };
  return reports.map((report) => (report.path === own.path ? own : report));
}

const rankOf = ({ status }: ApplicationReport): number => APPLICATION_STATUSES.indexOf(status);

export function clusterApplications(summaries: NodeSummary[]): ApplicationReport[] | undefined {
  const all = summaries.flatMap(({ node, applications = [] }) => applications.map((report) => ({ node, report })));
  if (all.length === 0) return undefined;
  return groupBy(all, ({ report }) => report.subject)
    .map((same) => {
      const [{ report }] = same.sort((a, b) => rankOf(a.report) - rankOf(b.report));
      const agreeing = same.filter((one) => one.report.status === report.status);
      const notChecked = distinct(agreeing.flatMap((one) => one.report.notChecked ?? []));
      const probedFrom = same
        .map(({ node }) => node)
        .sort()
        .slice(0, MOST_PROBERS_NAMED);
      return { ...report, ...(notChecked.length > 0 && { notChecked }), probedFrom };
    })
    .sort((a, b) => compareText(a.subject, b.subject));
}
