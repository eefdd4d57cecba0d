// Which failing flows are worth a closer look, and what the node's own table says around them.
import type { Handshake } from '../model/handshake.ts';
import { isSameEndpoint, serverOf, TRAFFIC_LIMITS } from '../model/traffic.ts';
import { isPublicAddress } from '../net/address-set.ts';
import { distinct, groupBy, inTurns } from '../util/groups.ts';
import { endpointKey, failuresOf, lastAttemptOf, localEndOf, type FlowRecord } from './flow-table.ts';

/** Fewer failures of one destination, or in a shorter time, are a blip. */
const LEAST = { failures: 3, inSample: 2, spanMs: 3000, share: 0.15 };
/** A flow that has been silent for this long is no news. */
const RECENT_MS = 60_000;
/** With nobody trying, nothing shows that a fault has ended. Its finding then stands for this long. */
export const UNTRIED_MS = 300_000;
/** A flow has ended if its destination is answered by other ways, and it has missed so many of its own turns. */
const ENDED = { gaps: 3, leastMs: 10_000 };
/** A backend has gone from its rule if it would so rarely miss that many turns. Each failure starts a new chance. */
const MISSED_BY_CHANCE = 0.0001;
const WORKING_OF_A_KIND = 3;
const MOST_OUTSIDE = 10;

const destinationKey = ({ latest }: FlowRecord): string => endpointKey(latest.protocol, latest.destination);

/** What a pod itself refuses is its own matter, unless the node chose that pod. */
const isClosedPort = ({ outcome, reached, backend }: Handshake): boolean =>
  outcome === 'refused' && reached === 'pod' && !backend;

/** For a flow that has never worked. A port that the node sends on to a pod which has gone is unreachable, and not closed. */
export function isPortThatWasNeverOpen(
  { backend, destination, outcome, reached }: Handshake,
  nodeAddresses: string[],
): boolean {
  if (backend) return false;
  return nodeAddresses.includes(destination.address)
    ? outcome !== 'unreachable'
    : outcome === 'refused' && reached === 'network';
}

function failsOften(record: FlowRecord): boolean {
  const since = record.failure?.since ?? Infinity;
  const tried = record.times.filter((time) => Math.abs(time) >= since).length;
  return tried > 0 && failuresOf(record).length >= LEAST.share * tried;
}

/**
 * They are counted by destination and by pod, since a fault spreads its failures over many flows. `share` is that of all
 * attempts which the node sees. It listens more closely only once it has a suspect, so in a sample fewer failures do.
 */
export function suspectsAmong(failing: FlowRecord[], now: number, share = 1): FlowRecord[] {
  const leastFailures = Math.max(LEAST.inSample, Math.round(LEAST.failures * share));
  const candidates = failing.filter(
    (record) => now - record.latest.at < RECENT_MS && !isClosedPort(record.latest) && failsOften(record),
  );
  // A scan tries each destination once.
  const repeating = candidates.filter((record) => record.answered !== undefined || failuresOf(record).length > 1);
  const groups = [...groupBy(candidates, destinationKey), ...groupBy(repeating, localEndOf)].filter((group) => {
    const times = group.flatMap(failuresOf).sort((a, b) => a - b);
    return times.length >= leastFailures && (times.at(-1) ?? 0) - (times[0] ?? 0) >= LEAST.spanMs;
  });
  return distinct(groups.flat());
}

export const isSameDestination = (a: Handshake, b: Handshake): boolean =>
  a.protocol === b.protocol && isSameEndpoint(a.destination, b.destination);

const isSameClient = (a: Handshake, b: Handshake): boolean =>
  a.origin === b.origin && (a.origin === 'network' || a.client === b.client);

/** The last time before its failures that its client was answered at its destination, by whichever backend. */
export function lastWorked({ latest, failure }: FlowRecord, all: FlowRecord[]): Handshake | undefined {
  // An answer is known sooner than a loss, so this one may have begun after the first failure.
  const since = Math.max(failure?.since ?? Infinity, failure?.before?.at ?? 0);
  return all
    .filter((other) => isSameDestination(other.latest, latest) && isSameClient(other.latest, latest))
    .flatMap((other) => [other.answered, other.failure?.before])
    .filter((answered): answered is Handshake => answered !== undefined && answered.at <= since)
    .sort((a, b) => b.at - a.at)[0];
}

/** Whether a backend has gone from its rule, given how often each of the others has answered in its place. */
export function isPassedOver(turns: number[]): boolean {
  const missed = turns.reduce((sum, count) => sum + count, 0);
  return (turns.length / (turns.length + 1)) ** missed < MISSED_BY_CHANCE;
}

