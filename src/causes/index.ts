import type { Cause } from '../engine/explain/cause.ts';
import address_conflict from './address_conflict.ts';
import agent_blocked_by_policy from './agent_blocked_by_policy.ts';
import agent_unresponsive from './agent_unresponsive.ts';
import aggregated_api_unreachable from '../paths/control-plane/causes/aggregated_api_unreachable.ts';
import api_certificate_invalid from '../paths/api/causes/api_certificate_invalid.ts';
import api_server_not_ready from '../paths/api/causes/api_server_not_ready.ts';
import api_server_unreachable from '../paths/api/causes/api_server_unreachable.ts';
import api_slow from '../paths/api/causes/api_slow.ts';
import api_unreachable_from_pods from '../paths/api/causes/api_unreachable_from_pods.ts';
import bridge_netfilter_off from './bridge_netfilter_off.ts';
import bulk_transfer_broken from '../paths/streams/causes/bulk_transfer_broken.ts';
import conntrack_full from './conntrack_full.ts';
import custom_check_failing from '../paths/custom/causes/custom_check_failing.ts';
import dns_down from '../paths/dns/causes/dns_down.ts';
import dns_paired_queries_lost from '../paths/dns/causes/dns_paired_queries_lost.ts';
import dns_replica_failing from '../paths/dns/causes/dns_replica_failing.ts';
import dns_slow from '../paths/dns/causes/dns_slow.ts';
import dns_stale from '../paths/dns/causes/dns_stale.ts';
import dns_upstream_failing from '../paths/dns/causes/dns_upstream_failing.ts';
import dns_wrong_answer from '../paths/dns/causes/dns_wrong_answer.ts';
import forwarding_off from './forwarding_off.ts';
import hairpin_redirect_missing from '../paths/api/causes/hairpin_redirect_missing.ts';
import host_to_service_broken from './host_to_service_broken.ts';
import idle_connections_dropped from '../paths/streams/causes/idle_connections_dropped.ts';
import kubelet_unreachable from '../paths/control-plane/causes/kubelet_unreachable.ts';
import link_broken from './link_broken.ts';
import link_flapping from './link_flapping.ts';
import load_balancer_hairpin from '../paths/api/causes/load_balancer_hairpin.ts';
import mtu_black_hole from '../paths/mesh/causes/mtu_black_hole.ts';
import network_slow from './network_slow.ts';
import new_pods_get_no_network from '../paths/new-pods/new_pods_get_no_network.ts';
import node_port_blocked from '../paths/services/causes/node_port_blocked.ts';
import node_unreachable from './node_unreachable.ts';
import packet_loss from './packet_loss.ts';
import path_not_checked from './path_not_checked.ts';
import pod_egress_broken from '../paths/custom/causes/pod_egress_broken.ts';
import pod_network_missing from './pod_network_missing.ts';
import pod_routing_broken from './pod_routing_broken.ts';
import port_filtered from './port_filtered.ts';
import route_conflict from './route_conflict.ts';
import service_hairpin_broken from '../paths/services/causes/service_hairpin_broken.ts';
import service_proxy_broken from './service_proxy_broken.ts';
import unexplained from './unexplained.ts';
import webhook_unreachable from '../paths/control-plane/causes/webhook_unreachable.ts';
import zone_partition from './zone_partition.ts';

export const CAUSES: Cause[] = [
  address_conflict,
  agent_blocked_by_policy,
  agent_unresponsive,
  aggregated_api_unreachable,
  api_certificate_invalid,
  api_server_not_ready,
  api_server_unreachable,
  api_slow,
  api_unreachable_from_pods,
  bridge_netfilter_off,
  bulk_transfer_broken,
  conntrack_full,
  custom_check_failing,
  dns_down,
  dns_paired_queries_lost,
  dns_replica_failing,
  dns_slow,
  dns_stale,
  dns_upstream_failing,
  dns_wrong_answer,
  forwarding_off,
  hairpin_redirect_missing,
  host_to_service_broken,
  idle_connections_dropped,
  kubelet_unreachable,
  link_broken,
  link_flapping,
  load_balancer_hairpin,
  mtu_black_hole,
  network_slow,
  new_pods_get_no_network,
  node_port_blocked,
  node_unreachable,
  packet_loss,
  path_not_checked,
  pod_egress_broken,
  pod_network_missing,
  pod_routing_broken,
  port_filtered,
  route_conflict,
  service_hairpin_broken,
  service_proxy_broken,
  unexplained,
  webhook_unreachable,
  zone_partition,
];
