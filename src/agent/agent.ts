import type { Check } from '../engine/check.ts';
import { identityOf } from '../engine/explain/cause.ts';
import { agentOn } from '../engine/plan/input.ts';
import { fastInterval } from '../engine/plan/intervals.ts';
import type { ExtraProbes } from '../engine/schedule/scheduler.ts';
import { withEarlyWarnings } from '../engine/track/early-warnings.ts';
import { lastingKey } from '../engine/track/finding-checks.ts';
import { inOrder, statusOf } from '../engine/track/order.ts';
import { isAboutFailures } from '../engine/track/tracker.ts';
import { SharedHistory } from '../history/shared-history.ts';
import type { EchoPayload } from '../model/check.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Finding } from '../model/report.ts';
import type { Status } from '../model/terms.ts';
import { withLeadAges } from '../peers/note.ts';
import type { Recorder } from '../recording/recorder.ts';
import { REGISTRY } from '../registry.ts';
import { groupBy } from '../util/groups.ts';
import { untilNext } from '../util/whole-seconds.ts';
import { Analyst, type AnalystOptions } from './analyst.ts';
import { apiQuestions } from './api-questions.ts';
import { alarmsIn, applicationFailures } from './applications.ts';
import { Handover, type HandoverOptions } from './handover.ts';
import { Journal } from './journal.ts';
import { NodeTraitsFinder } from './node-traits.ts';
import { PayloadWriter } from './payload-writer.ts';
import { calmPace, PACE, type Pace } from './pace.ts';
import { Prober, type ProberOptions } from './prober.ts';
import { isApiWell } from './proxy-readings.ts';
import { Sibling } from './sibling.ts';
import { silentAgents } from './silent-agents.ts';

/** However hard the case or busy the node, diagnosis takes only a small share of the time, and probes keep the rest. */
const REST = { factor: 12, mostMs: 4000 };
/** The node's other agent is asked no more often than this. */
const SIBLING_MS = 650;
/** It is asked this often while either has a warning that rests on no failure, so that both export it. */
const SIBLING_WARNING_MS = 20_000;
/** Probing starts without an inventory rather than wait longer for one. */
const INVENTORY_PATIENCE_MS = 2500;
/** The status is `unknown` until the first round of probes is in and understood, or for this long. */
const WARM_UP_MS = 30_000;
/** A check in its grace is tried often, so that it soon starts to count. */
const AWAIT_FIRST_SUCCESS: ExtraProbes = { gapMs: 1900, priority: 0 };

export type AgentOptions = ProberOptions & AnalystOptions & HandoverOptions & { recorder?: Recorder };

/** The loop: it has the evidence diagnosed, and applies each decision. */
export class Agent {
  readonly prober: Prober;
  readonly analyst: Analyst;
  readonly sibling: Sibling;
  readonly journal: Journal;
  readonly handover: Handover;
  /** Its node's, and those of neighbours that cannot speak for themselves just now. */
  findings: Finding[] = [];
  /** By subject. A finding outlasts the removal of its check, and must go on being routed as before. */
  findingLabels = new Map<string, Record<string, string>>();
  readonly sharedHistory = new SharedHistory();
  readonly options: AgentOptions;
  private readonly payloadWriter: PayloadWriter;
  private readonly calm: Pace;
  private readonly idleDiagnoseMs: number;
  private readonly nodeTraits: NodeTraitsFinder;
  private readonly createdAt = performance.now();
  private timer: NodeJS.Timeout | undefined;
  private running = false;
  private leaving = false;
  private warm = false;
  private diagnosedAt = -Infinity;
  private restMs = 0;
  private diagnosedWith: Inventory | undefined;
  /** Something has happened since the last diagnosis that may change it. */
  private changed = false;
  private sweptNodes: string[] = [];
  private alarms = '';

  constructor(options: AgentOptions) {
    const { settings, source, log, ask } = options;
    this.options = options;
    this.calm = calmPace(fastInterval(settings));
    this.idleDiagnoseMs = calmPace(settings.interval).diagnoseMs;
    this.prober = new Prober(options);
    this.journal = new Journal(log);
    const variant = settings.variant === 'host' ? 'pod' : 'host';
    this.sibling = new Sibling(variant, ask, () =>
      agentOn(source.current().agents, this.prober.inventory.node, variant),
    );
    this.payloadWriter = new PayloadWriter(this.prober, this.sibling);
    this.analyst = new Analyst(options, this.prober, this.sibling);
    this.nodeTraits = new NodeTraitsFinder(settings, this.prober, this.analyst);
    this.handover = new Handover(options, this.prober, this.analyst.holdover);
    this.handover.onChange = () => {
      if (!this.leaving) this.diagnose(true, performance.now());
    };
    this.prober.onChange = (key) => {
      // A partial fault's checks flip all the time, and that is no news.
      const isKnown = this.analyst.decision.memory.tracked.some(
        ({ raised, conclusion }) => raised && conclusion.symptoms.includes(key),
      );
      if (!isKnown) this.diagnoseSoon();
    };
    this.sibling.onSnapshot = ({ troubled, peerReports }, at) => {
      this.prober.peerInbox.takeRelayed(peerReports, at);
      if (troubled && !this.analyst.decision.memory.tracked.some(isAboutFailures)) this.diagnoseSoon();
    };
  }

