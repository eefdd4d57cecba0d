import { REGISTRY } from '../registry.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { listOf, plain } from '../util/text.ts';
import { html, Markup, type Content } from './html.ts';
import { cellKey, drawCells, LINE, type Cell, type MapView } from './map-cells.ts';
import { drawMark, isSubject, MARK_KEY, type Mark } from './map-marks.ts';
import { toNode, type KnownNodes } from './node-links.ts';
import { linkKinds, slowestFirst, type ClusterNode, type Pair } from './reach.ts';
import { latency, percent } from './words.ts';

const MOST_PIXELS = 780;
const CELL = { least: 3, most: 36, leastShared: 14 };
/** Between the shared targets' columns and the nodes'. */
const GAP = 8;
const MARK_ROOM = 18;
const LETTER = 7.5;
const LABEL_LENGTH = 26;
/** A map up to this wide is still readable when it shrinks to fit a phone. A wider one scrolls in its box. */
const MOST_SHRINKABLE = 520;
/** A cell with a tooltip takes three elements, and the others none. */
const MOST_TOOLTIPS = 300;

export interface MapInput {
  /** Sorted by zone. */
  nodes: ClusterNode[];
  /** Further targets, which were not asked. */
  others: string[];
  pairs: Pair[];
  sharedPairs: Pair[];
  marks: Map<string, Mark>;
  view: MapView;
  known: KnownNodes;
}

/** The nodes' columns begin at x = 0, and those of the shared targets lie to the left of that. */
interface Layout {
  size: number;
  width: number;
  height: number;
  rows: Map<string, number>;
  columns: Map<string, number>;
  sharedSize: number;
  sharedColumns: Map<string, number>;
  /** Where the leftmost column begins. */
  start: number;
}

function layOut({ nodes, others, sharedPairs }: MapInput): Layout {
  const sources = nodes.map(({ node }) => node);
  const targets = [...sources, ...others];
  const shared = REGISTRY.sharedGroups.filter((name) => sharedPairs.some(({ target }) => target === name));
  const size = Math.max(CELL.least, Math.min(CELL.most, Math.floor(MOST_PIXELS / Math.max(targets.length, 1))));
  const sharedSize = Math.max(size, CELL.leastShared);
  const start = shared.length > 0 ? -GAP - shared.length * sharedSize : 0;
  return {
    size,
    width: targets.length * size,
    height: sources.length * size,
    rows: new Map(sources.map((name, index) => [name, index * size])),
    columns: new Map(targets.map((name, index) => [name, index * size])),
    sharedSize,
    sharedColumns: new Map(shared.map((name, index) => [name, start + index * sharedSize])),
    start,
  };
}

function place(pairs: Pair[], columns: Map<string, number>, width: number, layout: Layout): (Cell & Pair)[] {
  return pairs.flatMap((pair) => {
    const [x, y] = [columns.get(pair.target), layout.rows.get(pair.source)];
    return x === undefined || y === undefined ? [] : [{ ...pair, x, y, width, height: layout.size }];
  });
}

export function heatMapKey(view: MapView): Markup {
  const cells = [
    ...cellKey(view),
    { picture: false as const, words: 'not sampled' },
    { picture: html`<path class="silent" stroke-width="10" d="M2 8h12"/>`, words: 'silent node' },
  ];
  const entry = (picture: Content, words: string): Markup =>
    html`<span><svg width="16" height="16">${picture}</svg>${words}</span>`;
  const frame = html`<path class="grid" d="M.5 .5h15v15h-15z"/>`;
  return html`<p class="key">${cells.map(({ picture, words }) => entry([frame, picture], words))}\
${MARK_KEY.map(({ picture, words }) => entry(picture, words))}</p>`;
}

/** The nodes at this end of which most pairs fail. In a sparse map their few cells would be easy to miss. */
const suspectsAt = (end: 'source' | 'target', pairs: Pair[]): Set<string> =>
  new Set(
    groupBy(pairs, (pair) => pair[end])
      .filter((group) => group.filter((pair) => pair.ratio < 1).length > group.length * 0.75)
      .map(([pair]) => pair[end]),
  );

