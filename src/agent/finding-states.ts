// The findings as the alert rules get them, which decides whose alert each one is.
import { RESERVED_LABELS } from '../config/check-labels.ts';
import { identityOf } from '../engine/explain/cause.ts';
import type { FindingState } from '../model/metrics.ts';
import type { Finding } from '../model/report.ts';
import { groupBy } from '../util/groups.ts';

/** `reserved` are the labels that the operator's own rules and routes go by. */
export function findingStates(findings: Finding[], reserved: string[]): FindingState[] {
  const states = findings.map((finding) => stateOf(finding, reserved));
  return groupBy(states, identityOf).map((same) => same.find(({ severity }) => severity === 'critical') ?? same[0]);
}

function stateOf(finding: Finding, reserved: string[]): FindingState {
  const { cause, subject, subjectKind, severity, node, owner } = finding;
  // An alert may be read with nothing but its summary.
  const namesSubject = subjectKind === 'cluster' || subject.split(',').every((name) => finding.summary.includes(name));
  const summary = namesSubject ? finding.summary : `${subject}: ${finding.summary}`;
  // A shared way in has one alert, which is the platform's, however many teams it hurts.
  if (owner?.controller)
    return {
      cause,
      subject: owner.controller,
      severity,
      summary: `Requests fail on the shared way in through ${owner.controller}. One that it hurts: ${summary}`,
    };
  return {
    cause,
    subject,
    severity,
    summary,
    node: subjectKind === 'node' ? subject : node,
    check: subjectKind === 'check' ? subject : undefined,
    policies: owner?.policies,
    team: teamOf(finding, reserved),
  };
}

function teamOf({ cause, owner }: Finding, reserved: string[]): FindingState['team'] {
  const labels = Object.entries(owner?.labels ?? {});
  // A Service that the setting `services` names is the operator's own, unless it has labels.
  if (!owner || (cause === 'custom_check_failing' && labels.length === 0)) return undefined;
  const isFree = (name: string): boolean =>
    !name.startsWith('__') && !RESERVED_LABELS.includes(name) && !reserved.includes(name);
  return { namespace: owner.namespace, labels: Object.fromEntries(labels.filter(([name]) => isFree(name))) };
}
