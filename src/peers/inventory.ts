// What a host agent lends to its pod agent, on /v1/inventory.
import * as v from 'valibot';
import { freshnessSchema, inventorySchema } from '../model/inventory.ts';

/** The host's nameservers are of no use on the pod network, and a pod agent never watches the whole cluster. */
const lent = v.object({
  ...v.omit(inventorySchema, ['clusterWide']).entries,
  dns: v.pick(inventorySchema.entries.dns, ['replicas', 'service']),
});
export type SharedInventory = v.InferOutput<typeof lent>;

/** What is borrowed gets probed, so these lists must be shorter than a recording's. */
const isOfLikelySize = ({ api, controlPlane, nodes, services, groups }: SharedInventory): boolean =>
  [api.endpoints, controlPlane, nodes].every(({ length }) => length <= 100) &&
  controlPlane.every(({ addresses }) => addresses.length <= 64) &&
  [services, groups?.own ?? [], groups?.next ?? []].every(({ length }) => length <= 1000);

export const inventoryMessage = v.object({
  inventory: v.pipe(lent, v.check(isOfLikelySize)),
  freshness: freshnessSchema,
});
