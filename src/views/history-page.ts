import type { ClusterHistory, History, PastFinding, PastOutage, ShortOutage } from '../model/history.ts';
import { listOf } from '../util/text.ts';
import { commandBox } from './command-box.ts';
import { subjectLinks } from './finding-cards.ts';
import { HISTORY_QUERY, historyScope, outageTitle, periodWords } from './history-text.ts';
import { type Content, foldable, html, idOf } from './html.ts';
import { type KnownNodes, NO_NODES, withNodeLinks } from './node-links.ts';
import { choice, choiceLinks, page, rootFrom } from './page.ts';
import { type Bar, type Range, timeline } from './timeline.ts';
import { clock, count } from './words.ts';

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
    lane: `${cause}: ${subject}`,
    title: [`${cause}: `, subjectLinks(finding, known)],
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
    lane: `outage: ${listOf(targets, 2)}`,
    title: withNodeLinks(outageTitle(outage), known),
    sentences: [`${reason}: ${message}`],
    start,
    end,
  };
}

function entryList(title: string, entries: Entry[], now: string, known: KnownNodes): Content {
  const items = entries.map(
    (entry) => html`<div class="entry ${entry.tone}" id="${entry.id}">
<p><span class="badge">${entry.tone}</span> <b>${entry.title}</b>${!entry.end && ' (active)'}</p>
<p class="soft">${periodWords(entry, now)}</p>${entry.sentences.map((words) => html`<p>${withNodeLinks(words, known)}</p>`)}</div>`,
  );
  const heading = html`${title} <span class="soft">${entries.length}, newest first</span>`;
  return entries.length > 0 && foldable(title, 'checks', true, heading, items);
}

function barOf(entry: Entry, now: string): Bar {
  const tooltip = `${entry.lane}, ${periodWords(entry, now)}`;
  return { ...entry, start: Date.parse(entry.start), end: Date.parse(entry.end ?? now), tooltip };
}

/** Past its least length it reaches back only as far as the history, since an empty stretch looks like calm. */
function rangeOf({ since, time, findings, outages }: History | ClusterHistory, periodMs: number): Range {
  const end = Date.parse(time);
  const times = [since, ...[...findings, ...outages].map(({ start }) => start)].map((each) => Date.parse(each));
  const earliest = Math.min(end - LEAST_RANGE_MS, ...times.filter(Number.isFinite));
  return { start: Math.max(earliest, end - periodMs), end };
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
  const range = rangeOf(history, PERIODS.get(period.chosen) ?? Infinity);
  const inRange = ({ end }: Entry): boolean => end === undefined || Date.parse(end) >= range.start;
  const findings = history.findings.map((finding) => findingEntry(finding, known)).filter(inRange);
  const outages = history.outages.map((outage) => outageEntry(outage, known)).filter(inRange);
  const bars = [...findings, ...outages]
    .map((entry) => barOf(entry, time))
    .filter(({ start, end }) => Number.isFinite(start + end));

  const active = findings.filter(({ end }) => !end).length;
  const counts = `${count(findings.length, 'finding')} (${active} active) and ${count(outages.length, 'outage')}`;
  const what = ofNode ? `node ${history.node}` : `cluster of ${count(history.total, 'node')}`;
  const from = clock(new Date(range.start).toISOString());
  return page(kind, { badge: 'history', what, line: `${counts} · ${clock(time)}` }, [
    html`<section><h2 id="timeline">Timeline <span class="soft">from ${from} until now</span></h2>${choiceLinks([period])}
${bars.length > 0 ? timeline(bars, range) : html`<p>There was no finding and no outage in this period.</p>`}</section>`,
    html`<section class="soft" id="scope">${historyScope(history).map(scopeSentence)}</section>`,
    entryList('Findings', findings, time, known),
    entryList(ofNode ? 'Outages' : 'Outages too short for a finding', outages, time, known),
  ]);
}
