import { groupBy } from '../util/groups.ts';
import { type Content, html, idOf, type Markup } from './html.ts';
import { count } from './words.ts';

const MOST_LANES = 24;
const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 4].map((days) => days * DAY),
];
/** So many labels fit on a phone. */
const MOST_TICKS = 6;

/** Times are epoch milliseconds. */
export interface Range {
  start: number;
  end: number;
}

export interface Bar extends Range {
  /** Bars of one name share a lane. */
  lane: string;
  tone: string;
  tooltip: string;
  /** Of the entry that it leads to. */
  id: string;
}

function ticksIn({ start, end }: Range): { time: number; label: string }[] {
  const step = TICK_STEPS.find((each) => each * MOST_TICKS >= end - start) ?? (end - start) / MOST_TICKS;
  const ticks = [];
  for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
    const stamp = new Date(time).toISOString();
    ticks.push({ time, label: step >= DAY || time % DAY === 0 ? stamp.slice(5, 10) : stamp.slice(11, 16) });
  }
  return ticks;
}

/** Places are percentages, so that it fits any width. They are attributes: the content policy forbids inline styles. */
export function timeline(bars: Bar[], range: Range, observedSince: number): Markup {
  const share = (time: number): number => Math.min(1, Math.max(0, (time - range.start) / (range.end - range.start)));
  const percentage = (part: number): string => `${(part * 100).toFixed(2)}%`;
  const ticks = ticksIn(range).map(({ time, label }) => ({ at: share(time), label }));
  const grid = ticks.map(({ at }) => html`<line class="grid" x1="${percentage(at)}" x2="${percentage(at)}" y2="20"/>`);
  // A label at the very edge would stick out of the page.
  const labels = ticks
    .filter(({ at }) => at > 0.03 && at < 0.97)
    .map(({ at, label }) => html`<text x="${percentage(at)}" y="13" text-anchor="middle">${label}</text>`);

  const draw = ({ start, end, tone, tooltip, id }: Bar): Markup => {
    // A rectangle with no width is not drawn, not even its outline.
    const width = percentage(Math.max(0.001, share(end) - share(start)));
    return html`<a href="#${id}"><rect class="bar ${tone}" x="${percentage(share(start))}" y="4" width="${width}" \
height="12"><title>${tooltip}</title></rect></a>`;
  };
  const unseen = percentage(share(observedSince));
  const hatching =
    observedSince > range.start &&
    html`<line class="silent" x2="${unseen}" y1="10" y2="10" stroke-width="20"><title>not observed</title></line>`;
  const lane = (name: string, content: Content): Content =>
    html`<div class="lane" id="${idOf(`lane ${name}`)}"><span>${name}</span>\
<svg height="20"><rect class="track" width="100%" height="20"/>${hatching}${grid}${content}</svg></div>`;

  const lanes = groupBy(bars, (bar) => bar.lane);
  const rest = lanes.slice(MOST_LANES).flat();
  return html`<div class="lane"><small>UTC</small><svg height="18">${labels}</svg></div>
${lane('Observed', html`<line class="seen" x1="${unseen}" x2="100%" y1="10" y2="10"/>`)}\
${lanes.slice(0, MOST_LANES).map((inLane) => lane(inLane[0].lane, inLane.map(draw)))}\
${rest.length > 0 && lane(count(rest.length, 'other'), rest.map(draw))}`;
}
