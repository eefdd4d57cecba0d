// Says for both of a node's agents when a finding about real traffic has ended, also one from before the host agent's start.
import { canonicalIp, parseEndpoint } from '../config/addresses.ts';
import { identityOf } from '../engine/explain/cause.ts';
import { CLEAR, RESTART } from '../engine/thresholds.ts';
import type { WatchedEntry } from '../engine/track/holdover.ts';
import type { FlowQuestion, NameFlows } from '../model/flow-names.ts';
import type { Handshake } from '../model/handshake.ts';
import type { Rechecked } from '../model/readings.ts';
import { REPORT_LIMITS, type Finding } from '../model/report.ts';
import { isGone } from '../paths/workloads/classify.ts';
import { markOf, markText, PARTIAL_MARK, readMark } from '../traffic/flow-marks.ts';
import { keyOf } from '../traffic/flow-table.ts';
import { Recheck, type Marked } from '../traffic/recheck.ts';
import { UNTRIED_MS } from '../traffic/suspects.ts';

const CAUSES_OF_RULES = ['service_proxy_broken', 'host_port_broken'];
/** Of one finding: in its Event, and in one question to the API. */
const MOST_FLOWS = 24;
const ASK_MS = 30_000;
/** Diagnosis has seen by then that the flows which stay down are on their own. */
const AFTERMATH_MS = 15_000;

type Named = Pick<Finding, 'cause' | 'subject'>;

interface Entry {
  finding: Finding;
  recheck: Recheck;
  isHearsay: boolean;
  /** This agent's own diagnosis has come to it. */
  wasFound?: boolean;
  passedAt?: number;
  askAt: number;
}

/** For the Event of `finding`, which may be the cluster's where this node's own is a part of it. */
export function marksFor(finding: Named, entries: WatchedEntry[], key: string | undefined): string[] {
  const own = entries.find(
    ({ finding: { cause, subject }, flows }) =>
      flows.length > 0 && cause === finding.cause && [subject, 'cluster'].includes(finding.subject),
  );
  if (!own) return [];
  const marks = own.flows.slice(0, MOST_FLOWS).map((flow) => markText(markOf(flow, key)));
  return own.partial ? [PARTIAL_MARK, ...marks] : marks;
}

export class FlowRechecks {
  /** Both by the findings' identities. */
  private readonly entries = new Map<string, Entry>();
  private readonly endedAt = new Map<string, number>();
  private raised: string[] = [];
  private readonly nameFlows: NameFlows | undefined;
  private readonly key: () => string | undefined;

  constructor(nameFlows: NameFlows | undefined, key: () => string | undefined) {
    this.nameFlows = nameFlows;
    this.key = key;
  }

  get verdicts(): Rechecked[] | undefined {
    const open = this.open.map(({ finding }) => ({ identity: identityOf(finding), goesOn: true }));
    const ended = [...this.endedAt.keys()].map((identity) => ({ identity, goesOn: false }));
    const all = [...open, ...ended].slice(0, REPORT_LIMITS.findings);
    return all.length > 0 ? all : undefined;
  }

  get isUndecided(): boolean {
    return this.open.length > 0;
  }

  /** The whole cluster's findings whose flows fail on this node too. */
  get sharedHere(): Finding[] {
    return this.live
      .filter(({ recheck }) => recheck.scope.isShared && recheck.lastFailureAt > -Infinity)
      .map(({ finding }) => finding);
  }

  /** Returns what the handshake is to count as. */
  take(handshake: Handshake): Handshake {
    if (this.entries.size === 0) return handshake;
    const seen = this.marked(handshake);
    if (handshake.outcome === 'answered' && this.live.some(({ recheck }) => recheck.leadsAstray(seen)))
      seen.handshake = { ...handshake, outcome: 'misdirected' };
    for (const { recheck } of this.live) recheck.take(seen);
    return seen.handshake;
  }

  /** Whether an inherited finding rests on this flow, and that finding `stands` or has `passed`. */
  stateOf(handshake: Handshake): 'stands' | 'passed' | undefined {
    if (this.entries.size === 0) return undefined;
    const seen = this.marked(handshake);
    const behind = [...this.entries.values()].filter(({ recheck }) => recheck.has(seen));
    if (behind.length === 0) return undefined;
    return behind.some(({ passedAt }) => passedAt === undefined) ? 'stands' : 'passed';
  }

  awaitsRuleOf(handshake: Handshake): boolean {
    return this.live.some(({ recheck }) => recheck.scope.isOfRule && recheck.has(this.marked(handshake)));
  }

  dismiss(handshake: Handshake): void {
    for (const { recheck } of this.live) recheck.dismiss(this.marked(handshake));
  }

