// A node with three pods and an uplink, wired in the ways that network plugins do it.
import { isSealed } from '../process/support/sealed.ts';
import { shell } from './namespaces.ts';

/** `redirect` takes packets to pods past the node's stack, through a veth pair of the node's own, as Cilium does. */
export const LAYOUTS = ['bridge', 'routed', 'redirect'] as const;
export type Layout = (typeof LAYOUTS)[number];

export const PODS = { a: 2, b: 3, c: 4 };
const POD_MAC = '02:00:00:00:01:01';
export const GATEWAY_MAC = '02:00:00:00:00:01';

// The uplink is a veth with a name that says nothing, so only its route shows that it is no pod's.
const NODE = `
  mkdir -p /run/netns && mount -t tmpfs tmpfs /run/netns
  sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 net.ipv6.ip_nonlocal_bind=0 net.ipv6.conf.default.accept_dad=0
  sysctl -qw net.ipv4.conf.{all,default}.rp_filter=0 net.ipv4.icmp_ratelimit=0 net.ipv6.icmp.ratelimit=0
  ip -6 route delete local fd00::/64 dev lo
  for name in out a b c; do
    ip netns add $name
    ip netns exec $name sh -c 'ip link set lo up; sysctl -qw net.ipv6.conf.default.accept_dad=0'
  done
  ip link add uplink up type veth peer name eth0 netns out
  ip address add 192.0.2.1/24 dev uplink; ip address add fd00:2::1/64 dev uplink
  ip -n out -batch - <<END
link set eth0 up
address add 192.0.2.2/24 dev eth0
address add fd00:2::2/64 dev eth0
route add default via 192.0.2.1
route add ::/0 via fd00:2::1
END
  ip route add default via 192.0.2.2; ip route add ::/0 via fd00:2::2`;

const gatewayOn = (device: string, bits: [number, number]): string =>
  `ip address add 10.1.0.1/${bits[0]} dev ${device}; ip address add fd00:1::1/${bits[1]} dev ${device}`;

const SHARED: Record<Layout, string> = {
  bridge: `ip link add cni0 address ${GATEWAY_MAC} up type bridge; ${gatewayOn('cni0', [24, 64])}`,
  routed: gatewayOn('lo', [32, 128]),
  redirect: `ip link add inner_host type veth peer name inner_net
    ip link set inner_host arp off up; ip link set inner_net arp off up; ${gatewayOn('inner_host', [24, 64])}
    nft 'add table netdev redirect_to; add chain netdev redirect_to pods { type filter hook ingress device inner_net priority 0; }'`,
};

function wirePod(layout: Layout, name: string, n: number): string {
  const link = `veth-${name}`;
  const mac = layout === 'redirect' ? POD_MAC : `02:00:00:00:01:0${n}`;
  const onNode = {
    bridge: `ip link set ${link} master cni0; bridge link set dev ${link} hairpin on
      ip neighbour add fd00:1::${n} dev cni0 lladdr ${mac}`,
    routed: `ip route add 10.1.0.${n} dev ${link}; ip route add fd00:1::${n} dev ${link}`,
    redirect: [`ip daddr 10.1.0.${n}`, `ip6 daddr fd00:1::${n}`]
      .map((match) => `nft 'add rule netdev redirect_to pods ${match} ether daddr set ${POD_MAC} fwd to "${link}"'`)
      .join('\n'),
  }[layout];
  const [bits, bits6] = layout === 'bridge' ? [24, 64] : [32, 128];
  return `
    ip link add ${link} ${layout === 'bridge' ? '' : `address ${GATEWAY_MAC}`} up type veth peer name eth0 netns ${name}
    ip -n ${name} -batch - <<END
link set eth0 address ${mac} up
address add 10.1.0.${n}/${bits} dev eth0
address add fd00:1::${n}/${bits6} dev eth0
neighbour add 10.1.0.1 dev eth0 lladdr ${GATEWAY_MAC}
neighbour add fd00:1::1 dev eth0 lladdr ${GATEWAY_MAC}
route add default via 10.1.0.1 dev eth0 onlink
route add ::/0 via fd00:1::1 dev eth0 onlink
END
    ${onNode}`;
}

/** The pods are 10.1.0.N and fd00:1::N, the node 192.0.2.1 and fd00:2::1, and the namespace `out` is its neighbour 2. */
export function buildNode(layout: Layout): void {
  if (!isSealed()) throw new Error('a node is built only in a sealed namespace');
  shell([NODE, SHARED[layout], ...Object.entries(PODS).map(([name, n]) => wirePod(layout, name, n))].join('\n'));
}
