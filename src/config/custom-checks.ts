import { validate } from 'node-cron';
import * as v from 'valibot';
import { familyOf } from '../model/address.ts';
import { HTTP_METHODS } from '../model/settings.ts';
import { FAMILIES, type Family, SEVERITIES, VARIANTS } from '../model/terms.ts';
import { everComes } from '../util/cron.ts';
import { canonicalIp, parsePort } from './addresses.ts';
import { checkLabels } from './check-labels.ts';
import {
  block,
  blocks,
  choice,
  domain,
  duration,
  endpoint,
  type Field,
  filePath,
  host,
  integer,
  ip,
  isBlock,
  list,
  matching,
  onOff,
  port,
  scalar,
} from './fields.ts';
import { httpHeaders } from './http-headers.ts';
import { nodeSelector } from './node-selector.ts';

/** The count of the fields, their characters and their plain numbers. No word stands for a time of day. */
function roughCron(): RegExp {
  const field = (number: string, start = '\\d*[a-zA-Z*/#?-]'): string => {
    const item = `(0*(${number})|(${start})[a-zA-Z\\d*/#?-]*)`;
    return `${item}(,${item})*`;
  };
  const [minute, hour] = ['[1-5]?\\d', '1?\\d|2[0-3]'].map((number) => field(number, '\\d+[a-zA-Z]|\\d*[*/#?-]'));
  const fields = [minute, hour, field('[12]?\\d|3[01]'), field('\\d|1[0-2]'), field('\\d+')].join('[ \\s]+');
  return new RegExp(`(${minute}[ \\s]+)?${fields}|@(yearly|annually|monthly|weekly|daily|midnight|hourly)`, 'i');
}

function parseCron(text: string): string | undefined {
  const expression = text.replace(/\s+/g, ' ');
  // node-cron expands a range before it checks the bounds.
  return !/\d{3}/.test(expression) && validate(expression) ? expression : undefined;
}

const cron = scalar('a cron expression of five fields, or six with seconds first, as "*/5 * * * *"', parseCron, {
  form: { pattern: roughCron() },
});

const PORT = /0*([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5])/.source;
const HTTP_URL = new RegExp(`^https?://([^/?#\\s]*@)?(\\[[^\\]\\s]+\\]|[^/?#:@\\s]+)(:(${PORT})?)?([/?#]\\S*)?$`, 'i');

