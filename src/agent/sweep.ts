import type { Check } from '../engine/check.ts';
import { NO_FURTHER_CHECKS, type Peer, type PlanInput } from '../engine/plan/input.ts';
import { calmTurns, fastInterval } from '../engine/plan/intervals.ts';
import { checksOf } from '../engine/plan/plan.ts';
import { HORIZON_MS } from '../engine/results/series.ts';
import type { Outcome, Success } from '../model/check.ts';
import type { Observation } from '../model/observation.ts';
import type { SendHeartbeat } from '../net/heartbeat.ts';
import { NODE_IP, POD } from '../paths/mesh/index.ts';
import { saysHasLeads } from '../peers/news.ts';

/** A lap takes at most this long, until the fastest pace is reached. */
const LAP_INTERVALS = 20;
const FASTEST_PER_INTERVAL = 5;
const MOST_WATCHED = 3;
/** Long enough for the checks of a watched node to have run. */
const LEAST_WATCH_INTERVALS = 3;

export interface SweepOptions {
  probe(check: Check): Promise<Outcome>;
  sendHeartbeat: SendHeartbeat;
  onAnswer(check: Check, outcome: Success): void;
  isWanted(check: Check): boolean;
  /** Whether a heartbeat may stand in for most of the probes just now. */
  mayUseHeartbeat(): boolean;
}

/** One slot that visits the nodes outside the ring in turn, and keeps an eye on a few that failed. It exports nothing. */
export class Sweep {
  private readonly watchedSince = new Map<string, number>();
  private nodes: string[] = [];
  private input: PlanInput | undefined;
  private step: number | undefined;
  private lap = 0;
  private timer: NodeJS.Timeout | undefined;
  private readonly options: SweepOptions;

  constructor(options: SweepOptions) {
    this.options = options;
  }

  cover(nodes: string[], input: PlanInput): void {
    this.nodes = nodes;
    this.input = input;
    if (!this.timer) this.wait();
  }

  /** Lets go of the nodes that are well again, or gone. */
  watched(observations: Observation[], now: number): string[] {
    for (const [node, since] of this.watchedSince) {
      const settled = now - since > LEAST_WATCH_INTERVALS * (this.input ? fastInterval(this.input.settings) : 0);
      const hasFailedLately = (check: Observation): boolean =>
        check.node === node &&
        check.canRaiseFinding &&
        check.protocol === 'tcp' &&
        check.attempts.some(({ at, reason }) => reason && now - at < HORIZON_MS);
      if (settled && !observations.some(hasFailedLately)) this.watchedSince.delete(node);
    }
    return [...this.watchedSince.keys()];
  }

  stop(): void {
    clearTimeout(this.timer);
    this.nodes = [];
  }

  private wait(): void {
    this.timer = undefined;
    if (!this.input || this.nodes.length === 0) return;
    const perInterval = Math.min(FASTEST_PER_INTERVAL, Math.max(1, this.nodes.length / LAP_INTERVALS));
    const input = this.input;
    this.timer = setTimeout(
      () => {
        this.visit(this.input ?? input);
        this.wait();
      },
      Math.round(fastInterval(input.settings) / perInterval),
    );
  }

  /** Each lap takes another of a node's addresses, its pod's first: that one crosses both networks. */
  private visit(input: PlanInput): void {
    // Out of step with the node's other agent, so that together they find a failure sooner.
    this.step ??= Math.floor(Math.random() * this.nodes.length);
    if (this.step >= this.nodes.length) [this.step, this.lap] = [0, this.lap + 1];
    const node = this.nodes[this.step++];
    const isPastGrace = (agent: Peer): boolean => agent.node === node && agent.graceUntil <= performance.now();
    const checks = input.agents
      .filter(isPastGrace)
      .sort((a, b) => Number(b.variant === 'pod') - Number(a.variant === 'pod'))
      .flatMap((agent) => {
        const alone = { ...input, agents: [agent], peers: [agent.node], further: NO_FURTHER_CHECKS };
        return checksOf(agent.variant === 'pod' ? POD : NODE_IP, alone);
      })
      .filter((check) => check.protocol === 'tcp' && this.options.isWanted(check));
    const check = checks[this.lap % checks.length];
    if (!check || !node) return;
    // Chance decides, or the same nodes would get the fresh probes in each lap.
    if (this.options.mayUseHeartbeat() && Math.random() * calmTurns(check) >= 1)
      this.probeUnlessHeard(check, node, input);
    else this.probe(check, node);
  }

  private probeUnlessHeard(check: Check, node: string, { settings }: PlanInput): void {
    const overdue = setTimeout(() => this.nodes.includes(node) && this.probe(check, node), settings.connectTimeout);
    this.options.sendHeartbeat(check, (news) => {
      if (!saysHasLeads(news)) clearTimeout(overdue);
    });
  }

  private probe(check: Check, node: string): void {
    void this.options.probe(check).then((outcome) => {
      if (outcome.ok) this.options.onAnswer(check, outcome);
      if (!outcome.ok && !outcome.discard && this.watchedSince.size < MOST_WATCHED && !this.watchedSince.has(node))
        this.watchedSince.set(node, performance.now());
    });
  }
}
