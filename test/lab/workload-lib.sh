# shellcheck shell=bash
# Applications for `fault` to hurt. All that a staging creates has its name as a label, by which `remove_workloads` finds it.
namespace=default
run_workload=(/usr/bin/python3 -IS "$here/workload")
shop=10.96.7.7
shop6=fd00:96::707
call_shop="connect $shop 80"
call_dns='lookup kubernetes.default.svc.cluster.local'

# These stagings have many steps. One that fails half-way mends itself, so mending goes on past an error, and then reports it.
if [[ $state == on ]]; then
  trap 'code=$?; ((code == 0)) || [[ ${unfit:-} ]] || "$0" "$name" off; exit $code' EXIT
else
  set +e -E
  trap 'failed=1' ERR
  trap 'code=$?; exit $((code ? code : ${failed:-0}))' EXIT
fi

staging() { [[ $state == on ]]; }

# breaks [SECONDS]: the set-up ends here, after it has worked for that long, or for $SETTLE. The tests count from this line.
breaks() {
  staging || return 0
  sleep "${SETTLE:-${1:-0}}"
  echo "broken at $(date +%s%3N)"
}

# object KIND NAME SPEC [API_VERSION]: its role is its name up to the first hyphen.
object() {
  kubectl -n $namespace apply -f - <<<"---
{apiVersion: ${4:-v1}, kind: $1, metadata: {name: $2, labels: {staged: $name, role: ${2%%-*}}}, spec: $3}"
}

# pod_spec NODE TASK...: it runs `workload` with the machine's Python. $container adds fields, and $restart is the policy.
pod_spec() {
  local mounts volumes tasks
  borrow_programs
  printf -v tasks '"%s", ' "${run_workload[@]}" "${@:2}"
  echo "{nodeName: $1, restartPolicy: ${restart:-OnFailure}, terminationGracePeriodSeconds: 1, automountServiceAccountToken: false,
    volumes: [$volumes], containers: [{name: app, image: \"lab.local/system:1\", imagePullPolicy: Never, command: [$tasks],
    volumeMounts: [$mounts], ${container:-}}]}"
}

# pod NAME NODE TASK...
pod() { object Pod "$1" "$(pod_spec "${@:2}")"; }
server() { pod "$1" "$2" 'serve 8080'; }
pods_ready() { kubectl -n $namespace wait --for=condition=Ready --timeout=90s pod "$@"; }
remove_pod() { kubectl -n $namespace delete pod "$1"; }

# service ROLE ADDRESS [SPEC_FIELDS [PORT_FIELDS]]
service() { object Service "$1" "{clusterIP: \"$2\", selector: {role: $1}, ports: [{port: 80, ${4:-targetPort: 8080}}], ${3:-}}"; }
policy() { object NetworkPolicy "$name" "$1" networking.k8s.io/v1; }

# open_shop POD:NODE...: the Service shop, in every family that the lab has, with these backends.
open_shop() {
  local backend
  for backend; do server "${backend%:*}" "${backend#*:}"; done
  service shop $shop "${dual_stack:+ipFamilyPolicy: RequireDualStack, clusterIPs: [$shop, \"$shop6\"]}"
  pods_ready "${@%:*}"
}

# buyers 'TASK[,TASK]' NODE...: a client buyer-NODE on each, which has been answered.
buyers() {
  local node tasks
  IFS=, read -ra tasks <<<"$1"
  for node in "${@:2}"; do pod "buyer-$node" "$node" "${tasks[@]}"; done
  for node in "${@:2}"; do pods_ready "buyer-$node"; answered "buyer-$node"; done
}

# address_of POD [6]
address_of() { "$cluster" exec kubectl -n $namespace get pod "$1" -o "jsonpath={.status.podIPs[$((${2:-4} == 6))].ip}"; }

# outsider PLACE TASK...: a workload that is no pod.
outsider() { daemon "$1" sh -c 'exec "$@" >"$0"' "$lab/$name.$1.log" "${run_workload[@]}" "${@:2}"; }

# last_says POD|PLACE TEXT. The log is read from the node's disk, which costs less than kubectl and which no fault cuts off.
last_says() {
  at router sh -c 'tail -n 1 "$(ls -t $0 2>/dev/null | head -n 1)" </dev/null | grep -q "$1"' \
    "$lab/*/pod-logs/${namespace}_$1_*/app/*.log $lab/$name.$1.log" "$2"
}
answered() { await last_says "$1" answered; }
# A staging ends only once its victims are hurt.
failing() { local victim; for victim; do await last_says "$victim" failing; done; }

remove_workloads() {
  kubectl -n $namespace delete deployment,job,pod,service,networkpolicy -l "staged=$name" --timeout=90s
  at router sh -c 'rm -f $0' "$lab/$name.*.log"
}

# translate NODE RULE: ahead of the proxy's rules, for what arrives and for what the node itself sends.
translate() { table "$1" "$(nat prerouting -110 "${2:-}")" "$(nat output -110 "${2:-}")"; }
nat() { chain "$@" | sed 's/type filter/type nat/'; }
