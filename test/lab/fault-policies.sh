# shellcheck shell=bash
# NetworkPolicies that hurt. The lab has no controller for them, so a firewall rule does what one would.
source "$here/workload-lib.sh"

admit() { policy "{podSelector: {matchLabels: {role: shop}}, ingress: [{from: [{podSelector: {matchLabels: {role: $1}}}], ports: [{port: 8080}]}]}"; }

if ! staging; then
  if [[ $name == policy-blocks-dns ]]; then table w1; else table w2; fi
  remove_workloads
  exit
fi

open_shop shop:w2
backend=$(address_of shop)
case $name in
  policy-blocks-dns) # a new egress policy forgets DNS (aws-network-policy-agent#230)
    buyers "$call_shop,$call_dns" w1
    breaks
    policy '{podSelector: {}, policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}'
    filter w1 forward "ip saddr $(address_of buyer-w1) ip daddr != $backend ct state new drop" ;;
  policy-edit-cuts-traffic) # a typo locks out the clients that it admitted
    admit buyer
    buyers "$call_shop" w1 cp3
    breaks 15
    admit byuer
    filter w2 forward "ip daddr $backend ct state new drop" ;;
  policy-allows-but-dropped) # w2's set of admitted addresses is stale, and misses a new client (kube-router#2059)
    admit buyer
    buyers "$call_shop" cp3
    filter w2 forward "ip daddr $backend ip saddr != $(address_of buyer-cp3) ct state new drop"
    breaks
    pod buyer-w1 w1 "$call_shop"
    pods_ready buyer-w1 ;;
esac
failing buyer-w1
