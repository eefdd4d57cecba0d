import * as v from 'valibot';
import {
  amount,
  flag,
  identifier,
  ip,
  list,
  maybe,
  name,
  port,
  routingLabels,
  strictList,
  text,
  word,
} from './schema-parts.ts';
import type { WantedService } from './settings.ts';
import { SEVERITIES } from './terms.ts';
import { hintFields } from './traffic-policy.ts';

export const MOST_BACKENDS = 50;
/** The most backends of one Service that an agent probes. */
export const MOST_PROBED_BACKENDS = 12;

const backend = v.object({ address: ip, port, node: maybe(identifier), pod: maybe(name), ...hintFields });
export type Backend = v.InferOutput<typeof backend>;

export const serviceSchema = v.object({
  namespace: identifier,
  name: identifier,
  port,
  /** If the settings give the port by its name. */
  portName: maybe(identifier),
  clusterIps: strictList(ip, 64),
  nodePort: v.optional(port),
  /** Of its findings, if the user gave them. */
  severity: maybe(v.picklist(SEVERITIES)),
  labels: maybe(routingLabels),
  uid: maybe(word),
  /**
   * Not for pathprobe's own Service: the ready endpoints of this port, in both families. Empty when there are
   * none. Absent while they are unknown, or if the Service has more than `MOST_BACKENDS` addresses.
   */
  backends: v.optional(list(backend, MOST_BACKENDS)),
  /** In their place, where there are too many. */
  someBackends: v.optional(list(backend, MOST_BACKENDS)),
  /** When they were read, in epoch milliseconds. */
  listedAt: v.optional(amount),
  /** Its ClusterIP, or its NodePort, leads only to backends on the same node. */
  internalLocal: flag,
  externalLocal: flag,
  /** The API said 404. */
  missing: flag,
});
export type ServiceInfo = v.InferOutput<typeof serviceSchema>;

export const unusableServiceSchema = v.object({
  namespace: identifier,
  name: identifier,
  port: v.union([port, identifier]),
  reason: v.picklist(['no_such_service', 'no_such_port', 'external_name']),
  severity: maybe(v.picklist(SEVERITIES)),
  labels: maybe(routingLabels),
  /** The ports that it does have, as `80 (http)` or `53/UDP (dns)`. */
  ports: list(text(400), 100),
});
export type UnusableService = v.InferOutput<typeof unusableServiceSchema>;

export const serviceLabel = ({ namespace, name, port }: WantedService): string => `${namespace}/${name}:${port}`;

export const knownBackends = ({ backends, someBackends }: ServiceInfo): Backend[] => backends ?? someBackends ?? [];

/** Above this, the Service proxies are told to ignore pathprobe's own Service. At it, a rollout sends them 1.4 GB in all. */
export const MOST_NODES_WITH_OWN_SERVICE = 500;
