// Real ICMP, MTUs and kernel errors, between namespaces that have no link to the outside. Needs root, ip and nft.
import { expect, test } from 'vitest';
import type { Probe } from '../../src/model/check.ts';
import type { Protocol } from '../../src/model/terms.ts';
import { PEER } from '../support/listeners.ts';
import { type Child, link, startSealedChild } from './child.ts';
import { targetAt, unstalled } from './probing.ts';

const PORT = 9474;
const FAR = ['10.2.0.2', 'fd00:2::2'];
const ECHO = { kind: 'echo', expect: PEER } as const;

const send = (from: Child, address: string, protocol: Protocol, probe: Probe, replyTimeout = 20_000) =>
  unstalled(() => from.call('probe', targetAt({ address, port: PORT }, protocol, probe), { replyTimeout }));
const ping = (from: Child, address: string, timeout?: number) => send(from, address, 'icmp', { kind: 'icmp' }, timeout);
const mtu = (from: Child, address: string, protocol: Protocol = 'udp') =>
  send(from, address, protocol, { kind: 'mtu', expect: PEER }, 500);
const drop = (child: Child, hook: string, match: string) =>
  child.call(
    'shell',
    `nft 'add table inet t; add chain inet t ${hook} { type filter hook ${hook} priority 0; }; add rule inet t ${hook} ${match} drop'`,
  );

/** near (10.1.0.1) - router - far (10.2.0.2), with a responder on far. */
async function network(farMtu = 1500) {
  const [near, router, far] = await Promise.all([startSealedChild(), startSealedChild(), startSealedChild()]);
  await link(near, router, 1);
  await link(router, far, 2, farMtu);
  await near.call('shell', 'ip route add default via 10.1.0.2; ip route add default via fd00:1::2');
  await far.call('shell', 'ip route add default via 10.2.0.1; ip route add default via fd00:2::1');
  await router.call('shell', 'echo 1 > /proc/sys/net/ipv4/ip_forward; echo 1 > /proc/sys/net/ipv6/conf/all/forwarding');
  await far.call('respond', FAR, PORT, PEER);
  for (const address of FAR) expect(await send(near, address, 'udp', ECHO)).toMatchObject({ ok: true });
  return { near, router, far };
}

test("pings go on after the privilege is dropped, and tell silence from a router's refusal", async () => {
  const { near, router, far } = await network();
  expect(await near.call('openPinger')).toEqual({ ipv4: true, ipv6: true });
  await near.call('dropPrivileges');
  for (const address of [...FAR, 'fd00:2:0::02', '127.0.0.1', '::1'])
    expect(await ping(near, address), address).toMatchObject({ ok: true });
  expect(await ping(near, '10.9.0.1')).toMatchObject({
    reason: 'unreachable',
    message: 'destination unreachable, says 10.1.0.2',
  });
  expect(await ping(near, 'fd00:9::1')).toMatchObject({
    reason: 'unreachable',
    message: 'destination unreachable, says fd00:1::2',
  });

  await router.call('shell', 'ip route add 10.8.0.0/24 via 10.2.0.2');
  await far.call('shell', 'echo 1 > /proc/sys/net/ipv4/ip_forward');
  expect(await ping(near, '10.8.0.1')).toMatchObject({
    reason: 'unreachable',
    message: expect.stringContaining('routing loop'),
  });

  // Replies to other pings arrive all the while.
  await drop(far, 'input', 'meta l4proto icmp');
  const [lost, ...others] = await Promise.all([
    ping(near, FAR[0]!, 500),
    ...Array.from({ length: 50 }, () => ping(near, '10.1.0.2')),
  ]);
  expect(lost).toMatchObject({ reason: 'timeout' });
  expect(others.filter(({ ok }) => !ok)).toEqual([]);
});

