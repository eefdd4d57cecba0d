// The source of the chart's values.schema.json.
import { settingsSchema } from './settings-schema.ts';

const block = (properties: object, required?: string[]) => ({
  type: 'object',
  additionalProperties: false,
  required,
  properties,
});
const listOf = (items: object) => ({ type: 'array', items });
const matching = (pattern: string) => ({ type: 'string', pattern });
const [text, onOff, object] = ['string', 'boolean', 'object'].map((type) => ({ type }));
const someText = { type: 'string', minLength: 1 };
const textMap = { type: 'object', additionalProperties: text };
const objects = listOf(object);
const ports = listOf({ type: 'integer', minimum: 1, maximum: 65_535 });
const variant = block({ enabled: onOff, resources: object, extraTolerations: objects });

export const valuesSchema = () => ({
  $schema: 'http://json-schema.org/draft-07/schema#',
  $comment: 'Written by `npm run manifests` from test/manifests/values-schema.ts and src/config. Make changes there.',
  ...block({
    global: object,
    enabled: { ...onOff, description: 'For the condition of a parent chart.' },
    name: matching('^[a-z]([-a-z0-9]{0,48}[a-z0-9])?$'),
    createNamespace: onOff,
    image: block(
      {
        repository: someText,
        tag: { type: ['string', 'integer'] },
        digest: matching('^(sha256:[0-9a-f]{64})?$'),
        pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'] },
      },
      ['repository', 'pullPolicy'],
    ),
    imagePullSecrets: listOf(block({ name: text }, ['name'])),
    settings: settingsSchema(),
    host: variant,
    pod: variant,
    openshift: block({ enabled: { enum: ['auto', true, false] }, existingScc: text }),
    token: block({ secretName: text, key: someText }),
    caFiles: {
      type: 'object',
      propertyNames: { pattern: '^[-._a-zA-Z0-9]+$' },
      additionalProperties: matching('-----BEGIN CERTIFICATE-----'),
    },
    resources: object,
    maxUnavailable: { type: ['integer', 'string'], minimum: 1, pattern: '^([1-9][0-9]?|100)%$' },
    minReadySeconds: { type: 'integer', minimum: 0 },
    priorityClassName: text,
    tolerations: { type: ['array', 'string'], items: object, pattern: '^auto$' },
    nodeSelector: textMap,
    affinity: object,
    labels: textMap,
    podLabels: textMap,
    podAnnotations: textMap,
    extraEnv: objects,
    extraVolumes: objects,
    extraVolumeMounts: objects,
    serviceAccount: block({ create: onOff, name: text, annotations: textMap }),
    rbac: block({
      create: onOff,
      readWorkloads: onOff,
      eventNamespaces: { type: ['array', 'null'], items: { type: 'string' } },
    }),
    scrapeAnnotations: onOff,
    podMonitor: block({ enabled: onOff, interval: matching('^([0-9]+(ms|s|m|h))+$'), labels: textMap }),
    prometheusRule: block({
      enabled: onOff,
      labels: textMap,
      runbookBaseUrl: text,
      clusterLabel: matching('^[a-zA-Z_][a-zA-Z0-9_]*$'),
    }),
    dashboard: block({ enabled: onOff, namespace: text, labels: textMap, annotations: textMap }),
    networkPolicy: block({
      enabled: onOff,
      from: objects,
      apiPorts: ports,
      dnsPorts: ports,
      allowChecks: onOff,
      extraEgress: objects,
    }),
    test: block({ wait: matching('^([0-9.]+ *[a-zA-Z]+ *)+$'), tolerations: objects }),
  }),
});
