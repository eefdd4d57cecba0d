import type { NotChecked } from '../model/not-checked.ts';
import type { Finding, Report } from '../model/report.ts';
import { listOf } from '../util/text.ts';
import { applicationCounts, applicationRemarks } from './application-lines.ts';
import { commandLines } from './command-text.ts';
import { blindSpots } from './coverage-words.ts';
import { pathLines, type PathLine } from './path-lines.ts';
import { type Paint, tableRow, TONES, WIDTH, wrap } from './terminal.ts';
import { between, clock, headline, safe, subjectOf } from './words.ts';

/** Past these, a finding gets its title alone, so that the first stay on the screen. */
const MOST_IN_FULL = 6;
const TITLE_WIDTH = 16;

export function findingTitle(finding: Finding, now: string, paint: Paint): string[] {
  const age = between(finding.since, now);
  return wrap(
    `${safe(finding.cause)}: ${subjectOf(finding)}${age ? `, for ${age}` : ''}`,
    finding.severity.toUpperCase().padEnd(10),
  ).map((line) => paint(TONES[finding.severity], line));
}

const details = ({ summary, evidence, seenBy = [], next }: Finding): string[] => [
  ...wrap(safe(summary), '  '),
  ...evidence.flatMap((line) => wrap(safe(line), '  - ')),
  ...(seenBy.length > 0 ? wrap(`Seen by ${listOf(seenBy.map(safe), 6)}.`, '  - ') : []),
  ...(next.length > 0 ? ['  Next:', ...next.flatMap((command) => commandLines(safe(command), '    '))] : []),
];

/** The opening of a report on `what`: its status, then a block for each finding. */
export function verdictBlocks(
  what: string,
  verdict: Pick<Report, 'status' | 'settled' | 'findings' | 'time' | 'leftOut'>,
  paint: Paint,
  words = headline(verdict),
): string[][] {
  const { status, findings, time, leftOut } = verdict;
  const opening = wrap(`${what}: ${words}`, status.toUpperCase().padEnd(10));
  return [
    [...opening.map((line) => paint(TONES[status], line)), paint('dim', `${' '.repeat(10)}${clock(time)}`)],
    ...findings.slice(0, MOST_IN_FULL).map((finding) => [...findingTitle(finding, time, paint), ...details(finding)]),
    findings.slice(MOST_IN_FULL).flatMap((finding) => findingTitle(finding, time, paint)),
    leftOut ? wrap(safe(leftOut), 'NOTE      ').map((line) => paint('dim', line)) : [],
  ];
}

/** A block for each finding that is over, with its times. */
export function endedBlocks(findings: (Finding & { end: string })[], paint: Paint): string[][] {
  return findings.map((finding, index) => [
    ...findingTitle(finding, finding.end, paint),
    paint('dim', `${' '.repeat(10)}${clock(finding.since)} to ${clock(finding.end)}`),
    ...(index < MOST_IN_FULL ? details(finding) : []),
  ]);
}

export function pathsBlock(report: Pick<Report, 'paths' | 'notChecked'>, paint: Paint): string[] {
  const { main, others } = pathLines(report);
  const row = ({ title, text, tone }: PathLine): string[] =>
    tableRow(
      [
        { text: title, width: TITLE_WIDTH },
        { text, width: WIDTH - TITLE_WIDTH, tone },
      ],
      paint,
    );
  if (main.length === 0) return [];
  return [paint('bold', 'MAIN PATHS'), ...main.flatMap(row), '', paint('bold', 'OTHER PATHS'), ...others.flatMap(row)];
}

export function applicationsBlock({ applications = [] }: Pick<Report, 'applications'>, paint: Paint): string[] {
  if (applications.length === 0) return [];
  return [
    paint('bold', `APPLICATIONS: ${applicationCounts(applications)}`),
    ...applicationRemarks(applications).flatMap((remark) => wrap(remark, '  - ')),
  ];
}

export function notCheckedBlock(lines: NotChecked[] | undefined, paint: Paint): string[] {
  const entries = blindSpots(lines).flatMap(({ what, why }) => [...wrap(what, '  - '), ...wrap(why, '    ')]);
  return entries.length > 0 ? [paint('bold', 'NOT CHECKED'), ...entries] : [];
}
