// In a large cluster only some nodes probe the users' targets, so that what the API serves for them does not grow.
import type { Inventory } from '../../model/inventory.ts';
import { hash32 } from '../../util/hash.ts';

/** How many nodes are expected on the pool's arc of the ring. */
export const POOL_SIZE = 100;
/** So many further nodes at a time visit the targets, each for this long. */
const VISITORS = { nodes: 20, ms: 20 * 60_000 };

export type PoolLayout = Pick<Inventory, 'node' | 'groups' | 'nodeCount'>;

/** From 0 to `nodeCount`. It is salted, so that the watchers do not get this work too. */
const placeOf = ({ node, nodeCount }: PoolLayout): number => (hash32(`pool/${node}`) / 2 ** 32) * nodeCount;

export const isInPool = (layout: PoolLayout): boolean => !layout.groups || placeOf(layout) < POOL_SIZE;

/** Whether the node needs the list of the applications at this epoch time. The others take turns. */
export const knowsApplications = (layout: PoolLayout, wallClock: number): boolean =>
  isInPool(layout) ||
  (placeOf(layout) + (wallClock / VISITORS.ms) * VISITORS.nodes) % layout.nodeCount < VISITORS.nodes;
