import type { Finding } from '../model/report.ts';
import type { TraceStep, TraceResult } from '../trace/result.ts';
import {
  type Paint,
  painter,
  paragraphs,
  tableRow,
  type TextOptions,
  type Tone,
  TONES,
  WIDTH,
  wrap,
} from './terminal.ts';
import { clock, latency, safe, subjectOf } from './words.ts';

const RESULTS: Record<TraceStep['result'], { text: string; tone: Tone }> = {
  ok: { text: 'ok', tone: 'green' },
  failed: { text: 'FAILED', tone: 'red' },
  info: { text: '-', tone: 'dim' },
};
const WIDTHS = { leastKind: 9, mostTarget: 42, result: 8, time: 8 };

function stepTable(steps: TraceStep[], paint: Paint): string[] {
  if (steps.length === 0) return [];
  const targetWidth = Math.min(WIDTHS.mostTarget, 2 + Math.max(...steps.map(({ target }) => safe(target).length), 6));
  const kindWidth = Math.max(WIDTHS.leastKind, ...steps.map(({ kind }) => kind.length + 2));
  const detailWidth = WIDTH - kindWidth - targetWidth - WIDTHS.result - WIDTHS.time;
  const row = (
    kind: string,
    target: string,
    result: { text: string; tone?: Tone },
    time: string,
    detail: string,
  ): string[] =>
    tableRow(
      [
        { text: kind, width: kindWidth },
        { text: target, width: targetWidth },
        { ...result, width: WIDTHS.result },
        { text: time, width: WIDTHS.time },
        { text: detail, width: detailWidth },
      ],
      paint,
    );
  return [
    ...row('STEP', 'TARGET', { text: 'RESULT' }, 'TIME', 'DETAIL').map((line) => paint('bold', line)),
    ...steps.flatMap(({ kind, target, result, ms, detail }) =>
      row(kind, safe(target), RESULTS[result], latency(ms), safe(detail)),
    ),
  ];
}

const findingBlock = (finding: Finding, paint: Paint): string[] => [
  paint('bold', `ACTIVE FINDING ${safe(finding.cause)}: ${subjectOf(finding)}, since ${clock(finding.since)}`),
  ...wrap(safe(finding.summary), '  '),
  '  For its evidence and what to do: kubectl pathprobe status',
];

export function traceText(result: TraceResult, options: TextOptions = {}): string {
  const { source, node, target, steps, notChecked, finding, status, summary } = result;
  const paint = painter(options);
  return paragraphs([
    wrap(safe(`From ${source}${node ? ` on ${node}` : ''} to ${target}`)),
    stepTable(steps, paint),
    notChecked.length > 0
      ? [paint('bold', 'NOT CHECKED'), ...notChecked.flatMap((line) => wrap(safe(line), '  - '))]
      : [],
    finding ? findingBlock(finding, paint) : [],
    wrap(safe(summary), status.toUpperCase().padEnd(10)).map((line) => paint(TONES[status], line)),
  ]);
}
