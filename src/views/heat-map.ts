import { REGISTRY } from '../registry.ts';
import { groupBy } from '../util/groups.ts';
import { html, idOf, Markup, type Content } from './html.ts';
import { cellKey, drawBoxes, drawCells, drawFigure, type Cell, type KeyEntry, type MapView } from './map-cells.ts';
import { columnLabels, rowLabels } from './map-labels.ts';
import { across, crossing, layOut, type MapLayout, type Stretch } from './map-layout.ts';
import { isSubject, MARK_KEY, type Mark } from './map-marks.ts';
import { toNode, type KnownNodes } from './node-links.ts';
import { linkKinds, slowestFirst, slowestKinds, type ClusterNode, type Pair } from './reach.ts';
import { latency, percent } from './words.ts';

/** A narrow screen squeezes a column to this width, and then scrolls the map in its box. */
const SQUEEZED_PIXELS = 30;
/** What a phone has for the cells. */
const PHONE_PIXELS = 290;
/** A cell with details takes two elements, and the others none. */
const MOST_DETAILS = { ofAll: 800, chosen: 300 };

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

function place(pairs: Pair[], columns: Map<string, Stretch>, { rows }: MapLayout): (Cell & Pair)[] {
  return pairs.flatMap((pair) => {
    const [row, column] = [rows.lines.get(pair.source), columns.get(pair.target)];
    return row && column ? [{ ...pair, ...crossing(row, column) }] : [];
  });
}

function key(view: MapView, { isDense }: MapLayout): Markup {
  const swatch = (name: string, width = 16): Content => drawBoxes(name, [{ x: 0, y: 0, width, height: 16 }]);
  const entries: (KeyEntry | false)[] = [
    ...cellKey(view),
    { picture: swatch('blank'), words: 'not probed' },
    { picture: [swatch('blank'), html`<path class="silent" stroke-width="10" d="M2 8h12"/>`], words: 'silent node' },
    isDense && { picture: swatch('band'), words: 'row or column that mostly fails' },
    { picture: html`<text class="name suspect" x="0" y="8">ab</text>`, words: "most of this node's pairs fail" },
    ...MARK_KEY,
    isDense && { picture: swatch('witnesses critical', 3), words: 'nodes that report a critical finding' },
    isDense && { picture: swatch('witnesses warning', 3), words: 'nodes that report a warning' },
  ];
  return html`<p class="key">${entries.map(
    (entry) => entry && html`<span><svg width="16" height="16">${entry.picture}</svg>${entry.words}</span>`,
  )}</p>`;
}

/** The nodes at this end of which most pairs fail. In a sparse map their few cells would be easy to miss. */
const suspectsAt = (end: 'source' | 'target', pairs: Pair[]): Set<string> =>
  new Set(
    groupBy(pairs, (pair) => pair[end])
      .filter((group) => group.filter((pair) => pair.ratio < 1).length > group.length * 0.75)
      .map(([pair]) => pair[end]),
  );

function detailLines(pair: Pair): Content {
  const { source, target, ratio, latencyMs, isSlow, links } = pair;
  const outcome =
    ratio === 1
      ? 'All probes passed'
      : `${percent(ratio)} passed: ${linkKinds(links.filter((link) => link.ratio < 1))}`;
  const time =
    ratio > 0 &&
    latencyMs !== undefined &&
    `${isSlow ? 'Slow, up to' : 'Slowest median'} ${latency(latencyMs)}: ${slowestKinds(pair)}`;
  return html`${source} to ${target}&#10;${outcome}${time && html`&#10;${time}`}`;
}

/** The script shows each one's label. It leads to the node that probed. A large map has them only where they matter. */
function details(cells: (Cell & Pair)[], { view, known }: MapInput): Content {
  let chosen = cells;
  if (cells.length > MOST_DETAILS.ofAll) {
    const failing = cells.filter(({ ratio }) => ratio < 1);
    const slow = slowestFirst(cells.filter(({ ratio, isSlow }) => ratio === 1 && (isSlow || view === 'latency')));
    chosen = [...failing, ...slow].slice(0, MOST_DETAILS.chosen);
  }
  return chosen.map((cell) => {
    const { x, y, width, height, source, target } = cell;
    const area = html`<rect class="cell" id="${idOf(`${source} ${target}`)}" x="${x}" y="${y}" width="${width}" \
height="${height}" aria-label="${detailLines(cell)}"/>`;
    return toNode(source, known, area);
  });
}