  start(): void {
    const begin = (): void => {
      if (this.running || this.leaving) return;
      this.running = true;
      this.tickIn(0);
    };
    this.timer = setTimeout(begin, INVENTORY_PATIENCE_MS);
    void this.options.source.firstAttempt.then(begin);
  }

  /** Stops probing, and from now on tells those who probe it that it is leaving. */
  leave(): void {
    this.leaving = true;
    this.handover.leave();
    clearTimeout(this.timer);
    this.prober.stop();
  }

  /** `reportRoom` is 0 unless the echo asks for a report. */
  payload(reportRoom: number): EchoPayload {
    const report = reportRoom > 0 ? this.payloadWriter.reportWithin(reportRoom) : undefined;
    const note = withLeadAges(this.payloadWriter.note, this.prober.leads.ages(performance.now()));
    return { leaving: this.leaving, note, report };
  }

  /** For the replies to heartbeats. */
  news(): number {
    return this.payloadWriter.news(this.leaving);
  }

  verdict(): { status: Status; settled: boolean; findings: Finding[] } {
    const { findings } = this;
    const undecided = this.analyst.decision.undecided || this.analyst.holdover.isUndecided;
    const knows = this.warm && this.prober.results.areCurrent(performance.now());
    return {
      findings,
      status: statusOf(findings, knows ? 'ok' : 'unknown'),
      settled: knows && !undecided && !this.awaitsFirstSuccess(),
    };
  }

  private awaitsFirstSuccess(): boolean {
    const { results } = this.prober;
    return [...results.series.values()].some(
      ({ check, excused }) =>
        excused && results.counts(check) && !check.definition.secondary && check.graceUntil !== Infinity,
    );
  }

  private diagnoseSoon(): void {
    if (!this.changed && this.running) this.tickIn(0);
    this.changed = true;
  }

  private tickIn(ms: number): void {
    clearTimeout(this.timer);
    if (!this.leaving) this.timer = setTimeout(() => this.tick(), ms);
  }

  private isTroubled(now: number): boolean {
    const { tracked } = this.analyst.decision.memory;
    return (
      tracked.some(isAboutFailures) ||
      this.analyst.holdover.held.length > 0 ||
      this.prober.results.hasTrouble(now) ||
      this.sibling.latest(now)?.troubled === true
    );
  }

  private hasWarning(): boolean {
    return this.analyst.notChecked.some(({ warns }) => warns) || this.analyst.decision.memory.tracked.length > 0;
  }

  /** Diagnosis then only renews the note and reads the node's limits, and can be as rare as the probes. */
  private hasNothingInView(): boolean {
    const { traffic, limits, readings } = this.analyst;
    const hasSigns = traffic?.hasCases || limits?.isWatching || readings?.proxy?.trouble;
    return this.prober.speed.isCalm() && !this.hasWarning() && !hasSigns;
  }

  /** One that is barred from this agent's port cannot say so by asking. */
  private siblingNeedsAttention(): boolean {
    const { peerInbox, inventory } = this.prober;
    return peerInbox.needsAttention({ node: inventory.node, variant: this.sibling.variant });
  }

  private pace(troubled: boolean): Pace {
    const { undecided, urgent, findings, probes } = this.analyst.decision;
    if (undecided) return urgent ? PACE.urgent : PACE.waiting;
    if (!troubled && probes.size === 0) return this.calm;
    return findings.length > 0 ? PACE.decided : { ...PACE.decided, afterChangeMs: PACE.urgent.afterChangeMs };
  }

  private tick(): void {
    const now = performance.now();
    const troubled = this.isTroubled(now);
    const { diagnoseMs, afterChangeMs } = this.pace(troubled);
    const { proxy, readings, traffic, applications, decision, holdover } = this.analyst;
    proxy?.poll(now, isApiWell(this.prober));
    this.changed ||= proxy?.state?.trouble?.kind !== readings?.proxy?.trouble?.kind;
    traffic?.review(decision.memory.tracked, holdover, now);
    applications?.tick(applicationFailures(holdover.held), now);
    const alarms = alarmsIn(applications?.faults ?? this.sibling.lastingParts(now)?.readings?.applications);
    this.changed ||= alarms !== this.alarms;
    this.alarms = alarms;
    this.changed ||= this.prober.inventory !== this.diagnosedWith || !this.warm;
    const routineMs = this.hasNothingInView() ? this.idleDiagnoseMs : diagnoseMs;
    const gapMs = Math.max(this.changed ? afterChangeMs : routineMs, this.restMs);
    if (troubled) void this.sibling.refresh(Math.max(gapMs, SIBLING_MS));
    else if (this.hasWarning() || this.siblingNeedsAttention()) void this.sibling.refresh(SIBLING_WARNING_MS);
    if (now - this.diagnosedAt >= gapMs) this.diagnose(troubled, now);
    this.apply(now);
    this.handover.follow(now);
    this.warm ||= this.isWarm(now);
    const next = this.changed ? PACE.urgent : this.pace(troubled);
    this.prober.speed.setTroubled(this.pace(troubled) !== this.calm);
    this.tickIn(next === this.calm ? untilNext(next.tickMs) : next.tickMs);
  }

