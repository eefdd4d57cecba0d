// The words of the public interface. Add to these lists; never rename or remove.

export const VARIANTS = ['host', 'pod'] as const;
export type Variant = (typeof VARIANTS)[number];

export const FAMILIES = ['ipv4', 'ipv6'] as const;
export type Family = (typeof FAMILIES)[number];

export const PROTOCOLS = ['tcp', 'udp', 'icmp', 'http', 'https'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export const PATHS = [
  'service_vip',
  'api_endpoint',
  'hairpin',
  'node_ip',
  'pod',
  'dns',
  'dns_endpoint',
  'service',
  'service_hairpin',
  'mtu',
  'custom',
] as const;
export type Path = (typeof PATHS)[number];

export const REASONS = [
  'timeout',
  'refused',
  'unreachable',
  'reset',
  'blocked',
  'no_reply',
  'tls',
  'not_ready',
  'http_status',
  'dns_rcode',
  'wrong_answer',
  'wrong_peer',
  'malformed',
  'too_big',
  'unexpected_success',
  'other',
] as const;
export type Reason = (typeof REASONS)[number];

/** In the order that findings are listed: lower layer first. */
export const CAUSES = [
  // node
  'conntrack_full',
  'node_unreachable',
  'zone_partition',
  'address_conflict',
  'packet_loss',
  'mtu_black_hole',
  'port_filtered',
  // pod network
  'pod_network_missing',
  'forwarding_off',
  'pod_routing_broken',
  'api_unreachable_from_pods',
  // Service proxy
  'bridge_netfilter_off',
  'service_proxy_broken',
  'service_hairpin_broken',
  // API
  'api_server_not_ready',
  'api_server_unreachable',
  'api_certificate_invalid',
  'hairpin_redirect_missing',
  'load_balancer_hairpin',
  // DNS
  'dns_down',
  'dns_wrong_answer',
  'dns_replica_failing',
  // the rest
  'custom_check_failing',
  'agent_unresponsive',
  'unexplained',
] as const;
export type Cause = (typeof CAUSES)[number];

export const SEVERITIES = ['critical', 'warning'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const SUBJECT_KINDS = ['node', 'zone', 'pod', 'check', 'cluster'] as const;
export type SubjectKind = (typeof SUBJECT_KINDS)[number];

export const STATUSES = ['ok', 'warning', 'failing', 'unknown'] as const;
export type Status = (typeof STATUSES)[number];

/** Why a sample was kept out of the results. */
export const DISCARDS = ['stall', 'resources', 'path_mtu'] as const;
export type Discard = (typeof DISCARDS)[number];
