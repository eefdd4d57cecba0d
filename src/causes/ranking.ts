/**
 * Of two causes that fit one fault, where neither accounts for the other, the earlier one here is named. Findings of one
 * layer are listed in this order too.
 *
 * The cause that rests on more proof comes first. With equal proof, the one that must be mended first does: a lower
 * layer before what depends on it, a wider place before a narrower one, and an outage before a fault that lets some
 * traffic through.
 */
export const RANKING = [
  // The probes fail, and something that was read on the node or from the API shows why.
  'conntrack_full',
  'neighbour_table_full',
  'route_conflict',
  'pod_network_missing',
  'forwarding_off',
  'new_pods_get_no_network',
  'pod_gets_no_network',
  'bridge_netfilter_off',

  // It has never worked, or a policy forbids it. What is not broken needs no further name.
  'agent_blocked_by_policy',
  'path_not_checked',
  'policy_blocks_dns',
  'policy_blocks_traffic',

  // An answer came, and says itself what is wrong.
  'address_conflict',
  'api_certificate_invalid',
  'api_server_not_ready',
  'dns_wrong_answer',
  'dns_stale',

  // Only the pattern of the failures shows it: in the network between nodes,
  'zone_partition',
  'node_unreachable',
  'link_broken',
  'link_flapping',
  'packet_loss',
  'mtu_black_hole',
  'bulk_transfer_broken',
  'idle_connections_dropped',
  // in the pods' network,
  'pod_routing_broken',
  'api_unreachable_from_pods',
  'pod_egress_broken',
  'host_port_broken',
  // in the Service proxy,
  'service_proxy_broken',
  'host_to_service_broken',
  'service_hairpin_broken',
  'node_port_blocked',
  // on the way to or from the API servers,
  'api_server_unreachable',
  'load_balancer_hairpin',
  'hairpin_redirect_missing',
  'kubelet_unreachable',
  'webhook_unreachable',
  'aggregated_api_unreachable',
  // in DNS,
  'dns_down',
  'dns_replica_failing',
  'dns_upstream_failing',
  'dns_paired_queries_lost',
  // or at a user's target, which depends on all of these.
  'load_balancer_failing',
  'ingress_controller_failing',
  'ingress_failing',
  'service_failing',
  'custom_check_failing',
  'backend_unresponsive',

  // Nothing is lost, or only pathprobe's own probes are.
  'kubelet_not_reporting',
  'network_slow',
  'api_slow',
  'dns_slow',
  'port_filtered',
  'agent_unresponsive',

  // Something is running out, and nothing need have failed yet.
  'conntrack_running_out',
  'nic_conntrack_running_out',
  'neighbour_table_running_out',
  'local_ports_running_out',
  'nic_allowance_exceeded',
  'pod_addresses_running_out',
  'certificate_expiring',

  // It fits every fault.
  'unexplained',
] as const;
