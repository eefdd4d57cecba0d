import * as v from 'valibot';
import type { Endpoint } from './address.ts';
import { amount, list, maybe, text, word } from './schema-parts.ts';
import type { HttpMethod } from './settings.ts';
import type { Discard, Family, Path, Protocol, Reason, Variant } from './terms.ts';

export interface Identity {
  node: string;
  variant: Variant;
}

export type Probe =
  | { kind: 'connect' }
  /** Over the check's protocol, TCP or UDP. */
  | {
      kind: 'echo';
      expect: Identity;
      /** Over UDP, leave from this port, to repeat an earlier flow. */
      sourcePort?: number;
      askForReport?: true;
    }
  | { kind: 'mtu'; expect: Identity }
  | { kind: 'icmp' }
  | { kind: 'readyz' }
  /** Over the check's protocol. With `expect` empty, any address will do; else one of them must be in the answer. */
  | { kind: 'dns'; name: string; type: 'A' | 'AAAA'; expect: string[] }
  /** The same over UDP, where only a wrong answer is a failure. */
  | { kind: 'dns_fresh'; name: string; type: 'A' | 'AAAA'; expect: string[] }
  | { kind: 'dns_pair'; name: string }
  | { kind: 'dns_upstream' }
  | { kind: 'bulk'; expect: Identity }
  | { kind: 'idle'; expect: Identity; seconds: number }
  /**
   * Reads a byte of a pod's log, which the API server fetches from the kubelet. With `apiServer`, the check's address
   * is the kubelet's own, and the log is read only if a connect fails.
   */
  | { kind: 'kubelet'; namespace: string; pod: string; apiServer?: Endpoint }
  /** With `expectStatus` empty, any 2xx will do. */
  | {
      kind: 'http';
      url: string;
      method?: HttpMethod;
      /** By their names in lower case. The values may be secrets. */
      headers?: Record<string, string>;
      expectStatus: number[];
      /** The body must contain it. */
      expectText?: string;
      caFile: string | undefined;
    };

/** All that a probe needs to know. */
export interface ProbeTarget {
  /** A host name only where the user gave one. */
  address: string;
  /** 0 for ICMP. */
  port: number;
  protocol: Protocol;
  family: Family;
  probe: Probe;
  /** Of a name's addresses only the first is tried, so that a failure there is not made good by another. */
  firstAddressOnly?: boolean;
  /** Passes when the target cannot be reached. */
  mustFail?: boolean;
  /** The deadline of each step, in place of the agent's own. */
  timeoutMs?: number;
}

/** What a check is, where its path alone does not say. */
export type Role = 'in_service' | 'off_service' | 'balancer' | 'redirect' | 'kubelet' | 'user' | 'flow';

/** Shared targets, each with a limit for the whole cluster; and bulk transfers, with a limit for each agent. */
export const BUDGETS = ['apiTls', 'apiConnect', 'dns', 'service', 'bulk'] as const;
export type Budget = (typeof BUDGETS)[number];

export interface Check extends ProbeTarget {
  /** Stays the same for as long as results may be carried over. */
  id: string;
  path: Path;
  target: string;
  /** The node that the target is on. */
  node?: string;
  role?: Role;
  /** The agent that must answer, by its `instance`. */
  instance?: string;
  intervalMs: number;
  /** The shortest interval that its budget would allow. */
  leastIntervalMs?: number;
  cron?: string;
  budget?: Budget;
  /** Its place in a rota, from 0 to 1. The checks of the rota are spread over their interval, and never overlap. */
  turn?: number;
  /** After its deadline the probe goes on listening, to tell a slow way from a dead one. */
  awaitsLateAnswer?: boolean;
  /** When the API last listed the target, in epoch milliseconds. It may have been taken away since. */
  listedAt?: number;
  /** The DNS replicas that may answer it. */
  replicas?: string[];
  /** It takes milliseconds of CPU, which must not show in the latency of other checks. */
  heavy?: boolean;
  /** A probe that takes this long will probably fail, so the next one need not wait for it. */
  slowAfterMs?: number;
  /**
   * `ratio` counts in the ratios. `evidence` feeds diagnosis alone. `optional` looks for something that may
   * well not exist, so its failure is no news.
   */
  use: 'ratio' | 'evidence' | 'optional';
  /** Failures are excused until the first success, or this time on the monotonic clock. */
  graceUntil?: number;
  /** The NetworkPolicies that select the pod agent and do not allow this. They may not be enforced. */
  deniedBy?: string[];
}

/** What a responder says of itself, besides who it is. */
export interface EchoNews {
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
  echo?: EchoNews;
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
  /** With `awaitsLateAnswer`, after a deadline: how the probe ended when it was given more time. */
  late?: PromiseLike<Outcome>;
  /** It would have been given more time, but too many probes were waiting already. */
  gaveUpEarly?: true;
}

export type Outcome = Success | Failure;
