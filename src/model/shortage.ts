import * as v from 'valibot';
import { amount, maybe, name } from './schema-parts.ts';

export const RESOURCES = [
  'conntrack',
  'neighbours',
  'local_ports',
  'pod_addresses',
  'nic_conntrack',
  'nic_link_local',
  'nic_rate',
] as const;
export type Resource = (typeof RESOURCES)[number];

/** How much a node uses of something that it can run out of. For `nic_rate`: the packets held back, of all packets. */
export const usageSchema = v.object({
  resource: v.picklist(RESOURCES),
  /** Which one: an address family, a destination, an address range, or a card's counter. */
  of: name,
  used: amount,
  /** 0 if it is unknown. */
  limit: amount,
  /** What the node's own settings provide for, however close to the limit that is. */
  planned: maybe(amount),
  /** How often it has lately been asked for in vain. */
  refused: maybe(v.object({ count: amount, seconds: amount })),
});
export type Usage = v.InferOutput<typeof usageSchema>;
