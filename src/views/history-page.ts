import { parseDuration } from '../config/duration.ts';
import {
  type ClusterHistory,
  type History,
  HISTORY_LIMITS,
  type PastFinding,
  type PastOutage,
  type ShortOutage,
} from '../model/history.ts';
import { listOf, span } from '../util/text.ts';
import { commandBox } from './command-box.ts';
import { findingHeading } from './finding-cards.ts';
import { HISTORY_QUERY, historyScope, outageTitle, periodWords } from './history-text.ts';
import { type Content, foldable, html, idOf } from './html.ts';
import { type KnownNodes, NO_NODES, withNodeLinks } from './node-links.ts';
import { choice, choiceLinks, page, rootFrom } from './page.ts';
import { type Bar, type Range, timeline } from './timeline.ts';
import { causeTitle, clock, count } from './words.ts';

const HOUR = 3_600_000;
const PERIODS = new Map([
  ['all', Infinity],
  ['24h', 24 * HOUR],
  ['6h', 6 * HOUR],
  ['1h', HOUR],
]);
const LEAST_RANGE_MS = 60_000;

/** A finding or an outage, as the timeline and the lists show it. */
interface Entry {
  id: string;
  tone: string;
  lane: string;
  title: Content;
  sentences: string[];
  start: string;
  end?: string;
}

function findingEntry(finding: PastFinding & { seenBy?: string[] }, known: KnownNodes): Entry {
  const { cause, subject, severity, summary, start, end, seenBy = [] } = finding;
  return {
    id: idOf(`${cause} ${subject} ${start}`),
    tone: severity,
    lane: `${causeTitle(cause)}: ${subject}`,
    title: findingHeading(finding, known, !end && ', still active'),
    sentences: [summary, ...(seenBy.length > 0 ? [`Seen by ${listOf(seenBy, 8)}.`] : [])],
    start,
    end,
  };
}

function outageEntry(outage: PastOutage | ShortOutage, known: KnownNodes): Entry {
  const { targets, reason, message, start, end } = outage;
  return {
    id: idOf(`${outageTitle(outage)} ${start}`),
    tone: 'outage',
    lane: `Outage: ${listOf(targets, 2)}`,
    title: html`<span class="title">${withNodeLinks(outageTitle(outage), known)}</span>${!end && ', still active'}`,
    sentences: [`${reason}: ${message}`],
    start,
    end,
  };
}

function entryList(title: string, entries: Entry[], now: string, known: KnownNodes): Content {
  const items = entries.map(
    (entry) => html`<div class="entry ${entry.tone}" id="${entry.id}">
<p><span class="badge">${entry.tone}</span> ${entry.title}</p>
<p class="soft">${periodWords(entry, now)}</p>${entry.sentences.map((words) => html`<p>${withNodeLinks(words, known)}</p>`)}</div>`,
  );
  const heading = html`${title} <span class="soft">${entries.length}, newest first</span>`;
  return entries.length > 0 && foldable(title, 'checks', true, heading, items);
}

function barOf(entry: Entry, now: string): Bar {
  const tooltip = `${entry.lane}, ${periodWords(entry, now)}`;
  return { ...entry, start: Date.parse(entry.start), end: Date.parse(entry.end ?? now), tooltip };
}

/** From when on nothing is missing. An agent's own full list has dropped its oldest entries. */
function observedSince(history: History | ClusterHistory): number {
  const starts =
    'node' in history
      ? [history.findings, history.outages].flatMap((list) => list[HISTORY_LIMITS.records - 1]?.start ?? [])
      : [history.outagesSince];
  const times = [history.since, ...starts].map((each) => Date.parse(each)).filter(Number.isFinite);
  return times.length > 0 ? Math.max(...times) : Date.parse(history.time);
}

/** The chosen period, or all that there is. */
function rangeOf({ since, time, findings, outages }: History | ClusterHistory, periodMs: number): Range {
  const end = Date.parse(time);
  if (periodMs < Infinity) return { start: end - periodMs, end };
  const times = [since, ...[...findings, ...outages].map(({ start }) => start)].map((each) => Date.parse(each));
  return { start: Math.min(end - LEAST_RANGE_MS, ...times.filter(Number.isFinite)), end };
}

const clockAt = (ms: number): string => clock(new Date(ms).toISOString());

/** An empty stretch looks like calm, so this says how much of it was seen. */
function observedWords({ start, end }: Range, observed: number, isEmpty: boolean): string {
  const from = Math.max(start, observed);
  const stretch = `${span((end - from) / 1000)} since ${clockAt(from)}`;
  const before = observed > start ? ' The time before that was not observed, or is no longer held in full.' : '';
  return (isEmpty ? `There was no finding and no outage in the ${stretch}.` : `Observed for ${stretch}.`) + before;
}

function scopeSentence(sentence: string): Content {
  if (!sentence.endsWith(HISTORY_QUERY)) return html`<p>${sentence}</p>`;
  return html`<p>${sentence.slice(0, -HISTORY_QUERY.length)}</p>${commandBox(HISTORY_QUERY)}`;
}

export function historyPage(
  history: History | ClusterHistory,
  query = new URLSearchParams(),
  names = NO_NODES,
): string {
  const { time } = history;
  const ofNode = 'node' in history;
  const kind = ofNode ? 'history' : 'cluster-history';
  const known = { names, root: rootFrom(kind) };
  const period = choice(query, 'Period', 'period', [...PERIODS.keys()]);
  // What `since` has left out must not pass for calm.
  const askedMs = parseDuration(query.get('since') ?? '0') || Infinity;
  const range = rangeOf(history, PERIODS.get(period.chosen) ?? Infinity);
  range.start = Math.max(range.start, range.end - askedMs);
  const observed = observedSince(history);
  const inRange = ({ end }: Entry): boolean => end === undefined || Date.parse(end) >= range.start;
  const findings = history.findings.map((finding) => findingEntry(finding, known)).filter(inRange);
  const outages = history.outages.map((outage) => outageEntry(outage, known)).filter(inRange);
  const bars = [...findings, ...outages]
    .map((entry) => barOf(entry, time))
    .filter(({ start, end }) => Number.isFinite(start + end));

  const active = findings.filter(({ end }) => !end).length;
  const counts = `${count(findings.length, 'finding')} (${active} active) and ${count(outages.length, 'outage')}`;
  const what = ofNode ? `node ${history.node}` : `cluster of ${count(history.total, 'node')}`;
  const node = ofNode && query.has('name') ? history.node : undefined;
  return page({ kind, what, node }, 'history', `${counts} · ${clock(time)}`, [
    html`<section><h2 id="timeline">Timeline</h2><p id="observed">${observedWords(range, observed, bars.length === 0)}</p>
${choiceLinks([period], query)}${timeline(bars, range, observed)}</section>`,
    entryList('Findings', findings, time, known),
    entryList(ofNode ? 'Outages' : 'Outages too short for a finding', outages, time, known),
    html`<section class="soft" id="scope">${historyScope(history).map(scopeSentence)}</section>`,
  ]);
}
