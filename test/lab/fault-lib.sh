# shellcheck shell=bash
# The means by which `fault` breaks and mends the lab. They read its `name` and `state`.
cluster=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/cluster
options=$("$cluster" exec cat /run/lab/options)
eval "$options"
source "${cluster%/*}/layout.sh"

masters="{ ${api_prefix}1, ${api_prefix}2, ${api_prefix}3 }"
node_addresses=10.240.0.11-10.240.0.15
node_addresses6=fd00:240::11-fd00:240::15
outside=10.242.0.1 # with-outside-server
agent='[^ ]*node .*pathprobe'

cannot() { echo "fault: $name cannot be staged in this lab ($profile): $1" >&2; unfit=1; exit 2; }
needs() { [[ $1 ]] || cannot "it needs $2"; }
only_in() { [[ " $* " == *" $profile "* ]] || cannot "it is only for the profiles: $*"; }

at() { if [[ $1 == router ]]; then "$cluster" exec "${@:2}"; else "$cluster" node "$@"; fi; }
kubectl() { "$cluster" exec kubectl "$@" >/dev/null; }
either() { if [[ $state == on ]]; then echo "$1"; else echo "$2"; fi; }
detach() { at "$1" setsid -f "${@:2}" &>/dev/null </dev/null; }

# in_lab FUNCTION ARG...: one of layout.sh's, where `boot` would run it.
in_lab() { at router bash -euc 'source /run/lab/options; source "$0"; "$@"' "$here/layout.sh" "$@"; }

# await CMD...: for about two minutes.
await() {
  local deadline=$((SECONDS + 120))
  until "$@" &>/dev/null; do
    if ((SECONDS > deadline)); then echo "fault: gave up waiting for: $*" >&2; return 1; fi
    sleep 0.2
  done
}

# chain HOOK PRIORITY RULE...
chain() { printf ' chain %s {\n type filter hook %s priority %s\n%s\n }\n' "$1" "$1" "$2" "$(printf '%s\n' "${@:3}")"; }

# table PLACE CHAIN...
table() {
  if [[ $state == off ]]; then at "$1" nft delete table inet "$name"; return; fi
  printf 'table inet %s {\n%s\n}\n' "$name" "$(printf '%s\n' "${@:2}")" | at "$1" nft -f -
}

# filter PLACE HOOK RULE...
filter() { table "$1" "$(chain "$2" -10 "${@:3}")"; }

# pid_of PATTERN ADDRESS: the lab's process whose command line matches, in the network namespace that has the address.
pid_of() {
  at router bash -c 'for pid in $(pgrep -f "^$0"); do nsenter -t $pid -n ip -o address | grep -qF " $1/" && echo $pid && break; done' "$@"
}
pod_address() { "$cluster" exec kubectl -n "$1" get pods -l "$2" --field-selector "spec.nodeName=$3" -o 'jsonpath={.items[0].status.podIP}'; }
pod_agent() { pod_address pathprobe app.kubernetes.io/component=pod "$1"; }
# A replica that an earlier fault has replaced may still be terminating, and gets no traffic.
dns_replica() {
  "$cluster" exec kubectl -n $dns_namespace get pods -l $dns_label --field-selector "spec.nodeName=$1" -o json |
    jq -r 'first(.items[] | select(.metadata.deletionTimestamp == null)).status.podIP'
}
pod_agent_pid() { pid_of "$agent" "$(pod_agent "$1")"; }

# A kernel keeps a path MTU that it has learnt for ten minutes, which would outlast the fault that taught it.
forget_path_mtus() {
  at router bash -c 'for pid in $(lsns -t net -n -o PID); do nsenter -t $pid -n sh -c "ip route flush cache; ip -6 route flush cache" || [[ ! -e /proc/$pid ]] || exit; done'
}

# pod_routes 4|6 N...: the other nodes lose their way to these nodes' pods.
pod_routes() {
  local n
  [[ $profile != eks ]] || cannot 'pods have addresses in the VPC, and need no routes'
  [[ ! $tunnel || $profile$1 == bridge6 ]] || cannot 'the tunnel needs no routes from the network'
  for n in "${@:2}"; do
    case $profile$1 in
      bridge4) at router ip route "$(either del add)" "$(pods_of "$n")" via "10.240.0.1$n" ;;
      bridge6) at router ip route "$(either del add)" "$(pods6_of "$n")" via "fd00:240::1$n" dev "${nodes[n - 1]}" onlink ;;
      *) at router birdc -s "$lab/${nodes[n - 1]}/bird.ctl" "$(either disable enable)" "\"mesh$1_*\"" >/dev/null ;;
    esac
  done
  if [[ $profile == calico-bgp && $state == off ]]; then await in_lab routes_learnt; fi
}

