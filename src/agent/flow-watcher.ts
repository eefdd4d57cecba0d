// Follows the workloads' handshakes on the host agent, and gathers what diagnosis needs to know of those that fail.
import type { Settings } from '../config/schema.ts';
import type { Holdover } from '../engine/track/holdover.ts';
import type { Tracked } from '../engine/track/tracker.ts';
import { wasWatched } from '../engine/watched.ts';
import { familyOf } from '../model/address.ts';
import type { NameFlows } from '../model/flow-names.ts';
import type { Handshake, HandshakeSource } from '../model/handshake.ts';
import { isDisabled } from '../model/not-checked.ts';
import { TRAFFIC_LIMITS, type FailingFlow, type Traffic, type TrafficAnswer } from '../model/traffic.ts';
import { classify } from '../paths/workloads/classify.ts';
import { WORKLOADS_PATH } from '../paths/workloads/observe.ts';
import { attemptsOf, FlowTable, localEndOf, type FailureRun, type FlowRecord } from '../traffic/flow-table.ts';
import { ServerWords, WORD_MS } from '../traffic/server-words.ts';
import {
  goToSamePlace,
  hasEnded,
  isPortThatWasNeverOpen,
  lastWorked,
  suspectsAmong,
  takeSameRule,
  workingBeside,
} from '../traffic/suspects.ts';
import { HandshakeTotals } from '../traffic/totals.ts';
import { distinct, groupBy, inTurns } from '../util/groups.ts';
import type { AskAgent } from './agent-client.ts';
import {
  doubtWhatFailsAnew,
  doubtWhatStaysDown,
  failingFlowOf,
  isSettled,
  leadsAstray,
  takeKind,
  workingFlowOf,
  type FlowCase,
} from './flow-case.ts';
import { FlowRechecks } from './flow-rechecks.ts';
import { ownHandshakes } from './own-handshakes.ts';
import type { Prober } from './prober.ts';
import { StrayBackends } from './stray-backends.ts';
import { serverNodeOf, TrafficInquiry, type InquiryAnswer } from './traffic-inquiry.ts';

const REVIEW_MS = 2900;
const MOST_AT_ONCE = 24;
/** Between two looks at a flow: while it may become a finding or is one, and at most when it has come to nothing. */
const LOOK_MS = { open: 7500, most: 300_000, stopped: 40_000, forEachNode: 1000 };
/** A flow stays in the evidence for so long after each look, unless a finding rests on it. */
const TRIAL_MS = 12_000;
/** It is looked at closely for so long, unless it stops failing. */
const YOUNG_MS = 60_000;
const PASSING_MS = 30_000;
/** Of one pod's flows that have never worked. A pod that calls hundreds of dead addresses must not load the API. */
const MOST_DOUBTFUL = 24;
/** So many flows speak for one finding, which leaves room for the next. */
const FLOWS_FOR_A_FINDING = 12;
/** The agents' own probes show a fault, and not a stray loss, if they fail so often. */
const PROBES_FAIL = { times: 3, withinMs: 30_000 };
const MOST_WATCHED_NODES = 3;
const CHANCE_PAUSE_MS = 30_000;

export interface TrafficOptions {
  settings: Settings;
  ask: AskAgent;
  /** Only the host agent has one. A sentence says why it has none. */
  handshakes?: HandshakeSource | string;
  /** Absent outside a cluster. */
  nameFlows?: NameFlows;
  /** The secret behind the marks of flows in Events. */
  markKey?: () => string | undefined;
}

export class FlowWatcher {
  readonly totals: HandshakeTotals;
  readonly rechecks: FlowRechecks;
  /** The nodes of the servers that fail. Probes of them show whether the fault is a wider one. */
  serverNodes: string[] = [];
  private readonly table = new FlowTable();
  private readonly words = new ServerWords(this.table, (handshake) => this.isOwn(handshake));
  private readonly cases = new Map<FlowRecord, FlowCase>();
  private readonly neverWorked = new WeakSet<FailureRun>();
  private readonly strays: StrayBackends;
  private readonly inquiry: TrafficInquiry;
  private readonly startedAt = performance.now();
  private reviewedAt = -Infinity;
  private isAsking = false;
  private standing: string[] = [];
  private astray: Handshake[] = [];
  private own: { plan: unknown; test: (handshake: Handshake) => boolean } | undefined;
  private readonly source: HandshakeSource;
  private readonly prober: Prober;

