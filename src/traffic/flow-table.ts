// The recent handshakes of a node, by flow, in a table of bounded size.
import { hostPort, type Endpoint } from '../model/address.ts';
import type { Handshake } from '../model/handshake.ts';
import { serverOf, TRAFFIC_LIMITS, type FlowAttempts } from '../model/traffic.ts';
import { isPublicAddress } from '../net/address-set.ts';
import { groupBy, inTurns } from '../util/groups.ts';

/** A flow is one client's attempts at one destination that went to one backend. */
const MOST_FLOWS = 2000;
/** So many are left when the table makes room, so that a scan does not have it sorted at each packet. */
const KEPT_FLOWS = 1400;
/** A flow keeps one attempt for each such time. Its attempts then span half a minute, and a burst counts as one. */
const SLOT_MS = 700;
const MOST_WHILE_WELL = 24;
/** A flow that has been answered for this long since its last failure is well again. */
export const RECOVERED_MS = 30_000;
/** A client that has repeated its SYN so many times in a row always does. */
const PATIENT = 4;
const IDLE_MS = 3_600_000;
/** Flows with so many attempts are equally worth keeping, and the latest are kept. */
const REGULAR = 4;

export interface FlowRecord {
  key: string;
  /** Its latest failure while it has one, and else its latest handshake. */
  latest: Handshake;
  /** Its latest that was answered. */
  answered: Handshake | undefined;
  /** When each attempt began, on the monotonic clock. A failure's time is negative. */
  times: number[];
  failure: FailureRun | undefined;
}

export interface FailureRun {
  since: number;
  /** The flow's last answered handshake before it. */
  before: Handshake | undefined;
  isOneSocket: boolean;
  /** How many of its first failures were SYNs that the client repeated. -1 once one was not. */
  repeats: number;
}

export class FlowTable {
  readonly flows = new Map<string, FlowRecord>();

  private readonly failingPorts = new Set<number>();

  add(handshake: Handshake): void {
    const { backend, destination, outcome } = handshake;
    const key = keyOf(handshake, outcome !== 'answered', backend);
    note(this.flows.get(key) ?? this.open(key, handshake), handshake);
    if (outcome !== 'answered') this.failingPorts.add(destination.port);
    if (outcome !== 'answered' || !this.failingPorts.has(destination.port)) return;

    // Had it failed, it might have gone by its client, or not have shown its backend. It speaks for those flows too.
    for (const other of new Set([keyOf(handshake, true, backend), keyOf(handshake, true, undefined)])) {
      const record = other !== key && this.flows.get(other);
      if (!record) continue;
      note(record, handshake);
      if (!record.failure) this.flows.delete(other);
    }
  }

  forgetIdle(now: number): void {
    this.failingPorts.clear();
    for (const record of this.flows.values()) {
      if (now - lastAttemptOf(record) > IDLE_MS) this.flows.delete(record.key);
      else if (record.failure) this.failingPorts.add(record.latest.destination.port);
    }
  }

  private open(key: string, latest: Handshake): FlowRecord {
    if (this.flows.size >= MOST_FLOWS) this.makeRoom();
    const record = { key, latest, answered: undefined, times: [], failure: undefined };
    this.flows.set(key, record);
    return record;
  }

  /** Each pod gets an equal share, so that one which scans or is flooded pushes out only its own flows. */
  private makeRoom(): void {
    const worth = ({ times, answered }: FlowRecord): number => Math.min(times.length, REGULAR) + (answered ? 1 : 0);
    const byWorth = [...this.flows.values()].sort((a, b) => worth(b) - worth(a) || lastAttemptOf(b) - lastAttemptOf(a));
    for (const { key } of inTurns(groupBy(byWorth, localEndOf)).slice(KEPT_FLOWS)) this.flows.delete(key);
  }
}

/** Clients beyond the node are too many to be told apart, unless they fail and may be pods. */
export function keyOf(
  { protocol, origin, client, destination }: Handshake,
  fails: boolean,
  backend: Endpoint | undefined,
): string {
  const from = origin !== 'network' || (fails && !isPublicAddress(client)) ? client : origin;
  return `${protocol} ${from} ${hostPort(destination)}${backend ? ` ${hostPort(backend)}` : ''}`;
}

function note(record: FlowRecord, handshake: Handshake): void {
  const { at, protocol, backend, outcome, repeated, clientPort } = handshake;
  const { failure, times } = record;
  if (outcome === 'answered') {
    record.answered = handshake;
    if (failure && at - record.latest.at > RECOVERED_MS) record.failure = undefined;
    if (!record.failure) record.latest = handshake;
  } else {
    // A connect goes on sending its SYN for two minutes, to the backend that it began with. Only a new one repeats at once.
    if (protocol === 'tcp' && backend && outcome === 'lost' && (failure?.repeats ?? 0) >= PATIENT && !repeated) return;
    record.failure ??= { since: at, before: record.answered, isOneSocket: true, repeats: 0 };
    const { repeats } = record.failure;
    if (outcome === 'lost' && repeats >= 0) record.failure.repeats = repeated ? repeats + 1 : -1;
    if (failure && clientPort !== record.latest.clientPort) failure.isOneSocket = false;
    record.latest = handshake;
  }
  keep(times, outcome === 'answered' ? at : -at, record.failure ? TRAFFIC_LIMITS.attempts : MOST_WHILE_WELL);
}

/** A failure is known later than a success, so attempts come out of order. Of two in one slot, the earlier stays. */
function keep(times: number[], time: number, most: number): void {
  const at = Math.abs(time);
  const slot = Math.floor(at / SLOT_MS);
  const index = times.findLastIndex((other) => Math.floor(Math.abs(other) / SLOT_MS) <= slot);
  const before = Math.abs(times[index] ?? -Infinity);
  if (Math.floor(before / SLOT_MS) !== slot) times.splice(index + 1, 0, time);
  else if (at < before) times[index] = time;
  if (times.length > most) times.splice(0, times.length - most);
}

/** The address on this node that the flow belongs to. */
export const localEndOf = ({ latest }: FlowRecord): string =>
  latest.origin === 'network' ? serverOf(latest).address : latest.client;

export const failuresOf = ({ times, failure }: FlowRecord): number[] =>
  times.filter((time) => time < 0 && -time >= (failure?.since ?? 0)).map((time) => -time);

export const lastAttemptOf = ({ latest, answered }: FlowRecord): number => Math.max(latest.at, answered?.at ?? 0);

export const endpointKey = (protocol: string, { address, port }: Endpoint): string => `${protocol} ${address} ${port}`;

/** As ages, and no more than a document takes. */
export function attemptsOf(times: number[], now: number, withinMs = Infinity): FlowAttempts {
  const agesOf = (sign: number): number[] =>
    times
      .filter((time) => Math.sign(time) === sign)
      .map((time) => Math.max(0, Math.round(now - Math.abs(time))))
      .filter((age) => age <= withinMs);
  return { passed: agesOf(1), failed: agesOf(-1) };
}
