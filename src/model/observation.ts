import * as v from 'valibot';
import { failureDetailsSchema } from './check.ts';
import { amount, flag, name, text, word } from './schema-parts.ts';
import { FAMILIES, PROTOCOLS, REASONS, VARIANTS, type Reason } from './terms.ts';

/** One probe. It passed if it has no reason. */
export interface Attempt {
  /** When it started, in milliseconds on this agent's monotonic clock. */
  at: number;
  reason?: Reason;
  /** It passed, and took far longer than it should. */
  slow?: true;
}

/** How slow the slow probes of a check were. */
export const slownessSchema = v.object({ worstMs: amount, usualMs: amount });
export type Slowness = v.InferOutput<typeof slownessSchema>;

export const observedFailureSchema = v.object({
  reason: v.picklist(REASONS),
  message: text(200),
  details: v.optional(failureDetailsSchema),
});

/** The part of an observation that seldom changes. */
export const observedCheckSchema = v.object({
  key: text(1200),
  /** The node and the agent that sent the probes. */
  source: name,
  variant: v.picklist(VARIANTS),
  path: word,
  target: name,
  /** A peer does not report these two, so they are empty and 0 in its observations. */
  address: name,
  port: amount,
  protocol: v.picklist(PROTOCOLS),
  family: v.picklist(FAMILIES),
  /** False for what can only support or refute a finding, such as ICMP. */
  canRaiseFinding: v.boolean(),
  /** The node that the target is on. */
  node: v.optional(name),
  role: v.optional(word),
  /** It goes straight to that node's pod agent. */
  toPod: flag,
  /** What its path lets diagnosis know of the probe. */
  params: v.optional(v.record(v.string(), v.union([name, amount]))),
  budget: v.optional(word),
  /** The check was added for diagnosis, and is in no ratio. */
  temporary: flag,
  /** No probe of it has ever passed, as far as its agent knows. */
  neverPassed: flag,
  /** Nor has any check of its kind, for any agent; or the user has said that such a firewall is meant. */
  mayBeClosed: flag,
  /** Its target's NetworkPolicies are being read, and may account for its failures. */
  awaitsPolicies: flag,
});
export type ObservedCheck = v.InferOutput<typeof observedCheckSchema>;

/** The recent probes of one check, by this agent, the node's other agent or a peer. */
export interface Observation extends ObservedCheck {
  /** Oldest first. Empty if the check has not run yet. */
  attempts: readonly Attempt[];
  /** A typical recent failure. */
  failure?: v.InferOutput<typeof observedFailureSchema>;
  /** Set while it has slow probes. A peer does not report it. */
  slowness?: Slowness;
}

/** A node's statement that it has found a cause on itself. `causeCode` is the cause's name, as `nameCode` hashes it. */
export const claimSchema = v.object({ node: name, causeCode: amount });
export type Claim = v.InferOutput<typeof claimSchema>;

/** A node's word that this agent of its has probed at that time or later, and that it has claimed all it has found. */
export const lookSchema = v.object({ node: name, variant: v.picklist(VARIANTS), at: v.pipe(v.number(), v.finite()) });
export type Look = v.InferOutput<typeof lookSchema>;
