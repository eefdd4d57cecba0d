# shellcheck shell=bash
# Like Cilium in tunnel mode, beside kube-proxy. After cilium/cilium: pkg/datapath/linux/node.go (the node's routes),
# pkg/datapath/connector/ipam.go (the pod's), pkg/proxy/routes.go (tables 2004 and 2005), and the routes and rules that
# its issues 28327 and 46062 and its pull request 15808 show.
# Every pod route leads into cilium_host. Where Cilium's BPF would pick the packet up, nft does, at the other end of that veth.
pod_links='lxc*'
plugin=cilium
plugin_is_up=CiliumIsUp
masquerades=1
tunnel=cilium_vxlan
tunnel_entry=cilium_host
tunnel_port=8472
tunnel_sources=$(echo 10.244.{1..5}.1,)
tunnel_sources6=$(echo fd00:244:{1..5}::1,)
route_mtu=1450
pod_mac=02:00:00:00:01:01 # the same in every pod, so that the redirect need not look it up

wire_pod_network() {
  local host=10.244.$2.1 host6=fd00:244:$2::1
  route_only_tests_to_pods "$@"
  on "$1" sysctl -qw net.ipv4.conf.{all,default}.rp_filter=0
  ip -n "$1" -batch - <<END
link add cilium_host type veth peer name cilium_net
link set cilium_host arp off up
link set cilium_net arp off up
address add $host/32 dev cilium_host
address add $host6/128 dev cilium_host nodad
route add $host dev cilium_host proto kernel scope link
route add $(pods_of "$2") via $host dev cilium_host proto kernel src $host
route add local 0.0.0.0/0 dev lo table 2004 proto kernel
route add local ::/0 dev lo table 2004 proto kernel
route add $host dev cilium_host table 2005 proto kernel
route add default via $host dev cilium_host table 2005 proto kernel
route add ::/0 dev cilium_host table 2005 proto kernel
END
  until ip -n "$1" route add "$(pods6_of "$2")" dev cilium_host proto kernel src "$host6" 2>/dev/null; do sleep 0.1; done
  for peer in $(peers_of "$2"); do
    ip -n "$1" route add "$(pods_of "$peer")" via "$host" dev cilium_host proto kernel src "$host" mtu $route_mtu
    ip -n "$1" route add "$(pods6_of "$peer")" dev cilium_host proto kernel src "$host6" mtu $route_mtu
  done
  for family in -4 -6; do
    ip -n "$1" $family -batch - <<END
rule add pref 9 fwmark 0x200/0xf00 lookup 2004
rule add pref 10 fwmark 0xa00/0xf00 lookup 2005
rule add pref 100 lookup local
rule delete pref 0
END
  done
  on "$1" iptables -t nat -A POSTROUTING -s "$(pods_of "$2")" ! -o cilium_+ -j MASQUERADE
  on "$1" ip6tables -t nat -A POSTROUTING -s "$(pods6_of "$2")" ! -o cilium_+ -j MASQUERADE
  on "$1" nft -f - <<END
table netdev redirect_to {
  map pods { type ipv4_addr : iface_index; }
  map pods6 { type ipv6_addr : iface_index; }
  chain tunnel {
  }
  chain ingress {
    type filter hook ingress device cilium_net priority 0; policy drop
    exthdr frag exists drop
    ip daddr $(pods_of "$2") ether daddr set $pod_mac fwd to ip daddr map @pods
    ip6 daddr $(pods6_of "$2") ether daddr set $pod_mac fwd to ip6 daddr map @pods6
    jump tunnel
  }
}
table ip6 unsupported {
  set hairpins { type ipv6_addr . ipv6_addr; }
  chain fragments {
    type filter hook prerouting priority -450
    exthdr frag exists drop
  }
  chain hairpin {
    type filter hook forward priority 0
    ip6 saddr . ip6 daddr @hairpins drop
  }
}
END
  wire_tunnel "$@"
}

# Both families travel over IPv4.
wire_tunnel() {
  ip -n "$1" link add cilium_vxlan address "02:00:00:00:00:0$2" mtu 1500 up type vxlan id 2 dstport $tunnel_port nolearning
  on "$1" nft flush chain netdev redirect_to tunnel
  for peer in $(peers_of "$2"); do
    on "$1" bridge fdb add "02:00:00:00:00:0$peer" dev cilium_vxlan dst "10.240.0.1$peer"
    on "$1" nft -f - <<END
add rule netdev redirect_to tunnel ip daddr $(pods_of "$peer") ether daddr set 02:00:00:00:00:0$peer fwd to cilium_vxlan
add rule netdev redirect_to tunnel ip6 daddr $(pods6_of "$peer") ether daddr set 02:00:00:00:00:0$peer fwd to cilium_vxlan
END
  done
}

wire_pod() {
  ip link set "$link" up
  in_pod ip -batch - <<END
link set eth0 address $pod_mac up
route add 10.244.$n.1 dev eth0
route add default via 10.244.$n.1 dev eth0 mtu $route_mtu
route add fd00:244:$n::1 dev eth0
route add ::/0 via fd00:244:$n::1 dev eth0 mtu $route_mtu
neighbour add fd00:244:$n::1 dev eth0 lladdr $(ip -j link show "$link" | jq -r '.[0].address')
END
  nft -f - <<END
add element netdev redirect_to pods { $address : "$link" }
add element netdev redirect_to pods6 { $address6 : "$link" }
add element ip6 unsupported hairpins { $address6 . $address6 }
END
}

unwire_pod() {
  if [[ $1 == *:* ]]; then nft delete element netdev redirect_to pods6 "{ $1 }"; else nft delete element netdev redirect_to pods "{ $1 }"; fi
}
