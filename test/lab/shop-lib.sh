# shellcheck shell=bash
# What `shop` and its faults share.
balancer=10.240.9.1
http_node_port=30080
https_node_port=30443
health_port=30254

# certificate NAMESPACE SECRET HOST DAYS: self-signed. With negative days, it has expired.
certificate() {
  local key crt
  key=$(openssl genpkey -algorithm ec -pkeyopt ec_paramgen_curve:P-256)
  crt=$(at router bash -ec 'cd "$(mktemp -dp /run/lab)"; cat >key; touch index
    printf "[ca]\ndefault_ca=ca\ndatabase=index\nserial=serial\npolicy=names\ncopy_extensions=copy\n[names]\nCN=supplied\n" >config
    openssl req -new -key key -subj "/CN=$0" -addext "subjectAltName=DNS:$0" -out request
    day() { date -ud "$1 days" +%y%m%d%H%M%SZ; }
    openssl ca -batch -config config -selfsign -keyfile key -in request -outdir . -rand_serial -md sha256 -notext \
      -startdate "$(day $(($1 < 90 ? $1 - 90 : -1)))" -enddate "$(day "$1")" 2>log || { cat log >&2; exit 1; }' "$3" "$4" <<<"$key")
  jq -n --arg namespace "$1" --arg name "$2" --arg crt "$crt" --arg key "$key" '{apiVersion: "v1", kind: "Secret",
    metadata: {$namespace, $name}, type: "kubernetes.io/tls", stringData: {"tls.crt": "\($crt)\n", "tls.key": "\($key)\n"}}' |
    kubectl apply -f -
}

host_of() { if [[ $1 == storefront ]]; then echo shop.example; else echo "$1.example"; fi; }

# answers HOST: through the balancer.
answers() { at router curl -sf -m 3 -o /dev/null -H "Host: $1" http://$balancer/; }

start_balancer() {
  local node port
  {
    printf 'global\n nbthread 1\n maxconn 500\n stats socket %s\n' $lab/haproxy.sock
    printf 'defaults\n mode tcp\n retries 0\n source 10.240.0.1\n'
    printf ' timeout %s\n' 'connect 1s' 'check 2s' 'client 30s' 'server 30s'
    for port in 80:$http_node_port 443:$https_node_port; do
      printf 'listen port%s\n bind %s\n balance random(1)\n option httpchk GET /healthz\n' "${port%:*}" "$balancer:${port%:*}"
      for node in "${nodes[@]}"; do
        echo " server $node 10.240.0.1$(number "$node"):${port#*:} check port $health_port inter 1s fall 2 rise 1"
      done
    done
  } | at router tee $lab/haproxy.cfg >/dev/null
  at router haproxy -D -f $lab/haproxy.cfg -p $lab/haproxy.pid
}

stop_balancer() { at router sh -c '[ ! -e "$0" ] || { kill "$(cat "$0")"; rm "$0"; }' $lab/haproxy.pid; }
