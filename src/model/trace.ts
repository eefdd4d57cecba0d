import * as v from 'valibot';
import { amount, name } from './schema-parts.ts';

/** How far pings get on the way to an address. */
export const traceSchema = v.object({
  address: name,
  /**
   * Who said that the address is unreachable, or else the furthest router that answered. The first router is at
   * distance 1, and this node itself at 0. Absent when none answered, or when nothing could be sent.
   */
  lastHop: v.optional(v.object({ address: name, distance: amount })),
  reached: v.boolean(),
});
export type Trace = v.InferOutput<typeof traceSchema>;
