import * as v from 'valibot';
import type { NotChecked } from '../model/not-checked.ts';
import type { Platform } from '../model/platform.ts';
import { PARTIES, type AgentPolicy } from '../model/policy.ts';
import { FAMILIES, VARIANTS } from '../model/terms.ts';
import { amount, list, maybe, name, or, text, word, type Reader } from './schema-parts.ts';

export const MOST_NOT_CHECKED = 100;

export const platformSchema: Reader<Platform> = v.object({
  distribution: maybe(word),
  plugin: maybe(word),
  tunnel: maybe(v.object({ kind: word, device: maybe(word), missing: maybe(v.boolean()) })),
  bridge: maybe(v.boolean()),
  proxy: maybe(word),
  dnsCache: maybe(word),
  dnsService: maybe(name),
  apiTunnel: maybe(v.boolean()),
});

export const dnsServiceSchema = v.object({ namespace: name, name, selector: maybe(name) });

export const notCheckedSchema: Reader<NotChecked[]> = list(
  v.object({
    variant: v.picklist(VARIANTS),
    path: word,
    protocol: word,
    family: v.picklist(FAMILIES),
    reason: word,
    message: text(600),
    warns: or(v.boolean(), false),
    service: maybe(name),
  }),
  MOST_NOT_CHECKED,
);

// A rule that was dropped would make an allowed flow look denied, so it is the whole policy or none.
const restriction = v.object({
  policies: v.array(name),
  allowed: v.array(
    v.object({
      parties: v.array(v.picklist(PARTIES)),
      ports: v.optional(v.array(v.object({ protocol: word, from: amount, to: amount }))),
    }),
  ),
});

export const policySchema: Reader<AgentPolicy> = v.object({
  ingress: v.optional(restriction),
  egress: v.optional(restriction),
});
