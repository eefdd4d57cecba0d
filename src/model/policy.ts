// Nothing here is lenient: a rule that was dropped would make an allowed flow look denied.
import * as v from 'valibot';
import { amount, name, word } from './schema-parts.ts';

/** The other end of a flow: another pod agent, any other pod, or an address that is no pod's. */
export const PARTIES = ['agent', 'pod', 'address'] as const;
export type Party = (typeof PARTIES)[number];

/** One rule. Where it cannot be told whether the rule covers something, it is taken to. */
const allowance = v.object({
  parties: v.array(v.picklist(PARTIES)),
  /** Absent for all ports and protocols. */
  ports: v.optional(v.array(v.object({ protocol: word, from: amount, to: amount }))),
});

/** `policies` has the names of those that select the pod agent. */
const restriction = v.object({ policies: v.array(name), allowed: v.array(allowance) });
export type Restriction = v.InferOutput<typeof restriction>;

/** What the NetworkPolicies of its namespace leave the pod agent. A direction that none restricts is absent. */
export const policySchema = v.object({ ingress: v.optional(restriction), egress: v.optional(restriction) });
export type AgentPolicy = v.InferOutput<typeof policySchema>;

/** The `target` of cluster DNS. A Service's is its label. */
export const CLUSTER_DNS = 'cluster DNS';

/** `policies` are as NAMESPACE/NAME, and have kept the agent out `since` this epoch time. */
const lockout = v.object({ policies: v.array(name), since: amount });
export type Lockout = v.InferOutput<typeof lockout>;

/**
 * Which of this node's agents a target's own NetworkPolicies keep out, while they admit other clients. `readAt` is in
 * epoch milliseconds, and 0 before the first answer. `forbidden`: the agent has no right to read them.
 */
export const targetPolicySchema = v.object({
  target: name,
  readAt: amount,
  host: v.optional(lockout),
  pod: v.optional(lockout),
  forbidden: v.optional(v.boolean()),
  /** The cluster has a plugin's own kinds of policy, which cannot be read. Only for a Service. */
  hasOtherKinds: v.optional(v.boolean()),
});
export type TargetPolicy = v.InferOutput<typeof targetPolicySchema>;