test.each([
  ['10.2.0.2', '10.1.0.2', '10.9.0.1', '10.1.0.77', '10.1.0.1'],
  ['fd00:2::2', 'fd00:1::2', 'fd00:9::1', 'fd00:1::77', 'fd00:1::1'],
])('a trace to %s finds the last hop, and leaves pings unharmed', async (address, gateway, unrouted, absent, own) => {
  const { near, router, far } = await network();
  await router.call('shell', 'cd /proc/sys/net; echo 0 > ipv4/icmp_ratelimit; echo 0 > ipv6/icmp/ratelimit');
  await near.call('openPinger');
  await near.call('dropPrivileges');
  const lastHop = { address: gateway, distance: 1 };
  expect(await near.call('trace', unrouted, 20_000)).toEqual({ address: unrouted, lastHop, reached: false });
  expect(await near.call('trace', address, 20_000)).toEqual({ address, lastHop, reached: true });
  expect(await near.call('trace', gateway, 20_000)).toEqual({ address: gateway, reached: true });
  expect(await near.call('trace', absent, 20_000)).toEqual({
    address: absent,
    lastHop: { address: own, distance: 0 },
    reached: false,
  });
  expect(await near.call('trace', 'no address', 20_000)).toEqual({ address: 'no address', reached: false });

  await drop(router, 'prerouting', 'icmp type echo-request ip ttl != 64');
  await drop(router, 'prerouting', 'icmpv6 type echo-request ip6 hoplimit != 64');
  expect(await ping(near, address)).toMatchObject({ ok: true });
  await router.call('shell', 'nft flush ruleset');

  await drop(far, 'input', 'icmp type echo-request');
  await drop(far, 'input', 'icmpv6 type echo-request');
  expect(await near.call('trace', address, 1000)).toEqual({ address, lastHop, reached: false });
});

test('a ping ends with its reply, though nothing else wakes the process', async () => {
  const child = await startSealedChild();
  await child.call('openPinger');
  for (let i = 0; i < 3; i++) expect(await ping(child, '127.0.0.1', 600_000)).toMatchObject({ ok: true });
});

test("the local kernel's refusals have their reasons", async () => {
  const child = await startSealedChild();
  await child.call('openPinger');
  await child.call(
    'shell',
    'ip route add unreachable 10.1.0.0/16; ip route add blackhole 10.2.0.0/16; ip route add prohibit 10.3.0.0/16',
  );
  const reasons = {
    '10.0.0.1': 'unreachable',
    '10.1.0.1': 'unreachable',
    '10.2.0.1': 'unreachable',
    '10.3.0.1': 'blocked',
    'fd00::1': 'unreachable',
  };
  const probes: [Protocol, Probe][] = [
    ['tcp', ECHO],
    ['udp', ECHO],
    ['icmp', { kind: 'icmp' }],
    ['udp', { kind: 'dns', name: 'a.test', type: 'A', expect: [] }],
  ];
  for (const [address, reason] of Object.entries(reasons)) {
    for (const [protocol, probe] of probes) {
      expect(await send(child, address, protocol, probe), `${address} ${protocol}`).toEqual({
        ok: false,
        reason,
        message: expect.any(String),
      });
    }
  }
  await drop(child, 'output', 'meta l4proto { udp, icmp }');
  for (const [protocol, probe] of probes.slice(1))
    expect(await send(child, '127.0.0.1', protocol, probe)).toMatchObject({ reason: 'blocked' });
});

test('with IPv6 off, the responder skips ::1, and probes to it fail rather than being discarded', async () => {
  const child = await startSealedChild();
  await child.call('shell', 'echo 1 > /proc/sys/net/ipv6/conf/all/disable_ipv6');
  await child.call('respond', ['::1', '127.0.0.1'], PORT, PEER);
  expect(await send(child, '127.0.0.1', 'tcp', ECHO)).toMatchObject({ ok: true });
  for (const protocol of ['tcp', 'udp'] as const) {
    expect(await send(child, '::1', protocol, ECHO)).toEqual({
      ok: false,
      reason: 'unreachable',
      message: expect.any(String),
    });
  }
});

test("running out of local ports is the agent's trouble", async () => {
  const child = await startSealedChild();
  await child.call('respond', ['127.0.0.1'], PORT, PEER);
  await child.call('shell', `echo ${PORT} ${PORT} > /proc/sys/net/ipv4/ip_local_port_range`);
  for (const protocol of ['tcp', 'udp'] as const)
    expect(await send(child, '127.0.0.1', protocol, ECHO)).toMatchObject({ discard: 'resources' });
});

