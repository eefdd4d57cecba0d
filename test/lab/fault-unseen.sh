# shellcheck shell=bash
# Faults that small, fresh flows between the agents do not meet. `fault` sources this.
# A name that begins with "with-" sets up, healthy, what the fault in its comment breaks.

syn='tcp flags & (syn | ack) == syn'

case $name in
  with-upstream-dns) # upstream-dns-dead. Its answers are cached for long, as on AKS.
    if [[ $state == on ]]; then
      printf '.:53 {\n bind 10.240.0.1\n template ANY ANY . {\n authority ". 3600 IN SOA a.test. b.test. 1 3600 3600 3600 3600"\n rcode NOERROR\n }\n}\n' | at router tee "$lab/$name.corefile" >/dev/null
    fi
    daemon router coredns -conf "$lab/$name.corefile"
    corefile_with "$(either 'forward . /etc/resolv.conf\n      cache 3600' '')" ;;
  upstream-dns-dead)
    from_pods input 'meta l4proto { tcp, udp } th dport 53' ;;
  paired-dns-query-lost) # the second packet of a flow, one time in four
    query="iifname \"$pod_links\" meta l4proto udp ct direction original ct original ip daddr 10.96.0.10"
    for node in "${nodes[@]}"; do
      filter "$node" prerouting "$query ct mark 1 ct mark set 2 numgen random mod 100 < 25 drop" "$query ct mark 0 ct mark set 1"
    done ;;
  slow-dns) # up to 300 ms, and nothing lost
    pids=$(for node in "${dns_nodes[@]}"; do pid_of /bin/coredns "$(dns_replica "$node")"; done | xargs)
    cycle "kill -STOP $pids" 0.3 "kill -CONT $pids" 0.05 ;;
  slow-api-server)
    pid=$(pid_of kube-apiserver "${api_prefix}3")
    cycle "kill -STOP $pid" 0.8 "kill -CONT $pid" 0.2 ;;
  dns-misses-new-services) # the replicas lose their watch
    for node in "${dns_nodes[@]}"; do
      address=$(dns_replica "$node")
      filter "$node" forward "ip saddr $address tcp dport 443 drop" "ip daddr $address tcp sport 443 drop"
    done
    web "$name" w1 80 8080
    if [[ $state == off ]]; then roll_dns; fi ;; # as operators do; else they back off for a while
  with-webhook) # webhook-port-blocked. It matches only the ConfigMap webhook-test.
    web gate w1 443 8443
    if [[ $state == on ]]; then kubectl wait --for=condition=Ready pod/gate --timeout=90s; fi
    webhook gate Fail ;;
  webhook-port-blocked)
    filter router forward "ip saddr $masters ip daddr $all_pods $syn tcp dport { 8443, 9443 } drop" ;;
  webhook-without-backend) # it fails open
    kubectl "$(either apply delete)" -f - <<<'{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "empty"}, "spec": {"selector": {"app": "none"}, "ports": [{"port": 443}]}}'
    webhook empty Ignore ;;
  aggregated-api-left-behind)
    kubectl "$(either apply delete)" -f - <<END
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.gone.lab.test}
spec: {group: gone.lab.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true, service: {namespace: default, name: gone}}
END
    ;;
  kubelet-port-blocked)
    filter router forward 'oifname w2 tcp dport 10250 drop' ;;
  new-pods-get-no-address) # leases have leaked until none is left
    only_in bridge
    if [[ $state == on ]]; then
      at router sh -ec 'cd /run/lab/w1/ipam/pods
        for n in $(seq 2 254); do [ -e 10.244.4.$n ] || printf "leaked-lease-$n\r\neth0" >10.244.4.$n; done'
    else
      at router sh -ec 'cd /run/lab/w1/ipam/pods; grep -l ^leaked-lease- 10.244.4.* | xargs -r rm'
    fi
    web "$name" w1 80 8080 ;;
  node-stalls) # 0 to 250 ms, and nothing lost. With no netem, bursts of filler fill a slow queue.
    filter w2 input 'ip saddr 10.240.0.1 udp dport 9 drop'
    if [[ $state == on ]]; then at router tc qdisc add dev w2 root tbf rate 4mbit burst 4kb limit 2mb; fi
    cycle 'dd if=/dev/zero bs=1400 count=90 >/dev/udp/10.240.0.15/9' 0.5 : 0
    if [[ $state == off ]]; then at router tc qdisc del dev w2 root; fi ;;
  node-slower-than-deadline) # a steady 1.2 s on the way to w2, and nothing lost
    if [[ $state == on ]]; then
      at router sh -ec 'ip tuntap add slow-w2 mode tap; sysctl -qw net.ipv6.conf.slow-w2.disable_ipv6=1
        ip link set slow-w2 mtu "$0" txqueuelen 20000 up' "$link_mtu"
      daemon router "$here/options/delay-line" 2400 slow-w2
      await at router sh -c 'ip link show slow-w2 | grep -q LOWER_UP'
      at router nft -f - <<END
table netdev $name {
  chain hold { type filter hook egress device w2 priority 0; meta mark 0x81 fwd to "slow-w2"; }
  chain release { type filter hook ingress device "slow-w2" priority 0; fwd to "w2"; }
}
END
    fi
    filter router forward 'oifname w2 meta mark set 0x81'
    if [[ $state == off ]]; then
      sleep 2 # for the frames that are still held
      daemon router
      at router sh -ec 'nft delete table netdev "$0"; ip link delete slow-w2' "$name"
    fi ;;
  bulk-transfers-crawl) # only bursts that are not yet cut into segments are this large
    filter router forward "ip saddr $(pods_of 4) meta l4proto tcp meta length > $link_mtu drop" ;;
  idle-connections-dropped) # a firewall forgets a connection after 30 s, and rejects what it does not know
    setting router net.netfilter.nf_conntrack_tcp_timeout_established 30
    filter router forward "ip saddr $all_pods ct state invalid meta l4proto tcp reject with tcp reset" \
      "ip daddr $all_pods ct state invalid meta l4proto tcp drop"
    if [[ $state == on ]]; then sleep 10; fi # busy connections get picked up first
    setting router net.netfilter.nf_conntrack_tcp_loose 0 ;;
  with-outside-server) # masquerade-missing. The outside has no route back to pods.
    at router ip address "$(either add del)" $outside/32 dev lo
    filter router input "ip saddr $all_pods ip daddr $outside drop"
    daemon router busybox httpd -f -p $outside:8080 -h /etc
    for node in "${nodes[@]}"; do
      at "$node" iptables -w -t nat "$(either -A -D)" POSTROUTING -s "$all_pods" -d $outside -j MASQUERADE
    done ;;
  masquerade-missing)
    at w1 iptables -w -t nat "$(either -D -A)" POSTROUTING -s "$all_pods" -d $outside -j MASQUERADE ;;
  with-node-port) # nodeport-blocked
    web shop w1 80 8080 30080
    if [[ $state == on ]]; then kubectl wait --for=condition=Ready pod/shop --timeout=90s; fi ;;
  nodeport-blocked) # SYNs only: masqueraded flows get replies in this range too
    filter router postrouting "ip daddr $node_addresses $syn tcp dport 30000-32767 drop" ;;
  *) echo "fault: no fault named $name" >&2; exit 2 ;;
esac
