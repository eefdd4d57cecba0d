import type { Platform } from './platform.ts';
import type { Family } from './terms.ts';

/** What /proc and /sys say in this network namespace. Plain JSON; a fact that cannot be read is absent. */
export interface Facts {
  forwarding: Partial<Record<Family, boolean>>;
  bridgeNetfilter: Partial<Record<Family, boolean>>;
  conntrack?: { count: number; max: number };
  /** The interfaces that `routes` leave by, and all tunnels. */
  interfaces: InterfaceFacts[];
  /** The route to each address that was asked about; no entry when the table cannot be read. */
  routes: RouteFacts[];
  /** UDP ports that the kernel's tunnels listen on. */
  tunnelPorts: number[];
  /** As far as the node's devices, routes and kube-proxy show it. */
  platform?: Platform;
}

export interface InterfaceFacts {
  name: string;
  mtu?: number;
  /** As `vxlan`, `geneve`, `wireguard` or `ipip`; absent when it is no tunnel. */
  tunnel?: string;
  /** Growth of the counters over the last few seconds; absent on a first reading. */
  recent?: { seconds: number; sent: number; received: number; errors: number; dropped: number };
}

export interface RouteFacts {
  address: string;
  /** As `10.1.0.0/24` or `default`; absent when no route matches. */
  prefix?: string;
  interface?: string;
  gateway?: string;
  /** The next hop is in the neighbour table, but unresolved. */
  neighbourFailed?: boolean;
}
