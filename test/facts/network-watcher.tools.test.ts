// The real /proc and /sys, in namespaces that have no link to the outside. Needs root and ip.
import { expect, test } from 'vitest';
import { link, startSealedChild } from '../probes/child.ts';
import { targetAt } from '../probes/probing.ts';

test("an unprivileged process sees the node's changes, and not those of pods", async () => {
  const [node, other] = await Promise.all([startSealedChild(), startSealedChild()]);
  await link(node, other, 1);
  const addPod = (name: string, n: number) => `
    ip link add name ${name} up type veth peer name pod${n} netns ${other.pid}
    nsenter -t ${other.pid} -n ip link set pod${n} up
    ip route add 10.5.0.${n}/32 dev ${name}
    ip route add fd00:5::${n}/128 dev ${name}
    echo 1 > /proc/sys/net/ipv4/conf/${name}/proxy_arp`;
  await node.call('shell', `echo 1 > /proc/sys/net/ipv4/ip_forward ${addPod('old', 1)}`);
  await node.call('dropPrivileges');
  expect((await node.call('networkState')).entries).toEqual(
    expect.arrayContaining([
      { kind: 'device', key: 'net1', value: 'up', type: 'link' },
      { kind: 'route', key: 'fd00:1::/64 metric 256', value: 'dev net1' },
      { kind: 'sysctl', key: 'net.ipv4.conf.net1.forwarding', value: '1' },
    ]),
  );

  await other.call(
    'shell',
    `nsenter -t ${node.pid} -n sh -ec '${addPod('new', 2)}
    ip link del old
    ip route add 10.6.0.0/24 via 10.1.0.2
    ip link set net1 mtu 1400
    echo 7 > /proc/sys/net/ipv4/ip_default_ttl
    echo 1 > /proc/sys/net/ipv6/conf/all/forwarding'`,
  );
  for (let i = 0; i < 3; i++)
    await node.call('probe', targetAt({ address: '10.8.0.1', port: 80 }, 'tcp', { kind: 'connect' }));

  const changes = async () =>
    (await node.call('networkState')).changes.map(({ key, before, after }) => `${key}: ${before} > ${after}`).sort();
  await expect
    .poll(changes, { timeout: 10_000, interval: 1200 })
    .toEqual([
      '10.6.0.0/24: undefined > via 10.1.0.2 dev net1',
      'net.ipv4.ip_default_ttl: 64 > 7',
      'net.ipv6.conf.all.forwarding: 0 > 1',
      'net.ipv6.conf.lo.forwarding: 0 > 1',
      'net.ipv6.conf.net1.forwarding: 0 > 1',
      'net1: 1500 > 1400',
    ]);
  expect((await node.call('networkState')).drops).toContainEqual({ counter: 'IpOutNoRoutes', count: 3 });
});
