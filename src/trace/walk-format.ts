// What passes between the plugin and the container in the pod: a plan one way, and what was measured the other.
import * as v from 'valibot';
import { canonicalIp } from '../config/addresses.ts';
import { OperatorError, unlessThrown } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { hopResultsSchema, hostSchema, routePlanSchema } from './ways-format.ts';

export const MOST_BACKENDS = 50;
export const TIMEOUT_MS = { least: 100, usual: 2000, most: 30_000 };

const Address = v.pipe(
  v.string(),
  v.check((text) => canonicalIp(text) !== undefined),
);
const Port = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(65_535));

const common = {
  version: v.literal(1),
  timeoutMs: v.pipe(v.number(), v.minValue(TIMEOUT_MS.least), v.maxValue(TIMEOUT_MS.most)),
};

const PlanSchema = v.object({
  ...common,
  host: hostSchema,
  /** False where no application would look the name up, as for a Service from outside a pod. */
  resolve: v.boolean(),
  port: Port,
  url: v.optional(v.pipe(v.string(), v.url())),
  tls: v.optional(v.object({ insecure: v.boolean(), ca: v.optional(v.string()) })),
  vips: v.pipe(v.array(Address), v.maxLength(2)),
  backends: v.pipe(v.array(v.object({ address: Address, port: Port })), v.maxLength(MOST_BACKENDS)),
  /** Of the Ingress or route that has this host. */
  route: v.optional(routePlanSchema),
});
export type WalkPlan = v.InferOutput<typeof PlanSchema>;

/** For an Ingress or a route that was given by its name. */
const RouteOnlySchema = v.object({ ...common, route: routePlanSchema });
export type TracePlan = WalkPlan | v.InferOutput<typeof RouteOnlySchema>;

/** A failure has a `reason`, which is one of the probes' own. */
const measured = { ok: v.boolean(), ms: v.number(), detail: v.string(), reason: v.optional(v.string()) };
const MeasuredSchema = v.object(measured);
export type Measured = v.InferOutput<typeof MeasuredSchema>;

const VisitSchema = v.object({
  address: Address,
  port: Port,
  connect: v.object({ ...measured, sent: v.number(), passed: v.number() }),
  /** What the kernel would use for this address. */
  mtu: v.optional(v.number()),
  tls: v.optional(MeasuredSchema),
  http: v.optional(v.object({ ...measured, status: v.optional(v.number()) })),
  /** A request that fills a packet. */
  large: v.optional(MeasuredSchema),
});
export type Visit = v.InferOutput<typeof VisitSchema>;

/** The first thing that failed on the way to one address. */
export const failureAt = ({ connect, tls, http, large }: Visit): Measured | undefined =>
  [connect, tls, http, large].find((step) => step && !step.ok);

const LookupSchema = v.object({
  outcome: v.picklist(['found', 'not_found', 'no_answer', 'server_error']),
  addresses: v.array(Address),
  nameservers: v.array(v.string()),
  queries: v.array(v.object({ ...measured, name: v.string() })),
});
export type Lookup = v.InferOutput<typeof LookupSchema>;

const WalkSchema = v.object({
  version: v.literal(1),
  lookup: v.optional(LookupSchema),
  /** The addresses that an application would dial. */
  fronts: v.array(VisitSchema),
  backends: v.array(VisitSchema),
  /** Addresses that were not tried, since the source has no address of their family. */
  otherFamily: v.array(Address),
  hops: v.optional(hopResultsSchema),
});
export type Walk = v.InferOutput<typeof WalkSchema>;

const fromJson = (text: string): unknown => unlessThrown((): unknown => JSON.parse(text));

/** The kubelet would expand `$(NAME)` in a container's arguments. */
export const writePlan = (plan: TracePlan): string => JSON.stringify(plan).replaceAll('$', '\\u0024');

export function readPlan(text: string): TracePlan {
  const json = fromJson(text);
  const hasHost = v.is(v.object({ host: v.string() }), json);
  const parsed = v.safeParse(hasHost ? PlanSchema : RouteOnlySchema, json, { abortEarly: true });
  if (parsed.success) return parsed.output;
  const place = plain(v.getDotPath(parsed.issues[0]) ?? 'its top');
  throw new OperatorError(`--plan is malformed at ${place}; the plugin and the image may be of different versions`);
}

/** From a container's log, which may also hold warnings of Node. */
export function readWalk(log: string): Walk | undefined {
  return log
    .split('\n')
    .map((line) => v.safeParse(WalkSchema, fromJson(line)))
    .find((parsed) => parsed.success)?.output;
}
