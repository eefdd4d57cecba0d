import type { Budget, FailureDetails } from './check.ts';
import type { Family, Path, Protocol, Reason, Variant } from './terms.ts';

/** One probe. It passed if it has no reason. */
export interface Attempt {
  /** When it started, in milliseconds on this agent's monotonic clock. */
  at: number;
  reason?: Reason;
  /** It passed, and took far longer than it should. */
  slow?: true;
}

/** How slow the slow probes of a check were. */
export interface Slowness {
  worstMs: number;
  usualMs: number;
}

/** The recent probes of one check, by this agent, the node's other agent or a peer. Plain JSON. */
export interface Observation {
  key: string;
  /** The node and the agent that sent the probes. */
  source: string;
  variant: Variant;
  path: Path;
  target: string;
  /** The node that the target is on. */
  node?: string;
  role?: string;
  /** A peer does not report these two, so they are empty and 0 in its observations. */
  address: string;
  port: number;
  protocol: Protocol;
  family: Family;
  /** False for what can support or refute a finding but never raise one, such as ICMP. */
  canRaiseFinding: boolean;
  /** The check was added for diagnosis, and is in no ratio. */
  temporary?: boolean;
  budget?: Budget;
  /** No probe of it has ever passed, as far as its agent knows. */
  neverPassed?: boolean;
  /** Nor has any check of its kind, for any agent; or the user has said that such a firewall is meant. */
  mayBeClosed?: boolean;
  /** Oldest first. Empty if the check has not run yet. */
  attempts: readonly Attempt[];
  /** A typical recent failure. */
  failure?: { reason: Reason; message: string; details?: FailureDetails };
  /** Set while it has slow probes. A peer does not report it. */
  slowness?: Slowness;
}

/** What a check's latency is a measure of. Undefined where it would measure an agent, or the user's own target. */
export function timedAs({
  path,
  protocol,
  role,
}: Pick<Observation, 'path' | 'protocol' | 'role'>): 'network' | 'dns' | 'api' | undefined {
  if (path === 'node_ip' || path === 'pod') return protocol === 'tcp' && !role ? 'network' : undefined;
  if (path === 'dns' || path === 'dns_endpoint') return protocol === 'udp' && !role ? 'dns' : undefined;
  return path === 'api_endpoint' && role !== 'redirect' ? 'api' : undefined;
}

/** A node's statement that it has found this cause on itself. */
export interface Claim {
  node: string;
  /** The cause's name, as `nameCode` hashes it. */
  causeCode: number;
}
