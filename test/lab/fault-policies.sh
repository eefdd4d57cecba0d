# shellcheck shell=bash
# NetworkPolicies that hurt. `policy-enforcer` enforces them.
source "$here/workload-lib.sh"

admit() { policy "{podSelector: {matchLabels: {role: shop}}, ingress: [{from: [{podSelector: {matchLabels: {role: $1}}}], ports: [{port: 8080}]}]}"; }

if ! staging; then
  at router rm -f "$lab/w2/policies.frozen"
  remove_workloads
  exit
fi

open_shop shop:w2
case $name in
  policy-blocks-dns) # a new egress policy forgets DNS (aws-network-policy-agent#230)
    buyers "$call_shop,$call_dns" w1
    breaks
    policy '{podSelector: {}, policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}' ;;
  policy-edit-cuts-traffic) # a typo locks out the clients that it admitted
    admit buyer
    buyers "$call_shop" w1 cp3
    breaks 15
    admit byuer ;;
  policy-allows-but-dropped) # w2's set of admitted addresses is stale, and misses a new client (kube-router#2059)
    admit buyer
    await at w2 nft list table inet policies
    buyers "$call_shop" cp3
    at router touch "$lab/w2/policies.frozen"
    breaks
    pod buyer-w1 w1 "$call_shop"
    pods_ready buyer-w1 ;;
esac
failing buyer-w1
