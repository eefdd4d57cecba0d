import { CONTROL_PLANE, eventually, kubectl, NODES } from './lab.ts';

/** Waits for one that is Ready: a replica that an earlier fault deleted can keep its successor off the node for a while. */
export const replicaOn =
  (node, namespace = 'kube-system', label = 'k8s-app=kube-dns') =>
  () =>
    eventually(async () => {
      const selectors = ['-l', label, '--field-selector', `spec.nodeName=${node}`];
      const { items } = JSON.parse(await kubectl('-n', namespace, 'get', 'pods', ...selectors, '-o', 'json'));
      const ready = items.find(
        ({ metadata, status }) => !metadata.deletionTimestamp && status.containerStatuses?.every((one) => one.ready),
      );
      if (!ready) throw new Error(`no DNS replica is Ready on ${node}`);
      return [ready.metadata.name];
    });

/**
 * Each fault of test/lab/fault, and what must be said of it.
 * - `says` is matched against the finding's JSON, and `evidence` against each line of its evidence.
 * - `also` lists the further findings of a fault that has several, in their order.
 * - `staysMs` is how long the findings must then hold without a gap.
 * - `partial` marks faults that let some probes through.
 * - `alsoBlamed` is what a node may name from its own side.
 */
const scenario = (fault, cause, subjects, more = {}) => ({
  fault,
  cause,
  subjects: typeof subjects === 'function' ? subjects : async () => [subjects].flat(),
  ...more,
});

export const INCIDENTS = [
  scenario('pods-cannot-reach-api', 'api_unreachable_from_pods', 'w1'),
  scenario('apiserver-loses-etcd', 'api_server_not_ready', 'cp3', { says: /failed: etcd/ }),
  scenario('cloud-routes-missing', 'pod_routing_broken', 'cluster'),
  scenario('redirect-4443', 'hairpin_redirect_missing', CONTROL_PLANE, {
    says: /-A OUTPUT -d 10\.240\.0\.11 -p tcp --dport 4443/,
  }),
  scenario('tainted-node-without-cni', 'pod_network_missing', 'w2', {
    says: /dedicated=ingress.*kube-system\/kube-router/,
  }),
];

export const FROM_THE_FIELD = [
  scenario('mtu-black-hole', 'mtu_black_hole', 'w2', { says: /1400 bytes/ }),
  scenario('forwarding-off', 'forwarding_off', 'w1', {
    says: /ip_forward is 0/,
    evidence: /first failure.*ip_forward/,
  }),
  scenario('bridge-netfilter-off', 'bridge_netfilter_off', 'w1', { partial: true }),
  scenario('bridge-hairpin-off', 'service_hairpin_broken', 'w1'),
  scenario('one-dns-replica-mute', 'dns_replica_failing', replicaOn('w2')),
  scenario('lossy-node', 'packet_loss', 'w2', { partial: true }),
  scenario('node-cut-off', 'node_unreachable', 'w2'),
  scenario('zone-partition', 'zone_partition', 'b', { alsoBlamed: ['a'] }),
  scenario('ipv6-pod-route-missing', 'pod_routing_broken', 'w2', { says: /IPv6/ }),
  scenario('firewall-allows-few-ports', 'port_filtered', 'cluster', { severity: 'warning' }),
  scenario('kube-proxy-frozen', 'service_proxy_broken', 'cp2'),
];

export const OVERLAY_BLOCKED = scenario('overlay-port-blocked', 'pod_routing_broken', 'cluster', {
  says: /udp port 8472/,
});

export const TUNNEL_DELETED = scenario('tunnel-device-deleted', 'pod_routing_broken', 'w1', {
  says: /tunnel device vxlan0 has gone/,
});

export const VXLAN_CHECKSUM = scenario('vxlan-checksum', 'host_to_service_broken', 'cluster', { says: /checksum/ });

/** Faults for which it is easy to blame the wrong place, or too many places, or too few. */
export const HARD_TO_PLACE = [
  scenario('one-link-broken', 'link_broken', 'cp3,w2', { subjectKind: 'link', evidence: /last hop/ }),
  scenario('one-link-drops-tcp', 'link_broken', 'w1,w2', { subjectKind: 'link', says: /TCP/ }),
  scenario('worker-barred-from-one-api', 'api_server_unreachable', 'w1'),
  scenario('overlapping-bridge', 'route_conflict', 'w2', {
    says: /10\.240\.0\.12\/31.*docker0/,
    evidence: /first failure.*docker0/,
  }),
  scenario('loss-and-dns-down', 'packet_loss', 'cluster', {
    also: [{ cause: 'dns_down', subjects: ['cluster'] }],
    staysMs: 20_000,
    partial: true,
  }),
  // Until the third outage shows a rhythm, w2 may be called unreachable.
  scenario('flapping-link', 'link_flapping', 'w2', { says: /every (19|20|21) s/, staysMs: 45_000, partial: true }),
  scenario('node-local-dns-dead', 'dns_down', 'w1', { says: /cache/ }),
  scenario('ecmp-member-dead', 'packet_loss', 'b', { says: /source port \d+/, alsoBlamed: ['a'], partial: true }),
  // The hairpin is probed rarely, so a second finding about it would come late.
  scenario('node-drops-bridged-packets-too', 'pod_routing_broken', 'cp3', { staysMs: 15_000 }),
  // It closes the kubelet's port too.
  scenario('strict-node-firewall', 'kubelet_unreachable', 'w2', {
    also: [{ cause: 'port_filtered', severity: 'warning', subjects: ['w2'] }],
  }),
];

