# shellcheck shell=bash
# The means by which `fault` breaks and mends the lab. They read its `name` and `state`.
cluster=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/cluster

at() { if [[ $1 == router ]]; then "$cluster" exec "${@:2}"; else "$cluster" node "$@"; fi; }
kubectl() { "$cluster" exec kubectl "$@" >/dev/null; }
either() { if [[ $state == on ]]; then echo "$1"; else echo "$2"; fi; }
detach() { at "$1" setsid -f "${@:2}" &>/dev/null </dev/null; }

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
dns_replica() { pod_address kube-system k8s-app=kube-dns "$1"; }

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

# dead_dns_cache NODE: a cache takes over 10.96.0.10, untracked, as NodeLocal DNS does. It answers, and is then killed.
dead_dns_cache() {
  local dns='meta l4proto { tcp, udp }' files=/run/lab/$name
  if [[ $state == off ]]; then
    table "$1"
    at "$1" ip link delete nodelocaldns
    kubectl -n kube-system delete service kube-dns-upstream
    return
  fi
  kubectl -n kube-system apply -f - <<END
apiVersion: v1
kind: Service
metadata: {name: kube-dns-upstream, labels: {k8s-app: kube-dns}}
spec:
  clusterIP: 10.96.0.11
  selector: {k8s-app: kube-dns}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53, protocol: TCP}]
END
  printf '.:53 {\n bind 10.96.0.10\n cache 30\n forward . 10.96.0.11 {\n force_tcp\n }\n}\n' | at router tee "$files.corefile" >/dev/null
  await at "$1" dig +tcp +tries=1 +time=1 @10.96.0.11 kubernetes.default.svc.cluster.local
  at "$1" ip link add nodelocaldns up type bridge # not every kernel has the dummy device
  at "$1" ip address add 10.96.0.10/32 dev nodelocaldns
  detach "$1" sh -c 'echo $$ >"$0.pid"; exec coredns -conf "$0.corefile"' "$files"
  await at "$1" sh -c 'ss -Hltn sport = :53 | grep -q .'
  table "$1" "$(chain prerouting -300 "ip daddr 10.96.0.10 $dns th dport 53 notrack")" \
    "$(chain output -300 "ip daddr 10.96.0.10 $dns th dport 53 notrack" "ip saddr 10.96.0.10 $dns th sport 53 notrack")"
  await at "$1" dig +tries=1 +time=1 @10.96.0.10 kubernetes.default.svc.cluster.local
  at router sh -c 'kill -KILL "$(cat "$0.pid")"' "$files"
}
