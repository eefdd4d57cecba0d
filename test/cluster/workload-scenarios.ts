import { replicaOn, unseen, WARNING } from './scenarios.ts';

// Faults that hurt applications while the agents' own pods work. `withinS` counts from the break.

const SHOP = /default\/shop/;
const SHOP_AND_DEPARTED = /^(?=.*default\/shop)(?=.*10\.244\.5\.\d+)/;

/** Each of these once left the verdict at OK, or at `unexplained`. */
export const HURT_WORKLOADS = [
  unseen('new-pods-wrong-gateway-mac', 'new_pods_get_no_network', 'w2', 90),
  unseen('secondary-nic-rules-lost', 'pod_routing_broken', 'w1', 45, { says: /^(?=.*\b512\b)(?=.*\b1536\b)/ }),
  unseen('stale-service-backend', 'service_proxy_broken', ['cp2', 'w1'], 60, { says: SHOP_AND_DEPARTED }),
  unseen('snat-ports-exhausted', 'pod_egress_broken', 'w1', 60, { says: /198\.51\.100\.10/ }),
  unseen('policy-blocks-dns', 'policy_blocks_dns', 'default/policy-blocks-dns', 90, { ...WARNING, says: /DNS/ }),
  unseen('proxy-sync-fails', 'service_proxy_broken', 'w1', 60),
  unseen('proxy-sync-fails-no-client', 'service_proxy_broken', 'w1', 60, { says: /kube-proxy/ }),
  unseen('proxy-wrong-hostname', 'service_proxy_broken', 'w1', 60, { says: SHOP }),
  unseen('kubelet-connection-stuck', 'kubelet_not_reporting', 'w2', 90, { ...WARNING, says: /NotReady/ }),
  unseen('wildcard-search-domain', 'dns_wrong_answer', 'cluster', 60, { given: 'with-site-dns', says: /corp\.test/ }),
  unseen('upstream-dns-rate-limited', 'dns_upstream_failing', replicaOn('w2'), 120, { given: 'with-site-dns' }),
];

/** The same kinds of harm by other mechanisms. */
export const HURT_OTHERWISE = [
  unseen('host-port-stale', 'host_port_broken', 'w1', 60, { says: /8126/ }),
  unseen('host-port-rule-lost', 'host_port_broken', 'w1', 60, { says: /8126/ }),
  unseen('node-port-stale', 'service_proxy_broken', 'cp2', 60, { says: SHOP_AND_DEPARTED }),
  unseen('service-rule-missing', 'service_proxy_broken', 'cp3', 60, { says: SHOP }),
  unseen('one-backend-stale-ipv6', 'service_proxy_broken', 'cp3', 60, {
    says: /^(?=.*default\/shop)(?=.*fd00:244:5:)/,
  }),
  unseen('dns-client-stuck', 'service_proxy_broken', 'cp2', 60, { says: /10\.244\.5\.\d+/ }),
  unseen('server-route-lost', 'pod_routing_broken', 'w2', 60, { says: /shop-a/ }),
  unseen('client-neighbour-stale-ipv6', 'pod_routing_broken', 'w1', 60, { says: /buyer-w1/ }),
  unseen('masquerade-lost-for-one-pod', 'pod_egress_broken', 'w1', 60, { says: /10\.242\.0\.1/ }),
  unseen('backend-stops-accepting', 'backend_unresponsive', 'default/shop-hung', 60, WARNING),
  unseen('policy-allows-but-dropped', 'pod_routing_broken', 'w2', 90, { says: /polic/i }),
  unseen('policy-edit-cuts-traffic', 'policy_blocks_traffic', 'default/policy-edit-cuts-traffic', 90, WARNING),
];

export const WORKLOAD_FAULTS = [...HURT_WORKLOADS, ...HURT_OTHERWISE];

/** `more` is what must be said on another network instead. */
export const workloadFault = (name, more = {}) => ({ ...WORKLOAD_FAULTS.find(({ fault }) => fault === name), ...more });