/** Faults with many symptoms. They stay until Kubernetes has reacted too, since that changes the evidence. */
export const MISLEADING = [
  scenario('local-rule-deleted', 'node_unreachable', 'w2', { says: /IPv4/, evidence: /rule.*local/, staysMs: 30_000 }),
  scenario('ipv6-default-route-lost', 'node_unreachable', 'w1', { says: /IPv6/, staysMs: 40_000 }),
  scenario('host-firewall-drops-pods', 'pod_routing_broken', 'cluster', {
    says: /input/i,
    alsoBlamed: NODES,
    staysMs: 40_000,
  }),
  scenario('existing-pods-unplugged', 'pod_routing_broken', 'w2', { says: /left the bridge/, staysMs: 30_000 }),
  scenario('agent-udp-port-dropped', 'port_filtered', 'w1', { severity: 'warning', staysMs: 20_000 }),
];

/** Healthy set-ups that blind pathprobe, and so give one warning. */
export const BLINDING = [
  scenario('healthy-pods-barred-from-nodes', 'port_filtered', 'cluster', { says: /from pods to/ }),
  scenario('healthy-hosts-barred-from-pods', 'port_filtered', 'cluster', { says: /from hosts to the pods/ }),
  scenario('healthy-default-deny', 'agent_blocked_by_policy', 'cluster', {
    says: /pathprobe\/default-deny.*networkPolicy.enabled/,
  }),
].map((one) => ({ ...one, severity: 'warning', staysMs: 15_000 }));

/** The Service of test/lab/web.yaml. */
export const WEB_SERVICE = 'default/web:80';
export const BACKEND_MUTE = scenario('service-backend-mute', 'custom_check_failing', WEB_SERVICE, {
  partial: true,
  says: /pod web-\S+ on w1/,
});
export const PROXY_STALE = scenario('service-proxy-stale', 'service_proxy_broken', 'cp2', {
  says: /default\/web:80/,
  alsoBlamed: [WEB_SERVICE],
});
export const NO_ENDPOINTS = scenario('service-scaled-to-zero', 'custom_check_failing', WEB_SERVICE, {
  says: /no ready endpoints/,
});

export const unseen = (fault, cause, subjects, withinS, more = {}) =>
  scenario(fault, cause, subjects, { withinS, partial: true, ...more });
export const WARNING = { severity: 'warning' };

/**
 * Faults that small, fresh flows between the agents do not meet. `withinS` is the time to name each, which
 * `npm run bench:detect` holds it to. `given` sets up what it breaks, and `path` must pass before it starts.
 */
export const UNSEEN = [
  unseen('kubelet-port-blocked', 'kubelet_unreachable', 'w2', 60, { path: 'kubelet' }),
  unseen('webhook-port-blocked', 'webhook_unreachable', 'default/gate:443', 90, {
    given: 'with-webhook',
    path: 'webhook',
    says: /pod gate on w1.*firewall/,
  }),
  unseen('node-stalls', 'network_slow', 'w2', 60, WARNING),
  unseen('slow-dns', 'dns_slow', 'cluster', 60, WARNING),
  unseen('bulk-transfers-crawl', 'bulk_transfer_broken', 'w1', 180, { path: 'bulk' }),
  unseen('new-pods-get-no-address', 'new_pods_get_no_network', 'w1', 90, { says: /no IP addresses available/ }),
  unseen('masquerade-missing', 'pod_egress_broken', 'w1', 30),
  unseen('nodeport-blocked', 'node_port_blocked', 'cluster', 30, { path: 'node_port' }),
  unseen('paired-dns-query-lost', 'dns_paired_queries_lost', 'cluster', 90),
  unseen('dns-misses-new-services', 'dns_stale', 'cluster', 90, {
    path: 'dns_fresh',
    says: /default\/dns-misses-new-services/,
  }),
  unseen('upstream-dns-dead', 'dns_upstream_failing', 'cluster', 60, {
    given: 'with-upstream-dns',
    path: 'dns_upstream',
  }),
  unseen('node-slower-than-deadline', 'network_slow', 'w2', 60, {
    ...WARNING,
    says: /up to [12]\.\d s/,
    staysMs: 20_000,
  }),
  unseen('slow-api-server', 'api_slow', 'cp3', 90, WARNING),
  unseen('webhook-without-backend', 'webhook_unreachable', 'default/empty:443', 90, {
    ...WARNING,
    says: /no ready backend.*fails open/,
  }),
  unseen('aggregated-api-left-behind', 'aggregated_api_unreachable', 'default/gone:443', 90, {
    ...WARNING,
    says: /ServiceNotFound/,
  }),
  unseen('idle-connections-dropped', 'idle_connections_dropped', 'cluster', 300, {
    ...WARNING,
    path: 'idle',
    says: /between 20 and 45 s/,
  }),
];

