import { type AgentPolicy, PARTIES, type Party, type Restriction } from '../model/policy.ts';
import type { Context } from './context.ts';
import { Mirror } from './mirror.ts';
import {
  type LabelOf,
  type LabelSelector,
  mayCover,
  maySelect,
  type NetworkPolicy,
  policiesIn,
  readNetworkPolicy,
  type RemoteEnd,
  UNKNOWN,
} from './objects/network-policy.ts';

const AGENT_LABELS = new Map<string, string | typeof UNKNOWN>([
  ['app.kubernetes.io/name', 'pathprobe'],
  ['app.kubernetes.io/component', 'pod'],
  ['app.kubernetes.io/instance', UNKNOWN],
]);
const agentLabel: LabelOf = (key) => AGENT_LABELS.get(key);

/** Watched, since a pod agent that a new policy has cut off can no longer ask. */
export function watchPolicies(context: Context): Mirror<NetworkPolicy> {
  const { namespace } = context.settings;
  return new Mirror(context, {
    what: "this namespace's NetworkPolicies",
    needs: `list and watch on networkpolicies.networking.k8s.io in namespace ${namespace}`,
    query: { path: policiesIn(namespace) },
    read: readNetworkPolicy,
  });
}

/** A selector that does not name pathprobe is most likely another release's, so there the usual release name is assumed. */
function selectsAgent(selector: LabelSelector, usualInstance: string): boolean {
  const keys = [...Object.keys(selector.matchLabels), ...selector.matchExpressions.map(({ key }) => key)];
  if (keys.includes('app.kubernetes.io/name')) return maySelect(selector, agentLabel);
  return maySelect(selector, (key) => (key === 'app.kubernetes.io/instance' ? usualInstance : agentLabel(key)));
}

/** What the policies allow the pod agent. */
export function agentPolicy(
  policies: readonly NetworkPolicy[],
  { namespace, name }: Context['settings'],
): AgentPolicy | undefined {
  const ends: Record<Party, RemoteEnd> = {
    agent: { pod: { namespace, labelOf: agentLabel } },
    pod: { pod: { labelOf: () => UNKNOWN } },
    address: { pod: 'none' },
  };
  const restriction = (direction: 'ingress' | 'egress'): Restriction | undefined => {
    const selecting = policies.filter((policy) => policy[direction] && selectsAgent(policy.podSelector, name));
    if (selecting.length === 0) return undefined;
    const allowed = selecting
      .flatMap((policy) => policy[direction] ?? [])
      .map((rule) => ({
        parties: PARTIES.filter((party) => mayCover(rule, ends[party], namespace)),
        ports:
          rule.ports.length > 0
            ? rule.ports.map(({ protocol, from, to }) => ({ protocol: protocol.toLowerCase(), from, to }))
            : undefined,
      }));
    return { policies: selecting.map((policy) => policy.name), allowed };
  };
  const [ingress, egress] = [restriction('ingress'), restriction('egress')];
  return ingress || egress ? { ingress, egress } : undefined;
}
