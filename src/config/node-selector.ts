// The labels that a Node must have to run a check, written as in a pod's `nodeSelector`.
import * as v from 'valibot';
import { entries, matching, type Field } from './fields.ts';

const MOST_LABELS = 8;
const NAME = /[a-zA-Z0-9]([a-zA-Z0-9._-]{0,61}[a-zA-Z0-9])?/.source;
export const NODE_LABEL = new RegExp(`^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME}$`);
export const NODE_LABEL_VALUE = new RegExp(`^(${NAME})?$`);

const given = matching('a label\'s value of at most 63 letters, digits, ".", "_" and "-", or ""', NODE_LABEL_VALUE);
/** The labels of a node's role have an empty value. */
const value: Field<string> = v.lazy((input) => (input === '' ? v.string() : given));

const problemWith = (name: string): string | undefined =>
  NODE_LABEL.test(name)
    ? undefined
    : 'this is no name of a Kubernetes label; write it as topology.kubernetes.io/zone: a';

export const nodeSelector: Field<Record<string, string>> = v.pipe(
  entries(problemWith, value),
  v.minEntries(1, 'it has no label; for every node, use "nodes: all"'),
  v.maxEntries(MOST_LABELS, `it can have at most ${MOST_LABELS} labels`),
);
