// Which few nodes probe a target of the user's.
import type { AgentInfo, Inventory } from '../../model/inventory.ts';
import type { Variant } from '../../model/terms.ts';
import { groupBy, inTurns } from '../../util/groups.ts';
import { hash32 } from '../../util/hash.ts';
import { isOnPoolsArc, POOL_SIZE, sureProbersAmong, type PoolLayout } from '../../discovery/cluster-wide/pool.ts';

/** Two in each of three zones. */
export const PROBERS = 6;
/** In a large cluster chance chooses so many on average, and now and then none. One more is sure. */
const BY_CHANCE = 7;

type ProberLayout = Pick<Inventory, 'node' | 'zone' | 'agents' | 'groups' | 'nodeCount'>;

/** How many nodes probe one target. */
export const expectedProbers = ({ groups, nodeCount }: Pick<Inventory, 'groups' | 'nodeCount'>): number =>
  Math.min(nodeCount, groups ? BY_CHANCE + 1 : PROBERS);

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

function placeInLargeCluster(layout: PoolLayout, target: string): number {
  const { node, groups, nodeCount } = layout;
  const lotOf = (name: string): number => hash32(`${name}/${target}`) / 2 ** 32;
  const sure = groups?.sureProbers ?? [];
  if (sure.includes(node) && sure.every((other) => lotOf(other) >= lotOf(node))) return 0;
  const size = Math.min(POOL_SIZE, nodeCount);
  return isOnPoolsArc(layout) ? Math.floor((lotOf(node) * size * PROBERS) / BY_CHANCE) : Infinity;
}

/** In a large cluster: the other nodes' pod agents that probe a target, of those in the inventory and in the last group. */
export function probersKnown(layout: ProberLayout, lastGroup: AgentInfo[], target: string): AgentInfo[] {
  const groups = { own: [], next: [], sureProbers: sureProbersAmong(lastGroup) };
  return groupBy(
    [...lastGroup, ...layout.agents].filter(
      ({ node, variant, ready }) => variant === 'pod' && ready && node !== layout.node,
    ),
    ({ node }) => node,
  )
    .map(([agent]) => agent)
    .filter(({ node }) => placeInLargeCluster({ node, groups, nodeCount: layout.nodeCount }, target) < PROBERS);
}

/**
 * Gives this node's place in line for a target, from 0: the target's successor on the ring in each zone, then the
 * second in each, and so on. The first `PROBERS` probe it. A Service is named `namespace/name` here.
 */
export function placeInLine(layout: ProberLayout, variant: Variant): (target: string) => number {
  const { node, zone, agents, groups } = layout;
  if (groups) return (target) => placeInLargeCluster(layout, target);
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
