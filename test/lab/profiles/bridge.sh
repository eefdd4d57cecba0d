# shellcheck shell=bash
# The default: pods on a bridge, routed by the network between the nodes or, for IPv4 with LAB_OVERLAY=vxlan, tunnelled.
pod_links=cni0
plugin=kube-router
if [[ ${LAB_OVERLAY:-} == vxlan ]]; then
  pod_mtu=1450
  tunnel=vxlan0
  tunnel_port=8472
  tunnel_sources=$(echo 10.244.{1..5}.0,)
fi

cni_plugin() { echo "\"type\": \"bridge\", \"bridge\": \"cni0\", \"mtu\": $pod_mtu, \"isDefaultGateway\": true, \"hairpinMode\": true"; }
describe_node() { :; }

wire_pod_network() {
  if [[ ! $tunnel ]]; then route_to_pods "$@"; return; fi
  ip route add "fd00:244:$2::/64" via "fd00:240::1$2" dev "$1" onlink
  wire_tunnel "$@"
}

wire_tunnel() {
  ip -n "$1" link add vxlan0 address "02:00:00:00:00:0$2" mtu 1450 type vxlan id 1 local "10.240.0.1$2" dstport 8472 nolearning
  ip -n "$1" address add "10.244.$2.0/32" dev vxlan0
  ip -n "$1" link set vxlan0 up
  for peer in $(peers_of "$2"); do
    ip -n "$1" route add "10.244.$peer.0/24" via "10.244.$peer.0" dev vxlan0 onlink
    ip -n "$1" neighbour replace "10.244.$peer.0" lladdr "02:00:00:00:00:0$peer" dev vxlan0
    on "$1" bridge fdb add "02:00:00:00:00:0$peer" dev vxlan0 dst "10.240.0.1$peer"
  done
}
