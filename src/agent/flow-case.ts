// One failing flow that the host agent is looking into, and how it goes into the evidence.
import type { FlowNames } from '../model/flow-names.ts';
import type { Handshake } from '../model/handshake.ts';
import { TRAFFIC_LIMITS, type FailingFlow, type FlowExit, type WorkloadFlow } from '../model/traffic.ts';
import { podOf, type FlowKind } from '../paths/workloads/classify.ts';
import { attemptsOf, type FailureRun, type FlowRecord } from '../traffic/flow-table.ts';
import { serverNodeOf, type HeardWord } from './traffic-inquiry.ts';

/** A Service proxy has followed a change in the API within the first time, and the API a pod's end within the second. */
const SETTLE_MS = { rules: 14_000, pods: 7000 };
/** A shorter outage is ridden out. */
const LEAST_SPAN_MS = 12_000;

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
  dueAt: number;
  gapMs: number;
  /** Until then it is in the evidence, and for as long as it `speaks` for a conclusion. */
  openUntil: number;
  speaks?: boolean;
  wasReported?: boolean;
}

export function isSettled({
  record: { latest },
  failure,
  kind,
  namedAt = Infinity,
  lookedAt = 0,
  wasReported,
}: FlowCase): boolean {
  const settleMs = kind === 'inside' || kind === 'outside' ? SETTLE_MS.pods : SETTLE_MS.rules;
  const hasLasted = Math.min(lookedAt, latest.at) - namedAt >= settleMs && latest.at - failure.since >= LEAST_SPAN_MS;
  return wasReported === true || hasLasted;
}

/** What must stay the same while a flow settles. */
export function meaningOf({ kind, names, record: { answered, latest }, failure }: FlowCase): string {
  // Where only some attempts fail and their backends are not seen, each change of the Service may be a new reason.
  const isSpread = !latest.backend && (answered?.at ?? 0) > failure.since;
  return [
    kind,
    latest.origin === 'pod' && podOf(names?.client)?.name,
    kind !== 'stale_rule' && kind !== 'host_port' && podOf(names?.server)?.name,
    isSpread && names?.service?.revision,
  ].join();
}

const exitOf = ({ reached, device, masqueraded }: Handshake): FlowExit => ({ reached, device, masqueraded });

export function workingFlowOf({ key, latest, times }: FlowRecord, now: number): WorkloadFlow {
  const { protocol, origin, client, destination, backend } = latest;
  return { key, protocol, origin, client, destination, backend, ...exitOf(latest), ...attemptsOf(times, now) };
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
    worked: worked && {
      ageMs: Math.round(now - worked.at),
      wasTranslated: worked.backend !== undefined,
      ...exitOf(worked),
    },
    isSettled: isSettled(one),
    wasReported,
    names,
    elsewhere: elsewhere.slice(0, TRAFFIC_LIMITS.peers),
    atServer: ofServer && { ...ofServer.incoming, sees: Math.min(1, ofServer.share / share) || 0 },
  };
}
