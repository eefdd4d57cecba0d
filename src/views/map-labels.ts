// The names of the heat map's rows, columns and zones, and the marks beside them.
import { groupBy } from '../util/groups.ts';
import { html, type Content, type Markup } from './html.ts';
import { drawBoxes, LINE } from './map-cells.ts';
import { across, type MapLayout, middleOf, type Stretch } from './map-layout.ts';
import { drawMark, isSubject, type Mark } from './map-marks.ts';
import { toNode, type KnownNodes } from './node-links.ts';
import { causeTitle } from './words.ts';

const MARK_ROOM = 20;
const LETTER = 7.5;
const LABEL_LENGTH = 20;
/** The least that the cells have on a wide screen. */
const WIDE_PIXELS = 700;
const ZONE_ROOM = 24;

export interface Labels {
  layout: MapLayout;
  /** Those that get a name where not all have room, in that order. */
  wanted: string[];
  /** Most of their probes fail. */
  suspects: Set<string>;
  known: KnownNodes;
}

/** Long node names share their domain, and within the first label differ most at the end. */
function short(name: string): string {
  const host = name.length > LABEL_LENGTH ? name.replace(/\..*/, '') : name;
  return host.length > LABEL_LENGTH ? `${host.slice(0, 6)}...${host.slice(9 - LABEL_LENGTH)}` : host;
}

const roomFor = (lines: Stretch[]): number => 8 + LETTER * Math.max(0, ...lines.map(({ name }) => short(name).length));

function withRoom(lines: Map<string, Stretch>, { layout, wanted }: Labels): Stretch[] {
  if (!layout.isDense) return [...lines.values()];
  const chosen: Stretch[] = [];
  for (const line of wanted.flatMap((name) => lines.get(name) ?? []))
    if (chosen.every(({ at }) => Math.abs(at - line.at) >= LINE)) chosen.push(line);
  return chosen.sort((a, b) => a.at - b.at);
}

const nodeLabel = (node: string, { suspects, known }: Labels, position: Markup, tip = node): Content =>
  toNode(
    node,
    known,
    html`<text class="name${suspects.has(node) && ' suspect'}" ${position}>${short(node)}<title>${tip}</title></text>`,
  );

/** In a dense map the marks of the many witnesses would hide those that matter, so they become a thin stripe. */
function rowMarks(marks: Map<string, Mark>, { rows, isDense }: MapLayout, right: number): Content {
  const marked = [...rows.lines.values()].flatMap((row) => {
    const mark = marks.get(row.name);
    return mark ? [{ mark, row, hasRoom: !isDense || isSubject(mark) }] : [];
  });
  const crowded = marked.filter(({ hasRoom }) => !hasRoom);
  return [
    groupBy(crowded, ({ mark }) => mark.severity).map((group) =>
      drawBoxes(
        `witnesses ${group[0].mark.severity}`,
        group.map(({ row }) => ({ x: right - 4, y: row.at, width: 3, height: row.length })),
      ),
    ),
    marked.map(({ mark, row, hasRoom }) => hasRoom && drawMark(mark, right - MARK_ROOM / 2, middleOf(row))),
  ];
}

export function rowLabels(labels: Labels, marks: Map<string, Mark>): Markup {
  const { rows } = labels.layout;
  const named = withRoom(rows.lines, labels);
  const width = Math.max(roomFor(named) + MARK_ROOM, 48);
  const names = named.map((row) => {
    const tip = [row.name, ...new Set(marks.get(row.name)?.causes.map(causeTitle))].join(': ');
    return nodeLabel(row.name, labels, html`x="${width - MARK_ROOM}" y="${middleOf(row)}"`, tip);
  });
  const zones = rows.groups.map(({ name, at }) => name && html`<text class="zone" y="${at - 10}">${name}</text>`);
  return html`<svg class="rows" width="${width}" height="${rows.length}">${zones}${names}\
${rowMarks(marks, labels.layout, width)}</svg>`;
}

/** Names lie flat where a wide screen has room for that. The style then picks one of the two headings. */
export function columnLabels(labels: Labels): Markup {
  const { layout } = labels;
  const { columns, sharedColumns } = layout;
  const [shared, named] = [[...sharedColumns.values()], withRoom(columns.lines, labels)];
  // A nested picture cuts off a name that is wider than its zone. It keeps the end, where names differ.
  const mayBeCut = columns.groups.some(({ name, length }) => name.length * LETTER > length);
  const zones = columns.groups.map(
    ({ name, at, length }) =>
      name &&
      html`<svg class="cut" x="${across(at, layout)}" width="${across(length, layout)}" height="${ZONE_ROOM}">\
<text class="zone" ${mayBeCut ? html`x="100%" text-anchor="end"` : html`x="2"`} y="9">${name}</text><line class="edge" x1="1" x2="100%" y1="19.5" y2="19.5"/></svg>`,
  );
  const heading = (name: string, room: number, position: Markup): Markup => {
    const height = room + (zones.some(Boolean) ? ZONE_ROOM : 0);
    const over = (column: Stretch, text: Content): Markup =>
      html`<svg x="${across(middleOf(column), layout)}" y="${height - 8}">${text}</svg>`;
    return html`<svg class="columns ${name}" width="100%" height="${height}">${zones}\
${shared.map((column) => over(column, html`<text class="shared" ${position}>${column.name}</text>`))}\
${named.map((column) => over(column, nodeLabel(column.name, labels, position)))}</svg>`;
  };
  const room = roomFor([...shared, ...named]);
  const fitsFlat = room <= (WIDE_PIXELS * layout.size) / columns.length;
  return html`${fitsFlat && heading('flat', 22, html`y="-2"`)}${heading('upright', room + 4, html`transform="rotate(-90)"`)}`;
}
