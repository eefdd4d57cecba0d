import type { CheckReport, Report } from '../model/report.ts';
import { listOf } from '../util/text.ts';
import {
  failed,
  fold,
  latencyWords,
  remarks,
  type Row,
  rowsOf,
  type RowStatus,
  tally,
  transport,
} from './check-rows.ts';
import { platformSentence } from './coverage-words.ts';
import { applicationsBlock, notCheckedBlock, pathsBlock, verdictBlocks } from './findings-text.ts';
import {
  type Column,
  type Paint,
  painter,
  paragraphs,
  tableRow,
  type TextOptions,
  type Tone,
  WIDTH,
  wrap,
} from './terminal.ts';
import { caveats, count, nodeTitle, pathMeaning, percent, UNCOUNTED_NOTE, windowOf } from './words.ts';

const WIDTHS = { path: 16, target: 27, transport: 19, result: 19 };

function result(checks: CheckReport[], status: RowStatus): Column {
  const total = tally(checks);
  if (!total) return { text: '   -', width: WIDTHS.result };
  const whole = !checks.some(failed);
  let tone: Tone = status === 'uncounted' ? 'dim' : 'red';
  if (whole) tone = checks.some(({ slow }) => slow) ? 'yellow' : 'green';
  const text = `${percent(total.ratio).padStart(4)} ${whole ? '' : `of ${total.sent} `}${latencyWords(checks)}`;
  return { text: text.trimEnd(), width: WIDTHS.result, tone };
}

function rowLines(row: Row, summarise: boolean, now: string, paint: Paint): string[] {
  const { path, targets, status } = row;
  const meaning = `${pathMeaning(path)}${targets.length > 1 ? ` (${targets.length})` : ''}`;
  const named = !summarise && (status !== 'uncounted' || targets.length <= 3);
  const what = { text: named ? listOf(targets) : meaning, width: WIDTHS.target };
  const first = { text: path, width: WIDTHS.path };
  const results = [
    { text: transport(row), width: WIDTHS.transport },
    result(row.host, status),
    result(row.pod, status),
  ];
  // A name that would be cut in two gets the whole line, and its results the next.
  const table =
    named && targets.some((target) => target.length >= WIDTHS.target - 1)
      ? [
          [first, { ...what, width: WIDTH - WIDTHS.path }],
          [{ text: '', width: WIDTHS.path + WIDTHS.target }, ...results],
        ]
      : [[first, what, ...results]];
  return [
    ...table.flatMap((columns) => tableRow(columns, paint)),
    ...remarks(row, now).flatMap((remark) => wrap(remark, '    ')),
  ];
}

export interface ReportOptions extends TextOptions {
  /** A row for every check, where otherwise those that fare alike share one. */
  all?: boolean;
  /** Where the reader can find more. */
  footer?: string;
}

export function reportText(report: Report, options: ReportOptions = {}): string {
  const paint = painter(options);
  const every = rowsOf(report);
  const rows = options.all ? every : fold(every);

  const section = (status: RowStatus, title: string): string[] => {
    const lines = rows
      .filter((row) => row.status === status)
      .flatMap((row) => rowLines(row, status === 'passing' && !options.all, report.time, paint));
    const heading = tableRow(
      [
        { text: title, width: WIDTHS.path },
        { text: 'TARGET', width: WIDTHS.target },
        { text: 'OVER', width: WIDTHS.transport },
        { text: 'PASSED FROM HOST', width: WIDTHS.result },
        { text: 'PASSED FROM POD', width: WIDTHS.result },
      ],
      paint,
    ).map((line) => paint('bold', line));
    return lines.length === 0
      ? []
      : [...heading, ...lines, ...(status === 'uncounted' ? [`    ${UNCOUNTED_NOTE}`] : [])];
  };

  const checks = report.agents.reduce((sum, agent) => sum + agent.checks.length, 0);
  const legend =
    checks === 0
      ? 'There are no probe results to show.'
      : `${count(checks, 'check')}: share of probes that passed in the last ${windowOf(report)}, and median latency; - is not probed.`;

  return paragraphs([
    ...verdictBlocks(nodeTitle(report), report, paint),
    caveats(report)
      .flatMap((note) => wrap(note, 'NOTE      '))
      .map((line) => paint('yellow', line)),
    pathsBlock(report, paint),
    applicationsBlock(report, paint),
    section('failing', 'FAILURES'),
    section('slow', 'SLOW'),
    notCheckedBlock(report.notChecked, paint),
    section('passing', 'PASSING'),
    section('uncounted', 'NOT COUNTED'),
    report.platform ? wrap(platformSentence(report.platform)) : [],
    [...wrap(legend), ...(options.footer ? wrap(options.footer) : [])].map((line) => paint('dim', line)),
  ]);
}
