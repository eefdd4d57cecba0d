import * as v from 'valibot';
import type { Endpoint } from './address.ts';
import { amount, list, maybe, text, word } from './schema-parts.ts';
import type { Discard, Protocol, Reason, Variant } from './terms.ts';

export interface Identity {
  node: string;
  variant: Variant;
}

/** What a probe is told besides its address. Each path has a type of its own for that. */
export interface Probe {
  kind: string;
}

/** Over TCP or UDP. */
export interface EchoProbe {
  kind: 'echo';
  expect: Identity;
  /** Over UDP, leave from this port, to repeat an earlier flow. */
  sourcePort?: number;
  askForReport?: true;
  /** The peer is known to take a request that is only as long as its own reply. */
  isShort?: true;
}

export const isEchoProbe = (probe: Probe): probe is EchoProbe => probe.kind === 'echo';

/** Over TCP or UDP. With `expect` empty, any address will do; else one of them must be in the answer. */
export interface DnsProbe {
  kind: 'dns';
  name: string;
  type: 'A' | 'AAAA';
  expect: string[];
}

/** The port is 0 for ICMP. */
export interface ProbeAddress extends Endpoint {
  protocol: Protocol;
}

/** What a responder says of itself, besides who it is. */
export interface EchoPayload {
  leaving: boolean;
  /** Opaque to the echo; at most `MAX_NOTE_BYTES`. */
  note: Uint8Array;
  /** Opaque too, and longer. It is sent only when asked for. */
  report?: Uint8Array;
}

export const MAX_NOTE_BYTES = 96;

/** What a bulk transfer sends each way: enough for the window to grow until the kernel sends its largest bursts. */
export const BULK_BYTES = 128 << 10;

export interface Success {
  ok: true;
  durationMs: number;
  /** The part of it that the TCP handshake took, which only the kernels have a hand in. */
  connectMs?: number;
  /** For so long the agent was busy or starved meanwhile, and may have left the answer waiting. */
  ownDelayMs?: number;
  /** `durationMs` is no latency: the agent stalled meanwhile, or a `mustFail` check failed as it should. */
  untimed?: true;
  /** A `mustFail` check was refused, as it would be by an open way to a port where nothing listens. */
  refused?: true;
  echo?: EchoPayload;
  /** Epoch milliseconds, from `readyz`. */
  certificateExpiry?: number;
}

/** What diagnosis needs to know of a failure, beyond its reason. */
export const failureDetailsSchema = v.object({
  /** With `not_ready`: the `/readyz` checks that failed. */
  failedChecks: maybe(list(text(100), 20)),
  /** With `http_status`. */
  status: maybe(amount),
  /** With `dns_rcode`, as `NXDOMAIN`. */
  rcode: maybe(word),
  /** For a lookup through the search list: the domain at which it went wrong. */
  searchDomain: maybe(text(253)),
  /** With `too_big`: the size of the largest IP packet that passed. */
  largestPacket: maybe(amount),
  /** With a UDP echo that timed out: the port that it was sent from. */
  sourcePort: maybe(amount),
});
export type FailureDetails = v.InferOutput<typeof failureDetailsSchema>;

export interface Failure {
  ok: false;
  reason: Reason;
  /** In words for an operator, at most 200 characters, with no control characters and no secrets. */
  message: string;
  details?: FailureDetails;
  /** The failure may be, or is, no fault of the network. */
  discard?: Discard;
  /** The agent lacks a permission that the probe needs. */
  forbidden?: true;
  /** With `awaitsLateAnswer`, after a deadline: how the probe ended when it was given more time. */
  late?: PromiseLike<Outcome>;
  /** It would have been given more time, but too many probes were waiting already. */
  gaveUpEarly?: true;
}

export type Outcome = Success | Failure;
