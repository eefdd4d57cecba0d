// The chart's `settings` as JSON Schema, made from the schema that the agent reads them with.
import { toJsonSchema } from '@valibot/to-json-schema';
import { LABEL_NAME, RESERVED_LABELS } from '../../src/config/check-labels.ts';
import { CHECK_TYPES } from '../../src/config/custom-checks.ts';
import { HEADER_NAME, HEADER_VALUE, MOST_HEADERS, RESERVED_HEADERS } from '../../src/config/http-headers.ts';
import { NODE_LABEL, NODE_LABEL_VALUE } from '../../src/config/node-selector.ts';
import { KEYS, SETTINGS } from '../../src/config/schema.ts';
import { serviceBlock, serviceText } from '../../src/config/services.ts';
import { FAMILIES, PROTOCOLS } from '../../src/model/terms.ts';
import { PATH_NAMES } from '../../src/registry.ts';

/** The chart gives these to each pod as variables. */
export const SET_BY_CHART = [
  'variant',
  'nodeName',
  'nodeIps',
  'podIps',
  'podName',
  'namespace',
  'name',
  'tokenFile',
  'runAs',
];
/** The templates read these, so a null must not take them away. */
const READ_BY_CHART = ['httpPort', 'echoPort', 'icmp', 'ownService'];

/** The agent trims each value. Go's \s is ASCII alone. */
const SPACE = '[\\s\\p{Z}]*';

/** With no anchors and no flags, so that Go and JavaScript read it alike. */
function sourceOf({ source, ignoreCase }: RegExp) {
  return source.replace(/^\^|\$$/g, '').replace(/\\[pP]\{\w+\}|\\.|\[(\\.|[^\]])*\]|[a-z]/g, (token) => {
    if (/^[a-z]$/.test(token) && ignoreCase) return `[${token}${token.toUpperCase()}]`;
    // The agent reads a no-break space as a space.
    return token.startsWith('[') && / (?!-~)/.test(token) ? `[\\xa0${token.slice(1)}` : token;
  });
}

/**
 * Helm's message for a failed pattern shows the pattern, which helps nobody, and the value, which may be a secret.
 * For a failed `const` it shows the place and "value must be" this text.
 */
const rule = (condition: object, mustBe: string) => ({ if: condition, else: { const: mustBe } });
const absent = (why: string) => ({ const: `absent: ${why}` });
const GIVEN = { type: 'string', minLength: 1 };

/** An empty text stands for no value. */
const text = (pattern: RegExp, allowed: string) => ({
  type: 'string',
  ...rule({ pattern: `^(${SPACE}(${sourceOf(pattern)})${SPACE})?$` }, allowed),
});

/** A list may also be one number, or one text with commas between its items. */
function list(item, items = finish(item)) {
  if (item.type === 'integer') return { ...items, type: ['array', 'integer'], items };
  const one = `${SPACE}(${sourceOf(item.pattern)})?${SPACE}`;
  return { type: ['array', 'string'], items, ...rule({ pattern: `^${one}(,${one})*$` }, item.allowed) };
}

const required = (schema) => (schema.type === 'string' ? { ...schema, ...GIVEN } : schema);

/** Turns the fields' metadata into keywords. Defaults are left to the agent. */
function finish(converted) {
  const { allowed, pattern, isList, ...schema } = converted;
  delete schema.default;
  if (isList) return list(schema.items);
  if (pattern) return { ...schema, ...text(pattern, allowed) };
  if (schema.additionalProperties)
    return { ...schema, additionalProperties: required(finish(schema.additionalProperties)) };
  if (!schema.properties) return schema;
  const properties = Object.entries(schema.properties).map(([key, value]) => [
    key,
    schema.required.includes(key) ? required(finish(value)) : finish(value),
  ]);
  return { ...schema, additionalProperties: false, properties: Object.fromEntries(properties) };
}

/** The library passes over the steps that parse text, and copies each field's metadata. */
function convert(field) {
  const schema = toJsonSchema(field, { typeMode: 'output', errorMode: 'ignore' });
  delete schema.$schema;
  return schema;
}

const anyOfWords = (words: string[]) => `^(${sourceOf(new RegExp(words.join('|'), 'i'))})$`;

