# shellcheck shell=bash
# Like Calico with no encapsulation: the nodes share a subnet, and learn each other's blocks over a full BGP mesh.
# After projectcalico/calico, confd/etc/calico/confd/templates/bird.cfg.template.
source "$here/profiles/calico.sh"

describe_node() { annotate "$1" "IPv4Address=10.240.0.1$2/24" "IPv6Address=fd00:240::1$2/64"; }

# The router plays the switch, so that faults on it work as in the other profiles. It passes on frames for another node's
# MAC address, and drops packets for pods that were sent to the gateway for want of a route.
wire_node() {
  wire_link "$1" "10.240.0.1$2" "fd00:240::1$2"
  ip -n "$1" -batch - <<END
link set eth0 address 02:00:00:00:00:0$2
address add 10.240.0.1$2/24 dev eth0
address delete 10.240.0.1$2/32 dev eth0
address delete fd00:240::1$2/128 dev eth0
address add fd00:240::1$2/64 dev eth0 nodad
route add fd00:240::1 via fe80::1 dev eth0
END
  for peer in $(peers_of "$2"); do
    for address in "10.240.0.1$peer" "fd00:240::1$peer"; do
      ip -n "$1" neighbour add "$address" lladdr "02:00:00:00:00:0$peer" dev eth0
    done
  done
  nft -f - <<END
table netdev switch {
  chain $1 {
    type filter hook ingress device $1 priority 0
    meta pkttype host ip daddr 10.244.0.0/16 drop
    meta pkttype host ip6 daddr fd00:244::/32 drop
    meta pkttype other meta pkttype set host
  }
}
END
}

wire_pod_network() {
  route_to_pods "$@"
  nat_outgoing "$1"
  mkdir -p "$lab/$1"
  {
    echo "router id 10.240.0.1$2; protocol device { scan time 2; } protocol direct { ipv4; ipv6; interface \"eth0\"; }"
    bird_family 4 10.240.0.1 "$(pods_of "$2")" "$2"
    bird_family 6 fd00:240::1 "$(pods6_of "$2")" "$2"
  } >"$lab/$1/bird.conf"
  on "$1" setsid bird -f -c "$lab/$1/bird.conf" -s "$lab/$1/bird.ctl" &>"$lab/$1/bird.log" &
}

# bird_family 4|6 NODE_PREFIX BLOCK N
bird_family() {
  echo "protocol static { ipv$1; route $3 blackhole; }"
  echo "protocol kernel { metric 0; scan time 2; ipv$1 { export where source != RTS_DEVICE; }; }"
  for peer in $(peers_of "$4"); do
    echo "protocol bgp mesh$1_$peer { local $2$4 as 64512; neighbor $2$peer as 64512; multihop;"
    if ((peer > $4)); then echo "  passive on;"; fi
    echo "  connect delay time 1; connect retry time 2; error wait time 1, 2;"
    echo "  ipv$1 { import all; export where source = RTS_STATIC; next hop address $2$4; }; }"
  done
}

# Whether every node has a route to every block, in both families.
routes_learnt() {
  local node family
  for node in "${nodes[@]}"; do
    for family in -4 -6; do [[ $(ip -n "$node" $family route show proto bird | wc -l) == "${#nodes[@]}" ]] || return 1; done
  done
}
wire_rest() { until routes_learnt; do sleep 0.5; done; }
