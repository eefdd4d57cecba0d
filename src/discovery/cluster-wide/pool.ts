// In a large cluster only some nodes probe the users' targets, so that what the API serves for them does not grow.
import type { AgentInfo, Inventory } from '../../model/inventory.ts';
import { distinct } from '../../util/groups.ts';
import { hash32 } from '../../util/hash.ts';

/** How many nodes are expected on the pool's arc of the ring. */
export const POOL_SIZE = 100;
/** Each then has about as many targets as any other node of the pool. */
const SURE_PROBERS = 14;
/** So many further nodes at a time visit the targets, each for this long. */
const VISITORS = { nodes: 20, ms: 20 * 60_000 };

export type PoolLayout = Pick<Inventory, 'node' | 'groups' | 'nodeCount'>;

/** From 0 to `nodeCount`. It is salted, so that the watchers do not get this work too. */
const placeOf = ({ node, nodeCount }: PoolLayout): number => (hash32(`pool/${node}`) / 2 ** 32) * nodeCount;

export const isOnPoolsArc = (layout: PoolLayout): boolean => placeOf(layout) < POOL_SIZE;

export const isInPool = (layout: PoolLayout): boolean =>
  !layout.groups || isOnPoolsArc(layout) || layout.groups.sureProbers?.includes(layout.node) === true;

/** `lastGroup` are agents that all know each other, and so agree on this. */
export const sureProbersAmong = (lastGroup: Pick<AgentInfo, 'node' | 'ready' | 'terminating'>[]): string[] =>
  distinct(lastGroup.filter(({ ready, terminating }) => ready && !terminating).map(({ node }) => node))
    .sort((a, b) => hash32(`pool/${a}`) - hash32(`pool/${b}`))
    .slice(0, SURE_PROBERS);

/** Whether the node needs the list of the applications at this epoch time. The others take turns. */
export const knowsApplications = (layout: PoolLayout, wallClock: number): boolean =>
  isInPool(layout) ||
  (placeOf(layout) + (wallClock / VISITORS.ms) * VISITORS.nodes) % layout.nodeCount < VISITORS.nodes;
