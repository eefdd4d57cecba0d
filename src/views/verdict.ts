import type { Report } from '../model/report.ts';
import { plain } from '../util/text.ts';
import { headline, safe, subjectOf } from './words.ts';

/** One line, with no line end. It starts with the status, for scripts. */
export function verdictLine(report: Pick<Report, 'status' | 'settled' | 'findings'>): string {
  const [first, ...rest] = report.findings;
  if (!first) return `${report.status}: ${headline(report)}`;
  const more = rest.length > 0 ? ` (and ${rest.length} more)` : '';
  return `${report.status}: ${safe(first.cause)} on ${subjectOf(first)}${more}: ${plain(first.summary, 400)}`;
}
