import * as v from 'valibot';
import { MOST_API_EXTENSIONS, MOST_SANDBOX_NODES, type ClusterWide } from '../model/cluster-wide.ts';
import { MOST_BACKENDS } from '../model/inventory.ts';
import { SEVERITIES } from '../model/terms.ts';
import { amount, list, maybe, name, text, word, type Reader } from './schema-parts.ts';

const MOST_NAMES = 20;
const flag = maybe(v.boolean());
const backends = maybe(
  list(v.object({ address: name, port: amount, node: maybe(name), pod: maybe(name) }), MOST_BACKENDS),
);

/** The fields of a `ServiceInfo`. */
export const serviceFields = {
  namespace: name,
  name,
  port: amount,
  clusterIps: list(name, MOST_NAMES),
  nodePort: maybe(amount),
  severity: maybe(v.picklist(SEVERITIES)),
  backends,
  someBackends: backends,
  listedAt: maybe(amount),
  internalLocal: flag,
  externalLocal: flag,
  missing: flag,
};

export const clusterWideSchema: Reader<ClusterWide> = v.object({
  apiExtensions: list(
    v.object({
      ...serviceFields,
      path: v.picklist(['webhook', 'aggregated_api']),
      usedBy: list(name, MOST_NAMES),
      lacksPort: flag,
      failsOpen: flag,
      unavailable: maybe(v.object({ reason: word, message: text(300), wasAvailable: v.boolean() })),
    }),
    MOST_API_EXTENSIONS,
  ),
  sandboxFailures: list(
    v.object({ node: name, pods: list(name, MOST_NAMES), failures: amount, spanMs: amount, message: text(300) }),
    MOST_SANDBOX_NODES,
  ),
  newService: maybe(v.object({ namespace: name, name, address: name, listedAt: amount })),
  blindSpots: list(v.object({ path: word, reason: word, message: text(600) }), MOST_NAMES),
});
