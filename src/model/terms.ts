// The words of the public interface. Add to the ends of these lists; never rename, remove or reorder, since agents
// send each other positions in them. The causes are the files of src/diagnosis/causes.

export const VARIANTS = ['host', 'pod'] as const;
export type Variant = (typeof VARIANTS)[number];

export const FAMILIES = ['ipv4', 'ipv6'] as const;
export type Family = (typeof FAMILIES)[number];

export const PROTOCOLS = ['tcp', 'udp', 'icmp', 'http', 'https'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** These ask more of a way that the other paths have shown to be open, and tell nothing while it is broken. */
export const SECONDARY_PATHS = [
  'dns_pair',
  'dns_upstream',
  'dns_fresh',
  'bulk',
  'idle',
  'kubelet',
  'webhook',
  'aggregated_api',
  'node_port',
  // It has no probe: the kubelets' Events are its results.
  'new_pods',
] as const;
export type SecondaryPath = (typeof SECONDARY_PATHS)[number];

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
  'service_backend',
  ...SECONDARY_PATHS,
] as const;
export type Path = (typeof PATHS)[number];

const SECONDARY = new Set<string>(SECONDARY_PATHS);
export const isSecondary = (path: string): path is SecondaryPath => SECONDARY.has(path);
export const isPath = (name: string): name is Path => (PATHS as readonly string[]).includes(name);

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

export const SUBJECT_KINDS = ['node', 'zone', 'pod', 'check', 'cluster', 'link'] as const;
export type SubjectKind = (typeof SUBJECT_KINDS)[number];

export const STATUSES = ['ok', 'warning', 'failing', 'unknown'] as const;
export type Status = (typeof STATUSES)[number];

/** Why a sample was kept out of the results. */
export type Discard = 'stall' | 'resources' | 'path_mtu' | 'inconclusive';
