// Whether NetworkPolicies allow one flow. What cannot be known is taken to match, so that a denial is certain.
import { distinct } from '../util/groups.ts';
import {
  labelsIn,
  mayCover,
  maySelect,
  type NetworkPolicy,
  type NetworkPolicyRule,
  type RemoteEnd,
} from './objects/network-policy.ts';
import type { Pod } from './objects/pod.ts';

export interface FlowEnd {
  address: string | undefined;
  /** Undefined if it may be any pod, or none. */
  pod: Pod | 'outside' | undefined;
  /** Of the pod's namespace. Undefined if they could not be read. */
  namespaceLabels?: Record<string, string>;
  policies?: NetworkPolicy[];
  /** The node whose own address this is. */
  node?: string;
  /** Known to be neither a node's address nor in the pods' range. */
  isBeyondCluster?: boolean;
}

/** As a policy sees it: after a Service's translation. */
export interface PolicyFlow {
  from: FlowEnd;
  to: FlowEnd;
  /** Undefined if it could be any. */
  port: number | undefined;
  protocol: string;
}

/** For each end, the policies that select it, if none of them allows the flow. As NAMESPACE/NAME. */
export interface Denial {
  egress: string[];
  ingress: string[];
}

function asRemote({ address, pod, namespaceLabels }: FlowEnd): RemoteEnd {
  if (pod === undefined) return { address };
  // To most plugins, a pod on its node's network is that node.
  if (pod === 'outside' || pod.hostNetwork) return { address, pod: 'none' };
  return { address, pod: { labelOf: labelsIn(pod.labels), namespace: pod.namespace, namespaceLabels } };
}

function mayOpen(range: NetworkPolicyRule['ports'][number], { protocol, port, to: { pod } }: PolicyFlow): boolean {
  if (range.protocol !== protocol) return false;
  if (port === undefined) return true;
  if (range.name === undefined || pod === undefined) return range.from <= port && port <= range.to;
  // A name stands for a port of the receiving pod.
  return (
    pod !== 'outside' &&
    pod.ports.some((own) => own.name === range.name && own.port === port && own.protocol === protocol)
  );
}

export function policiesSelecting({ pod, policies = [] }: FlowEnd, direction: keyof Denial): NetworkPolicy[] {
  if (typeof pod !== 'object' || pod.hostNetwork) return [];
  return policies.filter((policy) => policy[direction] && maySelect(policy.podSelector, labelsIn(pod.labels)));
}

export const selectsNamespaces = ({ policies = [] }: FlowEnd): boolean =>
  policies
    .flatMap(({ ingress = [], egress = [] }) => [...ingress, ...egress])
    .some(({ peers }) => peers.some(({ namespaceSelector }) => namespaceSelector));

function denying(direction: keyof Denial, flow: PolicyFlow, seenAs = asRemote): string[] {
  const [own, other] = direction === 'ingress' ? [flow.to, flow.from] : [flow.from, flow.to];
  const { pod } = own;
  if (typeof pod !== 'object') return [];
  const selecting = policiesSelecting(own, direction);
  const isAllowed = selecting
    .flatMap((policy) => policy[direction] ?? [])
    .some(
      (rule) =>
        mayCover(rule, seenAs(other), pod.namespace) &&
        (rule.ports.length === 0 || rule.ports.some((range) => mayOpen(range, flow))),
    );
  return isAllowed ? [] : selecting.map(({ name }) => `${pod.namespace}/${name}`);
}

/** No policy keeps a pod from itself, or its own node from it. */
function isExempt({ from, to }: PolicyFlow): boolean {
  if (/^(127\.|::1$)/.test(to.address ?? '') && typeof to.pod !== 'object') return true;
  if (typeof to.pod !== 'object') return false;
  if (typeof from.pod !== 'object') return from.node === to.pod.node;
  if (from.pod.hostNetwork) return from.pod.node === to.pod.node;
  return from.pod.namespace === to.pod.namespace && from.pod.name === to.pod.name;
}

export function denialOf(flow: PolicyFlow): Denial | undefined {
  if (isExempt(flow)) return undefined;
  const denial = { egress: denying('egress', flow), ingress: denying('ingress', flow) };
  return denial.egress.length + denial.ingress.length > 0 ? denial : undefined;
}

/** The other way round: what cannot be known is taken not to match. To Cilium, a block covers no pod and no node. */
export function isSurelyAllowed(flow: PolicyFlow): boolean {
  if (isExempt(flow)) return true;
  const known = (end: FlowEnd, other: FlowEnd): FlowEnd =>
    end.pod && (end.namespaceLabels ?? !selectsNamespaces(other)) ? end : { ...end, pod: 'outside' };
  const strictly = (end: FlowEnd): RemoteEnd => ({ ...asRemote(end), isInNoBlock: !end.isBeyondCluster });
  const { from, to } = flow;
  return (
    denying('egress', { ...flow, to: known(to, from) }, strictly).length === 0 &&
    denying('ingress', { ...flow, from: known(from, to) }, strictly).length === 0
  );
}

/** Whether the receiving pod's policies let anyone at all reach the port. */
export const admitsAnyone = (flow: PolicyFlow): boolean =>
  denying('ingress', { ...flow, from: { address: undefined, pod: undefined } }).length === 0;

/** A policy that admits nobody breaks the target for its real clients too, and so excuses nothing. */
export function keepingOut(flows: PolicyFlow[]): string[] {
  const denials = flows.map((flow) => (admitsAnyone(flow) ? (denialOf(flow)?.ingress ?? []) : []));
  return denials.every(({ length }) => length > 0) ? distinct(denials.flat()).sort() : [];
}
