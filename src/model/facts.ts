import * as v from 'valibot';
import { isLinkLocal } from './address.ts';
import type { Inventory } from './inventory.ts';
import { platformSchema, type Platform } from './platform.ts';
import { amount, flag, list, maybe, or, word } from './schema-parts.ts';

const MOST = { routes: 600, interfaces: 50, ports: 8 };

const interfaceFacts = v.object({
  name: word,
  mtu: maybe(amount),
  /** As `vxlan`, `geneve`, `wireguard` or `ipip`; absent when it is no tunnel. */
  tunnel: maybe(word),
  /** Growth of the counters over the last few seconds; absent on a first reading. */
  recent: maybe(v.object({ seconds: amount, sent: amount, received: amount, errors: amount, dropped: amount })),
});
export type InterfaceFacts = v.InferOutput<typeof interfaceFacts>;

const routeFacts = v.object({
  address: word,
  /** As `10.1.0.0/24` or `default`; absent when no route matches. */
  prefix: maybe(word),
  interface: maybe(word),
  gateway: maybe(word),
  /** The next hop is in the neighbour table, but unresolved. */
  neighbourFailed: flag,
});
export type RouteFacts = v.InferOutput<typeof routeFacts>;

const byFamily = or(v.object({ ipv4: flag, ipv6: flag }), {});

/** What /proc and /sys say in this network namespace. A fact that cannot be read is absent. */
export const factsSchema = v.object({
  /** On for the whole node, or for each device that `routes` leave by. */
  forwarding: byFamily,
  bridgeNetfilter: byFamily,
  conntrack: maybe(v.object({ count: amount, max: amount })),
  /** The interfaces that `routes` leave by, and all tunnels. */
  interfaces: or(list(interfaceFacts, MOST.interfaces), []),
  /** The route to each address that was asked about; no entry when the table cannot be read. */
  routes: or(list(routeFacts, MOST.routes), []),
  /** UDP ports that the kernel's tunnels listen on. */
  tunnelPorts: or(list(amount, MOST.ports), []),
  /** The Service proxy puts every ClusterIP on a device of the node, as IPVS needs. */
  holdsClusterIps: flag,
  /** As far as the node's devices, routes and kube-proxy show it. */
  platform: maybe(platformSchema),
});
export type Facts = v.InferOutput<typeof factsSchema>;

/** Whether the node answers on this nameserver address, and no Service leads it to the replicas. */
export function isNodeLocalDns(address: string, facts: Facts | undefined): boolean {
  if (isLinkLocal(address)) return true;
  if (facts?.holdsClusterIps || facts?.platform?.proxy === 'ipvs') return false;
  const route = facts?.routes.find((known) => known.address === address);
  return route?.interface === 'lo' && !/^(127\.|::1$)/.test(address);
}

/** Puts together what the Node object says and what the host agent sees. The devices are the better witness. */
export function platformOf(inventory: Pick<Inventory, 'node' | 'nodes' | 'dns'>, facts: Facts | undefined): Platform {
  const said = inventory.nodes.find(({ name }) => name === inventory.node)?.platform;
  const seen = facts?.platform;
  const { service, nameservers } = inventory.dns;
  return {
    distribution: said?.distribution,
    plugin: seen?.plugin ?? said?.plugin,
    tunnel: seen?.tunnel ?? (said?.tunnel && { ...said.tunnel, missing: seen && true }),
    bridge: seen?.bridge,
    proxy: seen?.proxy,
    apiTunnel: seen?.apiTunnel ?? said?.apiTunnel,
    dnsCache: nameservers.find(({ address }) => isNodeLocalDns(address, facts))?.address,
    dnsService: service && `${service.namespace}/${service.name}`,
  };
}
