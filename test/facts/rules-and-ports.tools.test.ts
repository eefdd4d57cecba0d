// The real kernel's netlink and /sys, in namespaces that have no link to the outside. Needs root and ip.
import { expect, test } from 'vitest';
import { whatChanged } from '../../src/engine/explain/what-changed.ts';
import { link, startSealedChild } from '../probes/child.ts';

const POLL = { timeout: 20_000, interval: 1100 };

/** A node whose watcher has no privilege, and a shell in its namespace that has. */
async function watchedNode(setUp: (otherPid: number) => string) {
  const [node, other] = await Promise.all([startSealedChild(), startSealedChild()]);
  await link(node, other, 1);
  await node.call('shell', setUp(other.pid));
  await node.call('dropPrivileges');
  const state = () => node.call('networkState');
  return {
    other,
    state,
    first: await state(),
    shell: (script: string) => other.call('shell', `nsenter -t ${node.pid} -n sh -ec '${script}'`),
    changes: async () => (await state()).changes.map(({ key, before, after }) => `${key}: ${before} > ${after}`).sort(),
  };
}

const podLink = (n: number, pid: number) => `
  ip link add name veth${n} up type veth peer name pod${n} netns ${pid}
  nsenter -t ${pid} -n ip link set pod${n} up`;

test('lists the rules as ip does, and the routes of every table', async () => {
  const { first, shell } = await watchedNode(
    () => `
    ip rule add pref 9 fwmark 0x200/0xf00 lookup 2004
    ip rule add pref 10 not to 10.0.0.0/8 iif net1 lookup main suppress_prefixlength 0
    ip rule add pref 11 from 10.1.0.1 uidrange 5-9 dport 53 goto 32766
    ip -6 rule add pref 12 to fd00:9::/32 oif net1 sport 1000-2000 prohibit
    ip route add local default dev lo table 2004
    ip route add default table 2 nexthop via 10.1.0.2 nexthop via 10.1.0.3
    ip route add 10.8.0.0/16 via inet6 fd00:1::2 dev net1 table 2
    ip route add blackhole fd00:7::/48 table 70000`,
  );
  const ofKind = (wanted: string) => first.entries.filter(({ kind }) => kind === wanted);
  const printed = (await shell('ip rule; ip -6 rule')).trim().split('\n');
  expect(ofKind('rule').map(({ key }) => key)).toEqual(printed.map((line) => line.trim().replace(/\s+/g, ' ')));
  expect(ofKind('route').map(({ key, value }) => `${key} ${value}`)).toEqual(
    expect.arrayContaining([
      '10.1.0.0/24 dev net1',
      'default table 2004 local dev lo',
      'default table 2 via 10.1.0.2 dev net1, via 10.1.0.3 dev net1',
      '10.8.0.0/16 table 2 via fd00:1::2 dev net1',
      '10.1.0.1/32 table local local dev net1',
      'fd00:7::/48 metric 1024 table 70000 blackhole',
    ]),
  );
});

test("names the rules and routes that vanish, and a pod's rule only if the pod is still there", async () => {
  const pod = (n: number, pid: number) => `${podLink(n, pid)}
    ip route add 10.5.0.${n} dev veth${n}
    ip rule add pref 512 to 10.5.0.${n} lookup main`;
  const { other, first, state, shell, changes } = await watchedNode(
    (pid) => `${pod(1, pid)} ${pod(2, pid)}
    ip route add default via 10.1.0.2 table 2
    ip -6 route add default via fd00:1::2 table 2`,
  );
  expect(JSON.stringify(first)).not.toMatch(/10\.5\.0|veth/);
  await shell(`${pod(3, other.pid)}
    ip link del veth1
    ip rule del pref 512 to 10.5.0.1
    ip rule del pref 512 to 10.5.0.2
    ip rule del pref 0
    ip route flush table 2
    ip -6 route flush table 2`);
  await expect
    .poll(changes, POLL)
    .toEqual([
      '0: from all lookup local: IPv4 > undefined',
      '512: from all to 10.5.0.2 lookup main: IPv4 > undefined',
      '::/0 metric 1024 table 2: via fd00:1::2 dev net1 > undefined',
      'default table 2: via 10.1.0.2 dev net1 > undefined',
    ]);
  const now = await state();
  expect(whatChanged({ node: 'w2', state: now, healthy: [], firstFailureAgeMs: 0 }).join('\n')).toContain(
    'IPv4 policy rule "0: from all lookup local" disappeared on w2',
  );
  // An agent that started after the change still has the healthy nodes to go by.
  const healthy = [{ node: 'w1', state: first }];
  expect(whatChanged({ node: 'w2', state: { ...now, changes: [] }, healthy, firstFailureAgeMs: 0 })).toContain(
    'IPv4 policy rule "0: from all lookup local" is on w1, and not on w2',
  );
});

test('names the links that leave a bridge, and not those that go with their pods', async () => {
  const pod = (n: number, pid: number) => `${podLink(n, pid)}\nip link set veth${n} master cni0`;
  const { other, state, shell, changes } = await watchedNode(
    (pid) => `ip link add cni0 up type bridge ${[1, 2, 3].map((n) => pod(n, pid)).join('')}`,
  );
  const unplugged = async () => (await state()).entries.filter(({ kind }) => kind === 'port');
  await shell(`ip link del veth1; ip link set veth2 nomaster ${pod(4, other.pid)}`);
  await expect.poll(unplugged, POLL).toEqual([{ kind: 'port', key: 'veth2', value: 'cni0', type: 'pod' }]);
  await shell('ip link set veth2 master cni0');
  await expect.poll(unplugged, POLL).toEqual([]);
  expect(await changes()).toEqual(['veth2: undefined > cni0']);
});

test('names a rule that lived only between two lists', async () => {
  const { shell, changes } = await watchedNode(() => 'true');
  await shell('ip rule add pref 1536 from 10.5.0.128/25 lookup 2; ip rule del pref 1536');
  await expect.poll(changes, POLL).toEqual(['1536: from 10.5.0.128/25 lookup 2: IPv4 > undefined']);
});

test('a huge table is only counted, and hides no change in the main one or in the rules', async () => {
  const { first, shell, changes } = await watchedNode(
    () =>
      `seq 0 49999 | awk '{ print "route add 11." int($1 / 256) "." $1 % 256 ".0/24 via 10.1.0.2 table 7" }' | ip -batch -`,
  );
  expect(first.omitted.route).toBeGreaterThan(12_000);
  expect(JSON.stringify(first)).not.toContain('table 7');
  await shell('ip route add blackhole 10.6.0.0/24; ip rule add pref 5 lookup 7');
  await expect
    .poll(changes, POLL)
    .toEqual(['10.6.0.0/24: undefined > blackhole', '5: from all lookup 7: undefined > IPv4']);
});
