import { agentOn } from '../engine/plan/input.ts';
import type { PodRangeClues } from '../facts/limits/pod-addresses.ts';
import { Shortages } from '../facts/limits/shortages.ts';
import type { UsageReader } from '../facts/limits/usage-reader.ts';
import type { RouteFacts } from '../model/facts.ts';
import type { Finding } from '../model/report.ts';
import type { Usage } from '../model/shortage.ts';
import { REGISTRY } from '../registry.ts';
import type { NodeFacts } from './node-facts.ts';
import type { Prober } from './prober.ts';

/** What the host agent's node is running out of. */
export class NodeLimits {
  private readonly shortages = new Shortages();
  /** It is kept while the pod agent is away, which may be for want of an address. */
  private toLocalPod: RouteFacts[] = [];
  private readonly reader: Pick<UsageReader, 'read'>;
  private readonly prober: Prober;
  private readonly facts: NodeFacts;

  constructor(reader: Pick<UsageReader, 'read'>, prober: Prober, facts: NodeFacts) {
    this.reader = reader;
    this.prober = prober;
    this.facts = facts;
  }

  /** Some figure is high, whether or not it has been so for long enough. */
  get isWatching(): boolean {
    return this.shortages.isWatching;
  }

  /** `held` are the findings from before a restart. Undefined while nothing is short. */
  read(held: Finding[], troubled: boolean, now: number): Usage[] | undefined {
    const { inventory, results } = this.prober;
    const inherited = held.flatMap(({ cause, subject }) =>
      subject === inventory.node ? (REGISTRY.cause(cause)?.warnsOf ?? []) : [],
    );
    const clues = {
      troubled,
      inherited,
      unsentProbes: results.discarded.resources,
      podRange: () => this.podRange(now),
    };
    const found = this.shortages.update(this.reader.read(clues, now), inherited, now);
    return found.length > 0 ? found : undefined;
  }

  private podRange(now: number): PodRangeClues {
    const { agents, inventory } = this.prober;
    const addresses = agentOn(agents, inventory.node, 'pod')?.addresses ?? [];
    const routes = this.facts.recent(now).routes.filter(({ address }) => addresses.includes(address));
    if (routes.length > 0) this.toLocalPod = routes;
    const { podCidrs, maxPods } = inventory.nodes.find(({ name }) => name === inventory.node) ?? {};
    return { podCidrs, maxPods, toLocalPod: this.toLocalPod };
  }
}
