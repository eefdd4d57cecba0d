import { DNS_VIP } from './world.ts';

function routeTo(node, address) {
  const isLocal = node.host.addresses.includes(address) || (node.cache && address === DNS_VIP);
  if (isLocal) return { address, prefix: `${address}/${address.includes(':') ? 128 : 32}`, interface: 'lo' };
  return { address, prefix: 'default', interface: 'eth0', gateway: address.includes(':') ? 'fd00:10::' : '10.10.0.1' };
}

function podRouteTo(world, node, address) {
  const place = world.places.get(address);
  if (place?.net !== 'pod' || place.node !== node) return undefined;
  return { address, prefix: address.replace(/\.\d+$/, '.0/24').replace(/::\d+$/, '::/64'), interface: 'cni0' };
}

/** What /proc and /sys would say on a node. */
export function readFacts(world, node, addresses) {
  const facts = {
    forwarding: { ipv4: true, ipv6: world.shape.dualStack },
    bridgeNetfilter: { ipv4: true, ipv6: true },
    conntrack: { count: 900, max: 131_072 },
    interfaces: [
      { name: 'eth0', mtu: node.mtu },
      { name: 'cni0', mtu: 1500 },
    ],
    routes: addresses.map((address) => podRouteTo(world, node, address) ?? routeTo(node, address)),
    tunnelPorts: [],
  };
  node.oddFacts?.(facts);
  for (const fault of world.faults) if (fault.node === node) fault.facts?.(facts);
  return facts;
}
