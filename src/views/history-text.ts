import { familyName } from '../model/address.ts';
import type { ClusterHistory, History, PastFinding, PastOutage, ShortOutage } from '../model/history.ts';
import { listOf } from '../util/text.ts';
import { paragraphs, painter, TONES, wrap, type TextOptions } from './terminal.ts';
import { between, clock, count, safe } from './words.ts';

/** Prometheus has what the agents no longer hold. */
export const HISTORY_QUERY = 'max by (cause, subject, severity) (pathprobe_finding)';

const names = (items: string[]): string => listOf(items.map(safe), 8);

/** Sentences on whose history it is, and how far back it reaches. */
export function historyScope(history: History | ClusterHistory): string[] {
  const leftOut = history.leftOut ? [safe(history.leftOut)] : [];
  const part = history.namespace ? `namespace ${safe(history.namespace)}` : '';
  if ('node' in history)
    return [
      `History of ${part && `${part} on `}node ${safe(history.node)}, as its ${history.variant} agent has seen it since it started at ${clock(history.since)}.`,
      ...leftOut,
    ];
  const { time, since, outagesSince, answered, total } = history;
  const back = (to: string): string => `${clock(to)} (${between(to, time) ?? 'unknown length'})`;
  const outages = outagesSince === since ? '' : `, and for short outages to ${back(outagesSince)}`;
  const lagging = `${answered} of ${count(total, 'node')} gave their latest entries, so those of the last few minutes may be missing.`;
  return [
    `History of ${part || 'the cluster'}. It reaches back to ${back(since)}${outages}.`,
    ...(answered < total ? [lagging] : []),
    ...leftOut,
    `For earlier times, graph this in Prometheus: ${HISTORY_QUERY}`,
  ];
}

/** An entry's start, end and length. */
export function periodWords({ start, end }: { start: string; end?: string }, now: string): string {
  const length = between(start, end ?? now) ?? 'unknown length';
  return `${clock(start)} ${end ? `to ${clock(end)}` : 'until now'} (${length})`;
}

/** What could not be reached, and from where. */
export function outageTitle(outage: PastOutage | ShortOutage): string {
  if ('paths' in outage) return `${names(outage.targets)}, from ${names(outage.seenBy)} (${names(outage.paths)})`;
  return `${outage.path} over ${familyName(outage.family)}, from ${outage.variant}: ${names(outage.targets)}`;
}

function textOf(history: History | ClusterHistory, outagesTitle: string, options: TextOptions, footer = ''): string {
  const paint = painter(options);
  const when = (entry: PastFinding | PastOutage | ShortOutage): string[] => wrap(periodWords(entry, history.time));
  const finding = (entry: PastFinding): string[] => [
    ...when(entry),
    ...wrap(`${entry.severity.toUpperCase()} ${safe(entry.cause)}: ${safe(entry.subject)}`, '  ').map((line) =>
      paint(TONES[entry.severity], line),
    ),
    ...wrap(safe(entry.summary), '  '),
  ];
  const outage = (entry: PastOutage | ShortOutage): string[] => [
    ...when(entry),
    ...wrap(outageTitle(entry), '  '),
    ...wrap(`${safe(entry.reason)}: ${safe(entry.message)}`, '  '),
  ];
  const section = (title: string, entries: string[][]): string[] =>
    entries.length === 0 ? [`${title}: none`] : [`${title}, newest first`, ...entries.flat()];

  const ofCluster = history.findings.filter(({ owner }) => history.namespace && !owner);
  const own = history.findings.filter(({ owner }) => !history.namespace || owner);

  return paragraphs([
    historyScope(history).flatMap((sentence) => wrap(sentence)),
    section('FINDINGS', own.map(finding)),
    ofCluster.length > 0
      ? section("THE CLUSTER'S CRITICAL FINDINGS, NOT THIS NAMESPACE'S", ofCluster.map(finding))
      : [],
    // Only the Services in the settings have any.
    history.namespace && history.outages.length === 0 ? [] : section(outagesTitle, history.outages.map(outage)),
    footer ? [footer] : [],
  ]);
}

export const historyText = (history: History): string =>
  textOf(history, 'OUTAGES', {}, 'The whole cluster, and further back: /cluster/history');

export const clusterHistoryText = (history: ClusterHistory, options: TextOptions = {}): string =>
  textOf(history, 'OUTAGES TOO SHORT FOR A FINDING', options);