  /** `raised` are the findings that this agent's own diagnosis has. */
  review(raised: Named[], watched: WatchedEntry[], now: number): void {
    const current = raised.map(identityOf);
    for (const identity of this.raised) this.endedAt.set(identity, now);
    this.raised = current;
    for (const [identity, at] of this.endedAt)
      if (current.includes(identity) || now - at > RESTART.staleMs) this.endedAt.delete(identity);
    for (const one of watched) this.begin(one, now);

    for (const [identity, entry] of this.entries) {
      const { finding, recheck } = entry;
      const ageMs = now - recheck.startedAt;
      entry.wasFound ||= raised.some(
        ({ cause, subject }) => cause === finding.cause && (recheck.scope.isShared || subject === finding.subject),
      );
      if (recheck.hasPassed(now)) entry.passedAt ??= now;
      const goesOn = entry.passedAt === undefined && mayGoOn(entry, now);
      if (goesOn) this.endedAt.delete(identity);
      else if (!current.includes(identity)) this.endedAt.set(identity, now);
      // A node that has only heard of it may be slow to see its own share.
      const lifeMs = entry.wasFound ? RESTART.doubtMs : UNTRIED_MS;
      const isSpent = entry.passedAt === undefined ? !goesOn && ageMs > lifeMs : now - entry.passedAt > AFTERMATH_MS;
      if (isSpent) this.entries.delete(identity);
      else if (goesOn && now >= entry.askAt) void this.dismissDeparted(entry, now);
    }
  }

  private get live(): Entry[] {
    return [...this.entries.values()].filter(({ passedAt }) => passedAt === undefined);
  }

  private get open(): Entry[] {
    const isDecided = (identity: string): boolean => this.endedAt.has(identity) || this.raised.includes(identity);
    return this.live.filter(({ finding }) => !isDecided(identityOf(finding)));
  }

  private marked(handshake: Handshake): Marked {
    return { handshake, mark: markOf(keyOf(handshake, true, handshake.backend), this.key()) };
  }

  private begin({ finding, flows, marks, partial, isInherited, isHearsay }: WatchedEntry, now: number): void {
    const identity = identityOf(finding);
    if (!isInherited || this.entries.has(identity) || this.endedAt.has(identity)) return;
    const awaited = [
      ...flows.map((key) => ({ ...markOf(key, this.key()), key })),
      ...marks.filter((text) => text !== PARTIAL_MARK).map(readMark),
    ];
    if (awaited.length === 0) return;
    const isPartial = flows.length > 0 ? partial : marks.includes(PARTIAL_MARK);
    const scope = {
      isOfRule: CAUSES_OF_RULES.includes(finding.cause),
      isShared: finding.subjectKind === 'cluster',
      isPartial,
      quietMs: isPartial ? CLEAR.watchedLossMs : CLEAR.afterMs,
    };
    this.entries.set(identity, { finding, recheck: new Recheck(awaited, scope, now), isHearsay, askAt: now });
  }

  /** A pod that has gone, as in a reboot, will never show that its fault has ended. A wrong rule outlives its clients. */
  private async dismissDeparted(entry: Entry, now: number): Promise<void> {
    const { recheck } = entry;
    entry.askAt = now + ASK_MS;
    if (recheck.scope.isOfRule) return;
    const asked = recheck.flows
      .flatMap((flow) => questionsOn(flow.key).map((question) => ({ flow, question })))
      .slice(0, MOST_FLOWS);
    const names = (asked.length > 0 && (await this.nameFlows?.(asked.map(({ question }) => question)))) || [];
    const departed = asked.filter((_, index) => isGone(names[index]?.client) || isGone(names[index]?.server));
    recheck.flows = recheck.flows.filter((flow) => !departed.some((one) => one.flow === flow));
  }
}

function mayGoOn({ recheck, wasFound, isHearsay }: Entry, now: number): boolean {
  const { startedAt, lastFailureAt, scope } = recheck;
  if (wasFound) return now - startedAt < RESTART.doubtMs && now - lastFailureAt < scope.quietMs;
  // The node that told of it waits for its rarest caller, and one that has only heard of it may have none.
  const patienceMs = isHearsay && lastFailureAt === -Infinity ? RESTART.unprobedDoubtMs : UNTRIED_MS;
  return now - startedAt < RESTART.longestHoldMs && now - Math.max(startedAt, lastFailureAt) < patienceMs;
}

/** None for a key that names no client. Asked as if from the network, the API names a client on any node. */
function questionsOn(key = ''): FlowQuestion[] {
  const [protocol, from = '', ...ends] = key.split(' ');
  const client = canonicalIp(from);
  const [destination, backend] = ends.map((text) => parseEndpoint(text, 0));
  if (!client || !destination || (protocol !== 'tcp' && protocol !== 'udp')) return [];
  return [{ protocol, client, origin: 'network', destination, backend, notBefore: Date.now() }];
}
