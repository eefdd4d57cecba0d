# shellcheck shell=bash
# The part of `fault` that stages odd but healthy set-ups. None of them may page.
case $name in
  healthy-plugin-restart) # calico-node sets this condition whenever it shuts down
    if [[ $state == on ]]; then set_network_condition w1 True CalicoIsDown; else set_network_condition w1 False "$plugin_is_up"; fi ;;
  plugin-startup-taint) # until Cilium is ready there; pods that run already stay
    kubectl taint node w2 "node.cilium.io/agent-not-ready$(either =true:NoSchedule -)" ;;
  healthy-route-mtu) # as Cilium's tunnel mode: the routes carry the MTU, not the devices, and IPv6 fragments are dropped
    needs "$dual_stack" IPv6
    only_in bridge calico-bgp calico-vxlan
    for node in "${nodes[@]}"; do
      inside=(at router nsenter -t "$(pod_agent_pid "$node")" -n)
      gateway=$("${inside[@]}" ip -6 route show default | awk '{print $3}')
      "${inside[@]}" ip -6 route change default via "$gateway" dev eth0 mtu "$(either $((pod_mtu - 50)) 0)"
      table "$node" "$(chain prerouting -450 "iifname \"$pod_links\" exthdr frag exists drop")"
    done ;;
  healthy-local-default-route) # as Cilium's proxy: a local default route in a table that only marked packets use
    needs "$dual_stack" IPv6
    only_in bridge calico-bgp calico-vxlan
    for node in "${nodes[@]}"; do
      at "$node" ip -6 route "$(either add del)" local default dev lo table 2004
      table "$node" "$(chain prerouting -450 'iifname eth0 exthdr frag exists drop')"
    done ;;
  healthy-masquerade) # the other profiles always do it
    only_in bridge
    for node in "${nodes[@]}"; do
      at "$node" iptables -w -t nat "$(either -A -D)" POSTROUTING -s $all_pods ! -d $all_pods -j MASQUERADE
    done ;;
  healthy-pods-barred-from-nodes) # a host firewall keeps pods from the agents' ports
    ports='meta l4proto { tcp, udp } th dport { 9473, 9474 } drop'
    chains=("$(chain input -10 "ip saddr $all_pods $ports" "ip6 saddr fd00:244::/32 $ports")")
    if [[ $masquerades ]]; then # only a pod's own node can tell it from a host
      chains+=("$(chain forward -10 "ip daddr $node_addresses $ports" "ip6 daddr $node_addresses6 $ports")")
    fi
    for node in "${nodes[@]}"; do table "$node" "${chains[@]}"; done ;;
  healthy-hosts-barred-from-pods) # a policy admits pods and not other nodes; DNS stays open
    for node in "${nodes[@]}"; do
      filter "$node" forward "meta l4proto { tcp, udp } th dport $dns_port accept" \
        "ip saddr { $tunnel_sources $node_addresses } ct direction original drop" \
        "ip6 saddr { $tunnel_sources6 $node_addresses6 } ct direction original drop"
    done ;;
  healthy-default-deny) # their own node may still reach the pod agents
    kubectl -n pathprobe "$(either apply delete)" -f - <<END
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny}
spec: {podSelector: {}, policyTypes: [Ingress, Egress]}
END
    for node in "${nodes[@]}"; do await at "$node" sh -c "$(either '' !) nft list table inet policies"; done ;;
  healthy-path-mtu-forgotten) # hosts at 1500 must learn the pods' 1450 again every three seconds
    needs "$dual_stack" IPv6
    only_in bridge calico-bgp # elsewhere a host's route already has the smaller MTU
    mtu=$(either 1450 $pod_mtu)
    for node in "${nodes[@]}"; do
      inside=(at router nsenter -t "$(pod_agent_pid "$node")" -n)
      "${inside[@]}" ip link set eth0 mtu "$mtu"
      at "$node" ip link set "$(at "$node" ip -j route get "$(pod_agent "$node")" | jq -r '.[0].dev')" mtu "$mtu"
      at "$node" sysctl -qw net.ipv6.route.mtu_expires="$(either 3 600)"
    done
    forget_path_mtus ;;
  healthy-slow-image-pull)
    slow_image_pull w2 ;;
  healthy-node-local-dns)
    [[ ! $LAB_NODE_LOCAL_DNS ]] || cannot 'this lab has the caches already'
    in_lab "$(either start stop)_node_local_dns" ;;
  healthy-node-scaled-down) # the machine is gone and its Node lingers
    if [[ $state == on ]]; then
      kubectl taint node w2 "ToBeDeletedByClusterAutoscaler=$(date +%s):NoSchedule"
      kubectl -n $dns_namespace delete pod -l $dns_label --field-selector spec.nodeName=w2 --timeout=90s
    fi
    filter router prerouting 'iifname w2 drop'
    if [[ $state == off ]]; then
      kubectl taint node w2 ToBeDeletedByClusterAutoscaler-
      kubectl wait --for=condition=Ready node/w2 --timeout=120s
      kubectl -n $dns_namespace rollout status $dns_workload --timeout=120s
    fi ;;
  healthy-agents-throttled) # both workers' agents stand still for 200 ms of every 300
    pids=
    if [[ $state == on ]]; then
      pids="$(pid_of "$agent" 10.240.0.14) $(pid_of "$agent" 10.240.0.15) $(pod_agent_pid w1) $(pod_agent_pid w2)"
    fi
    cycle "kill -STOP $pids" 0.2 "kill -CONT $pids" 0.1 ;;
  *) echo "fault: no fault named $name" >&2; exit 2 ;;
esac
