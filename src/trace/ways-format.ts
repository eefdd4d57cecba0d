// The part of a plan, and of what was measured, that is about the ways of an Ingress or a route.
import * as v from 'valibot';
import { canonicalHost } from '../config/addresses.ts';
import type { Way } from '../model/application.ts';
import { amount, flag, identifier, ip, port, type Reader, strictList, text, time } from '../model/schema-parts.ts';
import { MOST_BACKENDS } from '../model/service.ts';
import { REASONS } from '../model/terms.ts';
import { HOP_KINDS } from '../paths/applications/hops.ts';
import type { HopResult } from '../paths/applications/walk.ts';

const MOST = { ways: 8, balancers: 8, services: 64, hops: 1000 };

export const hostSchema = v.pipe(
  v.string(),
  v.check((given) => canonicalHost(given) !== undefined),
);
const place = { pod: v.optional(identifier), node: v.optional(identifier) };
const portOrName = v.union([port, identifier]);

/** It stays in the pod's spec, so it holds only what the walk needs. */
const serviceHop = v.pipe(
  v.object({
    namespace: identifier,
    name: identifier,
    port: portOrName,
    targetPort: portOrName,
    problem: v.optional(v.picklist(['no_such_service', 'no_such_port'])),
    clusterIps: strictList(ip, 2),
    backends: strictList(v.object({ address: ip, port, ...place }), MOST_BACKENDS),
    speaksTls: flag,
    internalLocal: flag,
    externalLocal: flag,
    nodePort: v.optional(port),
    healthCheckNodePort: v.optional(port),
  }),
  v.transform((hop) => ({ ...hop, ports: [], selector: '', notReady: 0 })),
);

const way: Reader<Way> = v.object({
  request: v.optional(
    v.object({
      host: hostSchema,
      path: v.pipe(v.string(), v.regex(/^\/[!-~]*$/)),
      tls: v.boolean(),
      isStrict: v.boolean(),
    }),
  ),
  balancers: strictList(v.object({ address: hostSchema, port, isShortCircuited: v.boolean() }), MOST.balancers),
  controller: v.optional(serviceHop),
  services: strictList(serviceHop, MOST.services),
});

export const routePlanSchema = v.object({
  ways: strictList(way, MOST.ways),
  /** The hops that the source can ask. */
  kinds: v.array(v.picklist(HOP_KINDS)),
  node: identifier,
  /** Of the nodes with a controller pod. */
  nodeAddresses: v.record(identifier, v.array(ip)),
});
export type RoutePlan = v.InferOutput<typeof routePlanSchema>;

const hopResult: Reader<HopResult> = v.object({
  kind: v.picklist(HOP_KINDS),
  address: hostSchema,
  port,
  service: v.optional(identifier),
  ...place,
  sent: amount,
  failed: amount,
  ms: v.optional(amount),
  failure: v.optional(v.object({ reason: v.picklist(REASONS), message: text(400), status: v.optional(amount) })),
  deflectedWith: v.optional(v.number()),
  certificate: v.optional(v.object({ expiry: time, issuedAt: v.optional(time), fitsHost: v.boolean() })),
});

/** For each way of the plan. */
export const hopResultsSchema = strictList(strictList(hopResult, MOST.hops), MOST.ways);