# from_pods ROUTER_HOOK MATCH: drops it for every pod. Behind masquerading, only a pod's own node can tell it from a host.
from_pods() {
  local node
  if [[ ! $masquerades ]]; then filter router "$1" "ip saddr $all_pods $2 drop"; return; fi
  for node in "${nodes[@]}"; do filter "$node" forward "ip saddr $all_pods $2 drop"; done
}

# switch NAME PATTERN ADDRESS: stops a program that `boot` keeps running, or lets it start again.
switch() {
  if [[ $state == off ]]; then at router rm "/run/lab/$1.off"; return; fi
  at router touch "/run/lab/$1.off"
  at router kill "$(pid_of "$2" "$3")"
}

# cycle BREAK SECONDS MEND SECONDS: repeats in the router's namespace, for ten minutes at most.
# `off` waits only for an outage that is under way.
cycle() {
  local flag=/run/lab/$name.cycle
  if [[ $state == off ]]; then at router sh -c 'rm "$0" && flock -w 60 "$0.lock" true' "$flag"; return; fi
  # The flag holds this run's mark, so that an earlier loop that is still asleep does not take it for its own.
  at router sh -c 'echo "$1" >"$0"' "$flag" $$
  detach router bash -c 'while ((SECONDS < 600)); do
      { flock 9; [[ $(<"$0") == "$5" ]] || exit; eval "$1"; sleep "$2"; eval "$3"; } 9>"$0.lock"
      sleep "$4"
    done' "$flag" "$@" $$
}

# setting PLACE KEY VALUE: a sysctl of that network namespace alone. `off` puts back what it was.
setting() {
  local saved=$lab/$name.$1.$2
  if [[ $state == on ]]; then
    at "$1" sh -ec 'sysctl -n "$1" >"$0"; sysctl -qw "$1=$2"' "$saved" "$2" "$3"
  else
    at "$1" sh -ec 'sysctl -qw "$1=$(cat "$0")"' "$saved" "$2"
  fi
}

# fill_conntrack NODE PERCENT: with entries that the kernel does not evict, for five minutes at most.
fill_conntrack() {
  if [[ $state == off ]]; then at "$1" conntrack -D -s 10.99.0.1 &>/dev/null; return; fi
  awk -v most="$(($(at "$1" sysctl -n net.netfilter.nf_conntrack_max) * $2 / 100))" 'BEGIN {
    for (i = 0; i < most; i++) printf "-I -s 10.99.0.1 -d 10.99.1.%d -p udp --sport %d --dport 9 -t 300 -u ASSURED\n", i / 60000, 1024 + i % 60000
  }' | at "$1" conntrack --load-file - &>/dev/null || true
}

# daemon PLACE CMD...: runs until `off`, which ends it by its recorded id.
daemon() {
  if [[ $state == off ]]; then at router sh -c 'kill "$(cat "$0")"' "$lab/$name.$1.pid"; return; fi
  detach "$1" sh -c 'echo $$ >"$0"; exec "$@"' "$lab/$name.$1.pid" "${@:2}"
}

# chain_plugin NODE SCRIPT: one more plugin in the node's chain. The file $staged exists for as long as it is there.
chain_plugin() {
  local list=$lab/$1/cni/10-pods.conflist staged=$lab/$name.conflist
  if [[ $state == off ]]; then at router sh -ec 'cat "$1" >"$0"; rm "$1"' "$list" "$staged"; return; fi
  at router sh -c 'cat >"$0"; chmod +x "$0"' "$lab/cni-bin/$name" <<END
#!/bin/bash
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
staged=$staged config=\$(cat)
if [[ \$CNI_COMMAND == VERSION ]]; then echo '{"cniVersion": "0.4.0", "supportedVersions": ["0.4.0"]}'; exit; fi
$2
if [[ \$CNI_COMMAND == ADD ]]; then jq .prevResult <<<"\$config"; fi
END
  at router sh -ec 'cp "$0" "$1"; jq ".plugins += [{type: \"$2\"}]" "$1" >"$0"' "$list" "$staged" "$name"
  sleep 2 # for containerd to read it
}

# borrow_programs [PATH...]: sets `mounts` and `volumes`, with which a pod runs the machine's Python and the lab's programs.
borrow_programs() {
  local path
  mounts= volumes=
  for path in /usr /lib /lib64 "$here" "$@"; do
    [[ -e $path ]] || continue
    mounts+="{name: ${path##*/}, mountPath: \"$path\", readOnly: true}, "
    volumes+="{name: ${path##*/}, hostPath: {path: \"$path\"}}, "
  done
}

