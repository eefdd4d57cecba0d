export const ENTRY_KINDS = ['route', 'device', 'mtu', 'sysctl'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

/**
 * One thing about a node's network.
 *
 *     route   10.1.0.0/24, default, ::/0 metric 1024    via 10.0.0.1 dev eth0, dev cni0, unreachable
 *     device  eth0                                      up, down, without carrier
 *     mtu     eth0                                      1500
 *     sysctl  net.ipv4.ip_forward                       1
 */
export interface NetworkEntry {
  kind: EntryKind;
  key: string;
  value: string;
  /** For a device: `bridge`, `tunnel`, `loopback`, or `link` for any other. */
  type?: string;
}

export interface NetworkChange {
  kind: EntryKind;
  key: string;
  /** Absent for what appeared. */
  before?: string;
  /** Absent for what disappeared. */
  after?: string;
  /** Since the change was seen. */
  ageMs: number;
  /** It may have been made up to this long before it was seen. */
  precisionMs: number;
}

export interface DropCount {
  /** As `nstat` names it (`IpOutNoRoutes`), or as `eth0 rx_dropped` or `conntrack insert_failed`. */
  counter: string;
  count: number;
}

/** A node's network, without what belongs to single pods. Plain JSON. */
export interface NetworkState {
  entries: NetworkEntry[];
  /** How many entries were left out, by kind. Of routes, those of the commonest sort go first. */
  omitted: Partial<Record<EntryKind, number>>;
  /** Newest first. */
  changes: NetworkChange[];
  omittedChanges: number;
  /** The kernel's drop counters that grew in the last `dropsOverMs`, which is 0 when that is not known. */
  drops: DropCount[];
  dropsOverMs: number;
}

export const MOST_ENTRIES: Record<EntryKind, number> = { route: 200, device: 32, mtu: 32, sysctl: 600 };
export const MOST_CHANGES = 100;
export const MOST_DROPS = 30;