  constructor(source: HandshakeSource, { settings, ask, nameFlows, markKey }: TrafficOptions, prober: Prober) {
    this.source = source;
    this.prober = prober;
    this.totals = new HandshakeTotals(settings.window);
    this.inquiry = new TrafficInquiry(ask, nameFlows, prober);
    this.strays = new StrayBackends(nameFlows);
    this.rechecks = new FlowRechecks(nameFlows, () => markKey?.());
    source.onHandshake = (seen) => {
      if (isDisabled(settings.disable, { path: WORKLOADS_PATH, family: familyOf(seen.client) })) return;
      // Another pod may take the address that a stale rule leads to. Its answers do not mend the rule.
      const isAstray =
        seen.outcome === 'answered' && (this.strays.has(seen) || this.astray.some((one) => takeSameRule(one, seen)));
      // The answer to what this node only passes on may take another way back.
      const { origin, reached, outcome, repeated } = seen;
      if (origin === 'network' && reached === 'network' && outcome === 'lost' && !repeated) return;
      const handshake = this.rechecks.take(isAstray ? { ...seen, outcome: 'misdirected' } : seen);
      this.table.add(handshake);
      if (!this.isOwn(handshake)) this.totals.add(handshake);
    };
  }

  get hasCases(): boolean {
    return this.inEvidence(performance.now()).length > 0;
  }

  /** For another agent. `question` is the codes of the servers, joined by dots. */
  answer(question: string, now: number): TrafficAnswer {
    const share = this.source.share() * Math.min(1, (now - this.startedAt) / WORD_MS);
    return { share, words: this.words.of(question.split('.', TRAFFIC_LIMITS.keys), now) };
  }

  /** Cheap, and safe to call at every tick. */
  review(tracked: Tracked[], holdover: Holdover, now: number): void {
    if (now - this.reviewedAt < REVIEW_MS) return;
    this.reviewedAt = now;
    this.table.forgetIdle(now);
    this.words.forgetOld(now);
    const all = [...this.table.flows.values()];
    const failing = all.filter(({ failure, latest }) => failure && !this.isOwn(latest));
    const raised = tracked.filter(({ raised, conclusion }) => raised && wasWatched(conclusion));
    const conclusions = raised.map(({ conclusion }) => conclusion);
    this.rechecks.review(conclusions, holdover.watched, now);
    const awaited = failing.filter(
      ({ latest }) => this.strays.has(latest) || this.rechecks.stateOf(latest) === 'stands',
    );
    const suspects = distinct([...awaited, ...suspectsAmong(failing, now, this.source.share())]);
    for (const ofPod of groupBy(suspects, localEndOf)) this.open(ofPod, all, now);
    this.markReported(tracked, raised, holdover);
    for (const [record, one] of this.cases) {
      // A flow that takes a share of its client's attempts pauses by chance. Until it has settled, waiting costs nothing.
      const mayOnlyPause = !isSettled(one) && now - record.latest.at < CHANCE_PAUSE_MS;
      const isOver =
        record.failure !== one.failure ||
        !this.table.flows.has(record.key) ||
        (!mayOnlyPause && hasEnded(record, all, now, one.wasReported));
      if (isOver) this.close(record);
    }

    const open = this.inEvidence(now);
    this.astray = open.filter(leadsAstray).map(({ record }) => record.latest);
    this.source.listenClosely(this.rechecks.isUndecided || open.some((one) => !isSettled(one)));
    this.serverNodes = distinct(open.flatMap(({ names }) => serverNodeOf(names) ?? []))
      .filter((node) => node !== this.prober.inventory.node)
      .slice(0, MOST_WATCHED_NODES);
    void this.strays.review(open, all, (answer) => this.rechecks.awaitsRuleOf(answer));
    if (!this.isAsking) void this.inquire(all, now);
  }

  /** Undefined while no flow could lead to a finding. */
  evidence(now: number): Traffic | undefined {
    const open = this.inEvidence(now);
    if (!open.some(isSettled)) return undefined;
    const records = open.map(({ record }) => record);
    const failingProbes = this.failingProbes(now);
    return {
      at: Date.now(),
      watchedMs: Math.round(now - this.startedAt),
      failing: open.map((one) => this.flowOf(one, failingProbes, now)),
      working: workingBeside(records, [...this.table.flows.values()], now).map((one) => workingFlowOf(one, now)),
      standing: this.standing,
    };
  }