/** Where not every name has room, the `wanted` get theirs, in that order and as far as they do not overlap. */
function labelled(offsets: Map<string, number>, wanted: string[], size: number): { name: string; at: number }[] {
  const labels: { name: string; at: number }[] = [];
  for (const name of size < LINE ? wanted : offsets.keys()) {
    const offset = offsets.get(name);
    if (offset === undefined) continue;
    const at = offset + size / 2;
    if (labels.every((label) => Math.abs(label.at - at) >= LINE)) labels.push({ name, at });
  }
  return labels.sort((a, b) => a.at - b.at);
}

/** Long node names share their domain, and within the first label differ most at the end. */
function short(name: string): string {
  const host = name.length > LABEL_LENGTH ? name.replace(/\..*/, '') : name;
  return host.length > LABEL_LENGTH ? `${host.slice(0, 8)}...${host.slice(11 - LABEL_LENGTH)}` : host;
}

/** Each leads to the node that probed, whose details have the reasons. A large map has them only where they matter. */
function tooltips(cells: (Cell & Pair)[], { view, known }: MapInput): Content {
  let chosen = cells;
  if (cells.length > MOST_TOOLTIPS) {
    const failing = cells.filter(({ ratio }) => ratio < 1);
    const slow = view === 'latency' ? slowestFirst(cells.filter(({ ratio }) => ratio === 1)) : [];
    chosen = [...failing, ...slow].slice(0, MOST_TOOLTIPS);
  }
  return chosen.map(({ x, y, width, height, source, target, ratio, latencyMs, links }) => {
    const failed = ratio < 1 && ` (${linkKinds(links.filter((link) => link.ratio < 1))})`;
    const area = html`<rect x="${x}" y="${y}" width="${width}" height="${height}" opacity="0">\
<title>${source} to ${target}: ${percent(ratio)}${failed}${latencyMs !== undefined && `, ${latency(latencyMs)}`}</title></rect>`;
    return toNode(source, known, area);
  });
}

/** The grid, and the borders and names of the zones. */
function frame(nodes: ClusterNode[], layout: Layout): Content {
  const { size, width, height, rows, columns, sharedColumns, start } = layout;
  const across = (y: number): string => `M0 ${y}h${width}${start < 0 ? `M${start} ${y}H-${GAP}` : ''}`;
  const down = (x: number): string => `M${x} 0v${height}`;
  const lines = (name: string, xs: number[], ys: number[]): Markup =>
    html`<path class="${name}" d="${new Markup([...xs.map(down), ...ys.map(across)].join(''))}"/>`;
  const zones = groupBy(nodes, ({ zone }) => zone).map((group) => ({
    name: group[0].zone,
    at: rows.get(group[0].node) ?? 0,
    length: group.length * size,
  }));
  const borders = [...zones.map(({ at }) => at), height];
  return [
    size >= LINE && lines('grid', [...sharedColumns.values(), ...columns.values()], [...rows.values()]),
    lines('edge', [...borders, width, ...(start < 0 ? [start, -GAP] : [])], borders),
    zones
      .filter((zone) => zone.name !== '' && zone.length >= LINE)
      .map(
        (zone) => html`<text class="zone middle" x="${zone.at + zone.length / 2}" y="${height + 12}">\
${plain(zone.name, Math.max(4, Math.floor(zone.length / LETTER)))}<title>zone ${zone.name}</title></text>`,
      ),
  ];
}

function bands(badRows: Set<string>, badColumns: Set<string>, { size, width, height, rows, columns }: Layout): Content {
  const offsets = (all: Map<string, number>, bad: Set<string>): number[] =>
    [...bad].flatMap((node) => all.get(node) ?? []);
  return [
    offsets(rows, badRows).map((y) => html`<rect class="band" y="${y}" width="${width}" height="${size}"/>`),
    offsets(columns, badColumns).map((x) => html`<rect class="band" x="${x}" width="${size}" height="${height}"/>`),
  ];
}