  private diagnose(troubled: boolean, now: number): void {
    const { prober, analyst } = this;
    const evidence = analyst.diagnose(troubled, now);
    this.options.recorder?.record(
      evidence,
      analyst.decision.memory.tracked.filter(({ conclusion }) => !conclusion.closes),
      now,
      analyst.holdover.heldStanding(),
    );
    const observations = REGISTRY.resolve(
      evidence.observations.filter(({ source }) => source === evidence.inventory.node),
    );
    this.diagnosedAt = now;
    this.diagnosedWith = prober.inventory;
    this.changed = false;
    this.sweptNodes = prober.sweep.watched(
      observations.filter(({ variant }) => variant === evidence.variant),
      now,
    );
    prober.visits.review(prober.results.series.values(), observations, analyst.holdover, now);
    prober.membership.setSilent(silentAgents(prober, observations));
    this.publish(now);
    this.journal.update(this.findings, analyst.decision.memory.tracked, observations, now);
    const needsAttention = this.hasWarning() || prober.results.hasTrouble(now);
    const revision = this.handover.revision(analyst.decision.findings);
    prober.reviewBorrowing(now);
    this.payloadWriter.update(analyst.decision, observations, needsAttention, revision);
    prober.leads.update(analyst.decision, now);
    prober.reviewUdp();
    this.restMs = Math.min((performance.now() - now) * REST.factor, REST.mostMs);
  }

  private publish(now: number): void {
    const { decision, holdover } = this.analyst;
    const all = [...decision.findings, ...this.handover.copies.ofAbsentNodes(holdover.endings, now)];
    this.findings = inOrder(
      withEarlyWarnings(
        groupBy(all, identityOf).map(([finding]) => finding),
        REGISTRY,
      ),
      REGISTRY,
    );
    const labelsOf = (subject: string): Record<string, string> | undefined =>
      this.options.settings.custom.find(({ name }) => name === subject)?.labels ?? this.findingLabels.get(subject);
    this.findingLabels = new Map(this.findings.map(({ subject }) => [subject, labelsOf(subject) ?? {}]));
  }

  /** Every way from diagnosis back to probing. */
  private apply(now: number): void {
    const { prober } = this;
    const { furtherChecks, askForReports, closed, memory } = this.analyst.decision;
    prober.results.close(closed);
    if (memory.tracked.some(isAboutFailures)) prober.speed.raise();
    const { traffic, applications, silentServices } = this.analyst;
    const ofWorkloads = [traffic?.serverNodes, applications?.suspectNodes, silentServices?.nodes].flatMap(
      (nodes) => nodes ?? [],
    );
    const watched = [...furtherChecks.watched, ...this.sweptNodes, ...ofWorkloads];
    prober.follow({ ...furtherChecks, watched }, this.nodeTraits.current(now), now);
    prober.askForReports = askForReports;
    prober.scheduler.runExtras(this.extraProbesOf);
    this.options.source.want(apiQuestions(prober, this.analyst.decision, watched, now));
  }

  private readonly extraProbesOf = (check: Check): ExtraProbes | undefined => {
    const { results } = this.prober;
    const { probes } = this.analyst.decision;
    if (check.use === 'optional') return undefined;
    if (results.series.get(check.id)?.excused) {
      return check.graceUntil === Infinity || check.protocol === 'icmp' || check.definition.secondary
        ? undefined
        : AWAIT_FIRST_SUCCESS;
    }
    // A held finding must not wait for the next turn of a rare check.
    if (this.isAwaited(check) && !results.series.get(check.id)?.tried) return { gapMs: check.intervalMs, priority: 0 };
    return (
      (probes.size > 0 ? probes.get(results.keyOf(check)) : undefined) ?? this.prober.borrowing.extraProbesOf(check)
    );
  };

  /** Whether a held finding rests on it. */
  readonly isAwaited = (check: Check): boolean => {
    const { awaited } = this.analyst.holdover;
    return awaited.size > 0 && awaited.has(lastingKey(this.options.settings.variant, check));
  };

  private isWarm(now: number): boolean {
    const { results } = this.prober;
    const regular = [...results.series.values()].filter(
      ({ check }) =>
        results.counts(check) &&
        !check.definition.secondary &&
        !check.cron &&
        check.intervalMs <= 2 * fastInterval(this.options.settings),
    );
    if (!regular.some(({ tried }) => tried)) return false;
    const understood =
      !this.analyst.decision.undecided &&
      (this.analyst.decision.findings.length > 0 || regular.every(({ failing }) => !failing));
    const isIn = ({ tried, excused }: { tried: boolean; excused: boolean }): boolean =>
      tried || (excused && now > results.circumstances.graceUntil + 3000);
    return (regular.every(isIn) && understood && this.handover.isInformed) || now - this.createdAt > WARM_UP_MS;
  }
}
