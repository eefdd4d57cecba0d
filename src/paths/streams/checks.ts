// Flows that are not small and fresh: `bulk` and `idle`. Each agent tests its own network.
import { BULK_BYTES, type Check } from '../../model/check.ts';
import { distinct, groupBy } from '../../util/groups.ts';
import { agentOn, makeCheck, type Peer, type PlanInput } from '../../engine/plan/input.ts';
import { usableAddresses } from '../mesh/checks.ts';

/** Each lies just past a timeout in common use: 30 s, 60 s, 4 min (Azure), 350 s (AWS) and 10 min (Google Cloud). */
const IDLE_SECONDS = [20, 45, 90, 270, 380, 620];
/** One connection has been tested and closed before the next one opens. */
const IDLE_SLACK_MS = 6000;
const MORE_IDLE_PEERS = 3;
/** More peers would only make each one's turn rarer. */
const MOST_BULK_PEERS = 8;

/** As `pod/w1`, or for an idle check `pod/w1/45s`. */
const labelOf = ({ variant, node }: Peer): string => `${variant === 'host' ? 'node' : 'pod'}/${node}`;
export const idleSecondsOf = ({ target }: Pick<Check, 'target'>): number => Number(/(\d+)s$/.exec(target)?.[1]);

/** The time between two transfers that keeps an agent to its budget. */
export const bulkGapMs = ({ settings }: PlanInput): number => Math.ceil((2 * BULK_BYTES) / settings.bulkBudget);

export function streamChecks(input: PlanInput, peers: string[]): Check[] {
  if (!input.resident) return [];
  const agents = peers.flatMap((node) => agentOn(input.agents, node, input.settings.variant) ?? []);
  return [...bulkChecks(input, agents.slice(0, MOST_BULK_PEERS)), ...idleChecks(input, agents)];
}

const to = (agent: Peer, address: string): Pick<Check, 'node' | 'instance' | 'address' | 'port' | 'protocol'> => ({
  node: agent.node,
  instance: agent.instance,
  address,
  port: agent.echoPort,
  protocol: 'tcp',
});

function bulkChecks(input: PlanInput, agents: Peer[]): Check[] {
  const turns = agents.flatMap((agent) => usableAddresses(input, agent).map((address) => ({ agent, address })));
  return turns.map(({ agent, address }, index) =>
    makeCheck({
      ...to(agent, address),
      path: 'bulk',
      target: labelOf(agent),
      probe: { kind: 'bulk', expect: { node: agent.node, variant: agent.variant } },
      intervalMs: turns.length * bulkGapMs(input),
      turn: index / turns.length,
      budget: 'bulk',
    }),
  );
}

/** All go to one peer, so that their results bound one timeout. Another zone comes first: firewalls stand between zones. */
function idleChecks(input: PlanInput, agents: Peer[]): Check[] {
  const { inventory, further } = input;
  const first = agents.find(({ zone }) => zone !== inventory.zone) ?? agents[0];
  if (!first) return [];
  const check = (agent: Peer, seconds: number, use: Check['use']): Check[] =>
    usableAddresses(input, agent)
      .slice(0, 1)
      .map((address) =>
        makeCheck({
          ...to(agent, address),
          path: 'idle',
          target: `${labelOf(agent)}/${seconds}s`,
          probe: { kind: 'idle', expect: { node: agent.node, variant: agent.variant }, seconds },
          intervalMs: seconds * 1000 + IDLE_SLACK_MS,
          use,
        }),
      );
  const regular = IDLE_SECONDS.flatMap((seconds) => check(first, seconds, 'ratio'));
  const { idleSeconds } = further;
  if (idleSeconds === undefined) return regular;
  const others = agents.filter((agent) => agent !== first);
  const oneOfEachZone = groupBy(others, ({ zone }) => zone).map(([agent]) => agent);
  const more = distinct([...oneOfEachZone, ...others]).slice(0, MORE_IDLE_PEERS);
  return [...regular, ...more.flatMap((agent) => check(agent, idleSeconds, 'evidence'))];
}
