import { groupBy } from '../util/groups.ts';
import { type Content, html, Markup } from './html.ts';

// How one cell of the heat map looks. All the cells of one look are a single SVG path, however many they are.

export type MapView = 'success' | 'latency';

export interface Cell {
  x: number;
  y: number;
  width: number;
  height: number;
  ratio: number;
  latencyMs?: number;
}

/** The height of a line of text, and so the least at which a row can have a label. */
export const LINE = 12;
const ROOM_FOR_FIGURE = 28;
const LATENCY_STEPS_MS = [1, 5, 25, 100];
/** From this step on, the fill is too strong for ordinary text. */
const STRONG_STEP = 3;

const stepOf = (ms: number): number => LATENCY_STEPS_MS.filter((limit) => ms >= limit).length;

const whole = ({ x, y, width, height }: Cell): string => `M${x} ${y}h${width}v${height}h-${width}z`;
const triangle = ({ x, y, width, height }: Cell): string => `M${x} ${y + height}h${width}v-${height}z`;

function smallSquare(cell: Cell): string {
  const inset = Math.max(1, Math.round(cell.height / 5));
  const [width, height] = [cell.width - 2 * inset, cell.height - 2 * inset];
  return whole({ ...cell, x: cell.x + inset, y: cell.y + inset, width, height });
}

function cross({ x, y, width, height }: Cell): string {
  const arm = Math.round(height / 5);
  return `M${x + width / 2 - arm} ${y + height / 2 - arm}l${2 * arm} ${2 * arm}m0 -${2 * arm}l-${2 * arm} ${2 * arm}`;
}

function draw(name: string, cells: Cell[], outline: (cell: Cell) => string): Content {
  return cells.length > 0 && html`<path class="${name}" d="${new Markup(cells.map(outline).join(''))}"/>`;
}

function figure({ x, y, width, height, ratio, latencyMs = 0 }: Cell): Content {
  if (height < ROOM_FOR_FIGURE || ratio < 1) return false;
  return html`<text class="figure${stepOf(latencyMs) >= STRONG_STEP && ' inverse'}" \
x="${x + width / 2}" y="${y + height / 2}">${latencyMs.toFixed(latencyMs < 9.95 ? 1 : 0)}</text>`;
}

/** Each state has its own shape, and failures show in both views. A pair that was not sampled is blank. */
export function drawCells(cells: Cell[], view: MapView): Content {
  const isTimed = (cell: Cell): boolean => view === 'latency' && cell.ratio > 0 && cell.latencyMs !== undefined;
  const shadeOf = ({ latencyMs = 0 }: Cell): string => `time${stepOf(latencyMs)}`;
  const timed = cells.filter(isTimed);
  const up = cells.filter((cell) => cell.ratio === 1 && !isTimed(cell));
  const patchy = cells.filter(({ ratio }) => ratio > 0 && ratio < 1);
  const down = cells.filter(({ ratio }) => ratio === 0);
  const crossed = down.filter(({ height }) => height >= LINE);
  return [
    groupBy(timed, shadeOf).map((group) => draw(shadeOf(group[0]), group, whole)),
    timed.map(figure),
    draw('up', up, smallSquare),
    draw('patchy', patchy, triangle),
    draw('down', down, whole),
    draw('cross', crossed, cross),
  ];
}

export function cellKey(view: MapView): { picture: Content; words: string }[] {
  const sample = (words: string, ratio: number, latencyMs?: number): { picture: Content; words: string } => ({
    picture: drawCells([{ x: 0, y: 0, width: 16, height: 16, ratio, latencyMs }], view),
    words,
  });
  const failures = [sample('some failed', 0.5), sample('all failed', 0)];
  if (view === 'success') return [sample('all passed', 1), ...failures];
  const highest = Math.max(...LATENCY_STEPS_MS);
  return [
    ...LATENCY_STEPS_MS.map((limit) => sample(`under ${limit} ms`, 1, limit - 1)),
    sample(`${highest} ms or more`, 1, highest),
    sample('passed, not timed', 1),
    ...failures,
  ];
}
