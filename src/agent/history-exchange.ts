// How the cluster's history gets from agent to agent: each fetches it from others, and none is in charge.
import { jittered } from '../discovery/context.ts';
import { historyRecordsSchema, type HistoryRecords } from '../model/history.ts';
import type { AgentInfo } from '../model/inventory.ts';
import { anyOf } from '../util/groups.ts';
import { messageFrom } from '../peers/protocol.ts';
import { endpointsOf, type Question } from './agent-client.ts';
import type { Agent } from './agent.ts';
import { onWholeSeconds } from '../util/whole-seconds.ts';

/** Well within the time for which a leaving agent answers. */
const TICK_MS = 2000;
const GOSSIP_MS = 60_000;
/** Every so many rounds it fetches the whole, for the records that it missed while it was cut off. */
const WHOLE_EVERY = 60;
/** A new agent fetches the whole from this many others. In a rollout, a third of them are as new as it is. */
const INHERITED_FROM = 4;
/** Agents of another version have no history to give. */
const MOST_INHERIT_TRIES = 20;

/** `own` is what an agent has seen itself. */
const ROUTES = { all: '/v1/incidents', recent: '/v1/incidents?recent', own: '/v1/incidents?recent=own' };
type Part = keyof typeof ROUTES;

export function historyRecords(agent: Agent, which: Part): HistoryRecords {
  const own = agent.journal.records(agent.prober.inventory.node);
  agent.sharedHistory.take(own, true);
  return which === 'own' ? { ...agent.sharedHistory.records('recent'), ...own } : agent.sharedHistory.records(which);
}

/** The answer joins this agent's history as it is read, so that no caller holds those of many nodes. */
export const historyQuestion = (agent: Agent, node: string, which: Part): Question<true> => ({
  route: ROUTES[which],
  timeoutMs: 2500,
  maxBytes: 512 << 10,
  read(json) {
    const records = messageFrom(node, historyRecordsSchema)(json);
    if (!records) return undefined;
    // Only the whole says how far back the history reaches.
    if (which === 'all') agent.sharedHistory.take(records, false);
    else agent.sharedHistory.take({ findings: records.findings, outages: records.outages }, true);
    return true;
  },
});

const fetchHistory = (agent: Agent, other: AgentInfo, which: 'all' | 'recent'): Promise<boolean> =>
  agent.options.ask(endpointsOf(other), historyQuestion(agent, other.node, which)).catch(() => false);

export class HistoryExchange {
  private readonly agent: Agent;
  private readonly inherited = { from: new Set<string>(), tries: 0 };
  private near: AgentInfo[] = [];
  private rounds = 0;
  private gossipAt = performance.now() + jittered(GOSSIP_MS);
  private stopTicking = (): void => {};
  /** What `near` was chosen from. */
  private planned: AgentInfo[] | undefined;

  constructor(agent: Agent) {
    this.agent = agent;
  }

  start(): void {
    this.stopTicking = onWholeSeconds(TICK_MS, () => this.tick());
  }

  stop(): void {
    this.stopTicking();
  }

  private tick(): void {
    const { prober, options } = this.agent;
    const { node } = prober.inventory;
    const { variant } = options.settings;
    const isGossipDue = performance.now() >= this.gossipAt;
    if (!isGossipDue && prober.agents === this.planned && !this.wantsToInherit()) return;
    this.planned = prober.agents;
    const others = prober.agents.filter((other) => other.node !== node || other.variant !== variant);
    const near = others.filter((other) => other.node === node || prober.peers.includes(other.node));
    this.inherit(near);
    this.fetchFromLeavingAgents(near.filter((other) => other.node === node || other.variant === variant));
    if (!isGossipDue) return;
    this.gossipAt = performance.now() + jittered(GOSSIP_MS);
    // From anywhere, since a record would take hours to go round a large ring.
    const partner = anyOf(others.filter(({ ready }) => ready));
    if (!partner) return;
    if (++this.rounds % WHOLE_EVERY === 0 || this.inherited.from.size === 0) this.inheritFrom(partner);
    else void fetchHistory(this.agent, partner, 'recent');
  }

  private wantsToInherit(): boolean {
    return this.inherited.from.size < INHERITED_FROM && this.inherited.tries < MOST_INHERIT_TRIES;
  }

  private inherit(near: AgentInfo[]): void {
    const { from } = this.inherited;
    while (this.wantsToInherit()) {
      const other = anyOf(near.filter(({ instance, ready }) => ready && !from.has(instance)));
      if (!other) return;
      this.inherited.tries++;
      this.inheritFrom(other);
    }
  }

  private inheritFrom(other: AgentInfo): void {
    const { from } = this.inherited;
    if (from.size < INHERITED_FROM) from.add(other.instance);
    void fetchHistory(this.agent, other, 'all').then((answered) => answered || from.delete(other.instance));
  }

  /** An agent that is leaving still answers for a few seconds, and may hold records that nobody else has. */
  private fetchFromLeavingAgents(near: AgentInfo[]): void {
    const staying = new Set(near.map(({ instance }) => instance));
    for (const other of this.near) if (!staying.has(other.instance)) void fetchHistory(this.agent, other, 'recent');
    this.near = near;
  }
}
