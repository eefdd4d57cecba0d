import * as v from 'valibot';
import { reader } from '../api/lists.ts';
import { flag, many, text } from './fields.ts';
import type { Taint } from './node.ts';

const Toleration = v.object({ key: text, operator: text, value: text, effect: text });
type Toleration = v.InferOutput<typeof Toleration>;

/** The DaemonSet controller adds these to each pod; the last only on the host's network. */
const ADDED: Toleration[] = Object.entries({
  'not-ready': 'NoExecute',
  unreachable: 'NoExecute',
  'disk-pressure': 'NoSchedule',
  'memory-pressure': 'NoSchedule',
  'pid-pressure': 'NoSchedule',
  unschedulable: 'NoSchedule',
  'network-unavailable': 'NoSchedule',
}).map(([key, effect]) => ({ key: `node.kubernetes.io/${key}`, operator: 'Exists', effect }));

const tolerates = ({ key, operator, value, effect }: Toleration, taint: Taint): boolean =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator === 'Exists' || (value ?? '') === taint.value);

/** Whether it runs on the host's network, and one of the taints keeps it off a node. */
export function isKeptOff({ hostNetwork, tolerations }: DaemonSet, taints: readonly Taint[]): boolean {
  const all = [...tolerations, ...ADDED];
  return (
    hostNetwork &&
    taints.some(
      (taint) => taint.effect !== 'PreferNoSchedule' && !all.some((toleration) => tolerates(toleration, taint)),
    )
  );
}

export const readDaemonSet = reader(
  'a DaemonSet',
  v.object({
    metadata: v.object({ name: v.string(), namespace: v.string() }),
    spec: v.object({ template: v.object({ spec: v.object({ hostNetwork: flag, tolerations: many(Toleration) }) }) }),
    status: v.nullish(v.object({ desiredNumberScheduled: v.nullish(v.number()) })),
  }),
  ({ metadata, spec, status }) => ({
    name: `${metadata.namespace}/${metadata.name}`,
    nodes: status?.desiredNumberScheduled ?? 0,
    hostNetwork: spec.template.spec.hostNetwork ?? false,
    tolerations: spec.template.spec.tolerations,
  }),
);

export type DaemonSet = ReturnType<typeof readDaemonSet>;
