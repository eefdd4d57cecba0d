// NetworkPolicies, and what their selectors cover. What cannot be known is taken to match, so that a denial is certain.
import { BlockList } from 'node:net';
import * as v from 'valibot';
import { familyOf } from '../../model/address.ts';
import { reader } from '../api/lists.ts';
import { inNamespace, many, port, text, textsByName } from './fields.ts';

export const Selector = v.object({
  matchLabels: textsByName,
  matchExpressions: many(v.object({ key: v.string(), operator: v.string(), values: many(v.string()) })),
});
const Peer = v.object({
  podSelector: v.nullish(Selector),
  namespaceSelector: v.nullish(Selector),
  ipBlock: v.nullish(v.object({ cidr: text, except: many(v.string()) })),
});
const Port = v.object({ protocol: text, port: v.nullish(v.union([port, v.string()])), endPort: v.nullish(port) });

export type LabelSelector = v.InferOutput<typeof Selector>;

export interface NetworkPolicyRule {
  /** Empty for everyone. */
  peers: v.InferOutput<typeof Peer>[];
  /** Empty for all ports and protocols. A port that has a name could be any number. */
  ports: { protocol: string; from: number; to: number; name?: string }[];
}

/** A direction that it does not restrict is absent. */
export interface NetworkPolicy {
  name: string;
  /** When it was last written, in epoch milliseconds; 0 if it does not say. */
  changedAt: number;
  podSelector: LabelSelector;
  ingress?: NetworkPolicyRule[];
  egress?: NetworkPolicyRule[];
}

const ruleOf = (peers: NetworkPolicyRule['peers'], ports: v.InferOutput<typeof Port>[]): NetworkPolicyRule => ({
  peers,
  ports: ports.map(({ protocol, port: first, endPort }) => ({
    protocol: protocol ?? 'TCP',
    ...(typeof first === 'number'
      ? { from: first, to: endPort ?? first }
      : { from: 1, to: 65_535, name: first ?? undefined }),
  })),
});

export const readNetworkPolicy = reader(
  'a NetworkPolicy',
  v.object({
    metadata: v.object({ name: v.string(), creationTimestamp: text, managedFields: many(v.object({ time: text })) }),
    spec: v.object({
      podSelector: v.nullish(Selector, {}),
      policyTypes: many(v.string()),
      ingress: many(v.object({ from: many(Peer), ports: many(Port) })),
      egress: many(v.object({ to: many(Peer), ports: many(Port) })),
    }),
  }),
  ({
    metadata: { name, creationTimestamp, managedFields },
    spec: { podSelector, policyTypes, ingress, egress },
  }): NetworkPolicy => ({
    name,
    changedAt: Math.max(
      ...[creationTimestamp, ...managedFields.map(({ time }) => time)].map((time) => Date.parse(time ?? '') || 0),
    ),
    podSelector,
    ingress: policyTypes.includes('Ingress') ? ingress.map(({ from, ports }) => ruleOf(from, ports)) : undefined,
    egress: policyTypes.includes('Egress') ? egress.map(({ to, ports }) => ruleOf(to, ports)) : undefined,
  }),
);

export const policiesIn = (namespace: string): string =>
  inNamespace('/apis/networking.k8s.io/v1', namespace, 'networkpolicies');

/** Stands for a label whose value is not known, and which may therefore match. */
export const UNKNOWN = Symbol('unknown');
export type LabelOf = (key: string) => string | typeof UNKNOWN | undefined;

export const labelsIn =
  (labels: Record<string, string>): LabelOf =>
  (key) =>
    Object.hasOwn(labels, key) ? labels[key] : undefined;

export function maySelect({ matchLabels, matchExpressions }: LabelSelector, labelOf: LabelOf): boolean {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions].every(({ key, operator, values }) => {
    const label = labelOf(key);
    if (label === UNKNOWN) return true;
    if (operator === 'Exists' || operator === 'DoesNotExist') return (label !== undefined) === (operator === 'Exists');
    return (label !== undefined && values.includes(label)) === (operator === 'In');
  });
}

export function isWithin(address: string, cidr: string): boolean {
  const [network = '', bits] = cidr.split('/');
  if (familyOf(network) !== familyOf(address)) return false;
  const block = new BlockList();
  try {
    block.addSubnet(network, Number(bits), familyOf(network));
  } catch {
    // Old API servers accept spellings such as 010.0.0.0/8, which plugins read in different ways.
    return false;
  }
  return block.check(address, familyOf(address));
}

/** The other end of a flow. What is left out could be anything. */
export interface RemoteEnd {
  address?: string;
  /** To take it that no `ipBlock` covers it. */
  isInNoBlock?: boolean;
  /** A pod with no `namespace` is in one that is not the policy's. */
  pod?: 'none' | { labelOf: LabelOf; namespace?: string; namespaceLabels?: Record<string, string> };
}

function mayCoverPeer(
  peer: NetworkPolicyRule['peers'][number],
  { address, isInNoBlock, pod }: RemoteEnd,
  policyNamespace: string,
): boolean {
  const { ipBlock, podSelector, namespaceSelector } = peer;
  // With some plugins, a block covers pods too.
  if (ipBlock) {
    if (isInNoBlock) return false;
    if (address === undefined) return true;
    return isWithin(address, ipBlock.cidr ?? '') && !ipBlock.except.some((cidr) => isWithin(address, cidr));
  }
  if (pod === undefined) return true;
  if (pod === 'none') return false;
  const byNameAlone: LabelOf = (key) => (key === 'kubernetes.io/metadata.name' ? (pod.namespace ?? UNKNOWN) : UNKNOWN);
  const isInNamespace = namespaceSelector
    ? maySelect(namespaceSelector, pod.namespaceLabels ? labelsIn(pod.namespaceLabels) : byNameAlone)
    : pod.namespace === policyNamespace;
  return isInNamespace && (!podSelector || maySelect(podSelector, pod.labelOf));
}

export const mayCover = ({ peers }: NetworkPolicyRule, end: RemoteEnd, policyNamespace: string): boolean =>
  peers.length === 0 || peers.some((peer) => mayCoverPeer(peer, end, policyNamespace));
