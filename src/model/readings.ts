import * as v from 'valibot';
import { applicationFaultSchema, MOST_APPLICATIONS } from './application.ts';
import { proxyStateSchema } from './proxy-state.ts';
import { REPORT_LIMITS } from './report.ts';
import { list, maybe, name, text } from './schema-parts.ts';
import { harmedServiceSchema, trafficSchema } from './traffic.ts';
import { usageSchema } from './shortage.ts';

/** What its probers have said of a check that fails for this node's pods. With `passesOn`, it passes there and from this node itself. */
const checkElsewhere = v.object({
  check: name,
  passesOn: maybe(name),
  /** They run it, and have not tried since it began to fail here. */
  isAwaited: maybe(v.boolean()),
});
export type CheckElsewhere = v.InferOutput<typeof checkElsewhere>;

/** The host agent's word on a finding about real traffic that its diagnosis does not have. */
const recheckedSchema = v.object({ identity: text(1200), goesOn: v.boolean() });
export type Rechecked = v.InferOutput<typeof recheckedSchema>;

/**
 * What the host agent keeps watching on its node, whether or not a probe fails. It can raise a finding by itself, so the
 * pod agent gets it too, and recordings hold it. Times are in epoch milliseconds. A part with nothing to say is absent.
 */
export const readingsSchema = v.object({
  traffic: maybe(trafficSchema),
  harmedServices: maybe(list(harmedServiceSchema, 1000)),
  checksElsewhere: maybe(list(checkElsewhere, 1000)),
  rechecked: maybe(list(recheckedSchema, REPORT_LIMITS.findings)),
  proxy: maybe(proxyStateSchema),
  /** What the node is running out of. */
  shortages: maybe(list(usageSchema, 100)),
  /** This part is the pod agent's. */
  applications: maybe(list(applicationFaultSchema, MOST_APPLICATIONS)),
});
export type Readings = v.InferOutput<typeof readingsSchema>;
