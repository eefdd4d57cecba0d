import type { AgentPolicy, Restriction } from '../model/policy.ts';
import type { Context } from './context.ts';
import { Mirror } from './mirror.ts';
import { inNamespace } from './objects/fields.ts';
import { policyReader, type NetworkPolicy } from './objects/network-policy.ts';

/** Watched, since a pod agent that a new policy has cut off can no longer ask. */
export function watchPolicies(context: Context): Mirror<NetworkPolicy> {
  const { namespace } = context.settings;
  return new Mirror(context, {
    what: "this namespace's NetworkPolicies",
    needs: `list and watch on networkpolicies.networking.k8s.io in namespace ${namespace}`,
    query: { path: inNamespace('/apis/networking.k8s.io/v1', namespace, 'networkpolicies') },
    read: policyReader(context.settings),
  });
}

export function agentPolicy(policies: readonly NetworkPolicy[]): AgentPolicy | undefined {
  const restriction = (direction: 'ingress' | 'egress'): Restriction | undefined => {
    const selecting = policies.filter((policy) => policy[direction]);
    if (selecting.length === 0) return undefined;
    return {
      policies: selecting.map(({ name }) => name),
      allowed: selecting.flatMap((policy) => policy[direction] ?? []),
    };
  };
  const [ingress, egress] = [restriction('ingress'), restriction('egress')];
  return ingress || egress ? { ingress, egress } : undefined;
}
