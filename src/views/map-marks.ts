import { nodesNamed } from '../engine/explain/cause.ts';
import type { ClusterReport } from '../model/report.ts';
import type { Severity } from '../model/terms.ts';
import { html, type Markup } from './html.ts';

/** What the findings say of a node. */
export interface Mark {
  severity: Severity;
  /** The causes of the findings about it. None if it only reports findings about something else. */
  causes: string[];
}

export function marksOf({ nodes, findings }: ClusterReport): Map<string, Mark> {
  const marks = new Map<string, Mark>();
  for (const finding of findings) {
    const { subjectKind, subject, cause } = finding;
    const inZone = subjectKind === 'zone' ? nodes.filter(({ zone }) => zone === subject).map(({ node }) => node) : [];
    for (const node of [...nodesNamed(finding), ...inZone]) {
      const mark = marks.get(node) ?? { severity: finding.severity, causes: [] };
      if (finding.severity === 'critical') mark.severity = 'critical';
      mark.causes.push(cause);
      marks.set(node, mark);
    }
  }
  for (const { node, status } of nodes) {
    if (marks.has(node)) continue;
    if (status === 'failing') marks.set(node, { severity: 'critical', causes: [] });
    if (status === 'warning') marks.set(node, { severity: 'warning', causes: [] });
  }
  return marks;
}

export const isSubject = ({ causes }: Mark): boolean => causes.length > 0;

/** A disc is critical and a triangle a warning. It is hollow if the node only reports the finding. */
export function drawMark(mark: Mark, x: number, y: number): Markup {
  const outline =
    mark.severity === 'critical' ? `M${x - 4} ${y}a4 4 0 1 0 8 0a4 4 0 1 0 -8 0` : `M${x - 5} ${y + 4}h10l-5 -9z`;
  return html`<path class="mark ${mark.severity}${!isSubject(mark) && ' witness'}" d="${outline}"/>`;
}

export const MARK_KEY = [
  { picture: drawMark({ severity: 'critical', causes: [''] }, 8, 8), words: 'has a critical finding' },
  { picture: drawMark({ severity: 'warning', causes: [''] }, 8, 8), words: 'has a warning' },
  { picture: drawMark({ severity: 'critical', causes: [] }, 8, 8), words: 'reports a critical finding' },
  { picture: drawMark({ severity: 'warning', causes: [] }, 8, 8), words: 'reports a warning' },
];
