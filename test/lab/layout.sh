# shellcheck shell=bash
# The lab's shape under its LAB_* options, for `boot`, `cni` and `fault`. A profile overrides what it has to.
# Functions that change something run in the router's namespace, except `wire_pod` and `unwire_pod`, which run in the node's.
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
lab=/run/lab
profile=${LAB_PROFILE:-bridge}

nodes=(cp1 cp2 cp3 w1 w2)
api_hosts=(cp1 cp2 cp3)
api_prefix=10.240.0.1 # API server N is at ${api_prefix}N
zone_b='{ cp2, w2 }'
dual_stack=1
service_ranges=10.96.0.0/16,fd00:96::/112
cluster_cidr=10.244.0.0/16,fd00:244::/32
all_pods=10.244.0.0/16
link_mtu=1500
pod_mtu=1500
pod_links=       # the node's end of its pods' links, as nft matches it
plugin=          # the name of the network plugin's DaemonSet
plugin_is_up=    # its reason for NetworkUnavailable=False
masquerades=     # set if other machines see a pod's traffic come from its node
tunnel=          # the VXLAN device
tunnel_entry=    # the device that the routes name, if it is another
tunnel_port=
tunnel_sources=  # the addresses from which hosts send into the tunnel, each followed by a comma
tunnel_sources6=

dns_namespace=kube-system
dns_label=k8s-app=kube-dns
dns_workload=deployment/coredns
dns_manifest=$here/coredns.yaml
dns_nodes=(w1 w2)
dns_port=53

on() { nsenter "--net=/run/netns/$1" "${@:2}"; }
number() { for i in "${!nodes[@]}"; do [[ ${nodes[i]} == "$1" ]] && echo $((i + 1)); done; true; }
peers_of() { seq ${#nodes[@]} | grep -vx "$1"; }
zone_of() { if [[ $1 == *2 ]]; then echo b; else echo a; fi; }
pods_of() { echo "10.244.$1.0/24"; }
pods6_of() { echo "fd00:244:$1::/64"; }

# What `boot` calls, in this order. A node is given by its name and number.
wire_node() { wire_link "$1" "10.240.0.1$2" "fd00:240::1$2"; }
wire_pod_network() { :; }
wire_rest() { :; }
cni_plugin() { echo '"type": "lab"'; }
kubelet_flags() { echo "--node-labels topology.kubernetes.io/zone=$(zone_of "$1")"; }
describe_node() { set_network_condition "$1" False "$plugin_is_up"; }
unwire_pod() { :; }

# wire_link NAME ADDRESS [ADDRESS6]: a machine with a link of its own to the router.
wire_link() {
  ip link add "$1" mtu $link_mtu type veth peer name eth0 mtu $link_mtu netns "$1"
  ip link set "$1" up
  ip route add "$2" dev "$1"
  ip -n "$1" -batch - <<END
link set eth0 up
address add $2/32 dev eth0
route add default via 10.240.0.1 dev eth0 onlink
END
  [[ ${3:-} ]] || return 0
  ip address add fe80::1/64 dev "$1" nodad
  ip route add "$3" dev "$1"
  ip -n "$1" address add "$3/128" dev eth0 nodad
  ip -n "$1" route add ::/0 via fe80::1 dev eth0
}

# route_to_pods NAME N [TABLE]
route_to_pods() {
  ip route add "$(pods_of "$2")" via "10.240.0.1$2" table "${3:-main}"
  ip route add "$(pods6_of "$2")" via "fd00:240::1$2" dev "$1" onlink table "${3:-main}"
}

# The network under an overlay carries nothing for pods, but tests in the router's namespace still have to reach them.
route_only_tests_to_pods() {
  route_to_pods "$1" "$2" "10$2"
  for family in -4 -6; do ip $family rule add iif lo lookup "10$2"; done
}

# set_network_condition NODE STATUS REASON; with no reason, the Node has no such condition.
set_network_condition() {
  kubectl patch node "$1" --subresource=status -p "$(jq -n --arg status "$2" --arg reason "$3" '{status: {conditions: [
    {type: "NetworkUnavailable"} + if $reason == "" then {"$patch": "delete"}
    else {$status, $reason, lastHeartbeatTime: (now | todate), lastTransitionTime: (now | todate)} end]}}')" >/dev/null
}

refuse() { echo "lab: $*" >&2; exit 2; }

case $profile in
  bridge | calico-bgp | calico-vxlan | cilium | eks) source "$here/profiles/$profile.sh" ;;
  *) refuse 'LAB_PROFILE is one of bridge, calico-bgp, calico-vxlan, cilium and eks' ;;
esac
[[ $profile == bridge || ! ${LAB_OVERLAY:-} ]] || refuse "LAB_OVERLAY does not go with LAB_PROFILE=$profile"

case ${LAB_DNS:-} in
  '') ;;
  openshift)
    dns_namespace=openshift-dns
    dns_label=dns.operator.openshift.io/daemonset-dns=default
    dns_workload=daemonset/dns-default
    dns_manifest=$here/options/openshift-dns.yaml
    dns_nodes=("${nodes[@]}")
    dns_port=5353 ;;
  *) refuse 'LAB_DNS is openshift, or unset' ;;
esac
[[ ${LAB_ZONE_DELAY:-} =~ ^[0-9]*$ ]] || refuse 'LAB_ZONE_DELAY is a whole number of milliseconds'
source "$here/options/node-local-dns.sh"
source "$here/options/zone-delay.sh"
