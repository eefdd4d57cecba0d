// Which few nodes probe a target of the user's.
import type { Inventory } from '../../model/inventory.ts';
import type { Variant } from '../../model/terms.ts';
import { groupBy, inTurns } from '../../util/groups.ts';
import { hash32 } from '../../util/hash.ts';
import { isInPool, POOL_SIZE } from '../../discovery/cluster-wide/pool.ts';

/** Two in each of three zones. */
export const PROBERS = 6;
/** Where chance decides how many there are, a third more leave a target with none only 3 times in 10,000. */
const MARGIN = 4 / 3;

type ProberLayout = Pick<Inventory, 'node' | 'zone' | 'agents' | 'groups' | 'nodeCount'>;

/** How many nodes probe one target. */
export const expectedProbers = ({ groups, nodeCount }: Pick<Inventory, 'groups' | 'nodeCount'>): number =>
  Math.min(nodeCount, groups ? PROBERS * MARGIN : PROBERS);

const distance = (from: number, to: number): number => (to - from) >>> 0;
const turnOf = (zone: string, target: string): number => hash32(`${zone}/${target}`);

/** The first `PROBERS` in line among these nodes, which must be all that have an agent. */
export function probersAmong(nodes: { name: string; zone: string }[], target: string): string[] {
  const start = hash32(target);
  const ring = nodes
    .map((node) => ({ ...node, away: distance(start, hash32(node.name)) }))
    .sort((a, b) => a.away - b.away);
  const zones = groupBy(ring, ({ zone }) => zone).sort((a, b) => turnOf(a[0].zone, target) - turnOf(b[0].zone, target));
  return inTurns(zones)
    .slice(0, PROBERS)
    .map(({ name }) => name);
}

/**
 * Gives this node's place in line for a target, from 0: the target's successor on the ring in each zone, then the
 * second in each, and so on. The first `PROBERS` probe it. A Service is named `namespace/name` here.
 */
export function placeInLine(layout: ProberLayout, variant: Variant): (target: string) => number {
  const { node, zone, agents, groups, nodeCount } = layout;
  if (groups) {
    const size = Math.min(POOL_SIZE, nodeCount);
    return (target) =>
      isInPool(layout) ? Math.floor(((hash32(`${node}/${target}`) / 2 ** 32) * size) / MARGIN) : Infinity;
  }
  const others = agents.filter((one) => one.variant === variant && one.ready && !one.terminating && one.node !== node);
  const nodes = groupBy([{ node, zone }, ...others], (one) => one.node).map(([one]) => one);
  const zones = groupBy(nodes, (one) => one.zone).map((same) => ({
    name: same[0].zone,
    positions: same.map((one) => hash32(one.node)),
  }));
  const position = hash32(node);
  const neighbours = zones.find(({ name }) => name === zone)?.positions ?? [];
  return (target) => {
    const start = hash32(target);
    const round = neighbours.filter((other) => distance(start, other) < distance(start, position)).length;
    const turn = turnOf(zone, target);
    return zones.reduce(
      (ahead, { name, positions }) => ahead + Math.min(positions.length, round + Number(turnOf(name, target) < turn)),
      0,
    );
  };
}
