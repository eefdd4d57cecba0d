import type { ApplicationReport } from '../model/application.ts';
import type { NamespaceReport } from '../model/namespace.ts';
import { plain } from '../util/text.ts';
import { APPLICATION_WORDS, applicationCounts } from './application-lines.ts';
import { findingTitle, notCheckedBlock, verdictBlocks } from './findings-text.ts';
import { type Paint, painter, paragraphs, type TextOptions, wrap } from './terminal.ts';
import { count, findingCounts, safe } from './words.ts';

const MOST_CLUSTER_FINDINGS = 3;
const STATUS_WIDTH = 13;

/** Also the reason, where the status is `unknown`. */
export function namespaceHeadline(report: NamespaceReport): string {
  const { findings, clusterFindings, applications, status, settled, complete } = report;
  const own = findingCounts(findings);
  if (clusterFindings.length > 0)
    return `${own || 'no findings'} of its own; the cluster has ${findingCounts(clusterFindings)}`;
  if (status !== 'unknown') return own || (settled ? 'no findings' : 'no findings yet; failures are being looked into');
  if (!complete) return 'it may have findings that this answer lacks';
  if (applications.some((one) => one.status === 'failing')) return 'recent failures are being looked into';
  if (applications.some((one) => one.status !== 'not_checked')) return 'too few results to tell';
  if (applications.length > 0) return 'none of its applications is checked';
  return report.asked < report.total ? 'the nodes that were asked watch nothing in it' : 'nothing in it is watched';
}

function clusterBlock({ clusterFindings, time }: NamespaceReport, paint: Paint): string[] {
  if (clusterFindings.length === 0) return [];
  const more = clusterFindings.length - MOST_CLUSTER_FINDINGS;
  return [
    paint('bold', "THE CLUSTER'S FINDINGS, NOT THIS NAMESPACE'S"),
    ...clusterFindings
      .slice(0, MOST_CLUSTER_FINDINGS)
      .flatMap((finding) => [...findingTitle(finding, time, paint), ...wrap(plain(finding.summary, 400), '  ')]),
    `${more > 0 ? `And ${more} more. ` : ''}These may hurt your applications too. For the details: kubectl pathprobe status`,
  ];
}

function applicationLines({ subject, status, notChecked = [] }: ApplicationReport, paint: Paint): string[] {
  const { tone } = APPLICATION_WORDS[status];
  const indent = ' '.repeat(STATUS_WIDTH);
  return [
    ...wrap(safe(subject), status.replace('_', ' ').padEnd(STATUS_WIDTH)).map((line) =>
      tone ? paint(tone, line) : line,
    ),
    ...notChecked.flatMap((why) => wrap(safe(why), `${indent}- `)),
  ];
}

function applicationsBlock({ namespace, applications }: NamespaceReport, paint: Paint): string[] {
  if (applications.length > 0)
    return [
      paint('bold', `APPLICATIONS: ${applicationCounts(applications)}`),
      ...applications.flatMap((one) => applicationLines(one, paint)),
    ];
  return [
    'To have a Service, an Ingress or an HTTPRoute watched within 30 s:',
    `  kubectl -n ${namespace} annotate service NAME pathprobe.io/probe=true`,
    'If you have, its Events say what is wrong with the annotation:',
    `  kubectl -n ${namespace} describe service NAME`,
  ];
}

function limits({ namespace, asked, total, complete }: NamespaceReport): string[] {
  const isSample = asked < total;
  const sample = `Only ${asked} of ${count(total, 'node')} were asked, and few probe each application, so some may be missing here.`;
  const why = isSample ? 'Other nodes may have findings' : 'The cluster has more findings than one answer holds';
  return [
    ...(isSample ? wrap(sample, 'NOTE      ') : []),
    ...(complete
      ? []
      : [
          ...wrap(`${why}. Each of this namespace's has its alert and its Event:`, 'NOTE      '),
          `          kubectl -n ${namespace} get events --field-selector source=pathprobe`,
        ]),
  ];
}

export function namespaceText(report: NamespaceReport, options: TextOptions = {}): string {
  const paint = painter(options);
  const needsNoAdvice =
    report.applications.length === 0 && report.findings.some(({ subjectKind }) => subjectKind === 'check');
  return paragraphs([
    ...verdictBlocks(`namespace ${report.namespace}`, report, paint, namespaceHeadline(report)),
    clusterBlock(report, paint),
    needsNoAdvice ? [] : applicationsBlock(report, paint),
    notCheckedBlock(report.notChecked, paint),
    limits(report),
  ]);
}
