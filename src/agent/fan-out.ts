// Asks many nodes the same question.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Endpoint } from '../model/address.ts';
import type { AgentInfo } from '../model/inventory.ts';
import { groupsOf } from '../util/groups.ts';
import { type AskAgent, endpointsOf, type Question } from './agent-client.ts';

/** The questions are spread out, so that the answers do not all arrive at once. */
const SPREAD_MS = { each: 3, all: 800 };

/** Both networks in the first family, then both in the second. */
export function nodeEndpoints(agents: AgentInfo[]): Endpoint[] {
  const [host = [], pod = []] = (['host', 'pod'] as const).map((variant) =>
    endpointsOf(agents.find((agent) => agent.variant === variant)),
  );
  return [host[0], pod[0], host[1], pod[1]].filter((endpoint) => endpoint !== undefined);
}

/** Each node's answer, or undefined if it gave none. A node's question is made when its turn comes. */
export function fanOut<T>(
  ask: AskAgent,
  agents: AgentInfo[],
  nodes: string[],
  questionFor: (node: string) => Question<T>,
): Promise<(T | undefined)[]> {
  const byNode = groupsOf(agents, ({ node }) => node);
  const gapMs = Math.min(SPREAD_MS.each, SPREAD_MS.all / nodes.length);
  return Promise.all(
    nodes.map(async (node, index) => {
      await sleep(index * gapMs);
      return ask(nodeEndpoints(byNode.get(node) ?? []), questionFor(node)).catch(() => undefined);
    }),
  );
}
