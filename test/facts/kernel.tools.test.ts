// The real /proc and /sys, in namespaces that have no link to the outside. Needs root and ip.
import { expect, test } from 'vitest';
import { link, startSealedChild } from '../probes/child.ts';
import { targetAt } from '../probes/probing.ts';

test('an unprivileged process reads what ip has set up', async () => {
  const [node, other] = await Promise.all([startSealedChild(), startSealedChild()]);
  await link(node, other, 1);
  await node.call(
    'shell',
    `
    ip link add overlay mtu 1450 up type vxlan id 1 dstport 8472 dev net1
    ip route add 10.5.0.0/20 via 10.5.0.0 dev overlay onlink
    ip route add 10.6.0.0/24 via 10.1.0.77
    ip route add blackhole 10.7.0.0/24
    ip route add fd00:5::/48 via fd00:1::2
    ip route add unreachable fd00:7::/48
    echo 1 > /proc/sys/net/ipv4/ip_forward
    echo 0 > /proc/sys/net/ipv6/conf/all/forwarding`,
  );
  await node.call('dropPrivileges');
  // Nobody has this gateway's address.
  await node.call('probe', targetAt({ address: '10.6.0.1', port: 80 }, 'tcp', { kind: 'connect' }), {
    connectTimeout: 200,
  });

  const routes = [
    { address: '10.1.0.1', prefix: '10.1.0.1/32', interface: 'lo' },
    { address: '127.0.0.9', prefix: '127.0.0.0/8', interface: 'lo' },
    { address: '10.1.0.2', prefix: '10.1.0.0/24', interface: 'net1' },
    { address: '10.5.9.9', prefix: '10.5.0.0/20', interface: 'overlay', gateway: '10.5.0.0' },
    { address: '10.6.0.1', prefix: '10.6.0.0/24', interface: 'net1', gateway: '10.1.0.77', neighbourFailed: true },
    { address: '10.7.0.1', prefix: '10.7.0.0/24' },
    { address: '10.8.0.1' },
    { address: 'fd00:1::1', prefix: 'fd00:1::1/128', interface: 'lo' },
    { address: 'fd00:5::1', prefix: 'fd00:5::/48', interface: 'net1', gateway: 'fd00:1::2' },
    { address: 'fd00:7::1', prefix: 'fd00:7::/48' },
    { address: 'fd00:8::1' },
  ];
  const facts = await node.call(
    'facts',
    routes.map(({ address }) => address),
  );
  expect(facts.routes).toEqual(routes);
  expect(facts.interfaces).toEqual([
    { name: 'lo', mtu: 65_536 },
    { name: 'net1', mtu: 1500 },
    { name: 'overlay', mtu: 1450, tunnel: 'vxlan' },
  ]);
  expect(facts).toMatchObject({ forwarding: { ipv4: true, ipv6: false }, tunnelPorts: [8472] });
});
