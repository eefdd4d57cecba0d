// Joins a pod agent's applications to its findings and reports.
import { onNode } from '../engine/explain/cause.ts';
import { wholePathLine, type CoverageInput } from '../engine/path.ts';
import type { Decision } from '../engine/think.ts';
import {
  APPLICATION_STATUSES,
  type ApplicationFault,
  type ApplicationReport,
  type ApplicationSource,
} from '../model/application.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { Claim } from '../model/observation.ts';
import type { PathReport } from '../model/path-status.ts';
import type { Finding, NodeSummary } from '../model/report.ts';
import certificateExpiring from '../paths/applications/causes/certificate_expiring.ts';
import type { PlatformFault } from '../paths/applications/cover.ts';
import { APPLICATION } from '../paths/applications/index.ts';
import type { ApplicationMonitor } from '../paths/applications/monitor.ts';
import { nameCode } from '../peers/note.ts';
import { REGISTRY } from '../registry.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { compareText } from '../util/text.ts';

/** The reports' list of applications has the rest. */
const MOST_LINES = 5;
const MOST_PROBERS_NAMED = 20;

/** A warning is left out: it can last for months, and would hide every later fault. */
export function platformFaults({ findings, memory }: Decision, claims: Claim[]): PlatformFault[] {
  const suspicions = memory.tracked.flatMap(({ conclusion, raised }) => (raised ? [] : conclusion));
  const own = [...findings, ...suspicions]
    .filter(({ severity }) => severity === 'critical')
    .map((one) => ({ ...one, breaks: REGISTRY.cause(one.cause)?.breaks, isSuspicion: !('since' in one) }));
  return [...own, ...claimedFaults(claims)];
}

/** Only a pod's own node sees, in real traffic, that it drops that pod's packets. */
export const claimedFaults = (claims: Claim[]): PlatformFault[] =>
  claims
    .filter(({ causeCode }) => ['pod_routing_broken', 'new_pods_get_no_network'].map(nameCode).includes(causeCode))
    .map(({ node }) => ({ ...onNode(node), breaks: 'pod-network', isSuspicion: false, isHearsay: true }));

/** The same for as long as no finding would begin, end or change its severity. */
export const alarmsIn = (faults: ApplicationFault[] = []): string =>
  faults.map(({ cause, subject, severity }) => `${cause} ${subject} ${severity}`).join();

export const applicationFailures = (findings: Finding[]): Finding[] =>
  findings.filter(({ owner, cause }) => owner && cause !== certificateExpiring.name);

/** An agent that starts while the API is away does not know the application that the finding is about. */
export const awaitsApplications = ({ cause }: Finding, source: ApplicationSource | undefined): boolean =>
  APPLICATION.causes.some(({ name }) => name === cause) && source?.awaitsApi() === true;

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
