import type { Inventory } from '../../model/inventory.ts';
import type { Variant } from '../../model/terms.ts';
import { distinct } from '../../util/groups.ts';
import { hash32 } from '../../util/hash.ts';

/** So that a dead node and a rollout together still leave one. */
const WATCHERS = 3;
/** No agent of a large cluster sees the whole ring, so an arc is chosen. It may be empty, so the last group adds one. */
export const EXPECTED_ON_ARC = 8;

/** Whether this agent is one of the few that watch the whole cluster: the first on the hash ring. */
export function isWatcher(
  { node, agents, groups, nodeCount }: Pick<Inventory, 'node' | 'agents' | 'groups' | 'nodeCount'>,
  variant: Variant,
): boolean {
  if (variant === 'pod' && agents.some((agent) => agent.variant === 'host')) return false;
  const position = hash32(node);
  if (groups) return position / 2 ** 32 < EXPECTED_ON_ARC / nodeCount || groups.sureProbers?.[0] === node;
  const ahead = agents.filter((agent) => agent.variant === variant && agent.ready && hash32(agent.node) < position);
  return distinct(ahead.map((agent) => agent.node)).length < WATCHERS;
}

/** The nodes of the watchers that this agent knows. Only the first few on the ring can be any. */
export function watchersIn(inventory: Pick<Inventory, 'agents' | 'groups' | 'nodeCount'>): string[] {
  return distinct(inventory.agents.filter(({ ready }) => ready).map(({ node }) => node))
    .sort((a, b) => hash32(a) - hash32(b))
    .slice(0, EXPECTED_ON_ARC)
    .filter((node) => isWatcher({ ...inventory, node }, 'host'));
}
