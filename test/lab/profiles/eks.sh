# shellcheck shell=bash
# Like EKS. After aws/amazon-vpc-cni-k8s, docs/cni-proposal.md (routes, rules and SNAT), and
# terraform-aws-modules/terraform-aws-eks, node_groups.tf (security groups).
#
#   node      eth0            eth1 (the second ENI)   its pods          leave by
#   cp1 cp3   10.240.0.1N/24  10.240.0.(32N+1)/24     10.240.0.32N/27   eth0
#   w1        10.240.0.14/24  10.240.0.129/24         10.240.0.128/27   eth1
#   cp2 w2    10.240.0.1N/24  10.240.1.(32N+1)/24     10.240.1.32N/27   eth1
#
# All five are workers. The API servers run on api1..3, at 10.240.2.1N, which are not Nodes.
[[ ! ${LAB_LB:-} ]] || refuse 'LAB_LB does not go with LAB_PROFILE=eks, whose API servers are not on nodes'
api_hosts=(api1 api2 api3)
api_prefix=10.240.2.1
zone_b='{ cp2, w2, api2 }'
dual_stack=
service_ranges=10.96.0.0/16
cluster_cidr=
all_pods='{ 10.240.0.32-10.240.0.255, 10.240.1.32-10.240.1.255 }'
link_mtu=9001
pod_mtu=9001
pod_links='eni*'
plugin=aws-node
vpc=10.240.0.0/16

subnet_of() { if [[ ${nodes[$1 - 1]} == *2 ]]; then echo 10.240.1; else echo 10.240.0; fi; }
pods_of() { echo "$(subnet_of "$1").$((32 * $1))/27"; }
uses_second_eni() { [[ $1 != 1 && $1 != 3 ]]; }
describe_node() { :; }

kubelet_flags() {
  local zone labels
  zone=us-west-2$(zone_of "$1")
  labels=(topology.kubernetes.io/{region=us-west-2,zone="$zone"} node.kubernetes.io/instance-type=m5.large
    eks.amazonaws.com/{nodegroup=workers,capacityType=ON_DEMAND})
  echo "--provider-id aws:///$zone/i-0000000000000000$2" "${labels[@]/#/--node-labels }"
}

# Both ENIs end on one bridge with the node's name, so that a fault on that link takes in both.
# gso_max_segs makes the router see packets at the size they would have on a wire.
wire_node() {
  local subnet second
  subnet=$(subnet_of "$2") second=$subnet.$((32 * $2 + 1))
  ip link add "$1" address "02:00:00:00:02:0$2" up type bridge mcast_snooping 0
  for eni in 0 1; do
    ip link add "$1-eni$eni" mtu $link_mtu type veth peer name eth$eni address "02:00:00:00:0$eni:0$2" mtu $link_mtu netns "$1"
    ip link set "$1-eni$eni" master "$1" up
    bridge link set dev "$1-eni$eni" isolated on
    ip -n "$1" link set eth$eni gso_max_segs 1 up
  done
  sysctl -qw "net.ipv4.conf.$1.proxy_arp=1" "net.ipv4.neigh.$1.proxy_delay=0"
  on "$1" sysctl -qw net.ipv4.conf.all.arp_ignore=1 net.ipv4.conf.all.rp_filter=2
  ip -n "$1" -batch - <<END
address add 10.240.0.1$2/24 dev eth0
route add default via 10.240.0.1 dev eth0
address add $second/24 dev eth1 noprefixroute
route add $subnet.1 dev eth1 table 2
route add default via $subnet.1 dev eth1 table 2
rule add pref 1025 not to $vpc lookup main
END
  ip route add "10.240.0.1$2" dev "$1"
  ip route add "$second" dev "$1"
}

# The VPC drops what leaves an ENI with an address that is not that ENI's.
wire_pod_network() {
  local eni=0 via=10.240.0.1$2
  if uses_second_eni "$2"; then eni=1 via=$(subnet_of "$2").$((32 * $2 + 1)); fi
  ip route add "$(pods_of "$2")" via "$via"
  nft -f - <<END
table inet vpc {
  chain source_check_$1 {
    type filter hook prerouting priority -300
    ip saddr $(pods_of "$2") ether saddr != 02:00:00:00:0$eni:0$2 drop
  }
}
END
  on "$1" iptables -t nat -A POSTROUTING ! -d $vpc ! -o eni+ -m addrtype ! --dst-type LOCAL -j SNAT --to-source "10.240.0.1$2"
}

wire_rest() {
  ip address add 10.240.1.1/32 dev lo
  sysctl -qw net.bridge.bridge-nf-call-iptables=0
  for n in 1 2 3; do
    ip netns add api$n
    ip -n api$n link set lo up
    wire_link api$n $api_prefix$n
  done
  nft -f - <<END
table inet vpc {
  chain security_groups {
    type filter hook forward priority 10; policy drop
    ct state established,related accept
    iifname "api*" tcp dport { 443, 10250 } accept
    iifname "api*" drop
    oifname "api*" tcp dport 443 accept
    oifname "api*" drop
    tcp dport 1025-65535 accept
    meta l4proto { tcp, udp } th dport $dns_port accept
  }
}
END
}

wire_pod() {
  ip link set "$link" up
  in_pod ip -batch - <<END
link set eth0 up
route add 169.254.1.1 dev eth0
route add default via 169.254.1.1 dev eth0
neighbour add 169.254.1.1 dev eth0 lladdr $(ip -j link show "$link" | jq -r '.[0].address')
END
  ip route add "$address" dev "$link"
  ip rule add pref 512 to "$address" lookup main
  if uses_second_eni "$n"; then ip rule add pref 1536 from "$address" lookup 2; fi
}

unwire_pod() {
  ip rule delete pref 512 to "$1"
  if uses_second_eni "$n"; then ip rule delete pref 1536 from "$1"; fi
}
