import type { Settings } from '../../config/schema.ts';
import type { CheckSpec } from '../../engine/check.ts';
import type { Observed } from '../../engine/evidence.ts';
import { agentOn, asEvidence, type PathInput, type Peer } from '../../engine/plan/input.ts';
import { calmSlowdown } from '../../engine/plan/intervals.ts';
import { BULK_BYTES, type Identity, type ProbeAddress } from '../../model/check.ts';
import { distinct, groupBy } from '../../util/groups.ts';
import { agentLabel, usableAddresses } from '../mesh/checks.ts';
import type { IdleProbe } from './idle.ts';

/** Each lies just past a timeout in common use: 30 s, 60 s, 4 min (Azure), 350 s (AWS) and 10 min (Google Cloud). */
const IDLE_SECONDS = [20, 45, 90, 270, 380, 620];
/** One connection has been tested and closed before the next one opens. */
const IDLE_SLACK_MS = 6000;
const MORE_IDLE_PEERS = 3;
/** More peers would only make each one's transfers rarer. */
const MOST_BULK_PEERS = 8;
/** While all is calm, one of so many turns is a whole transfer. Traffic between zones is billed. */
const CALM_TURNS = { ownZone: 8, otherZone: 80 };

export interface BulkProbe {
  kind: 'bulk';
  expect: Identity;
  /** A burst of a few segments goes first, and is enough if it is prompt. */
  burstFirst?: true;
}

export const idleSecondsOf = ({ params }: Observed): number => Number(params?.seconds);

/** The time between two transfers that keeps an agent to its budget. */
export const bulkGapMs = ({ bulkBudget }: Settings): number => Math.ceil((2 * BULK_BYTES) / bulkBudget);

/** Each agent tests its own network. */
const ownKindOfPeers = ({ peers, agents, settings, resident }: PathInput): Peer[] =>
  resident ? peers.flatMap((node) => agentOn(agents, node, settings.variant) ?? []) : [];

const to = (agent: Peer, address: string): ProbeAddress & Pick<CheckSpec, 'node' | 'toPod' | 'instance'> => ({
  node: agent.node,
  toPod: agent.variant === 'pod' || undefined,
  instance: agent.instance,
  address,
  port: agent.echoPort,
  protocol: 'tcp',
});

export function bulkChecks(input: PathInput): CheckSpec<BulkProbe>[] {
  const targets = ownKindOfPeers(input)
    .slice(0, MOST_BULK_PEERS)
    .flatMap((agent) => usableAddresses(input, agent).map((address) => ({ agent, address })));
  const intervalMs = targets.length * bulkGapMs(input.settings);
  return targets.map(({ agent, address }, index) => {
    const probe: BulkProbe = { kind: 'bulk', expect: { node: agent.node, variant: agent.variant } };
    const turns = agent.zone === input.inventory.zone ? CALM_TURNS.ownZone : CALM_TURNS.otherZone;
    return {
      ...to(agent, address),
      target: agentLabel(agent),
      probe,
      lightProbe: { ...probe, burstFirst: true },
      intervalMs,
      calmIntervalMs: intervalMs * calmSlowdown(input.settings, turns),
      phase: index / targets.length,
    };
  });
}

/** All go to one peer, so that their results bound one timeout. Another zone comes first: firewalls stand between zones. */
export function idleChecks(input: PathInput, failingSeconds: number | undefined): CheckSpec<IdleProbe>[] {
  const agents = ownKindOfPeers(input);
  const first = agents.find(({ zone }) => zone !== input.inventory.zone) ?? agents[0];
  if (!first) return [];
  const check = (agent: Peer, seconds: number): CheckSpec<IdleProbe>[] =>
    usableAddresses(input, agent)
      .slice(0, 1)
      .map((address) => ({
        ...to(agent, address),
        target: `${agentLabel(agent)}/${seconds}s`,
        probe: { kind: 'idle', expect: { node: agent.node, variant: agent.variant }, seconds },
        intervalMs: seconds * 1000 + IDLE_SLACK_MS,
      }));
  const regular = IDLE_SECONDS.flatMap((seconds) => check(first, seconds));
  if (failingSeconds === undefined) return regular;
  const others = agents.filter((agent) => agent !== first);
  const oneOfEachZone = groupBy(others, ({ zone }) => zone).map(([agent]) => agent);
  const more = distinct([...oneOfEachZone, ...others]).slice(0, MORE_IDLE_PEERS);
  return [...regular, ...more.flatMap((agent) => check(agent, failingSeconds)).map(asEvidence)];
}