const HEADERS = {
  type: 'object',
  maxProperties: MOST_HEADERS,
  additionalProperties: { type: 'string' },
  // A slip in the YAML can turn part of a secret into a name, so the message names no header.
  ...rule({ propertyNames: { pattern: HEADER_NAME.source } }, 'lines of the form "Name: value"'),
  patternProperties: {
    [HEADER_NAME.source]: text(HEADER_VALUE, 'one line of ASCII characters'),
    [anyOfWords(RESERVED_HEADERS)]: absent('pathprobe sets this header itself'),
  },
};

const LABEL_NAMES = {
  ...rule(
    { propertyNames: { pattern: LABEL_NAME.source } },
    'labels whose names have at most 63 letters, digits and "_", and start with no digit',
  ),
  patternProperties: {
    [`^(__.*|${RESERVED_LABELS.join('|')})$`]: absent(
      'pathprobe or Prometheus sets this label; use another name, such as team',
    ),
  },
};

const NODE_SELECTOR = {
  type: 'object',
  minProperties: 1,
  maxProperties: 8,
  additionalProperties: text(NODE_LABEL_VALUE, "a Kubernetes label's value"),
  ...rule({ propertyNames: { pattern: NODE_LABEL.source } }, 'names of Kubernetes labels, each with its value'),
};

const has = (key: string, value: object) => ({ required: [key], properties: { [key]: value } });
/** `key` must be empty or absent where `condition` holds. */
const excludes = (condition: object, key: string, why: string) => ({
  if: { allOf: [condition, has(key, GIVEN)] },
  then: { properties: { [key]: absent(why) } },
});

const CONTRADICTIONS = [
  excludes(has('nodeSelector', { type: 'object' }), 'nodes', 'give either nodes or nodeSelector, not both'),
  excludes(has('interval', GIVEN), 'cron', 'give either interval or cron, not both'),
  excludes({ not: has('url', { pattern: `^${SPACE}${sourceOf(/https:/i)}` }) }, 'caFile', 'it needs an https:// URL'),
  excludes(has('method', { const: 'HEAD' }), 'expectText', 'the answer to a HEAD request has no text; use GET'),
];

/** The keys that all types have are described once, and each type adds its own. */
function customCheck() {
  const types = [...CHECK_TYPES].map(([type, field]) => ({ type, schema: finish(convert(field)) }));
  const isCommon = (key: string) => types.every(({ schema }) => key in schema.properties);
  const common = Object.fromEntries(Object.entries(types[0].schema.properties).filter(([key]) => isCommon(key)));
  const ownKeys = types.map(({ type, schema }) => {
    const properties = Object.entries(schema.properties).map(([key, value]) => [
      key,
      key === 'headers' ? HEADERS : isCommon(key) || value,
    ]);
    const required = schema.required.filter((key) => !isCommon(key));
    return {
      if: has('type', { const: type }),
      then: { ...schema, required, properties: Object.fromEntries(properties) },
    };
  });
  return {
    type: 'object',
    required: types[0].schema.required.filter(isCommon),
    properties: { ...common, labels: { ...common.labels, ...LABEL_NAMES }, nodeSelector: NODE_SELECTOR },
    allOf: [...ownKeys, ...CONTRADICTIONS],
  };
}

function settingOf(key: string) {
  // The agent chooses the schema of these two lists' entries by looking at each one.
  if (key === 'custom') return { type: 'array', items: customCheck() };
  const schema = convert(SETTINGS[key].field);
  // The agent checks the names of paths after it has read them.
  const words = { disable: FAMILIES, acknowledge: PROTOCOLS }[key];
  if (words) {
    schema.items.pattern = new RegExp(`(${PATH_NAMES.join('|')})\\s*(/\\s*(${words.join('|')}))?`, 'i');
    schema.items.allowed += `; the paths are ${PATH_NAMES.join(', ')}`;
  }
  if (key !== 'services') return finish(schema);
  const name = convert(serviceText);
  const block = finish(convert(serviceBlock));
  Object.assign(block.properties.labels, LABEL_NAMES);
  return list(name, { ...finish(name), ...block, type: ['string', 'object'] });
}

export function settingsSchema() {
  const keys = KEYS.filter((key) => !SET_BY_CHART.includes(key));
  return {
    type: 'object',
    additionalProperties: false,
    required: READ_BY_CHART,
    properties: Object.fromEntries(keys.map((key) => [key, { description: SETTINGS[key].about, ...settingOf(key) }])),
  };
}