# web NAME NODE PORT TARGET_PORT [NODE_PORT]: a pod that serves HTTP, and its Service.
web() {
  if [[ $state == off ]]; then kubectl delete pod,service "$1" --timeout=90s; return; fi
  kubectl apply -f - <<END
apiVersion: v1
kind: Pod
metadata: {name: $1, labels: {app: $1}}
spec:
  nodeName: $2
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  containers: [{name: web, image: "lab.local/system:1", imagePullPolicy: Never, command: [/bin/httpd, -f, -p, "$4", -h, /etc]}]
---
apiVersion: v1
kind: Service
metadata: {name: $1}
spec: {${5:+type: NodePort, }selector: {app: $1}, ports: [{port: $3, targetPort: $4${5:+, nodePort: $5}}]}
END
}

# webhook SERVICE FAILURE_POLICY
webhook() {
  kubectl "$(either apply delete)" -f - <<END
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $1}
webhooks:
  - name: $1.lab.test
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: $2
    clientConfig: {service: {namespace: default, name: $1}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
    matchConditions: [{name: only-the-test, expression: "request.name == 'webhook-test'"}]
END
}

roll_dns() {
  kubectl -n $dns_namespace rollout restart $dns_workload
  kubectl -n $dns_namespace rollout status $dns_workload --timeout=240s
}

# corefile_with LINE: the lab's own Corefile, with one more line.
corefile_with() {
  sed "s|^      errors$|&\n      $1|" "$here/coredns.yaml" | kubectl apply -f -
  roll_dns
}

# dead_dns_cache NODE: a cache takes over 10.96.0.10, untracked, as NodeLocal DNS does. It answers, and is then killed.
dead_dns_cache() {
  local dns='meta l4proto { tcp, udp }' files=/run/lab/$name
  if [[ $LAB_NODE_LOCAL_DNS ]]; then # the pod goes, and leaves its address and rules behind
    kubectl label node "$1" "lab/dns-cache-dead$(either = -)"
    await at "$1" sh -c "$(either ! '') ss -Hltn sport = :53 | grep -q ."
    return
  fi
  if [[ $state == off ]]; then
    table "$1"
    at "$1" ip link delete nodelocaldns
    kubectl -n $dns_namespace delete service kube-dns-upstream
    return
  fi
  dns_upstream_service | kubectl apply -f -
  printf '.:53 {\n bind 10.96.0.10\n cache 30\n forward . 10.96.0.11 {\n force_tcp\n }\n}\n' | at router tee "$files.corefile" >/dev/null
  await at "$1" dig +tcp +tries=1 +time=1 @10.96.0.11 kubernetes.default.svc.cluster.local
  at "$1" ip link add nodelocaldns type ifb # not every kernel has the dummy device
  at "$1" ip address add 10.96.0.10/32 dev nodelocaldns
  detach "$1" sh -c 'echo $$ >"$0.pid"; exec coredns -conf "$0.corefile"' "$files"
  await at "$1" sh -c 'ss -Hltn sport = :53 | grep -q .'
  table "$1" "$(chain prerouting -300 "ip daddr 10.96.0.10 $dns th dport 53 notrack")" \
    "$(chain output -300 "ip daddr 10.96.0.10 $dns th dport 53 notrack" "ip saddr 10.96.0.10 $dns th sport 53 notrack")"
  await at "$1" dig +tries=1 +time=1 @10.96.0.10 kubernetes.default.svc.cluster.local
  at router sh -c 'kill -KILL "$(cat "$0.pid")"' "$files"
}

# slow_image_pull NODE: its pod agent waits for its image, for ten minutes at most. A kubelet pulls one image at a time,
# and another pod's pull from a silent registry is ahead in the queue.
slow_image_pull() {
  local images=(at router ctr -a "$lab/$1/containerd.sock" -n k8s.io images) image
  local agents=(-n pathprobe pod -l app.kubernetes.io/component=pod --field-selector "spec.nodeName=$1")
  image=$("${images[@]}" list -q | grep -E '/pathprobe:' | head -n 1)
  image=${image#put-aside.}
  if [[ $state == off ]]; then
    "${images[@]}" tag "put-aside.$image" "$image" >/dev/null
    "${images[@]}" remove "put-aside.$image" >/dev/null
    kubectl -n default delete pod "$name" --wait=false
    at router sh -c 'kill "$(cat "$0")"' "$lab/$name.pid" || true
    kubectl delete "${agents[@]}" --force 2>/dev/null # or it would sit out the back-off
    return
  fi
  detach "$1" sh -c 'echo $$ >"$0"; exec /usr/bin/python3 -c "$1"' "$lab/$name.pid" \
    'import socket, time; registry = socket.create_server(("127.0.0.1", 5000)); time.sleep(600)'
  kubectl -n default run "$name" --image=127.0.0.1:5000/large:1 --overrides="{\"spec\": {\"nodeName\": \"$1\"}}"
  await at "$1" sh -c 'ss -Htn dport = :5000 | grep -q ESTAB'
  "${images[@]}" tag "$image" "put-aside.$image" >/dev/null
  "${images[@]}" remove "$image" >/dev/null
  kubectl delete "${agents[@]}"
}
