import { groupBy } from '../util/groups.ts';
import { plain } from '../util/text.ts';
import { type Content, html, Markup } from './html.ts';
import { type ClusterNode, linkKinds, type Pair } from './reach.ts';
import { percent } from './words.ts';

const MOST_PIXELS = 860;
const LINE = 12;
const LABEL_LENGTH = 26;

interface Cell {
  x: number;
  y: number;
  ratio: number;
}

/** Each state has its own shape: a small square, a triangle, a full square. A pair that was not sampled is blank. */
function shapes(cells: Cell[], size: number): Markup {
  const draw = (
    name: string,
    wanted: (ratio: number) => boolean,
    outline: (x: number, y: number) => string,
  ): Content => {
    const path = cells
      .filter((cell) => wanted(cell.ratio))
      .map(({ x, y }) => outline(x, y))
      .join('');
    return path !== '' && html`<path class="${name}" d="${new Markup(path)}"/>`;
  };
  const inset = Math.max(1, Math.round(size / 5));
  const inner = Math.max(1, size - 2 * inset);
  return html`${[
    draw(
      'up',
      (ratio) => ratio === 1,
      (x, y) => `M${x + inset} ${y + inset}h${inner}v${inner}h-${inner}z`,
    ),
    draw(
      'patchy',
      (ratio) => ratio > 0 && ratio < 1,
      (x, y) => `M${x} ${y + size}h${size}v-${size}z`,
    ),
    draw(
      'down',
      (ratio) => ratio === 0,
      (x, y) => `M${x} ${y}h${size}v${size}h-${size}z`,
    ),
    size >= LINE &&
      draw(
        'cross',
        (ratio) => ratio === 0,
        (x, y) =>
          `M${x + size * 0.3} ${y + size * 0.3}l${size * 0.4} ${size * 0.4}m0 -${size * 0.4}l-${size * 0.4} ${size * 0.4}`,
      ),
  ]}`;
}

export function heatMapKey(): Markup {
  const entry = (mark: Content, words: string): Markup =>
    html`<span><svg width="16" height="16"><path class="grid" d="M.5 .5h15v15h-15z"/>${mark}</svg>${words}</span>`;
  const sample = (ratio: number): Markup => shapes([{ x: 0, y: 0, ratio }], 16);
  return html`<p class="key">${[
    entry(sample(1), 'all passed'),
    entry(sample(0.5), 'some failed'),
    entry(sample(0), 'all failed'),
    entry(false, 'not sampled'),
    entry(html`<path class="silent" stroke-width="10" d="M2 8h12"/>`, 'silent node'),
  ]}</p>`;
}

/** The nodes at this end of which most pairs fail. In a sparse map their few cells would be easy to miss. */
const suspectsAt = (end: 'source' | 'target', pairs: Pair[]): Set<string> =>
  new Set(
    groupBy(pairs, (pair) => pair[end])
      .filter((group) => group.filter((pair) => pair.ratio < 1).length > group.length * 0.75)
      .map(([pair]) => pair[end]),
  );

/** Where not every name has room, the suspects get theirs, as far as they do not overlap. */
function labelled(names: string[], suspects: Set<string>, size: number): { name: string; at: number }[] {
  let free = 0;
  return names.flatMap((name, index) => {
    if (size < LINE && (!suspects.has(name) || index * size < free)) return [];
    free = index * size + LINE;
    return [{ name, at: (index + 0.5) * size }];
  });
}

/** Long node names share their domain, and within the first label differ most at the end. */
function short(name: string): string {
  const host = name.length > LABEL_LENGTH ? name.replace(/\..*/, '') : name;
  return host.length > LABEL_LENGTH ? `${host.slice(0, 8)}...${host.slice(11 - LABEL_LENGTH)}` : host;
}

