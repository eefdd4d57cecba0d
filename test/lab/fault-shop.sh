# shellcheck shell=bash
# Faults of the applications that `shop` runs, and of their way in. test/cluster/shop-scenarios.ts says what each must give.
# Those of one application take it from APP=KIND/NAME and APP_NAMESPACE, so that several can be on at once. Those that
# hurt its pods need one with pods of its own.
source "$here/shop-lib.sh"
source "$here/workload-lib.sh"
object=${APP:-ingress/storefront}
app=${object#*/}
namespace=${APP_NAMESPACE:-shop}
agents='{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: pathprobe}}}'

home=$namespace
at_home() { kubectl -n "$home" "$@"; }
ask() { "$cluster" exec kubectl -n "$home" "$@"; }
replace() { at_home patch "$1" --type=json -p "[{\"op\": \"replace\", \"path\": \"$2\", \"value\": $3}]"; }
pods_of_app() { ask get service "$app" -o 'jsonpath={.spec.selector.app}'; }
mark_backend() {
  at_home exec "$(ask get pods -l "app=$(pods_of_app)" --field-selector spec.nodeName=w2 -o name)" -- "$(either touch rm)" "/tmp/$1"
}

# The rule comes before the proxy's translation.
block_port() { local node; for node in "${@:2}"; do table "$node" "$(chain prerouting -150 "$1 drop")"; done; }

# admit PEER...: the application's pods take nobody else.
admit() {
  local IFS=,
  policy "{podSelector: {matchLabels: {app: $(pods_of_app)}}, ingress: [{from: [$*], ports: [{port: http}]}]}"
}

# by_hand NAME ADDRESS [ENDPOINT_FIELDS]: a watched Service with no selector.
by_hand() {
  at_home "$(either apply delete)" -f - <<END
apiVersion: v1
kind: Service
metadata: {name: $1, annotations: {pathprobe.io/probe: "true"}}
spec: {ports: [{port: 80, targetPort: 8099}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: $1, labels: {kubernetes.io/service-name: $1}}
addressType: IPv4
ports: [{name: "", port: 8099}]
endpoints: [{addresses: [$2], ${3:-}}]
END
}

restart() {
  kubectl -n "$1" rollout restart "deployment/$2"
  kubectl -n "$1" rollout status "deployment/$2" --timeout=240s
}

case ${name#shop-} in
  # The way in
  controller-cannot-connect) # the pod on w2 takes requests, and its own connections to the backends never leave it
    pid=$(pid_of 'nginx: master' "$(pod_address ingress app=controller w2)")
    at router nsenter -t "$pid" -n iptables "$(either -A -D)" OUTPUT -p tcp --dport 8080 -j DROP ;;
  balancer-dead)
    if staging; then stop_balancer; else start_balancer; await answers shop.example; fi ;;
  node-port-blocked) # w2's health port still passes, so the balancer goes on sending there
    block_port "tcp dport { $http_node_port, $https_node_port }" w2 ;;
  health-port-blocked) # the balancer takes every node out
    block_port "tcp dport $health_port" w1 w2 ;;
  lb-address-unannounced) # the nodes' proxies take the address for themselves, so only outsiders notice (metallb#2274)
    if staging; then
      object Service unannounced '{type: LoadBalancer, selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}'
      at_home patch service unannounced --subresource=status -p '{"status": {"loadBalancer": {"ingress": [{"ip": "10.240.9.9"}]}}}'
      at_home annotate service unannounced pathprobe.io/probe=true
      at router ip route add 10.240.9.9 dev w1
      at router ip neighbour add 10.240.9.9 lladdr "$(at w1 ip -j link show eth0 | jq -r '.[0].address')" dev w1 nud permanent
      await at router curl -sf -m 2 http://10.240.9.9/
      breaks
      at router ip neighbour del 10.240.9.9 dev w1
    else
      at router ip route del 10.240.9.9
      remove_workloads
    fi ;;

  # One application
  wrong-target-port)
    replace "service/$app" /spec/ports/0/targetPort "$(either 8000 8080)" ;;
  wrong-target-port-name)
    replace "service/$app" /spec/ports/0/targetPort "$(either '"htpp"' 8080)" ;;
  service-missing)
    replace "ingress/$app" /spec/rules/0/http/paths/0/backend/service/name "\"$app$(either -v2 '')\"" ;;
  port-missing)
    replace "service/$app" /spec/ports/0/port "$(either 81 80)" ;;
  no-ready-endpoints) # the pods run, and fail their readiness probes
    pods=$(ask get pods -l "app=$(pods_of_app)" -o 'jsonpath={range .items[*]}{.status.podIP},{end}')
    for node in w1 w2; do filter $node output "ip daddr { $pods } tcp dport 8081 reject with tcp reset"; done ;;
  backend-answers-500)
    mark_backend failing ;;
  backend-refuses)
    mark_backend closed ;;
  name-servfail)
    corefile_with "$(either "template ANY ANY $app.$home.svc.cluster.local {\n        rcode SERVFAIL\n      }" '')" ;;
  certificate-expiring)
    certificate "$home" "$app" "$(host_of "$app")" "$(either 3 90)" ;;
  certificate-expired)
    certificate "$home" "$app" "$(host_of "$app")" "$(either -1 90)" ;;
  policy-locks-out-controller) # a typo in its namespace's name
    if staging; then admit "$agents" '{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingres}}}'; else remove_workloads; fi ;;
  policy-locks-out-clients) # a typo in their label
    if ! staging; then remove_workloads; exit; fi
    admit "$agents" '{podSelector: {matchLabels: {role: buyer}}}'
    buyers "connect $(ask get service "$app" -o 'jsonpath={.spec.clusterIP}') 80" w1 cp3
    breaks 15
    admit "$agents" '{podSelector: {matchLabels: {role: byuer}}}'
    failing buyer-w1 ;;

  # None of the rest may give a finding.
  policy-keeps-agents-out)
    if staging; then admit '{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ingress}}}'; else remove_workloads; fi ;;
  wrong-annotation)
    at_home annotate "$object" "pathprobe.io/severity$(either =urgent -)" ;;
  foreign-endpoints) # they lead to a pod of the namespace blog, and to w2. Each listener logs its callers.
    namespace=blog
    if staging; then pod private w1 'report_callers 8099'; pods_ready private; fi
    outsider w2 'report_callers 8099'
    private=$(address_of private)
    claimed=$(ask get pods -l app=web -o 'jsonpath={.items[0].metadata.name}')
    by_hand foreign-pod "$private" 'targetRef: {kind: Pod, namespace: blog, name: private}'
    by_hand mislabelled-pod "$private" "targetRef: {kind: Pod, namespace: shop, name: $claimed}"
    by_hand foreign-node 10.240.0.15
    if staging; then await last_says private listening; await last_says w2 listening; else remove_workloads; fi ;;
  rollout)
    if staging; then restart "$home" "$(pods_of_app)"; fi ;;
  scale-down)
    at_home scale "deployment/$(pods_of_app)" --replicas="$(either 1 2)"
    at_home rollout status "deployment/$(pods_of_app)" --timeout=240s ;;
  controller-restart)
    if staging; then restart ingress controller; fi ;;
  *) unfit=1; echo "fault: no fault named $name" >&2; exit 2 ;;
esac
