import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { FactsReader } from '../../src/facts/reader.ts';
import { counterLine, fakeRoot, routeLine, socketLine } from './proc.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

const NODE = {
  'proc/net/route':
    'Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT\n' +
    routeLine('0.0.0.0/0', 'eth0', { via: '10.0.0.1' }) +
    routeLine('10.0.0.0/24', 'eth0') +
    routeLine('10.1.2.0/23', 'flannel.1', { via: '10.1.2.0' }) +
    routeLine('10.1.9.0/24', '*'),
  'proc/net/fib_trie':
    'Local:\n  +-- 0.0.0.0/0 3 0 5\n     |-- 0.0.0.0\n        /0 host LOCAL\n     |-- 10.0.0.0\n        /24 link UNICAST\n     |-- 10.0.0.5\n        /32 host LOCAL\n',
  'proc/net/ipv6_route':
    routeLine('fd00::/64', 'eth0') +
    routeLine('fd00:1::/64', 'eth0', { via: 'fe80::1' }) +
    routeLine('fd00::5/128', 'eth0', { flags: 0x80200001 }) +
    routeLine('::/0', 'lo', { metric: 0xffffffff, flags: 0x200200 }),
  'proc/net/arp':
    'IP address HW type Flags HW address Mask Device\n10.0.0.1 0x1 0x2 02:00:00:00:00:01 * eth0\n10.0.0.7 0x1 0x0 00:00:00:00:00:00 * eth0\n',
  'proc/net/dev': ['lo', 'eth0', 'flannel.1', 'tunl0', 'veth1'].map((name) => counterLine(name, 100, 100)).join(''),
  'proc/net/udp':
    socketLine('00000000', 111) +
    socketLine('00000000', 8472) +
    socketLine('00000000', 5353) +
    socketLine('0500000A', 4789),
  'sys/class/net/lo/mtu': '65536\n',
  'sys/class/net/eth0/mtu': '1500\n',
  'sys/class/net/flannel.1/mtu': '1450\n',
  'sys/class/net/flannel.1/uevent': 'DEVTYPE=vxlan\nINTERFACE=flannel.1\n',
  'sys/class/net/tunl0/type': '768\n',
  'sys/class/net/tunl0/flags': '0x80\n',
};

test('what cannot be read is unknown, not zero', () => {
  const reader = new FactsReader(
    fakeRoot({ 'proc/sys/net/ipv4/ip_forward': '', 'proc/sys/net/netfilter/nf_conntrack_count': '5\n' }).root,
  );
  expect(reader.read(['10.0.0.1', 'fd00::1'])).toStrictEqual({
    forwarding: {},
    bridgeNetfilter: {},
    interfaces: [],
    routes: [],
    tunnelPorts: [],
  });
});

test('reads the switches and conntrack', () => {
  const { root } = fakeRoot({
    'proc/sys/net/ipv4/ip_forward': '0\n',
    'proc/sys/net/ipv6/conf/all/forwarding': '1\n',
    'proc/sys/net/bridge/bridge-nf-call-iptables': '1\n',
    'proc/sys/net/netfilter/nf_conntrack_count': '0\n',
    'proc/sys/net/netfilter/nf_conntrack_max': '262144\n',
  });
  expect(new FactsReader(root).read([])).toMatchObject({
    forwarding: { ipv4: false, ipv6: true },
    bridgeNetfilter: { ipv4: true },
    conntrack: { count: 0, max: 262_144 },
  });
});

