// The words of the public interface, but for paths and causes, which the registry has. Add to the ends of these lists;
// never rename, remove or reorder, since agents send each other positions in them.

export const VARIANTS = ['host', 'pod'] as const;
export type Variant = (typeof VARIANTS)[number];

export const FAMILIES = ['ipv4', 'ipv6'] as const;
export type Family = (typeof FAMILIES)[number];

export const PROTOCOLS = ['tcp', 'udp', 'icmp', 'http', 'https'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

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

export const SEVERITIES = ['critical', 'warning'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const SUBJECT_KINDS = ['node', 'zone', 'pod', 'check', 'cluster', 'link', 'policy'] as const;
export type SubjectKind = (typeof SUBJECT_KINDS)[number];

export const STATUSES = ['ok', 'warning', 'failing', 'unknown'] as const;
export type Status = (typeof STATUSES)[number];

/** Why a sample was kept out of the results. */
export type Discard = 'stall' | 'resources' | 'path_mtu' | 'inconclusive';
