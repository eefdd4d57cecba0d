/** What the NetworkPolicies of its namespace leave the pod agent. A direction that none restricts is absent. */
export interface AgentPolicy {
  ingress?: Restriction;
  egress?: Restriction;
}

export interface Restriction {
  /** The names of the policies that select the pod agent. */
  policies: string[];
  allowed: Allowance[];
}

/** The other end of a flow: another pod agent, any other pod, or an address that is no pod's. */
export const PARTIES = ['agent', 'pod', 'address'] as const;
export type Party = (typeof PARTIES)[number];

/** One rule. Where it cannot be told whether the rule covers something, it is taken to. */
export interface Allowance {
  parties: Party[];
  /** Absent for all ports and protocols. */
  ports?: { protocol: string; from: number; to: number }[];
}
