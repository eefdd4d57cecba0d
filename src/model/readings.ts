import * as v from 'valibot';
import { applicationFaultSchema, MOST_APPLICATIONS } from './application.ts';
import { proxyStateSchema } from './proxy-state.ts';
import { list, maybe } from './schema-parts.ts';
import { harmedServiceSchema, trafficSchema } from './traffic.ts';
import { usageSchema } from './shortage.ts';

/**
 * What the host agent keeps watching on its node, whether or not a probe fails. It can raise a finding by itself, so the
 * pod agent gets it too, and recordings hold it. Times are in epoch milliseconds. A part with nothing to say is absent.
 */
export const readingsSchema = v.object({
  traffic: maybe(trafficSchema),
  harmedServices: maybe(list(harmedServiceSchema, 1000)),
  proxy: maybe(proxyStateSchema),
  /** What the node is running out of. */
  shortages: maybe(list(usageSchema, 100)),
  /** This part is the pod agent's. */
  applications: maybe(list(applicationFaultSchema, MOST_APPLICATIONS)),
});
export type Readings = v.InferOutput<typeof readingsSchema>;