function turnsSince({ latest }: FlowRecord, others: FlowRecord[]): number[] {
  const byBackend = groupBy(others, (other) => endpointKey(latest.protocol, serverOf(other.latest)));
  const turnsOf = (same: FlowRecord[]): number[] => same.flatMap(({ times }) => times.filter((at) => at > latest.at));
  return byBackend.map((same) => turnsOf(same).length).filter((count) => count > 0);
}

/**
 * A mended rule sends the client elsewhere, so the flow that failed never gets a success of its own. A backend can also
 * miss its turns by chance, above all in a sample, and that must not end a flow that `isReported`.
 */
export function hasEnded(record: FlowRecord, all: FlowRecord[], now: number, isReported = false): boolean {
  const { latest, times } = record;
  const idleMs = now - latest.at;
  if (idleMs > UNTRIED_MS) return true;
  if (isReported && latest.backend && idleMs >= ENDED.leastMs) {
    const others = all.filter((other) => other !== record && isSameDestination(other.latest, latest));
    const own = others.filter((other) => isSameClient(other.latest, latest));
    if (isPassedOver(turnsSince(record, own))) return true;
    if (!isPassedOver(turnsSince(record, others))) return false;
  }
  const gaps = times.slice(1).map((time, index) => Math.abs(time) - Math.abs(times[index] ?? 0));
  if (idleMs < Math.max(ENDED.leastMs, ENDED.gaps * Math.max(...gaps))) return false;
  // Another client's success speaks for a rule, and not for this client.
  return all.some(
    ({ answered }) =>
      answered &&
      answered.at > latest.at + idleMs / 2 &&
      isSameDestination(answered, latest) &&
      (isSameClient(answered, latest) || latest.backend !== undefined),
  );
}

/** Whether the two go to the same server, or one of them to an unknown backend of the same destination. */
export function goToSamePlace(a: Handshake, b: Handshake): boolean {
  if (a.backend && b.backend) return isSameEndpoint(a.backend, b.backend);
  return isSameDestination(a, b) || isSameEndpoint(serverOf(a), serverOf(b));
}

export const takeSameRule = (a: Handshake, b: Handshake): boolean =>
  a.backend !== undefined && b.backend !== undefined && isSameEndpoint(a.backend, b.backend) && isSameDestination(a, b);

const leavesForInternet = ({ reached, backend, destination }: Handshake): boolean =>
  reached === 'network' && !backend && isPublicAddress(destination.address);

/** The answered flows that say most about where these fail: a few of each that share a part of their way. */
export function workingBeside(failing: FlowRecord[], all: FlowRecord[], now: number): FlowRecord[] {
  // These have the successes of their client at their destination among their own attempts.
  const unseen = failing.filter(({ latest }) => !latest.backend);
  const isCounted = (record: FlowRecord): boolean =>
    failing.includes(record) ||
    unseen.some(({ latest }) => isSameDestination(latest, record.latest) && isSameClient(latest, record.latest));
  const working = all
    .filter((record) => record.answered && now - record.answered.at < RECENT_MS && !isCounted(record))
    .sort((a, b) => lastAttemptOf(b) - lastAttemptOf(a));
  const some = (test: (other: Handshake) => boolean): FlowRecord[] =>
    working.filter(({ latest }) => test(latest)).slice(0, WORKING_OF_A_KIND);
  const ends = distinct(failing.flatMap(({ latest }) => [latest.client, serverOf(latest).address]));
  const hasOutside = failing.some(({ latest }) => isPublicAddress(latest.destination.address));
  const outside = hasOutside ? working.filter(({ latest }) => leavesForInternet(latest)) : [];
  const kinds = [
    ...failing.flatMap(({ latest }) => [
      some((other) => isSameEndpoint(serverOf(other), serverOf(latest))),
      some((other) => isSameDestination(other, latest)),
    ]),
    ...ends.flatMap((address) => [
      some(({ origin, client, reached }) => origin === 'pod' && client === address && reached === 'network'),
      some(({ origin, client, reached }) => origin === 'pod' && client === address && reached !== 'network'),
      some((other) => other.reached === 'pod' && serverOf(other).address === address),
    ]),
    ...groupBy(outside, destinationKey)
      .slice(0, MOST_OUTSIDE)
      .map((group) => group.slice(0, 1)),
  ];
  return distinct(inTurns(kinds)).slice(0, TRAFFIC_LIMITS.working);
}
