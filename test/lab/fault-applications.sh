# shellcheck shell=bash
# Applications that fail by themselves on a healthy network. None may give a finding.
# Each set-up has a namespace and Service addresses of its own, so it can run beside any fault.
source "$here/workload-lib.sh"
namespace=${name#healthy-}
retired='connect 198.51.100.77 8125'
missing_name='lookup gone.default.svc.cluster.local'

if staging; then
  kubectl apply -f - <<<"{\"apiVersion\": \"v1\", \"kind\": \"Namespace\", \"metadata\": {\"name\": \"$namespace\"}}"
  kubectl -n "$namespace" wait --for=create serviceaccount/default --timeout=60s
fi

# template ROLE NODE TASK...
template() { echo "template: {metadata: {labels: {staged: $name, role: $1}}, spec: $(pod_spec "${@:2}")}"; }

noisy() {
  shop=10.96.8.8 shop6=fd00:96::808
  open_shop shop:w2
  buyers "connect $shop 80,$call_dns${dual_stack:+,connect $shop6 80 1}" cp3
  pod noisy-w1 w1 "$retired" "connect $(address_of shop) 9999" "$missing_name" "connect $shop 80"
  pods_ready noisy-w1
  failing noisy-w1
}

unruly() {
  local rolling=10.96.9.1 stuck=10.96.9.2 crashing=10.96.9.3 deleted=10.96.9.4 empty=10.96.9.5 misdirected=10.96.9.6 vault=10.96.9.7
  object Deployment rolling "{replicas: 2, selector: {matchLabels: {role: rolling}}, $(restart=Always template rolling w2 'serve 8080')}" apps/v1
  pod stuck w1 'never_accept 8080'
  pod crashing w2 'serve 8080' 'exit_after 6 1'
  server deleted w1
  server misdirected w2
  server vault w2
  for role in rolling stuck crashing deleted empty vault; do service $role ${!role}; done
  service misdirected $misdirected '' 'targetPort: 8081'
  policy '{podSelector: {matchLabels: {role: vault}}, policyTypes: [Ingress]}'
  pods_ready stuck deleted misdirected vault

  buyers "connect $rolling 80 4,connect $deleted 80,connect $outside 8080 1,$call_dns 1" w1 cp3
  pod careless-w2 w2 "connect $stuck 80" "connect $crashing 80" "connect $misdirected 80" "connect $rolling 80"
  # Nothing that this pod tries has ever worked, and it is its node's newest.
  pod hopeless-cp2 cp2 "$retired" "connect $vault 80" "connect $empty 80" "connect $stuck 80" "connect 10.96.9.99 80"
  pod scanner-cp1 cp1 "scan_ports $(address_of misdirected)" "scan_ports $(address_of vault)" 'scan_addresses 10.244.5 80' \
    "burst $rolling 80" "burst $stuck 80"
  object Job brief "{completions: 12, $(restart=Never template brief w1 "connect $rolling 80" "$retired" "$call_dns" 'exit_after 2 0')}" batch/v1
  pods_ready careless-w2 hopeless-cp2 scanner-cp1

  # What has worked for a while now stops, for everyone.
  breaks 10
  kubectl -n "$namespace" delete service,pod deleted
  filter router input "ip daddr $outside drop"
  failing buyer-w1 buyer-cp3 careless-w2 hopeless-cp2
}

case $name in
  healthy-noisy-workloads) # one application works; another also calls a retired address, a closed port and a missing name
    if staging; then noisy; else remove_workloads; fi ;;
  healthy-unruly-workloads)
    only_in bridge
    if staging; then "$0" with-outside-server on; unruly; fi
    cycle "kubectl -n $namespace rollout restart deployment/rolling" 0 : 30
    if ! staging; then remove_workloads; table router; "$0" with-outside-server off; fi ;;
esac
