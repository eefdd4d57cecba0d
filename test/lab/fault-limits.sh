# shellcheck shell=bash
# Nodes that are about to run out of something, and on which all still works. `fault` sources this.

case $name in
  conntrack-nearly-full) # the limit is the machine's, so this fills w2's table instead of lowering it
    fill_conntrack w2 85 ;;
  local-ports-nearly-gone) # a program on w1 leaks its connections to one server
    setting w1 net.ipv4.ip_local_port_range '50000 50999'
    daemon w1 /usr/bin/python3 -c 'import resource, socket, time
resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
server = socket.create_server(("127.0.0.1", 5432), backlog=1000)
held = [socket.create_connection(("127.0.0.1", 5432)) for _ in range(900)]
time.sleep(600)' ;;
  pod-addresses-leaked) # sandboxes have outlived their pods, each with its link and its lease
    only_in bridge
    leases=/run/lab/cp2/ipam/pods
    if [[ $state == on ]]; then
      for n in {30..244}; do echo "link add leaked$n group 77 master cni0 type veth peer name sandbox$n"; done | at cp2 ip -batch -
      at router sh -ec 'cd "$0"; for n in $(seq 30 244); do [ -e 10.244.2.$n ] || printf "leaked-lease-$n\r\neth0" >10.244.2.$n; done' $leases
    else
      at cp2 ip link delete group 77
      at router sh -ec 'cd "$0"; grep -l ^leaked-lease- 10.244.2.* | xargs -r rm' $leases
    fi ;;
esac
