// Version 1 of the stored format. Every later release must read it, so a field that is added here must be optional.
import * as v from 'valibot';
import { BUDGETS } from '../model/check.ts';
import { FAMILIES, PATHS, PROTOCOLS, REASONS, VARIANTS } from '../model/terms.ts';
import { factsSchema } from '../peers/facts.ts';
import { networkStateSchema } from '../peers/network-state.ts';
import { notCheckedSchema } from '../peers/platform.ts';
import { slownessFields } from '../peers/report-schema.ts';
import { amount, list, name, text, word } from '../peers/schema-parts.ts';
import { detailsSchema } from '../peers/snapshot.ts';
import { MOST } from './format.ts';
import { inventorySchema, MOST_NODES } from './inventory-schema.ts';
import { strictList, time } from './schema-parts.ts';

const variant = v.picklist(VARIANTS);
const budget = v.picklist(BUDGETS);
const flag = v.optional(v.boolean());

const customCheck = v.object({
  name,
  severity: v.picklist(['critical', 'warning']),
  timeout: v.optional(amount),
  query: v.optional(name),
  recordType: v.optional(word),
  url: v.optional(text(2000)),
  method: v.optional(word),
  readsBody: flag,
  leftOut: v.optional(list(name, 100)),
});

const settings = v.object({
  namespace: name,
  dnsNamespace: name,
  dnsSelector: name,
  httpPort: amount,
  echoPort: amount,
  hairpin: v.picklist(['auto', 'on', 'off']),
  replyTimeout: amount,
  custom: strictList(customCheck, 1000),
  commands: v.optional(v.picklist(['auto', 'kubectl', 'ssh'])),
  debugImage: v.optional(name),
  podAgent: v.optional(name),
});

const check = v.pipe(
  v.tuple([
    text(1200),
    name,
    variant,
    v.picklist(PATHS),
    name,
    name,
    amount,
    v.picklist(PROTOCOLS),
    v.picklist(FAMILIES),
    v.boolean(),
    v.object({
      node: v.optional(name),
      role: v.optional(word),
      budget: v.optional(budget),
      temporary: flag,
      neverPassed: flag,
      mayBeClosed: flag,
    }),
  ]),
  v.transform(([key, source, variant, path, target, address, port, protocol, family, canRaiseFinding, rest]) => {
    return { key, source, variant, path, target, address, port, protocol, family, canRaiseFinding, ...rest };
  }),
);

const probes = v.pipe(
  v.tuple([
    v.pipe(v.string(), v.regex(/^[.~a-z]*$/, 'only dots, tildes and letters are expected')),
    strictList(time, MOST.attemptsOfOne),
    v.nullish(v.object({ reason: v.picklist(REASONS), message: text(200), details: v.optional(detailsSchema) })),
    v.optional(v.object(slownessFields)),
  ]),
  v.check(([results, gaps]) => results.length === gaps.length, 'it must have one time for each result'),
);

const frame = v.object({
  now: time,
  wallClock: time,
  tracked: strictList(
    v.object({ cause: word, subject: name, firstSeen: time, lastSeen: time, raised: v.boolean() }),
    MOST.tracked,
  ),
  probes: v.pipe(
    strictList(probes, MOST.observations),
    v.check(
      (all) => all.reduce((sum, [results]) => sum + results.length, 0) <= MOST.attemptsInFrame,
      `it has more than ${MOST.attemptsInFrame} probes`,
    ),
  ),
  omitted: amount,
  claims: strictList(v.object({ node: name, causeCode: amount }), MOST_NODES),
  scarceBudgets: strictList(budget, 10),
  hadPodNetwork: v.boolean(),
  facts: v.optional(factsSchema),
  warnedOf: v.optional(notCheckedSchema),
  traces: strictList(
    v.object({
      address: name,
      lastHop: v.optional(v.object({ address: name, distance: amount })),
      reached: v.boolean(),
    }),
    200,
  ),
  // Where one of these is absent, it is as in the frame before.
  settings: v.optional(settings),
  others: v.optional(strictList(v.object({ name, zone: name }), MOST_NODES)),
  peers: v.optional(strictList(name, MOST_NODES)),
  inventory: v.optional(inventorySchema),
  checks: v.optional(strictList(check, MOST.observations)),
  states: v.optional(strictList(v.object({ node: name, at: time, state: networkStateSchema }), 50)),
});
export type WrittenFrame = v.InferOutput<typeof frame>;

export const nodeSchema = v.object({
  node: name,
  variant,
  agentVersion: word,
  dropped: v.object({ frames: amount, observations: amount }),
  frames: strictList(frame, MOST.frames),
});

export const clusterSchema = v.object({
  missing: strictList(v.object({ node: name, why: text(1000) }), MOST.nodes),
  recordings: strictList(v.unknown(), MOST.nodes),
});

export const envelopeSchema = v.object({ format: v.string(), version: v.pipe(v.number(), v.integer(), v.minValue(1)) });
