# shellcheck shell=bash
# Like NodeLocal DNS: a cache on each node takes the DNS Service's address, untracked, so that kube-proxy's rules miss it.
# After kubernetes/kubernetes, cluster/addons/dns/nodelocaldns/nodelocaldns.yaml.
cache_addresses=(169.254.20.10 10.96.0.10)

# The way from a cache to the replicas.
dns_upstream_service() {
  cat <<END
apiVersion: v1
kind: Service
metadata: {name: kube-dns-upstream, namespace: $dns_namespace, labels: {k8s-app: kube-dns}}
spec:
  clusterIP: 10.96.0.11
  selector: {${dns_label/=/: }}
  ports: [{name: dns, port: 53, targetPort: $dns_port, protocol: UDP}, {name: dns-tcp, port: 53, targetPort: $dns_port, protocol: TCP}]
END
}

# The caches listen before any query is turned to them.
start_node_local_dns() {
  local node addresses="{ ${cache_addresses[0]}, ${cache_addresses[1]} }" dns='meta l4proto { tcp, udp }'
  dns_upstream_service | kubectl apply -f - -f "$here/options/node-local-dns.yaml" >/dev/null
  kubectl -n kube-system rollout status daemonset/node-local-dns --timeout=120s >/dev/null
  for node in "${nodes[@]}"; do
    ip -n "$node" link add nodelocaldns type ifb # not every kernel has the dummy device, and a bridge would mislead
    for address in "${cache_addresses[@]}"; do ip -n "$node" address add "$address/32" dev nodelocaldns; done
    on "$node" nft -f - <<END
table ip nodelocaldns {
  chain prerouting {
    type filter hook prerouting priority raw
    ip daddr $addresses $dns th dport 53 notrack
  }
  chain output {
    type filter hook output priority raw
    ip daddr $addresses $dns th dport 53 notrack
    ip saddr $addresses $dns th sport 53 notrack
  }
}
END
  done
}

stop_node_local_dns() {
  for node in "${nodes[@]}"; do
    on "$node" nft delete table ip nodelocaldns
    ip -n "$node" link delete nodelocaldns
  done
  dns_upstream_service | kubectl delete --cascade=foreground -f - -f "$here/options/node-local-dns.yaml" >/dev/null
}