  private isOwn(handshake: Handshake): boolean {
    const plan = this.prober.unplanned;
    if (this.own?.plan !== plan) this.own = { plan, test: ownHandshakes(this.prober) };
    return this.own.test(handshake);
  }

  /** `suspects` are those of one pod. */
  private open(suspects: FlowRecord[], all: FlowRecord[], now: number): void {
    // What has worked for one client beyond the node says little of the next.
    const isDoubtful = ({ worked, record }: Pick<FlowCase, 'worked' | 'record'>): boolean =>
      !worked || record.latest.origin === 'network';
    let doubtful = suspects.flatMap((record) => this.cases.get(record) ?? []).filter(isDoubtful).length;
    for (const record of suspects) {
      const { failure, latest } = record;
      if (!failure || this.cases.has(record) || (doubtful >= MOST_DOUBTFUL && this.neverWorked.has(failure))) continue;
      // The search through the table is spared for what a scan leaves in it.
      const isFull = doubtful >= MOST_DOUBTFUL;
      const mayHaveWorked = record.answered ?? latest.backend ?? latest.reached === 'node';
      if (isFull && (!mayHaveWorked || latest.origin === 'network')) continue;
      const worked = lastWorked(record, all);
      if (!worked) this.neverWorked.add(failure);
      if ((isFull && !worked) || hasEnded(record, all, now)) continue;
      doubtful += Number(isDoubtful({ worked, record }));
      const dueAt = worked || !isPortThatWasNeverOpen(latest, this.prober.inventory.nodeAddresses) ? 0 : Infinity;
      this.cases.set(record, { record, failure, worked, dueAt, gapMs: LOOK_MS.open / 2, openUntil: 0, words: [] });
    }
  }

  /** Its next failure begins a new case. */
  private close(record: FlowRecord): void {
    if (record.failure === this.cases.get(record)?.failure) record.failure = undefined;
    this.cases.delete(record);
  }

  private markReported(tracked: Tracked[], raised: Tracked[], { held }: Holdover): void {
    const isOwn = ({ subject }: { subject: string }): boolean => subject === this.prober.inventory.node;
    const inherited = [...held.filter(wasWatched).filter(isOwn), ...this.rechecks.sharedHere];
    const own = [...raised.map(({ conclusion }) => conclusion).filter(isOwn), ...inherited];
    this.standing = distinct(own.map(({ cause }) => cause));
    const cases = [...this.cases.values()];
    // A restart must not turn a critical finding into a doubt.
    const wasSure = inherited.some(({ severity }) => severity === 'critical');
    const passed: FlowCase[] = [];
    for (const one of cases) {
      one.speaks = false;
      one.wasAnsweredHere ||= wasSure;
      const state = this.rechecks.stateOf(one.record.latest);
      // An outside server that stays down when the others are back needs a proof of its own.
      if (state === 'passed' && one.kind === 'outside') passed.push(one);
      if (state !== 'stands' && !this.strays.has(one.record.latest)) continue;
      one.wasReported = true;
      one.dueAt = Math.min(one.dueAt, (one.lookedAt ?? -Infinity) + LOOK_MS.open);
    }
    for (const { conclusion } of tracked) {
      const behind = cases.filter(({ record }) => conclusion.symptoms.includes(record.key));
      const byPod = inTurns(groupBy(behind, ({ record }) => localEndOf(record)));
      for (const one of byPod.slice(0, FLOWS_FOR_A_FINDING)) {
        one.speaks = true;
        one.wasReported ||=
          isSettled(one) && raised.some((entry) => entry.conclusion === conclusion && !entry.isFading);
        one.dueAt = Math.min(one.dueAt, (one.lookedAt ?? 0) + LOOK_MS.open);
      }
    }
    for (const one of passed) one.wasReported = false;
    doubtWhatStaysDown(cases);
    cases.forEach(doubtWhatFailsAnew);
  }

  private inEvidence(now: number): FlowCase[] {
    const open = [...this.cases.values()].filter(({ speaks, openUntil }) => speaks || now < openUntil);
    const [speaking, others] = [open.filter(({ speaks }) => speaks), open.filter(({ speaks }) => !speaks)];
    const byPod = inTurns(groupBy(others, ({ record }) => localEndOf(record)));
    return [...speaking, ...byPod].slice(0, TRAFFIC_LIMITS.failing);
  }