/** Network plugins that fail new pods in other ways than for want of addresses. */
export const NEW_PODS = [
  unseen('plugin-fails-add-and-del', 'new_pods_get_no_network', 'w1', 90, { says: /Unauthorized/ }),
  unseen('plugin-hangs-60s', 'new_pods_get_no_network', 'w1', 150, { says: /gave no answer/ }),
  unseen('pod-names-missing-network', 'pod_gets_no_network', 'default/pod-names-missing-network', 90, WARNING),
];

export const LIMITS = [
  unseen('conntrack-nearly-full', 'conntrack_running_out', 'w2', 90, { ...WARNING, says: /entries \(8\d%\)/ }),
  unseen('local-ports-nearly-gone', 'local_ports_running_out', 'w1', 90, { ...WARNING, says: /900 of 1,000/ }),
  unseen('pod-addresses-leaked', 'pod_addresses_running_out', 'cp2', 90, { ...WARNING, says: /of 253 pod addresses/ }),
];

export const unseenOf = (name) => UNSEEN.find(({ fault }) => fault === name);

/** For the causes that no incident has shown. */
export const OUR_OWN = [
  scenario('api-port-blocked', 'api_server_unreachable', 'cp2'),
  scenario('api-certificate-foreign', 'api_certificate_invalid', 'cp2'),
  scenario('all-dns-replicas-mute', 'dns_down', 'cluster'),
  scenario('one-dns-replica-lies', 'dns_wrong_answer', replicaOn('w1'), { says: /10\.96\.9\.9/ }),
  scenario('pod-address-taken', 'address_conflict', 'w2'),
  scenario('agent-paused', 'agent_unresponsive', 'w2', { severity: 'warning' }),
  scenario('database-blocked', 'custom_check_failing', 'database'),
  scenario('pods-miss-one-node-port', 'unexplained', 'w1'),
  scenario('conntrack-full', 'conntrack_full', 'w2', { partial: true }),
];

/** The same kinds of fault, staged in another way or on another node. */
export const RESTAGED = [
  scenario('slightly-lossy-node', 'packet_loss', 'cp3', { partial: true }),
  scenario('one-pod-route-missing', 'pod_routing_broken', 'w1'),
  scenario('pods-reset-by-api-firewall', 'api_unreachable_from_pods', 'cp2'),
  scenario('small-interface-mtu', 'mtu_black_hole', 'cp3', { says: /13\d\d bytes/ }),
  scenario('api-vip-rule-missing', 'service_proxy_broken', 'w1'),
  scenario('node-firewall-without-ping', 'port_filtered', 'w1', { severity: 'warning' }),
  scenario('control-plane-link-down', 'node_unreachable', 'cp3'),
  scenario('node-drops-forwarded-packets', 'pod_routing_broken', 'cp3'),
  scenario('no-pod-reaches-api', 'api_unreachable_from_pods', 'cluster', { alsoBlamed: NODES }),
  scenario('large-pod-packets-lost-one-way', 'mtu_black_hole', 'w1', { says: /1350 bytes/ }),
  scenario('api-server-paused', 'api_server_not_ready', 'cp2'),
  scenario('zones-reject-each-other', 'zone_partition', 'b', { alsoBlamed: ['a'] }),
  scenario('dns-vip-leads-nowhere', 'service_proxy_broken', 'w2'),
  scenario('redirect-on-one-node', 'hairpin_redirect_missing', 'cp2'),
];

/** All that work on the routed lab, given `CUSTOM_CHECKS`. */
export const ROUTED = [...INCIDENTS, ...FROM_THE_FIELD, ...HARD_TO_PLACE, ...OUR_OWN, ...RESTAGED];

export const scenarioOf = (name) => ROUTED.find(({ fault }) => fault === name);

/** What CI replays beside the incidents. The matrix has the rest. */
export const SAMPLE = [
  'one-link-broken',
  'forwarding-off',
  'loss-and-dns-down',
  'node-cut-off',
  'mtu-black-hole',
  // Last, since it breaks the same link as the first, and outages in quick succession are flapping.
  'overlapping-bridge',
].map(scenarioOf);

/** The custom check that `database-blocked` breaks. */
export const CUSTOM_CHECKS = [{ name: 'database', type: 'tcp', host: '10.240.0.1', port: 2379, variant: 'pod' }];