test('TCP echoes leave no TIME_WAIT on either side', async () => {
  const { near, far } = await network();
  for (let i = 0; i < 20; i++) expect(await send(near, FAR[0]!, 'tcp', ECHO)).toMatchObject({ ok: true });
  for (const child of [near, far])
    await expect.poll(() => child.call('shell', 'ss -Htn state connected'), { timeout: 10_000 }).toBe('');
});

test('a working path-MTU discovery is no failure, however often the kernel forgets', async () => {
  const { near } = await network(1400);
  for (let round = 0; round < 3; round++) {
    await near.call('shell', 'ip route flush cache; ip -6 route flush cache');
    for (const address of FAR) expect(await mtu(near, address)).toMatchObject({ ok: true });
  }
});

test('so is one on the way back alone', async () => {
  const { near, router, far } = await network();
  await router.call(
    'shell',
    'ip route add 10.1.0.1 dev net1 mtu lock 1400; ip route add fd00:1::1 dev net1 mtu lock 1400',
  );
  for (let round = 0; round < 2; round++) {
    await far.call('shell', 'ip route flush cache; ip -6 route flush cache');
    for (const address of FAR) expect(await mtu(near, address)).toMatchObject({ ok: true });
  }
});

test.each([
  ['a route of the prober', 'near', (v, via) => `ip ${v} route change default via ${via} mtu 1400`],
  ['a route of the responder', 'far', (v, via) => `ip ${v} route change default via ${via} mtu 1400`],
  [
    'policy routing',
    'near',
    (v, via) => `ip ${v} route add default via ${via} mtu 1400 table 7; ip ${v} rule add table 7`,
  ],
  [
    "policy routing by the responder's address",
    'far',
    (v, via, own) => `ip ${v} route add default via ${via} mtu 1400 table 7; ip ${v} rule add from ${own} table 7`,
  ],
] as const)('an MTU that is set by %s is kept to, with no fragment', async (_, where, setUp) => {
  const children = await network();
  const [via4, via6] = where === 'near' ? ['10.1.0.2', 'fd00:1::2'] : ['10.2.0.1', 'fd00:2::1'];
  await children[where].call('shell', `${setUp('-4', via4, FAR[0])}; ${setUp('-6', via6, FAR[1])}`);
  const from = where === 'near' ? 'net1' : 'net2';
  await drop(children.router, 'forward', `iifname ${from} meta length gt 1400`);
  for (const address of FAR) expect(await mtu(children.near, address)).toMatchObject({ ok: true });
  const fragments = await children[where].call('shell', 'nstat -asz IpFragCreates Ip6FragCreates');
  expect(fragments.match(/FragCreates +\d+/g).map((line) => line.split(/ +/)[1])).toEqual(['0', '0']);
});

test.each(['udp', 'tcp'] as const)(
  'a black hole is measured exactly over %s, when the router is mute',
  async (protocol) => {
    const { near, router } = await network();
    await router.call('shell', 'ip link set net2 mtu 1400');
    await drop(router, 'output', 'icmp type destination-unreachable');
    await drop(router, 'output', 'icmpv6 type packet-too-big');
    for (const address of [...FAR, ...FAR])
      expect(await mtu(near, address, protocol)).toMatchObject({ reason: 'too_big', details: { largestPacket: 1400 } });
  },
);

test('over TCP, ends with different MTUs are healthy', async () => {
  const { near } = await network(1400);
  for (const address of FAR) expect(await mtu(near, address, 'tcp')).toMatchObject({ ok: true });
});

test.each([
  ['on the way back', 'router', 'forward', 'iifname net2'],
  ['by the local firewall', 'near', 'output', ''],
] as const)('large packets dropped %s are found', async (_, where, hook, match) => {
  const children = await network();
  await drop(children[where], hook, `${match} meta length gt 1333`);
  for (const address of FAR)
    expect(await mtu(children.near, address)).toMatchObject({ reason: 'too_big', details: { largestPacket: 1333 } });
});