  private async inquire(all: FlowRecord[], now: number): Promise<void> {
    // A flow that has fallen silent has nothing new to say, but if a finding rests on it, its pods may have gone.
    const isDue = ({ dueAt, speaks, record }: FlowCase): boolean =>
      now >= dueAt && (speaks === true || now - record.latest.at < PASSING_MS);
    // Those under way come first, and then each pod's in turn, so that no number of failures starves a finding.
    const urgency = ({ speaks, openUntil }: FlowCase): number => Number(speaks === true || now < openUntil);
    const waiting = [...this.cases.values()].filter(isDue).sort((a, b) => urgency(b) - urgency(a) || a.dueAt - b.dueAt);
    const due = inTurns(groupBy(waiting, ({ record }) => localEndOf(record))).slice(0, MOST_AT_ONCE);
    if (due.length === 0) return;
    const isAnsweredHere = ({ latest }: FlowRecord): boolean =>
      all.some(({ answered }) => answered && goToSamePlace(answered, latest));
    for (const one of due) one.wasAnsweredHere ||= isAnsweredHere(one.record);
    this.isAsking = true;
    const answers = await this.inquiry.about(
      due.map(({ record, worked, wasReported, wasAnsweredHere }) => ({
        record,
        hasLocalContrast: worked !== undefined || wasReported === true || wasAnsweredHere === true,
      })),
    );
    this.isAsking = false;
    const failingProbes = this.failingProbes(performance.now());
    due.forEach((one, index) => answers[index] && this.take(one, answers[index], failingProbes, now));
  }

  private take(
    one: FlowCase,
    { words, names = one.names }: InquiryAnswer,
    failingProbes: Handshake[],
    askedAt: number,
  ): void {
    const now = performance.now();
    const isKept = ({ node, at }: FlowCase['words'][number]): boolean =>
      now - at < WORD_MS && !words.some((word) => word.node === node);
    Object.assign(one, {
      names,
      words: [...words, ...one.words.filter(isKept)],
      lookedAt: askedAt,
      failedAt: one.record.latest.at,
    });
    const flow = this.flowOf(one, failingProbes, now);
    const kind = classify(flow, this.prober.inventory, Date.now());
    // The API, or the agent on the server's node, may only be yet to answer.
    const { node } = this.prober.inventory;
    const isKnown = names !== undefined && (flow.atServer !== undefined || (serverNodeOf(names) ?? node) === node);
    if (!kind && isKnown && !flow.probesFailToo) this.rechecks.dismiss(one.record.latest);
    takeKind(one, kind, this.cases.values());

    // A contrast can take a while to build up. After that, looks get rarer for as long as nothing comes of them.
    const isYoung = askedAt - (one.namedAt ?? 0) < YOUNG_MS && now - one.record.latest.at < PASSING_MS;
    // A change to a policy or a Service can make a fault of what the node has rightly stopped so far.
    const soonerMs = Math.max(LOOK_MS.stopped, LOOK_MS.forEachNode * this.prober.inventory.nodeCount);
    const mostMs = Math.min(LOOK_MS.most, one.record.latest.reached === 'node' ? soonerMs : Infinity);
    one.gapMs = one.speaks || (kind && isYoung) ? LOOK_MS.open : Math.min(2 * one.gapMs, mostMs);
    one.dueAt = askedAt + one.gapMs;
    one.openUntil = kind ? now + TRIAL_MS : 0;
  }

  /** The agents' own probes that keep failing. */
  private failingProbes(now: number): Handshake[] {
    const { controlPlane } = this.prober.inventory;
    const fails = ({ latest, failure, answered, times }: FlowRecord): boolean =>
      failure !== undefined &&
      now - latest.at < PROBES_FAIL.withinMs &&
      // A policy may always have kept the nodes out.
      (latest.origin !== 'node' || answered !== undefined) &&
      this.isOwn(latest) &&
      // A node's address may be that of any of its clients.
      !(latest.origin === 'network' && controlPlane.some(({ addresses }) => addresses.includes(latest.client))) &&
      attemptsOf(times, now, PROBES_FAIL.withinMs).failed.length >= PROBES_FAIL.times;
    return [...this.table.flows.values()].filter(fails).map(({ latest }) => latest);
  }

  private flowOf(one: FlowCase, failingProbes: Handshake[], now: number): FailingFlow {
    const probesFailToo = failingProbes.some((probe) => goToSamePlace(probe, one.record.latest));
    return { ...failingFlowOf(one, this.source.share(), now), probesFailToo };
  }
}
