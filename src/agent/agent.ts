import { statusOf } from '../diagnosis/order.ts';
import type { FactsReader } from '../facts/reader.ts';
import type { EchoNews } from '../model/check.ts';
import type { Finding } from '../model/report.ts';
import type { Status } from '../model/terms.ts';
import { agentOn, isControlPlane } from '../plan/input.ts';
import type { AskAgent } from './agent-client.ts';
import { Analyst } from './analyst.ts';
import { HairpinMode } from './hairpin-mode.ts';
import { Journal } from './journal.ts';
import { Prober, type ProberOptions } from './prober.ts';
import { Sibling } from './sibling.ts';

/** How often the loop turns, and how often it diagnoses. With all well, that only renews the note. */
const PACE = {
  calm: { turnMs: 1000, thinkMs: 5000 },
  decided: { turnMs: 250, thinkMs: 2000 },
  undecided: { turnMs: 125, thinkMs: 450 },
};
/** Probing starts without an inventory rather than wait longer for one. */
const INVENTORY_PATIENCE_MS = 2500;
/** The status is `unknown` until the first round of probes is in and understood, or for this long. */
const WARM_UP_MS = 30_000;

export interface AgentOptions extends ProberOptions {
  ask: AskAgent;
  factsReader: Pick<FactsReader, 'read'>;
}

/** The loop that ties probing to diagnosis. */
export class Agent {
  readonly prober: Prober;
  readonly analyst: Analyst;
  readonly sibling: Sibling;
  readonly journal: Journal;
  readonly options: AgentOptions;
  private readonly hairpin = new HairpinMode();
  private readonly createdAt = performance.now();
  private timer: NodeJS.Timeout | undefined;
  private running = false;
  private leaving = false;
  private warm = false;
  private thoughtAt = -Infinity;
  private turned = false;

  constructor(options: AgentOptions) {
    const { settings, source, log, ask, factsReader } = options;
    this.options = options;
    this.prober = new Prober(options);
    this.journal = new Journal(log);
    const variant = settings.variant === 'host' ? 'pod' : 'host';
    this.sibling = new Sibling(variant, ask, () =>
      agentOn(source.current().agents, this.prober.inventory.node, variant),
    );
    this.analyst = new Analyst({
      settings,
      prober: this.prober,
      sibling: this.sibling,
      journal: this.journal,
      factsReader,
    });
    this.prober.onTurn = () => {
      if (!this.turned) this.turnIn(0);
      this.turned = true;
    };
  }

  start(): void {
    const begin = (): void => {
      if (this.running || this.leaving) return;
      this.running = true;
      this.turnIn(0);
    };
    this.timer = setTimeout(begin, INVENTORY_PATIENCE_MS);
    void this.options.source.firstAttempt.then(begin);
  }

  /** Stops probing, and from now on tells those who probe it that it is leaving. */
  leave(): void {
    this.leaving = true;
    clearTimeout(this.timer);
    this.prober.stop();
  }

  news(): EchoNews {
    return { leaving: this.leaving, note: this.analyst.note };
  }

  verdict(): { status: Status; settled: boolean; findings: Finding[] } {
    const findings = this.analyst.tracker.findings();
    const knows = this.warm && this.prober.results.areCurrent(performance.now());
    return {
      findings,
      status: statusOf(findings, knows ? 'ok' : 'unknown'),
      settled: knows && !this.analyst.undecided && !this.awaitsFirstSuccess(),
    };
  }

  private awaitsFirstSuccess(): boolean {
    const { results } = this.prober;
    return [...results.series.values()].some(
      ({ check, excused }) => excused && results.counts(check) && check.graceUntil !== Infinity,
    );
  }

  private turnIn(ms: number): void {
    clearTimeout(this.timer);
    if (!this.leaving) this.timer = setTimeout(() => this.turn(), ms);
  }

  private turn(): void {
    const now = performance.now();
    const { prober, analyst, sibling } = this;
    const troubled =
      analyst.hasOwnTrouble(now) || !analyst.tracker.idle || sibling.latest(now)?.snapshot.troubled === true;
    const pace = !troubled ? PACE.calm : analyst.undecided || this.turned ? PACE.undecided : PACE.decided;

    if (troubled) void sibling.refresh(Math.max(pace.thinkMs, 900));
    if (now - this.thoughtAt >= pace.thinkMs || (!this.warm && !troubled)) {
      analyst.think(troubled, now);
      [this.thoughtAt, this.turned] = [now, false];
    }
    prober.follow({ ...analyst.focus, hairpin: this.hairpinApplies(now) }, now);
    this.options.source.want({ ...analyst.interest, peers: [...prober.peers, ...analyst.focus.watched] });
    prober.scheduler.runExtras(analyst.urgeOf);
    this.warm ||= this.isWarm(now);
    // With all well, a failure must be able to hurry the next turn again.
    if (!troubled) this.turned = false;
    this.turnIn(pace.turnMs);
  }

  private hairpinApplies(now: number): boolean {
    const {
      prober,
      options: { settings },
    } = this;
    const { inventory, agents } = prober;
    if (settings.hairpin !== 'auto' || !isControlPlane(inventory)) return false;
    const pod = { node: inventory.node, variant: 'pod' } as const;
    const says = settings.variant === 'host' && prober.notes(now, pod).get(pod.node)?.redirectWorks === true;
    return this.hairpin.applies(
      prober.results.series.values(),
      settings.variant,
      agentOn(agents, pod.node, pod.variant) && says,
      now,
    );
  }

  private isWarm(now: number): boolean {
    const { results } = this.prober;
    const regular = [...results.series.values()].filter(
      ({ check }) => results.counts(check) && !check.cron && check.intervalMs <= 2 * this.options.settings.interval,
    );
    if (!regular.some(({ tried }) => tried)) return false;
    const understood =
      !this.analyst.undecided && (!this.analyst.tracker.idle || regular.every(({ failing }) => !failing));
    const isIn = ({ tried, excused }: { tried: boolean; excused: boolean }): boolean =>
      tried || (excused && now > results.circumstances.graceUntil + 3000);
    return (regular.every(isIn) && understood) || now - this.createdAt > WARM_UP_MS;
  }
}