/** In a dense map the marks of the many witnesses would hide those that matter, so they become a thin stripe. */
function rowMarks(marks: Map<string, Mark>, { rows, size, start }: Layout): Content {
  const marked = [...rows].flatMap(([node, y]) => {
    const mark = marks.get(node);
    return mark ? [{ mark, y, hasRoom: size >= LINE || isSubject(mark) }] : [];
  });
  const crowded = marked.filter(({ hasRoom }) => !hasRoom);
  const stripes = groupBy(crowded, ({ mark }) => mark.severity).map((group) => {
    const outline = group.map(({ y }) => `M${start - 4} ${y}h3v${size}h-3z`).join('');
    return html`<path class="witnesses ${group[0].mark.severity}" d="${new Markup(outline)}"/>`;
  });
  return [
    stripes,
    marked.map(({ mark, y, hasRoom }) => hasRoom && drawMark(mark, start - MARK_ROOM / 2, y + size / 2)),
  ];
}

/** Rows probe columns. */
export function heatMap(input: MapInput): Markup {
  const { nodes, pairs, sharedPairs, marks, view, known } = input;
  const layout = layOut(input);
  const { size, width, height, rows, columns, sharedSize, sharedColumns, start } = layout;
  const cells = [...place(sharedPairs, sharedColumns, sharedSize, layout), ...place(pairs, columns, size, layout)];

  const silent = nodes.filter(({ status }) => status === 'silent').map(({ node }) => node);
  const subjects = [...marks].filter(([, mark]) => isSubject(mark)).map(([node]) => node);
  const [badRows, badColumns] = [suspectsAt('source', pairs), suspectsAt('target', pairs)];
  const cutOff = sharedPairs.filter(({ ratio }) => ratio === 0).map(({ source }) => source);
  const rowLabels = labelled(rows, [...subjects, ...badRows, ...silent, ...cutOff], size);
  const columnLabels = labelled(columns, [...badColumns], size);
  const room = (names: string[]): number => 22 + LETTER * Math.max(0, ...names.map((name) => short(name).length));
  const left = room(rowLabels.map(({ name }) => name)) + MARK_ROOM - start;
  const top = room([...columnLabels.map(({ name }) => name), ...sharedColumns.keys()]) + 6;

  const label = (node: string, classes: string, position: Markup): Content => {
    const causes = listOf(distinct(marks.get(node)?.causes ?? []));
    const title = html`<title>${node}${causes !== '' && `: ${causes}`}</title>`;
    return toNode(node, known, html`<text class="${classes}" ${position}>${short(node)}${title}</text>`);
  };
  const upright = (x: number): Markup => html`transform="translate(${x} -6) rotate(-90)"`;
  const picture: Content = [
    size < LINE && bands(badRows, badColumns, layout),
    silent.map(
      (node) => html`<path class="silent" stroke-width="${size * 0.6}" \
d="M${start} ${(rows.get(node) ?? 0) + size / 2}H${width}"><title>${node} is silent</title></path>`,
    ),
    drawCells(cells, view),
    frame(nodes, layout),
    tooltips(cells, input),
    rowMarks(marks, layout),
    rowLabels.map(({ name, at }) =>
      label(name, badRows.has(name) ? 'end suspect' : 'end', html`x="${start - MARK_ROOM}" y="${at}"`),
    ),
    columnLabels.map(({ name, at }) => label(name, badColumns.has(name) ? 'suspect' : '', upright(at))),
    [...sharedColumns].map(([name, x]) => html`<text class="shared" ${upright(x + sharedSize / 2)}>${name}</text>`),
  ];

  const [outerWidth, outerHeight] = [left + width + 2, top + height + 24];
  return html`<svg class="map${outerWidth <= MOST_SHRINKABLE && ' small'}" width="${outerWidth}" height="${outerHeight}" \
viewBox="0 0 ${outerWidth} ${outerHeight}" role="group" \
aria-label="Who reaches whom. The failing pairs are also listed in words."><g transform="translate(${left} ${top})">
<text class="axis middle" x="${(start + width) / 2}" y="${8 - top}">to</text>
<text class="axis middle" transform="translate(${8 - left} ${height / 2}) rotate(-90)">from</text>${picture}</g></svg>`;
}
