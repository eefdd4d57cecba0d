// Whether NetworkPolicies allow one flow. What cannot be known is taken to match, so that a denial is certain.
import { BlockList } from 'node:net';
import type * as v from 'valibot';
import { type LabelOf, maySelect, type Policy as Schema, UNKNOWN } from '../discovery/objects/network-policy.ts';
import { familyOf } from '../model/address.ts';
import type { Pod } from './objects.ts';

export type Policy = v.InferOutput<typeof Schema>;
type Rule = Policy['spec']['ingress'][number];
type Peer = Rule['from'][number];

export interface End {
  address: string | undefined;
  /** Undefined if it may be any pod, or none. */
  pod: Pod | 'outside' | undefined;
  /** Of the pod's namespace. Undefined if they could not be read. */
  namespaceLabels?: Record<string, string>;
  policies?: Policy[];
}

/** As a policy sees it: after a Service's translation. */
export interface Flow {
  from: End;
  to: End;
  /** Undefined if it could be any. */
  port: number | undefined;
  protocol: string;
}

/** For each end, the policies that select it, if none of them allows the flow. As NAMESPACE/NAME. */
export interface Denial {
  egress: string[];
  ingress: string[];
}

const labelsIn =
  (labels: Record<string, string>): LabelOf =>
  (key) =>
    Object.hasOwn(labels, key) ? labels[key] : undefined;

function isWithin(address: string, cidr: string): boolean {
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

function mayCover({ ipBlock, podSelector, namespaceSelector }: Peer, end: End, policyNamespace: string): boolean {
  const { address, pod, namespaceLabels } = end;
  if (ipBlock) {
    if (address === undefined) return true;
    return isWithin(address, ipBlock.cidr ?? '') && !ipBlock.except.some((cidr) => isWithin(address, cidr));
  }
  if (pod === undefined) return true;
  // To most plugins, a pod on its node's network is that node.
  if (pod === 'outside' || pod.hostNetwork) return false;
  const byNameAlone: LabelOf = (key) => (key === 'kubernetes.io/metadata.name' ? pod.namespace : UNKNOWN);
  const isInNamespace = namespaceSelector
    ? maySelect(namespaceSelector, namespaceLabels ? labelsIn(namespaceLabels) : byNameAlone)
    : pod.namespace === policyNamespace;
  return isInNamespace && (!podSelector || maySelect(podSelector, labelsIn(pod.labels)));
}

function mayOpen({ protocol, port, endPort }: Rule['ports'][number], flow: Flow): boolean {
  if ((protocol ?? 'TCP') !== flow.protocol) return false;
  if (port === null || port === undefined || flow.port === undefined) return true;
  if (typeof port === 'number') return port <= flow.port && flow.port <= (endPort ?? port);
  // A name stands for a port of the receiving pod.
  const { pod } = flow.to;
  if (pod === undefined) return true;
  return (
    pod !== 'outside' &&
    pod.ports.some((own) => own.name === port && own.port === flow.port && own.protocol === flow.protocol)
  );
}

function denying(type: 'Ingress' | 'Egress', flow: Flow): string[] {
  const [{ pod, policies = [] }, other] = type === 'Ingress' ? [flow.to, flow.from] : [flow.from, flow.to];
  if (typeof pod !== 'object' || pod.hostNetwork) return [];
  const selecting = policies.filter(
    ({ spec }) => spec.policyTypes.includes(type) && maySelect(spec.podSelector, labelsIn(pod.labels)),
  );
  const rules = selecting.flatMap(({ spec }) =>
    type === 'Ingress'
      ? spec.ingress.map(({ from, ports }) => ({ peers: from, ports }))
      : spec.egress.map(({ to, ports }) => ({ peers: to, ports })),
  );
  const isAllowed = rules.some(
    ({ peers, ports }) =>
      (peers.length === 0 || peers.some((peer) => mayCover(peer, other, pod.namespace))) &&
      (ports.length === 0 || ports.some((port) => mayOpen(port, flow))),
  );
  return isAllowed ? [] : selecting.map(({ metadata }) => `${pod.namespace}/${metadata.name}`);
}

/** No policy keeps a pod from itself, or its own node from it. */
function isExempt({ from, to }: Flow): boolean {
  if (/^(127\.|::1$)/.test(to.address ?? '') && typeof to.pod !== 'object') return true;
  if (typeof from.pod !== 'object' || typeof to.pod !== 'object') return false;
  if (from.pod.hostNetwork) return from.pod.node === to.pod.node;
  return from.pod.namespace === to.pod.namespace && from.pod.name === to.pod.name;
}

export function denialOf(flow: Flow): Denial | undefined {
  if (isExempt(flow)) return undefined;
  const denial = { egress: denying('Egress', flow), ingress: denying('Ingress', flow) };
  return denial.egress.length + denial.ingress.length > 0 ? denial : undefined;
}
