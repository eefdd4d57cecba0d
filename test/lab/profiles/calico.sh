# shellcheck shell=bash
# What both Calico profiles share. After projectcalico/calico, cni-plugin/pkg/dataplane/linux/dataplane_linux.go.
pod_links='cali*'
plugin=calico-node
plugin_is_up=CalicoIsUp
masquerades=1

pods_of() { echo "10.244.$1.0/26"; }
pods6_of() { echo "fd00:244:$1::/122"; }

nat_outgoing() {
  on "$1" iptables -t nat -A POSTROUTING -s 10.244.0.0/16 ! -d 10.244.0.0/16 -j MASQUERADE --random-fully
  on "$1" ip6tables -t nat -A POSTROUTING -s fd00:244::/32 ! -d fd00:244::/32 -j MASQUERADE --random-fully
}

# annotate NODE KEY=VALUE...
annotate() {
  local pairs=("${@:2}")
  kubectl annotate node "$1" "${pairs[@]/#/projectcalico.org/}" >/dev/null
  set_network_condition "$1" False $plugin_is_up
}

# No machine has 169.254.1.1: the node answers for it by proxy ARP. The IPv6 gateway follows from the fixed MAC address.
wire_pod() {
  sysctl -qw "net.ipv4.conf.$link.proxy_arp=1" "net.ipv4.neigh.$link.proxy_delay=0" "net.ipv6.conf.$link.proxy_ndp=1"
  ip link set "$link" address ee:ee:ee:ee:ee:ee up
  in_pod ip -batch - <<END
link set eth0 up
route add 169.254.1.1 dev eth0
route add default via 169.254.1.1 dev eth0
route add ::/0 via fe80::ecee:eeff:feee:eeee dev eth0
END
  ip route add "$address" dev "$link"
  ip route add "$address6" dev "$link"
}
