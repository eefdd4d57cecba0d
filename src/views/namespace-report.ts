// One namespace's part of the cluster's verdict.
import { identityOf } from '../engine/explain/cause.ts';
import { statusOf } from '../engine/track/order.ts';
import type { ApplicationReport } from '../model/application.ts';
import { belongsTo, hurtsCluster, type NamespaceReport } from '../model/namespace.ts';
import { type ClusterReport, type Finding, REPORT_LIMITS } from '../model/report.ts';
import { APPLICATION } from '../paths/applications/index.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { worstFirst } from './application-lines.ts';
import { isAboutOneApplication } from './coverage-words.ts';

/** Some of its findings were folded into one, or cut off by the reader. */
const isCut = ({ findings }: ClusterReport): boolean =>
  findings.length >= REPORT_LIMITS.findings || findings.some(({ count }) => count);

/** A sample follows the word of a finding to a node that has one. So one with none speaks for all nodes. */
const isAllQuiet = ({ status, settled }: ClusterReport): boolean => status === 'ok' && settled;

/** Its `status` does not tell, since another team's finding makes that `failing`. */
const hasHeardMost = ({ status, nodes }: ClusterReport): boolean =>
  status !== 'unknown' &&
  nodes.filter((node) => node.status !== 'silent' && node.status !== 'unknown').length * 2 >= nodes.length;

/** Likewise, another team's finding does not explain a silent node. */
const isSettled = ({ settled, nodes, findings }: ClusterReport): boolean =>
  settled && (nodes.every(({ status }) => status !== 'silent') || findings.some(({ owner }) => !owner));

const isUndecided = ({ status }: ApplicationReport): boolean => status === 'failing' || status === 'pending';

/** Above `fanOut` nodes each verdict is of a sample, and several of them see more than one. */
export function namespaceReport(namespace: string, samples: [ClusterReport, ...ClusterReport[]]): NamespaceReport {
  const [first] = samples;
  const { version, time, total, leftOut } = first;
  const isCritical = (finding: Finding): number => Number(finding.severity === 'critical');
  const all = samples.flatMap((sample) => sample.findings).sort((a, b) => isCritical(b) - isCritical(a));
  const merged = groupBy(all, identityOf).map(([finding]) => finding);
  const findings = merged.filter((finding) => belongsTo(namespace, finding));
  const clusterFindings = merged.filter(hurtsCluster);

  const own = samples.flatMap((sample) => sample.applications ?? []).filter((one) => one.namespace === namespace);
  const applications = groupBy(worstFirst(own), ({ subject }) => subject).map(([worst]) => worst);

  const asked = distinct(samples.flatMap(({ nodes }) => nodes.map(({ node }) => node))).length;
  const hasAskedAll = samples.some((sample) => sample.complete) || asked >= total;
  const complete = (hasAskedAll || samples.every(isAllQuiet)) && !samples.some(isCut);
  const isOpen = applications.some((one) => isUndecided(one) && !findings.some((f) => f.subject === one.subject));
  const isWatched = findings.length > 0 || applications.some(({ status }) => status !== 'not_checked');
  const found = statusOf([...findings, ...clusterFindings], 'ok');
  const knows = complete && isWatched && !isOpen && hasHeardMost(first);
  return {
    version,
    time,
    namespace,
    status: knows || found === 'failing' ? found : 'unknown',
    settled: isSettled(first) && !isOpen,
    findings,
    clusterFindings,
    applications,
    notChecked:
      first.notChecked?.filter((line) => line.path === APPLICATION.name && !isAboutOneApplication(line)) ?? [],
    asked: Math.min(asked, total),
    total,
    complete,
    leftOut: findings.length > 0 ? leftOut : undefined,
  };
}
