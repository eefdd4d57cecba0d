// A check's labels become Prometheus labels, so that an Alertmanager route can send its alerts to its team.
import * as v from 'valibot';
import { entries, type Field, matching } from './fields.ts';

export const MOST_LABELS = 8;
export const LABEL_NAME = /^[a-zA-Z_]\w{0,62}$/;

/** The labels of pathprobe's metrics and alerts, and those that Prometheus adds to them. */
export const RESERVED_LABELS = [
  'alertname',
  'alertstate',
  'app_kubernetes_io_component',
  'cause',
  'check',
  'cluster',
  'component',
  'container',
  'controller_revision_hash',
  'destination_zone',
  'endpoint',
  'family',
  'instance',
  'job',
  'kubernetes_pod_name',
  'le',
  'namespace',
  'network',
  'node',
  'path',
  'pod',
  'pod_template_generation',
  'protocol',
  'quantile',
  'reason',
  'severity',
  'source_node',
  'source_zone',
  'subject',
  'subject_namespace',
  'subject_node',
  'summary',
  'target',
  'variant',
  'version',
];

function problemWith(name: string): string | undefined {
  if (!LABEL_NAME.test(name) || name.startsWith('__'))
    return 'a label name has at most 63 letters, digits and "_", and starts with neither a digit nor "__"';
  if (RESERVED_LABELS.includes(name)) return 'pathprobe or Prometheus sets this label; use another name, such as team';
  return undefined;
}

export const checkLabels: Field<Record<string, string>> = v.pipe(
  entries(problemWith, matching('one line of at most 100 characters', /^\P{Cc}{1,100}$/u)),
  v.maxEntries(MOST_LABELS, `a check can have at most ${MOST_LABELS} labels`),
);

export const labelName = matching('the name of a Prometheus label', LABEL_NAME);
