# shellcheck shell=bash
# LAB_ZONE_DELAY: not every kernel has netem, so frames between the zones take a detour through `delay-line`.
# They do so as they leave the router, whose filters and connection tracking thus see each packet once.
start_zone_delay() {
  local links link
  links=$(printf '%s\n' "${nodes[@]}" "${api_hosts[@]}" | sort -u)
  for link in $links; do
    ip tuntap add "delay-$link" mode tap
    sysctl -qw "net.ipv6.conf.delay-$link.disable_ipv6=1"
    ip link set "delay-$link" mtu $link_mtu txqueuelen 20000 up
  done
  setsid "$here/options/delay-line" "$LAB_ZONE_DELAY" $(printf 'delay-%s ' $links) &
  for link in $links; do
    nft -f - <<END
table netdev zone_delay {
  chain hold_$link {
    type filter hook egress device $link priority 0
    meta mark 0x80 fwd to "delay-$link"
  }
  chain release_$link {
    type filter hook ingress device "delay-$link" priority 0
    fwd to "$link"
  }
}
END
  done
  nft -f - <<END
table inet zone_delay {
  chain forward {
    type filter hook forward priority 100
    iifname $zone_b oifname != $zone_b meta mark set 0x80
    iifname != $zone_b oifname $zone_b meta mark set 0x80
  }
}
END
}
