import { groupBy } from '../util/groups.ts';
import { type Content, html, Markup } from './html.ts';
import { percent } from './words.ts';

// How one cell of the heat map looks. All the cells of one look are a single SVG path, however many they are.

export type MapView = 'success' | 'latency';

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Cell extends Box {
  ratio: number;
  latencyMs?: number;
  isSlow?: boolean;
}

export interface KeyEntry {
  picture: Content;
  words: string;
}

/** The height of a line of text, and so the least at which a row can have a label. */
export const LINE = 12;
export const ROOM_FOR_FIGURE = 28;
const LATENCY_STEPS_MS = [1, 5, 25, 100];
/** From this step on, the fill is too strong for ordinary text. */
const STRONG_STEP = 3;

const stepOf = (ms: number): number => LATENCY_STEPS_MS.filter((limit) => ms >= limit).length;

export const whole = ({ x, y, width, height }: Box): string => `M${x} ${y}h${width}v${height}h-${width}z`;

/** It leaves room for a figure, where there is one. */
function triangle({ x, y, width, height }: Box): string {
  const part = height < ROOM_FOR_FIGURE ? 1 : 0.5;
  return `M${x + width} ${y + height}h-${width * part}L${x + width} ${y + height * (1 - part)}z`;
}

function foot(box: Box): string {
  const height = Math.ceil(box.height / (box.height < ROOM_FOR_FIGURE ? 2 : 6));
  return whole({ ...box, y: box.y + box.height - height, height });
}

export function drawBoxes(name: string, boxes: Box[], outline = whole): Content {
  return boxes.length > 0 && html`<path class="${name}" d="${new Markup(boxes.map(outline).join(''))}"/>`;
}

const isTimed = (cell: Cell, view: MapView): boolean =>
  view === 'latency' && cell.ratio > 0 && cell.latencyMs !== undefined;

/** Each state has its own shape, and failures and slowness show in both views. A pair that was not sampled is blank. */
export function drawCells(cells: Cell[], view: MapView): Content {
  const fillOf = (cell: Cell): string => {
    if (isTimed(cell, view)) return `time${stepOf(cell.latencyMs ?? 0)}`;
    if (cell.ratio === 0) return 'down';
    return cell.ratio < 1 || cell.isSlow ? 'unwell' : 'up';
  };
  const slow = cells.filter(({ ratio, isSlow }) => ratio > 0 && isSlow);
  const patchy = cells.filter(({ ratio }) => ratio > 0 && ratio < 1);
  return [
    groupBy(cells, fillOf).map((group) => drawBoxes(fillOf(group[0]), group)),
    drawBoxes('slow', slow, foot),
    drawBoxes('patchy', patchy, triangle),
  ];
}

/** What is written in a cell that has room for it. `x` is its middle. */
export function drawFigure(cell: Cell, view: MapView, x: string): Content {
  const { y, height, ratio, latencyMs = 0, isSlow } = cell;
  const write = (words: Content, classes = ''): Markup =>
    html`<text class="figure ${classes}" x="${x}" y="${y + height / 2}">${words}</text>`;
  if (ratio === 0) return height >= LINE && write(html`&times;`, 'inverse cross');
  if (height < ROOM_FOR_FIGURE) return false;
  const tone = isTimed(cell, view) && stepOf(latencyMs) >= STRONG_STEP ? 'inverse' : '';
  if (ratio < 1) return write(percent(ratio), tone);
  if (!isTimed(cell, view)) return isSlow ? write('slow') : write(html`&check;`, 'tick');
  return write([latencyMs.toFixed(latencyMs < 9.95 ? 1 : 0), html`<tspan> ms</tspan>`], tone);
}

export function cellKey(view: MapView): KeyEntry[] {
  const sample = (words: string, ratio: number, latencyMs?: number, isSlow?: boolean): KeyEntry => {
    const cell = { x: 0, y: 0, width: 16, height: 16, ratio, latencyMs, isSlow };
    return { picture: [drawCells([cell], view), drawFigure(cell, view, '8')], words };
  };
  const trouble = [
    sample('far slower than usual', 1, undefined, true),
    sample('some failed', 0.5),
    sample('a path is down', 0),
  ];
  if (view === 'success') return [sample('all passed', 1), ...trouble];
  const highest = Math.max(...LATENCY_STEPS_MS);
  return [
    ...LATENCY_STEPS_MS.map((limit) => sample(`under ${limit} ms`, 1, limit - 1)),
    sample(`${highest} ms or more`, 1, highest),
    sample('passed, not timed', 1),
    ...trouble,
  ];
}
