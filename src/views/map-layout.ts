// Where the rows and columns of the heat map lie. Heights are pixels. Widths stretch to fill the card.
import { groupBy } from '../util/groups.ts';
import { type Box, LINE } from './map-cells.ts';
import type { ClusterNode } from './reach.ts';

const MOST_PIXELS = 780;
const CELL = { least: 3, most: 44, leastShared: 16 };
/** Above a zone's rows, where its name stands. */
const ZONE_HEADING = 26;

export interface Stretch {
  name: string;
  at: number;
  length: number;
}

/** The rows, or the columns. `groups` are the zones, with a gap between them. */
interface Axis {
  lines: Map<string, Stretch>;
  groups: Stretch[];
  length: number;
}

export interface MapLayout {
  size: number;
  /** Not every row has room for its name. */
  isDense: boolean;
  rows: Axis;
  columns: Axis;
  /** Apart from the nodes' columns, since a node may have any name. */
  sharedColumns: Map<string, Stretch>;
}

interface LineGroup {
  name: string;
  members: string[];
}

const inSequence = (names: string[], from: number, length: number): [string, Stretch][] =>
  names.map((name, index) => [name, { name, at: from + index * length, length }]);

function axis(groups: LineGroup[], from: number, size: number, gap: number): Axis {
  const laid: Axis = { lines: new Map(), groups: [], length: from };
  for (const { name, members } of groups.filter((group) => group.members.length > 0)) {
    const at = laid.length + gap;
    for (const [member, line] of inSequence(members, at, size)) laid.lines.set(member, line);
    laid.groups.push({ name, at, length: members.length * size });
    laid.length = at + members.length * size;
  }
  return laid;
}

/** `nodes` are sorted by zone. `others` are further targets, which were not asked. */
export function layOut(nodes: ClusterNode[], others: string[], shared: string[]): MapLayout {
  const size = Math.max(CELL.least, Math.min(CELL.most, Math.floor(MOST_PIXELS / (nodes.length + others.length || 1))));
  const sharedSize = Math.max(size, CELL.leastShared);
  const hasZones = nodes.some(({ zone }) => zone !== '');
  const zones = groupBy(nodes, ({ zone }) => zone).map((group) => ({
    name: group[0].zone === '' ? (hasZones ? 'no zone' : '') : `zone ${group[0].zone}`,
    members: group.map(({ node }) => node),
  }));
  return {
    size,
    isDense: size < LINE,
    rows: axis(zones, 0, size, hasZones ? ZONE_HEADING : 0),
    columns: axis([...zones, { name: 'not asked', members: others }], shared.length * sharedSize, size, 3),
    sharedColumns: new Map(inSequence(shared, 0, sharedSize)),
  };
}

export const crossing = (row: Omit<Stretch, 'name'>, column: Omit<Stretch, 'name'>): Box => ({
  x: column.at,
  y: row.at,
  width: column.length,
  height: row.length,
});

export const middleOf = ({ at, length }: Stretch): number => at + length / 2;

/** Text is placed by percentages, so that it keeps its size while the cells stretch. */
export const across = (x: number, { columns }: MapLayout): string => `${((100 * x) / columns.length).toFixed(2)}%`;