/** In the card's colour: the gaps between the zones, and the lines between the cells. */
function gaps({ rows, columns, sharedColumns, isDense }: MapLayout): Content {
  const before = (groups: Stretch[], from: number): Stretch[] =>
    groups.map(({ name, at }, index) => {
      const previous = groups[index - 1] ?? { at: from, length: 0 };
      const end = previous.at + previous.length;
      return { name, at: end, length: at - end };
    });
  const sharedEnd = [...sharedColumns.values()].reduce((sum, { length }) => sum + length, 0);
  const boxes = [
    ...before(rows.groups, 0).map((gap) => crossing(gap, { at: 0, length: columns.length })),
    ...before(columns.groups, sharedEnd).map((gap) => crossing({ at: 0, length: rows.length }, gap)),
  ];
  const lines = [
    ...[...sharedColumns.values(), ...(isDense ? [] : columns.lines.values())].map(
      ({ at }) => `M${at} 0v${rows.length}`,
    ),
    ...(isDense ? [] : [...rows.lines.values()]).map(({ at }) => `M0 ${at}h${columns.length}`),
  ];
  return [drawBoxes('gap', boxes), html`<path class="seams" d="${new Markup(lines.join(''))}"/>`];
}

function bands(badRows: Set<string>, badColumns: Set<string>, { rows, columns }: MapLayout): Content {
  const some = (lines: Map<string, Stretch>, names: Set<string>): Stretch[] =>
    [...names].flatMap((name) => lines.get(name) ?? []);
  return drawBoxes('band', [
    ...some(rows.lines, badRows).map((row) => crossing(row, { at: 0, length: columns.length })),
    ...some(columns.lines, badColumns).map((column) => crossing({ at: 0, length: rows.length }, column)),
  ]);
}

/** Rows probe columns. The key follows the map. */
export function heatMap(input: MapInput): Markup {
  const { nodes, others, pairs, sharedPairs, marks, view, known } = input;
  const shared = REGISTRY.sharedGroups.filter((name) => sharedPairs.some(({ target }) => target === name));
  const layout = layOut(nodes, others, shared);
  const { size, isDense, rows, columns, sharedColumns } = layout;
  const cells = [...place(sharedPairs, sharedColumns, layout), ...place(pairs, columns.lines, layout)];

  const silent = nodes.filter(({ status }) => status === 'silent').map(({ node }) => node);
  const subjects = [...marks].filter(([, mark]) => isSubject(mark)).map(([node]) => node);
  const [badRows, badColumns] = [suspectsAt('source', pairs), suspectsAt('target', pairs)];
  const cutOff = sharedPairs.filter(({ ratio }) => ratio === 0).map(({ source }) => source);
  const wantedRows = [...subjects, ...badRows, ...silent, ...cutOff];

  const silence = (node: string): Content => {
    const y = (rows.lines.get(node)?.at ?? 0) + size / 2;
    return html`<path class="silent" stroke-width="${size * 0.6}" d="M0 ${y}h${columns.length}">\
<title>${node} is silent</title></path>`;
  };
  const picture: Content = [
    drawBoxes('blank', [{ x: 0, y: 0, width: columns.length, height: rows.length }]),
    isDense && bands(badRows, badColumns, layout),
    silent.map(silence),
    drawCells(cells, view),
    gaps(layout),
    details(cells, input),
  ];
  // The empty picture sets the least width: the content policy forbids inline styles.
  const leastWidth = Math.round(columns.length * Math.min(1, SQUEEZED_PIXELS / size));
  return html`<div class="scroll" id="map"><div class="map" role="group" aria-label="Who reaches whom. Failures are also listed in words.">\
<small class="corner">to &rarr;<br>from &darr;</small>\
<div>${columnLabels({ layout, wanted: [...badColumns], suspects: badColumns, known })}</div>\
${rowLabels({ layout, wanted: wantedRows, suspects: badRows, known }, marks)}\
<div><svg width="${leastWidth}" height="0"></svg><svg class="cells" width="100%" height="${rows.length}">\
<svg viewBox="0 0 ${columns.length} ${rows.length}" preserveAspectRatio="none">${picture}</svg>\
${cells.map((cell) => drawFigure(cell, view, across(cell.x + cell.width / 2, layout)))}</svg></div></div></div>\
${leastWidth > PHONE_PIXELS && html`<p class="legend sideways">The map scrolls sideways.</p>`}${key(view, layout)}`;
}