test('gives the route to each address', () => {
  const routes = [
    { address: '10.7.0.1', prefix: 'default', interface: 'eth0', gateway: '10.0.0.1' },
    { address: '10.0.0.7', prefix: '10.0.0.0/24', interface: 'eth0', neighbourFailed: true },
    { address: '10.0.0.5', prefix: '10.0.0.5/32', interface: 'lo' },
    { address: '10.1.3.4', prefix: '10.1.2.0/23', interface: 'flannel.1', gateway: '10.1.2.0' },
    { address: '10.1.9.1', prefix: '10.1.9.0/24' },
    { address: 'fd00:1:0::9', prefix: 'fd00:1::/64', interface: 'eth0', gateway: 'fe80::1' },
    { address: 'fd00::5', prefix: 'fd00::5/128', interface: 'lo' },
    { address: 'fd00:2::1' },
  ];
  expect(
    new FactsReader(fakeRoot(NODE).root).read([...routes.map(({ address }) => address), 'name.test']).routes,
  ).toStrictEqual(routes);
});

test('lists the interfaces in use, the tunnels that are up, and their ports', () => {
  const { root, write } = fakeRoot(NODE);
  expect(new FactsReader(root).read(['10.0.0.9'])).toMatchObject({
    interfaces: [
      { name: 'eth0', mtu: 1500 },
      { name: 'flannel.1', mtu: 1450, tunnel: 'vxlan' },
    ],
    tunnelPorts: [8472],
  });
  write({ 'sys/class/net/tunl0/flags': '0xc1\n', 'sys/class/net/flannel.1/uevent': '' });
  expect(new FactsReader(root).read([])).toMatchObject({
    interfaces: [{ name: 'tunl0', tunnel: 'ipip' }],
    tunnelPorts: [],
  });
});

test('an unusual tunnel port is named only when there is no other candidate', () => {
  const { root, write } = fakeRoot({
    ...NODE,
    'proc/net/udp': socketLine('00000000', 9999) + socketLine('00000000', 40_000),
  });
  expect(new FactsReader(root).read([]).tunnelPorts).toEqual([9999]);
  write({ 'proc/net/udp6': socketLine('0'.repeat(32), 5353) });
  expect(new FactsReader(root).read([]).tunnelPorts).toEqual([]);
});

test('counters show their recent growth, and nothing across a gap or a reset', () => {
  const { root, write } = fakeRoot(NODE);
  const reader = new FactsReader(root);
  const after = (ms: number, ...counters: [number, number, number?, number?]) => {
    vi.advanceTimersByTime(ms);
    write({ 'proc/net/dev': counterLine('eth0', ...counters) });
    return reader.read(['10.0.0.9']).interfaces[0]?.recent;
  };
  expect(after(0, 100, 100)).toBeUndefined();
  expect(after(2000, 100, 110)).toEqual({ seconds: 2, received: 0, sent: 10, errors: 0, dropped: 0 });
  expect(after(2000, 105, 120, 1, 3)).toEqual({ seconds: 4, received: 5, sent: 20, errors: 2, dropped: 3 });
  expect(after(60_000, 900, 900)).toBeUndefined();
  expect(after(2000, 1, 1)).toBeUndefined();
});

test('a small table is read again after 2 s', () => {
  const { root, write } = fakeRoot(NODE);
  const reader = new FactsReader(root);
  reader.read(['10.7.0.1']);
  write({ 'proc/net/route': routeLine('10.7.0.0/24', 'docker0') });
  vi.advanceTimersByTime(2100);
  expect(reader.read(['10.7.0.1']).routes[0]?.interface).toBe('docker0');
});

test('a large table is cached, and read again when it is old', () => {
  const table = (device: string) =>
    Array.from({ length: 5000 }, (_, i) => routeLine(`10.${i >> 8}.${i & 255}.0/24`, device)).join('');
  const { root, write } = fakeRoot({ ...NODE, 'proc/net/route': table('eth0') });
  const reader = new FactsReader(root);
  const exit = () => reader.read(['10.19.135.1']).routes[0]?.interface;
  expect(exit()).toBe('eth0');
  write({ 'proc/net/route': table('flannel.1') });
  vi.advanceTimersByTime(3000);
  expect(exit()).toBe('eth0');
  vi.advanceTimersByTime(6000);
  expect(exit()).toBe('flannel.1');
});
