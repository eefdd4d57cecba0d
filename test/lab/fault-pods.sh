# shellcheck shell=bash
# Faults that cut off some of a node's pods, while the agent's pod works. Each names its source.
source "$here/workload-lib.sh"
wrong_mac=02:00:00:00:00:99

# As on EKS, w1's later pods (10.244.4.128/25) live on eth1, and the network checks each NIC's sources.
second_nic() {
  local lease=$lab/w1/ipam/pods/last_reserved_ip.0
  if staging; then
    at router ip link add w1-second type veth peer name eth1 address 02:00:00:00:01:04 netns w1
    at w1 sh -ec 'ip address add 10.240.1.14/32 dev eth1; ip link set eth1 up; ip route add default via 10.240.0.1 dev eth1 onlink table 2
      ip rule add pref 512 to 10.244.4.0/24 lookup main; ip rule add pref 1536 from 10.244.4.128/25 lookup 2'
    at router sh -ec 'ip link set w1-second up; ip route add 10.240.1.14 dev w1-second
      ip route add 10.244.4.128/25 via 10.240.1.14 dev w1-second onlink; cp "$0" "$0.before"; printf 10.244.4.199 >"$0"' "$lease"
  else
    at router sh -c 'ip link delete w1-second; mv "$0.before" "$0"' "$lease"
    at w1 sh -c 'ip rule del pref 512; ip rule del pref 1536; true' 2>/dev/null
  fi
  filter router prerouting 'iifname w1 ip saddr 10.244.4.128/25 drop'
}

# The address of a server beyond the router, in a namespace of its own.
beyond=198.51.100.10
network_beyond() {
  if ! staging; then at router sh -c 'ip link delete outside; ip netns delete outside; conntrack -D -d "$0" >/dev/null 2>&1; true' $beyond; return; fi
  at router sh -ec 'ip netns add outside; ip link add outside up type veth peer name eth0 netns outside
    ip address add 198.51.100.1/24 dev outside; ip -n outside address add "$0/24" dev eth0; ip -n outside link set eth0 up' $beyond
}

# kept COMMAND...: what it printed at `on`, for `off`, when the pod may have gone.
kept() { if staging; then "$@" | at router tee "$lab/$name.kept"; else at router cat "$lab/$name.kept"; fi; }

case $name in
  new-pods-wrong-gateway-mac) # new pods on w2 run, fail their probes and reach nothing (amazon-vpc-cni-k8s#3155)
    only_in bridge
    staging || remove_workloads
    chain_plugin w2 "if [[ \$CNI_COMMAND == ADD ]]; then for gateway in 10.244.5.1 fd00:244:5::1; do
      nsenter --net=\$CNI_NETNS ip neighbour replace \$gateway lladdr $wrong_mac dev eth0 nud permanent; done; fi"
    if staging; then
      breaks
      for n in 1 2 3; do container='readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 5}' server shop-$n w2; done
      service shop $shop
    fi ;;
  secondary-nic-rules-lost) # w1's pods on its second NIC reach nothing beyond the node (amazon-vpc-cni-k8s#3309)
    only_in bridge eks
    staging || remove_workloads
    [[ $profile == eks ]] || second_nic
    if staging; then
      calls="connect 10.96.0.1 443,$call_dns"
      if [[ $LAB_NODE_LOCAL_DNS ]]; then open_shop shop:w2; calls+=",$call_shop"; fi # its lookups never leave the node
      buyers "$calls" w1
      breaks
      if [[ $profile == eks ]]; then # there, each pod has rules of its own
        at w1 ip rule del pref 1536 from "$(address_of buyer-w1)"
      else
        at w1 sh -ec 'ip rule del pref 512; ip rule del pref 1536'
      fi
      failing buyer-w1
    fi ;;
  server-route-lost) # the plugin removes a running pod's route, which leaves the blackhole of its block (calico#1117)
    only_in bridge calico-bgp calico-vxlan
    if staging; then open_shop shop-a:w2 shop-b:w1; buyers "$call_shop" cp2 cp3; fi
    address=$(kept address_of shop-a)
    breaks 10
    at w2 ip route "$(either replace del)" blackhole "$address"
    if staging; then failing buyer-cp2; else remove_workloads; fi ;;
  client-neighbour-stale-ipv6) # w1 sends one pod's answers to an earlier owner of its address (after amazon-vpc-cni-k8s#3628)
    only_in bridge
    if staging; then open_shop shop:w2; buyers "connect $shop6 80" w1 cp3; fi
    address=$(kept address_of buyer-w1 6)
    breaks 10
    at w1 ip neighbour "$(either replace del)" "$address" lladdr $wrong_mac dev cni0 nud permanent
    if staging; then failing buyer-w1; else remove_workloads; fi ;;
  backend-stops-accepting) # the application hangs, and with no readiness probe it stays an endpoint
    if staging; then
      pod shop-hung w2 'serve 8080 2'
      open_shop shop-a:w1 shop-b:w2
      pods_ready shop-hung
      buyers "$call_shop 3" cp2 w1
      breaks 10
      at router kill -STOP "$(pid_of "${run_workload[0]}" "$(address_of shop-hung)")"
      failing buyer-w1
    else remove_workloads; fi ;;
  snat-ports-exhausted) # the gateway has 32 ports for w1, and a program on w1 holds them all (Azure/AKS#4697, scaled down)
    only_in bridge
    if staging; then network_beyond; else remove_workloads; outsider w1; fi
    table router "$(nat postrouting 100 'oifname outside iifname w1 meta l4proto tcp snat ip to 198.51.100.1:20000-20031' \
      'oifname outside meta l4proto tcp snat ip to 198.51.100.1:21000-21999')"
    outsider outside 'serve 5432'
    if staging; then
      buyers "connect $beyond 5432" w2
      breaks
      outsider w1 "hold $beyond 5432 48"
      pod buyer-w1 w1 "connect $beyond 5432"
      pods_ready buyer-w1
      failing buyer-w1
    else network_beyond; fi ;;
  masquerade-lost-for-one-pod) # the plugin has a rule for each pod, and one has gone (after kubernetes#56797)
    only_in bridge
    if staging; then
      "$0" with-outside-server on
      pod neighbour-w1 w1 "connect $outside 8080 1"
      buyers "connect $outside 8080" w1
    fi
    address=$(kept address_of buyer-w1)
    breaks 15
    at w1 iptables -w -t nat "$(either -I -D)" POSTROUTING -s "$address" -d $outside -j ACCEPT
    if staging; then failing buyer-w1; else remove_workloads; "$0" with-outside-server off; fi ;;
esac
