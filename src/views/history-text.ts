import { familyName } from '../model/address.ts';
import type { History } from '../model/report.ts';
import { listOf } from '../util/text.ts';
import { paragraphs, wrap } from './terminal.ts';
import { between, clock, safe } from './words.ts';

export function historyText(history: History): string {
  const entry = ({ start, end }: { start: string; end?: string }, what: string, why: string): string[] => [
    `${clock(start)} ${end ? `to ${clock(end)}` : 'until now'} (${between(start, end ?? history.time) ?? 'unknown length'})`,
    ...wrap(what, '  '),
    ...wrap(why, '  '),
  ];
  const section = (title: string, entries: string[][]): string[] =>
    entries.length === 0 ? [`${title}: none`] : [`${title}, newest first`, ...entries.flat()];

  return paragraphs([
    wrap(
      `History of node ${safe(history.node)}, as its ${history.variant} agent has seen it since it started at ${clock(history.since)}.`,
    ),
    section(
      'FINDINGS',
      history.findings.map((finding) =>
        entry(
          finding,
          `${finding.severity.toUpperCase()} ${safe(finding.cause)}: ${safe(finding.subject)}`,
          safe(finding.summary),
        ),
      ),
    ),
    section(
      'OUTAGES',
      history.outages.map((outage) =>
        entry(
          outage,
          `${outage.path} over ${familyName(outage.family)}, from ${outage.variant}: ${listOf(outage.targets.map(safe), 8)}`,
          `${outage.reason}: ${safe(outage.message)}`,
        ),
      ),
    ),
  ]);
}
