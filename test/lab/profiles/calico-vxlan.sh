# shellcheck shell=bash
# Like Calico with VXLAN and no BGP: a tunnel for each family, whose address is the first of the node's block.
# The devices and routes are those that projectcalico/calico's issues 6246 and 6619 show.
source "$here/profiles/calico.sh"
pod_mtu=1430 # what fits the IPv6 tunnel
tunnel=vxlan.calico
tunnel_port=4789
tunnel_sources=$(echo 10.244.{1..5}.0,)
tunnel_sources6=$(echo fd00:244:{1..5}::,)

describe_node() {
  annotate "$1" "IPv4Address=10.240.0.1$2/32" "IPv6Address=fd00:240::1$2/128" \
    "IPv4VXLANTunnelAddr=10.244.$2.0" "IPv6VXLANTunnelAddr=fd00:244:$2::"
}

wire_pod_network() {
  route_only_tests_to_pods "$@"
  nat_outgoing "$1"
  ip -n "$1" route add blackhole "$(pods_of "$2")" proto 80
  ip -n "$1" route add blackhole "$(pods6_of "$2")" proto 80
  wire_tunnel "$@"
  wire_vxlan "$@" vxlan-v6.calico 1430 fd00:240::1 pods6_of
}

wire_tunnel() { wire_vxlan "$@" vxlan.calico 1450 10.240.0.1 pods_of; }

# wire_vxlan NAME N DEVICE MTU NODE_PREFIX BLOCK_FUNCTION
wire_vxlan() {
  local block
  block=$($6 "$2")
  ip -n "$1" link add "$3" address "66:00:00:00:00:0$2" mtu "$4" up type vxlan id 4096 local "$5$2" dev eth0 dstport $tunnel_port nolearning
  ip -n "$1" address add "${block%/*}" dev "$3"
  for peer in $(peers_of "$2"); do
    block=$($6 "$peer")
    ip -n "$1" route add "$block" via "${block%/*}" dev "$3" onlink
    ip -n "$1" neighbour replace "${block%/*}" lladdr "66:00:00:00:00:0$peer" dev "$3"
    on "$1" bridge fdb add "66:00:00:00:00:0$peer" dev "$3" dst "$5$peer"
  done
}
