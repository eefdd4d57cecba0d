// One failing flow that the host agent is looking into, and how it goes into the evidence.
import { hostPort } from '../model/address.ts';
import type { FlowNames } from '../model/flow-names.ts';
import type { Handshake } from '../model/handshake.ts';
import { TRAFFIC_LIMITS, type FailingFlow, type FlowExit, type WorkloadFlow } from '../model/traffic.ts';
import { podOf, type FlowKind } from '../paths/workloads/classify.ts';
import { attemptsOf, failuresOf, type FailureRun, type FlowRecord } from '../traffic/flow-table.ts';
import { serverNodeOf, type HeardWord } from './traffic-inquiry.ts';

/** A Service proxy has followed a change in the API within the first time, and the API a pod's end within the second. */
const SETTLE_MS = { rules: 14_000, pods: 7000 };
/** A shorter outage is ridden out. */
const LEAST_SPAN_MS = 12_000;
/** A node that sees this share of the attempts misses five in a row once in a million times. */
const SURE_SHARE = 0.937;

/** Times are on the monotonic clock. */
export interface FlowCase {
  record: FlowRecord;
  failure: FailureRun;
  worked: Handshake | undefined;
  words: HeardWord[];
  names?: FlowNames;
  kind?: FlowKind;
  meaning?: string;
  /** When it was first found to have this meaning, and when it was last looked at. */
  namedAt?: number;
  lookedAt?: number;
  /** That of its Service at `namedAt`. */
  revision?: number;
  /** Its latest failure before that look. */
  failedAt?: number;
  dueAt: number;
  gapMs: number;
  /** Until then it is in the evidence, and for as long as it `speaks` for a conclusion. */
  openUntil: number;
  speaks?: boolean;
  wasReported?: boolean;
  /** Its failing requests have been seen to leave the node. */
  hasLeft?: boolean;
  /** Any client on this node has had an answer from its server. */
  wasAnsweredHere?: boolean;
}

const isOfRule = (kind: FlowKind | undefined): boolean =>
  kind === 'stale_rule' || kind === 'no_rule' || kind === 'host_port';

export function isSettled(one: FlowCase): boolean {
  const { record, failure, kind, namedAt = Infinity, lookedAt = 0, failedAt = 0 } = one;
  const sinceNamedMs = Math.min(lookedAt, record.latest.at) - namedAt;
  if (one.wasReported) return true;
  if (kind === 'inside' || kind === 'outside')
    return sinceNamedMs >= SETTLE_MS.pods && record.latest.at - failure.since >= LEAST_SPAN_MS;
  // Only a look after a failure shows that the API said the same at that time.
  return sinceNamedMs >= SETTLE_MS.rules && failedAt - namedAt >= SETTLE_MS.pods;
}

/** What must stay the same while a flow settles. */
function meaningOf({ kind, names, record, failure }: FlowCase): string {
  const { key, answered, latest } = record;
  if (!isOfRule(kind))
    return [kind, key, latest.origin === 'pod' && podOf(names?.client)?.name, podOf(names?.server)?.name].join();
  // Endpoints that come and go give each failure a new reason. One that has gone for good is none of those.
  const failedAt = failuresOf(record);
  const hasPaused = failedAt.some((at, index) => at - (failedAt[index - 1] ?? at) > SETTLE_MS.rules);
  const mayHaveComeBack = hasPaused || (answered?.at ?? 0) > failure.since || latest.outcome === 'misdirected';
  const mayFlap =
    mayHaveComeBack || names?.service?.backend === 'not_ready' || (!latest.backend && latest.outcome === 'refused');
  return [kind, hostPort(latest.destination), latest.backend?.address, mayFlap && names?.service?.revision].join();
}

