import * as v from 'valibot';
import { PARTIES, type Allowance, type Party } from '../../model/policy.ts';
import type { Settings } from '../../config/schema.ts';
import { distinct } from '../../util/groups.ts';
import { reader, type Reader } from '../api/lists.ts';
import { many, port, text, textsByName } from './fields.ts';

const Selector = v.object({
  matchLabels: textsByName,
  matchExpressions: many(v.object({ key: v.string(), operator: v.string(), values: many(v.string()) })),
});
const Peer = v.object({
  podSelector: v.nullish(Selector),
  namespaceSelector: v.nullish(Selector),
  ipBlock: v.nullish(v.object({ cidr: text, except: many(v.string()) })),
});
const Port = v.object({ protocol: text, port: v.nullish(v.union([port, v.string()])), endPort: v.nullish(port) });

export const Policy = v.object({
  metadata: v.object({ name: v.string() }),
  spec: v.object({
    podSelector: v.nullish(Selector, {}),
    policyTypes: many(v.string()),
    ingress: many(v.object({ from: many(Peer), ports: many(Port) })),
    egress: many(v.object({ to: many(Peer), ports: many(Port) })),
  }),
});

/** What one policy allows the pod agent. A direction in which it does not select that agent is absent. */
export interface NetworkPolicy {
  name: string;
  ingress?: Allowance[];
  egress?: Allowance[];
}

/** Stands for a label whose value the agent does not know, and which may therefore match. */
export const UNKNOWN = Symbol('unknown');
export type LabelOf = (key: string) => string | typeof UNKNOWN | undefined;

const AGENT_LABELS = new Map<string, string | typeof UNKNOWN>([
  ['app.kubernetes.io/name', 'pathprobe'],
  ['app.kubernetes.io/component', 'pod'],
  ['app.kubernetes.io/instance', UNKNOWN],
]);
const agentLabel: LabelOf = (key) => AGENT_LABELS.get(key);

export function maySelect(
  { matchLabels, matchExpressions }: v.InferOutput<typeof Selector>,
  labelOf: LabelOf,
): boolean {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions].every(({ key, operator, values }) => {
    const label = labelOf(key);
    if (label === UNKNOWN) return true;
    if (operator === 'Exists' || operator === 'DoesNotExist') return (label !== undefined) === (operator === 'Exists');
    return (label !== undefined && values.includes(label)) === (operator === 'In');
  });
}

function partiesOf(
  { podSelector, namespaceSelector, ipBlock }: v.InferOutput<typeof Peer>,
  namespace: string,
): Party[] {
  // With some plugins, a block covers pods too.
  if (ipBlock) return [...PARTIES];
  const namespaceLabel: LabelOf = (key) => (key === 'kubernetes.io/metadata.name' ? namespace : UNKNOWN);
  const coversAgents =
    (!namespaceSelector || maySelect(namespaceSelector, namespaceLabel)) &&
    (!podSelector || maySelect(podSelector, agentLabel));
  return [...(coversAgents ? (['agent'] as const) : []), ...(namespaceSelector ? (['pod'] as const) : [])];
}

function allowance(
  peers: v.InferOutput<typeof Peer>[],
  ports: v.InferOutput<typeof Port>[],
  namespace: string,
): Allowance {
  const ranges = ports.map(({ protocol, port: first, endPort }) => ({
    protocol: (protocol ?? 'TCP').toLowerCase(),
    // A port's name could stand for any number.
    ...(typeof first === 'number' ? { from: first, to: endPort ?? first } : { from: 1, to: 65_535 }),
  }));
  return {
    parties: peers.length === 0 ? [...PARTIES] : distinct(peers.flatMap((peer) => partiesOf(peer, namespace))),
    ports: ranges.length > 0 ? ranges : undefined,
  };
}

/** A selector that does not name pathprobe is most likely another release's, so there the usual release name is assumed. */
function selectsAgent(selector: v.InferOutput<typeof Selector>, usualInstance: string): boolean {
  const keys = [...Object.keys(selector.matchLabels), ...selector.matchExpressions.map(({ key }) => key)];
  if (keys.includes('app.kubernetes.io/name')) return maySelect(selector, agentLabel);
  return maySelect(selector, (key) => (key === 'app.kubernetes.io/instance' ? usualInstance : agentLabel(key)));
}

export const policyReader = ({ namespace, name: instance }: Settings): Reader<NetworkPolicy> =>
  reader('a NetworkPolicy', Policy, ({ metadata: { name }, spec }) => {
    const restricts = (type: string): boolean =>
      spec.policyTypes.includes(type) && selectsAgent(spec.podSelector, instance);
    return {
      name,
      ingress: restricts('Ingress')
        ? spec.ingress.map(({ from, ports }) => allowance(from, ports, namespace))
        : undefined,
      egress: restricts('Egress') ? spec.egress.map(({ to, ports }) => allowance(to, ports, namespace)) : undefined,
    };
  });
