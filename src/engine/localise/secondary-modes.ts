// The faults that slowness and each secondary path can show. Each table is used on its own checks alone.
import type { SecondaryPath } from '../../model/terms.ts';
import { ANY_FAILURE } from './failure-kinds.ts';
import { down, FAMILY, loss, type Mode, type Modes, type Scopes } from './modes.ts';

/** Their probes report only the kind of failure that they are about, so no fault needs to tell kinds apart. */
const always = (cost: number, scopes: Scopes = {}): Mode[] => [down(cost, { causes: ANY_FAILURE, scopes })];

const alwaysOrOften = (cost: number, scopes: Scopes = {}, extraCost = 1): Mode[] => [
  ...always(cost, scopes),
  loss(cost + extraCost, { causes: ANY_FAILURE, scopes }),
];

const PODS: Scopes = { ...FAMILY, pods: 1 };

export const SLOW_NETWORK_MODES: Modes = {
  // An agent that starts on a slow node takes that for normal, so there only the others see it.
  node: alwaysOrOften(12, { ...FAMILY, remote: 0, inbound: 3, nearPod: 2 }),
  zone: alwaysOrOften(13, PODS),
  network: alwaysOrOften(14, PODS),
  zone_link: alwaysOrOften(14.5, PODS),
  link: alwaysOrOften(15, PODS),
};

export const SLOW_SERVER_MODES: Modes = {
  dns_cache: alwaysOrOften(11.5),
  dns_replica: alwaysOrOften(12),
  all_dns_replicas: alwaysOrOften(13),
  dns_access: alwaysOrOften(15),
  api_server: alwaysOrOften(12, { request: 0 }),
  balancer: alwaysOrOften(12.5, { request: 0 }),
  all_api_servers: alwaysOrOften(13, { request: 0 }),
  api_access: alwaysOrOften(15, { request: 0 }),
};

/** One failing peer is put down to the link. That peer then tries others, and says so if the fault is its own. */
const STREAMS: Modes = { link: always(11, PODS), node: always(12, PODS), zone: always(13, PODS) };

const CALLED_SERVICE: Modes = { user_target: always(9), backend: always(10) };

export const SECONDARY_MODES: Record<SecondaryPath, Modes> = {
  dns_pair: { proxy: alwaysOrOften(12), all_proxies: alwaysOrOften(13) },
  dns_upstream: { dns_upstream: alwaysOrOften(10, {}, 6), dns_replica: always(10.5), dns_cache: always(10.5) },
  dns_fresh: { dns_replica: always(10), all_dns_replicas: always(11), dns_cache: always(10) },
  bulk: STREAMS,
  idle: STREAMS,
  kubelet: { kubelet: alwaysOrOften(10, {}, 6), all_kubelets: always(11) },
  webhook: CALLED_SERVICE,
  aggregated_api: CALLED_SERVICE,
  node_port: {
    node: [down(11, { causes: ANY_FAILURE, hits: ['inbound'], scopes: FAMILY })],
    network: always(11.5, FAMILY),
    zone: always(13, FAMILY),
  },
  new_pods: {},
};
