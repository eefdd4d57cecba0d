# shellcheck shell=bash
# Faults that hurt applications' lookups, while a full name from a fresh socket resolves. Each names its source.
source "$here/workload-lib.sh"
site=$lab/with-site-dns

# site_zones [MORE_BLOCKS]: the Corefile of the site's resolver, which knows *.example.test.
site_zones() {
  at router tee "$site.corefile" >/dev/null <<END
$(wildcard example.test 198.51.100.10)
.:53 {
  bind 10.240.0.1
  template IN NS . {
    match ^[.]\$
    answer ". 30 IN NS root.example.test."
    fallthrough
  }
  template ANY ANY . {
    rcode NXDOMAIN
  }
}
${1:-}
END
}

# wildcard DOMAIN ADDRESS
wildcard() {
  printf '%s:53 {\n bind 10.240.0.1\n template IN A {\n answer "{{ .Name }} 30 IN A %s"\n }\n template ANY ANY {\n rcode NOERROR\n }\n}\n' "$@"
}
site_resolves() { at router dig +short +tries=1 +time=1 @10.240.0.1 "$1" | grep -q ^198; }
needs_site_dns() { site_resolves www.example.test || cannot 'it needs with-site-dns'; }

case $name in
  with-site-dns) # wildcard-search-domain and upstream-dns-rate-limited
    site_zones
    daemon router coredns -conf "$site.corefile"
    if staging; then await site_resolves www.example.test; fi
    corefile_with "$(either 'forward . /etc/resolv.conf\n      cache 30' '')" ;;
  wildcard-search-domain) # the nodes' search domain gets a wildcard, which captures every name with few dots (openshift/origin#17316)
    needs_site_dns
    printf 'nameserver 10.240.0.1\n%s\n' "$(either 'search corp.test' '')" | at router tee "$lab/resolv.conf" >/dev/null
    if staging; then # a pod gets its search list when it starts
      kubectl -n pathprobe delete pod -l app.kubernetes.io/component=pod
      kubectl -n pathprobe rollout status daemonset/pathprobe-pod --timeout=120s
    fi
    breaks
    site_zones "$(either "$(wildcard corp.test 198.51.100.99)" '')"
    at router sh -c 'kill -USR1 "$(cat "$0")"' "$site.router.pid"
    if staging; then await site_resolves kubernetes.default.svc.cluster.local.corp.test; fi ;;
  upstream-dns-rate-limited) # the site's resolver limits w2, whose replica gets half of 50 new names a second (coredns#4327, scaled down)
    needs_site_dns
    breaks
    filter router input 'iifname w2 udp dport 53 limit rate over 15/second burst 5 packets drop'
    outsider w1 'lookup n{}.example.test 50'
    if staging; then failing w1; else remove_workloads; fi ;;
  dns-client-stuck) # a client's one socket stays translated to a replica that has gone (kubernetes#125467)
    [[ ! $LAB_NODE_LOCAL_DNS ]] || cannot 'the cache has that address'
    # Today's kube-proxy clears such a conntrack entry, so a rule for that socket alone stands in for it.
    translate cp2 "ip daddr 10.96.0.10 udp sport 5300 udp dport 53 dnat ip to $(dns_replica w2):$dns_port"
    if staging; then
      buyers "lookup_from 5300 ${call_dns#* },$call_dns 1" cp2
      breaks
      kubectl -n $dns_namespace delete pod -l $dns_label --field-selector spec.nodeName=w2
      failing buyer-cp2
    else
      remove_workloads
      kubectl -n $dns_namespace rollout status $dns_workload --timeout=120s
    fi ;;
esac