/** It shows no part of the URL but a number, since what stands in a port's place may be a password. */
function whatIsWrongWith(text: string): string | undefined {
  const [, given] = /^https?:\/\/(?:.*@)?(?:\[[^\]]*\]|[^/?#:@[]*):([^/?#@]+)[^@]*$/is.exec(text) ?? [];
  if (given === undefined || parsePort(given)) return undefined;
  return `${/^-?\d{1,7}$/.test(given) ? `the port ${given}` : 'what follows ":" as its port'} is not allowed; use a number from 1 to 65535`;
}

const url = scalar(
  'a URL that starts with http:// or https://, with any port from 1 to 65535',
  (text) => (HTTP_URL.test(text) && URL.canParse(text) ? new URL(text).href : undefined),
  { form: { pattern: HTTP_URL }, explain: whatIsWrongWith },
);

export const checkName = matching(
  'at most 63 letters, digits, spaces, ".", "_" and "-"',
  /^[\p{L}\d][\p{L}\p{M}\d_. -]{0,62}$/u,
);

const common = {
  name: checkName,
  type: choice(['tcp', 'http', 'https', 'dns', 'icmp']),
  interval: v.optional(duration(100, 86_400_000)),
  cron: v.optional(cron),
  // Diagnosis dates a probe by its start, and would take a longer one's failure for old news.
  timeout: v.optional(duration(10, 10_000)),
  variant: v.optional(choice(VARIANTS)),
  nodes: v.optional(choice(['few', 'all'])),
  nodeSelector: v.optional(nodeSelector),
  /** For a host name. The default is the agent's first family. */
  family: v.optional(choice(FAMILIES)),
  mustFail: v.optional(onOff, 'false'),
  severity: v.optional(choice(SEVERITIES), 'critical'),
  labels: v.optional(checkLabels, {}),
};
const tcp = { host, port };
const http = {
  url,
  method: v.optional(choice(HTTP_METHODS), 'GET'),
  headers: v.optional(httpHeaders, {}),
  expectStatus: v.optional(list(integer(100, 599)), []),
  expectText: v.optional(matching('one line of at most 1000 characters', /^\P{Cc}{1,1000}$/u)),
  caFile: v.optional(filePath),
};
const dns = {
  query: domain,
  recordType: v.optional(choice(['A', 'AAAA'])),
  server: v.optional(endpoint(53)),
  expect: v.optional(list(ip), []),
};

const tcpCheck = v.pipe(
  block({ ...common, ...tcp }),
  v.transform((check) => ({ ...check, type: 'tcp' as const })),
);
const icmpCheck = v.pipe(
  block({ ...common, host }),
  v.transform((check) => ({ ...check, type: 'icmp' as const })),
);
const httpCheck = v.pipe(
  block({ ...common, ...http }),
  v.transform((check) => ({ ...check, type: 'http' as const })),
);
const dnsCheck = v.pipe(
  block({ ...common, ...dns }),
  v.transform((check) => ({
    ...check,
    type: 'dns' as const,
    recordType: check.recordType ?? (check.expect[0]?.includes(':') ? 'AAAA' : 'A'),
  })),
);

export type CustomCheck = v.InferOutput<typeof tcpCheck | typeof icmpCheck | typeof httpCheck | typeof dnsCheck>;

export const CHECK_TYPES = new Map<string, Field<CustomCheck>>([
  ['tcp', tcpCheck],
  ['icmp', icmpCheck],
  ['http', httpCheck],
  ['https', httpCheck],
  ['dns', dnsCheck],
]);

// With no usable type this always fails, at a misspelt key or else at `type`.
const untyped = block({ ...common, ...tcp, ...http, ...dns }) as Field<CustomCheck>;

export const MOST_CHECKS = 1000;

export const customCheck: Field<CustomCheck> = v.lazy(
  (input) =>
    CHECK_TYPES.get(isBlock(input) && typeof input.type === 'string' ? input.type.trim().toLowerCase() : '') ?? untyped,
);

export const customChecks: Field<CustomCheck[]> = blocks(customCheck, MOST_CHECKS);

function literalFamily(check: CustomCheck): Family | undefined {
  const target =
    check.type === 'http' ? new URL(check.url).hostname : check.type === 'dns' ? check.server?.address : check.host;
  const address = canonicalIp(target ?? '');
  return address ? familyOf(address) : undefined;
}

/** The key at fault, and why. */
export function contradiction(check: CustomCheck): [string, string] | undefined {
  if (check.cron && check.interval) return ['cron', 'give either interval or cron, not both'];
  if (check.nodes && check.nodeSelector)
    return ['nodes', 'give either nodes or nodeSelector, not both; a selector takes all the nodes that match'];
  if (check.cron && !everComes(check.cron)) return ['cron', `no date fits "${check.cron}"`];
  const family = literalFamily(check);
  if (check.family && family && family !== check.family)
    return ['family', `"${check.family}" does not fit an ${family} address; remove it`];
  if (check.type === 'http' && check.caFile && !check.url.startsWith('https:'))
    return ['caFile', 'it needs an https:// URL'];
  if (check.type === 'http' && check.expectText && check.method === 'HEAD')
    return ['expectText', 'the answer to a HEAD request has no text; use GET'];
  if (check.type !== 'dns') return undefined;
  const stray = check.expect.find((address) => address.includes(':') !== (check.recordType === 'AAAA'));
  return stray
    ? ['expect', `"${stray}" cannot be in an ${check.recordType} record; use one check for each recordType`]
    : undefined;
}