/** Files what a look has made of the flow. A wrong rule is the same for all its clients, however briefly each one lives. */
export function takeKind(one: FlowCase, kind: FlowKind | undefined, others: Iterable<FlowCase>): void {
  const { lookedAt = 0 } = one;
  const revision = one.names?.service?.revision;
  // Whatever else has changed, the rule has been wrong for as long as its endpoints have stayed the same.
  const isSameRule = isOfRule(kind) && kind === one.kind && revision !== undefined && revision === one.revision;
  if (kind ? one.kind && kind !== one.kind : !one.speaks) one.wasReported = false;
  one.kind = kind ?? (one.wasReported ? one.kind : undefined);
  const meaning = meaningOf(one);
  if (isSameRule) one.meaning = meaning;
  if (meaning === one.meaning) return;
  const same = [...others].filter(
    (other) => other.meaning === meaning && lookedAt - (other.lookedAt ?? 0) < SETTLE_MS.rules,
  );
  one.meaning = meaning;
  one.namedAt = Math.min(lookedAt, ...same.map(({ namedAt = Infinity }) => namedAt));
  one.revision = one.namedAt === lookedAt ? revision : undefined;
}

/** The API has said that the node's rule sends this flow to what is not its destination's. */
export const leadsAstray = ({ kind, names }: FlowCase): boolean =>
  isOfRule(kind) && (names?.service ? names.service.backend === 'absent' : names?.hostPort?.isBackend === false);

/** It failed every time, and is now answered. */
function hasRecovered({ record: { answered, latest, times }, failure }: FlowCase): boolean {
  return (answered?.at ?? 0) > latest.at && !times.some((time) => time > failure.since && time < latest.at);
}

/** Outside servers that stop together show a lost way out. Once one answers again, the others need a proof of their own. */
export function doubtWhatStaysDown(cases: FlowCase[]): void {
  const outside = cases.filter(({ kind, wasReported }) => kind === 'outside' && wasReported);
  const addressOf = ({ record }: FlowCase): string => record.latest.destination.address;
  const answering = outside.filter(hasRecovered).map(addressOf);
  if (answering.length === 0) return;
  for (const one of outside) one.wasReported = answering.includes(addressOf(one));
}

/**
 * A finding vouches for a flow that has never worked only while that fails as it did. One that was lost beyond the node,
 * and now stops on it, may never have been allowed.
 */
export function doubtWhatFailsAnew(one: FlowCase): void {
  const { reached } = one.record.latest;
  one.hasLeft ||= reached === 'network';
  if (one.hasLeft && reached === 'node' && !one.worked) one.wasReported = false;
}

const exitOf = ({ reached, device, masqueraded }: Handshake): FlowExit => ({ reached, device, masqueraded });

export function workingFlowOf({ key, latest, times }: FlowRecord, now: number): WorkloadFlow {
  const { protocol, origin, client, destination, backend } = latest;
  return { key, protocol, origin, client, destination, backend, ...exitOf(latest), ...attemptsOf(times, now) };
}

/**
 * How surely the server's node would have seen an attempt, for each that this node saw. A node that samples can miss
 * several in a row by chance, so its silence says less than its share.
 */
function weightOfWord(itsShare: number, ownShare: number): number {
  return Math.min(1, Math.log(1 - Math.min(itsShare, SURE_SHARE)) / Math.log(1 - SURE_SHARE) / ownShare) || 0;
}

/** `share` is that of all attempts which this node sees. */
export function failingFlowOf(one: FlowCase, share: number, now: number): FailingFlow {
  const { record, failure, worked, words, names, wasReported } = one;
  const ofServer = words.find(({ node }) => node === serverNodeOf(names));
  const elsewhere = words
    .filter(({ passed, failed }) => passed.length + failed.length > 0)
    .map(({ node, at, passed, failed, outage }) => {
      const older = (age: number): number => Math.round(age + now - at);
      return {
        node,
        passed: passed.map(older),
        failed: failed.map(older),
        outage: outage && { workedMs: older(outage.workedMs), failingMs: older(outage.failingMs) },
      };
    });
  return {
    ...workingFlowOf(record, now),
    outcome: record.latest.outcome,
    mayHaveReached: record.latest.mayHaveReached,
    failingMs: Math.round(now - failure.since),
    isOneSocket: failure.isOneSocket,
    worked: worked && {
      ageMs: Math.round(now - worked.at),
      wasTranslated: worked.backend !== undefined,
      ...exitOf(worked),
    },
    isSettled: isSettled(one),
    wasReported,
    isNewToNode: !worked && !one.wasAnsweredHere,
    names,
    elsewhere: elsewhere.slice(0, TRAFFIC_LIMITS.peers),
    atServer: ofServer && { ...ofServer.incoming, sees: weightOfWord(ofServer.share, share) },
  };
}
