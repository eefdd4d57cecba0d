// One failing flow that the host agent is looking into, and how it goes into the evidence.
import type { FlowNames } from '../model/flow-names.ts';
import type { Handshake } from '../model/handshake.ts';
import { TRAFFIC_LIMITS, type FailingFlow, type FlowExit, type WorkloadFlow } from '../model/traffic.ts';
import { attemptsOf, type FailureRun, type FlowRecord } from '../traffic/flow-table.ts';
import { serverNodeOf, type HeardWord } from './traffic-inquiry.ts';

/** A Service proxy or a network plugin has followed a change in the API by then. */
const SETTLE_MS = 14_000;

/** Times are on the monotonic clock. */
export interface FlowCase {
  record: FlowRecord;
  failure: FailureRun;
  worked: Handshake | undefined;
  words: HeardWord[];
  names?: FlowNames;
  /** When the API first gave these names, and when it was last asked. */
  namedAt?: number;
  lookedAt?: number;
  dueAt: number;
  gapMs: number;
  /** Until then it is in the evidence, and for as long as it `speaks` for a conclusion. */
  openUntil: number;
  speaks?: boolean;
  wasReported?: boolean;
}

export const isSettled = ({ record, namedAt = Infinity, lookedAt = 0, wasReported }: FlowCase): boolean =>
  wasReported === true || Math.min(lookedAt, record.latest.at) - namedAt >= SETTLE_MS;

const exitOf = ({ reached, device, masqueraded }: Handshake): FlowExit => ({ reached, device, masqueraded });

export function workingFlowOf({ latest, times }: FlowRecord, now: number): WorkloadFlow {
  const { protocol, origin, client, destination, backend } = latest;
  return { protocol, origin, client, destination, backend, ...exitOf(latest), ...attemptsOf(times, now) };
}

/** `share` is that of all attempts which this node sees. */
export function failingFlowOf(one: FlowCase, share: number, now: number): FailingFlow {
  const { record, failure, worked, words, names, wasReported } = one;
  const ofServer = words.find(({ node }) => node === serverNodeOf(names));
  const elsewhere = words
    .filter(({ passed, failed }) => passed.length + failed.length > 0)
    .map(({ node, at, passed, failed }) => {
      const older = (age: number): number => Math.round(age + now - at);
      return { node, passed: passed.map(older), failed: failed.map(older) };
    });
  return {
    ...workingFlowOf(record, now),
    outcome: record.latest.outcome,
    failingMs: Math.round(now - failure.since),
    isOneSocket: failure.isOneSocket,
    worked: worked && { ageMs: Math.round(now - worked.at), ...exitOf(worked) },
    wasReported,
    names,
    elsewhere: elsewhere.slice(0, TRAFFIC_LIMITS.peers),
    atServer: ofServer && { ...ofServer.incoming, sees: Math.min(1, ofServer.share / share) || 0 },
  };
}