/** Rows probe columns. `nodes` come sorted by zone; `others` are further targets, which were not asked. */
export function heatMap(nodes: ClusterNode[], others: string[], pairs: Pair[]): Markup {
  const sources = nodes.map(({ node }) => node);
  const targets = [...sources, ...others];
  const size = Math.max(3, Math.min(40, Math.floor(MOST_PIXELS / Math.max(targets.length, 1))));
  const [width, height] = [targets.length * size, sources.length * size];
  const offsets = new Map(targets.map((name, index) => [name, index * size]));
  const cells = pairs.flatMap((pair) => {
    const [x, y] = [offsets.get(pair.target), offsets.get(pair.source)];
    return x === undefined || y === undefined ? [] : [{ ...pair, x, y }];
  });

  const silent = nodes.filter(({ status }) => status === 'silent').map(({ node }) => node);
  const [badRows, badColumns] = [suspectsAt('source', pairs), suspectsAt('target', pairs)];
  const [rowLabels, columnLabels] = [
    labelled(sources, new Set([...badRows, ...silent]), size),
    labelled(targets, badColumns, size),
  ];
  const room = (labels: { name: string }[]): number =>
    28 + 7.5 * Math.max(0, ...labels.map(({ name }) => short(name).length));
  const [left, top] = [room(rowLabels), room(columnLabels)];
  const zones = groupBy(nodes, ({ zone }) => zone).map((group) => ({
    name: group[0].zone,
    at: offsets.get(group[0].node) ?? 0,
    length: group.length * size,
  }));
  const lines = (at: number[]): Markup =>
    new Markup(at.map((each) => `M${each} 0v${height}${each <= height ? `M0 ${each}h${width}` : ''}`).join(''));
  const name = (node: string): Markup => html`${short(node)}<title>${node}</title>`;
  const zoneNames = zones.filter((zone) => zone.name !== '' && zone.length >= LINE);

  return html`<svg class="map" width="${left + width + 2}" height="${top + height + 24}" role="img" \
aria-label="Who reaches whom. The failing pairs are also listed in words."><g transform="translate(${left} ${top})">
<text class="axis middle" x="${width / 2}" y="${8 - top}">to</text>
<text class="axis middle" transform="translate(${8 - left} ${height / 2}) rotate(-90)">from</text>${[
    size < LINE &&
      sources
        .filter((node) => badRows.has(node))
        .map((node) => html`<rect class="band" y="${offsets.get(node)}" width="${width}" height="${size}"/>`),
    size < LINE &&
      targets
        .filter((node) => badColumns.has(node))
        .map((node) => html`<rect class="band" x="${offsets.get(node)}" width="${size}" height="${height}"/>`),
    silent.map(
      (node) =>
        html`<path class="silent" stroke-width="${size * 0.6}" d="M0 ${(offsets.get(node) ?? 0) + size / 2}h${width}"><title>${node} is silent</title></path>`,
    ),
    shapes(cells, size),
    size >= LINE && html`<path class="grid" d="${lines([...offsets.values()])}"/>`,
    html`<path class="edge" d="${lines([...zones.map(({ at }) => at), height, width])}"/>`,
    cells
      .filter(({ ratio }) => ratio < 1)
      .map(
        ({ x, y, source, target, ratio, links }) =>
          html`<rect x="${x}" y="${y}" width="${size}" height="${size}" opacity="0"><title>${source} to ${target}: ${percent(ratio)} \
(${linkKinds(links.filter((link) => link.ratio < 1))})</title></rect>`,
      ),
    rowLabels.map(
      (row) =>
        html`<text class="end${badRows.has(row.name) && ' suspect'}" x="-6" y="${row.at}">${name(row.name)}</text>`,
    ),
    columnLabels.map(
      (column) =>
        html`<text class="${badColumns.has(column.name) && 'suspect'}" transform="translate(${column.at} -6) rotate(-90)">${name(column.name)}</text>`,
    ),
    zoneNames.map(
      (zone) => html`<text class="zone middle" x="${zone.at + zone.length / 2}" y="${height + 12}">\
${plain(zone.name, Math.max(4, Math.floor(zone.length / 7.5)))}<title>zone ${zone.name}</title></text>`,
    ),
  ]}</g></svg>`;
}
