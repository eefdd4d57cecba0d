# shellcheck shell=bash
# Faults of one Service, NodePort or host port, and of the programs on a node that follow the API. Each names its source.
source "$here/workload-lib.sh"

# restart_proxy NODE NAME_IT_BELIEVES [FOLDER_FIRST_ON_PATH]
restart_proxy() {
  at "$1" bash -ec 'pid=$(<"$0.pid"); mapfile -d "" words <"/proc/$pid/cmdline"; kill "$pid"
    for _ in {1..50}; do grep -qs . "/proc/$pid/cmdline" || break; sleep 0.1; done
    PATH=${2:+$2:}$PATH setsid "${words[@]}" --hostname-override "$1" &>>"$0.log" </dev/null &
    echo $! >"$0.pid"' "$lab/$1/kube-proxy" "$2" "${3:-}"
}
proxy_ready() { await at "$1" curl -sf -m 2 http://127.0.0.1:10256/healthz; }

# fail_over: the backend shop-old gives way to shop-new.
fail_over() {
  server shop-new w2
  pods_ready shop-new
  remove_pod shop-old
}

# with_host_port POD: the lab's plugins map no ports, so the staging writes the rule that portmap would.
with_host_port() { container='ports: [{containerPort: 8080, hostPort: 8126}]' server "$1" w1; pods_ready "$1"; }

case $name in
  stale-service-backend) # after a failover, w1 and cp2 still send to the old backend (cilium#48050)
    if staging; then
      open_shop shop-old:w2
      buyers "$call_shop" w1 cp2 cp3
      rule="ip daddr $shop tcp dport 80 dnat ip to $(address_of shop-old):8080"
    fi
    for node in w1 cp2; do translate $node "${rule:-}"; done
    if staging; then breaks; fail_over; failing buyer-w1 buyer-cp2; else remove_workloads; fi ;;
  one-backend-stale-ipv6) # cp3 missed one update, and sends a third of the connections to a pod that has gone (kubernetes#28674)
    needs "$dual_stack" IPv6
    if staging; then
      open_shop shop-old:w2 shop-a:w1 shop-b:w2
      buyers "connect $shop6 80 3" cp3 w1
      rule="ip6 daddr $shop6 tcp dport 80 numgen random mod 3 == 0 dnat ip6 to [$(address_of shop-old 6)]:8080"
    fi
    translate cp3 "${rule:-}"
    if staging; then breaks; remove_pod shop-old; failing buyer-cp3; else remove_workloads; fi ;;
  service-rule-missing) # cp3's proxy has left out one Service (kubernetes#121362)
    if staging; then open_shop shop:w2; buyers "$call_shop" cp3 w1; fi
    breaks
    for chain in OUTPUT PREROUTING; do at cp3 iptables -w -t nat "$(either -I -D)" $chain -d $shop -j ACCEPT; done
    if staging; then failing buyer-cp3; else remove_workloads; fi ;;
  node-port-stale) # callers from outside come in by cp2, which still sends to the old backend (kubernetes#47589)
    if staging; then
      server shop-old w2
      service shop $shop 'type: NodePort' 'targetPort: 8080, nodePort: 30090'
      pods_ready shop-old
      # The mark asks kube-proxy's rules to masquerade.
      rule="ip daddr 10.240.0.12 tcp dport 30090 meta mark set meta mark | 0x4000 dnat ip to $(address_of shop-old):8080"
    fi
    outsider router 'connect 10.240.0.12 30090' 'connect 10.240.0.13 30090'
    translate cp2 "${rule:-}"
    if staging; then answered router; breaks; fail_over; failing router; else remove_workloads; fi ;;
  host-port-stale) # the pod is replaced, and the old pod's rule stays ahead of the new one's (cilium#18227)
    if staging; then
      with_host_port shop-old
      rule="ip daddr 10.240.0.14 tcp dport 8126 dnat ip to $(address_of shop-old):8080"
    fi
    translate w1 "${rule:-}"
    outsider router 'connect 10.240.0.14 8126'
    if staging; then answered router; breaks; remove_pod shop-old; with_host_port shop-new; failing router; else remove_workloads; fi ;;
  host-port-rule-lost) # a firewall's reload takes the rule, and nothing puts it back (kubernetes#93091)
    if staging; then
      with_host_port shop
      rule="ip daddr 10.240.0.14 tcp dport 8126 dnat ip to $(address_of shop):8080"
    fi
    translate w1 "${rule:-}"
    outsider router 'connect 10.240.0.14 8126'
    if staging; then answered router; breaks 15; at w1 nft flush table inet "$name"; failing router; else remove_workloads; fi ;;
  proxy-sync-fails | proxy-sync-fails-no-client) # w1's iptables-restore fails, and a Service is redeployed (kubernetes#112292)
    folder=$lab/$name.bin
    if staging; then
      at router sh -c 'mkdir -p "$0"; cat >"$0/iptables-restore"; chmod +x "$0/iptables-restore"' "$folder" <<END
#!/bin/sh
if [ -e $folder/fail ]; then cat >/dev/null; echo 'iptables-restore: line 40 failed' >&2; exit 1; fi
exec /usr/sbin/iptables-restore "\$@"
END
      restart_proxy w1 w1 "$folder"
      proxy_ready w1
      open_shop shop-old:w2
      [[ $name == *-no-client ]] || buyers "$call_shop" w1
      breaks 2
      at router touch "$folder/fail"
      fail_over
      [[ $name == *-no-client ]] || failing buyer-w1
    else
      remove_workloads
      restart_proxy w1 w1
      at router rm -r "$folder"
      proxy_ready w1
    fi ;;
  proxy-wrong-hostname) # w1's proxy takes none of the endpoints for local (kubernetes#80579)
    if staging; then
      server shop w1
      service shop $shop 'type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 32001' 'targetPort: 8080, nodePort: 32000'
      kubectl patch service shop --subresource=status --type merge -p '{"status": {"loadBalancer": {"ingress": [{"ip": "10.240.9.9"}]}}}'
      pods_ready shop
    fi
    outsider router 'connect 10.240.0.14 32000'
    if staging; then answered router; fi
    breaks
    restart_proxy w1 "$(either w1.corp.test w1)"
    if staging; then failing router; else remove_workloads; proxy_ready w1; fi ;;
  kubelet-connection-stuck) # w2 turns NotReady though its network works; other programs keep their connections (kubernetes#87615)
    others=$(at w2 ss -Htnp dst "${api_prefix}1:443" | awk '!/"kubelet"/ {n = split($4, parts, ":"); printf "%s, ", parts[n]} END {print 1}')
    breaks
    filter w2 output "ip daddr ${api_prefix}1 tcp dport 443 meta skuid 0 tcp sport != { $others } reject with tcp reset"
    if ! staging; then
      kubectl wait --for=condition=Ready node/w2 --timeout=120s
      kubectl -n $dns_namespace rollout status $dns_workload --timeout=120s
    fi ;;
esac
