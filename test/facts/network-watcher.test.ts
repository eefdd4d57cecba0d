import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { NetworkWatcher } from '../../src/facts/network-watcher.ts';
import { ReadBudget } from '../../src/facts/read-budget.ts';
import { read } from '../../src/model/schema-parts.ts';
import { networkStateSchema } from '../../src/model/network-state.ts';
import { fakeRoot, routeLine } from './proc.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

function device(name: string, changes: Record<string, string> = {}) {
  const files = { uevent: '', type: '1', operstate: 'up', flags: '0x1003', mtu: '1500' };
  return Object.fromEntries(
    Object.entries({ ...files, ...changes }).map(([file, text]) => [`sys/class/net/${name}/${file}`, `${text}\n`]),
  );
}

const ROUTES = routeLine('0.0.0.0/0', 'uplink', { via: '10.0.0.1' }) + routeLine('10.0.0.0/24', 'uplink');

function watching(more: Record<string, string> = {}) {
  const { root, write } = fakeRoot({
    ...device('uplink'),
    ...device('cni0', { uevent: 'DEVTYPE=bridge' }),
    'proc/net/route': ROUTES,
    'proc/sys/net/ipv4/ip_forward': '1\n',
    'proc/sys/net/ipv4/tcp_fastopen_key': 'secret\n',
    ...more,
  });
  const watcher = new NetworkWatcher(root);
  watcher.poll();
  const after = (ms: number, files: Record<string, string> = {}) => {
    write(files);
    vi.advanceTimersByTime(ms);
    watcher.poll();
    return watcher.state();
  };
  return { root, after };
}

test("a card that is a veth leads to the network, though its index and a pod link's point at each other", () => {
  const linked = (name: string, ifindex: number, iflink: number) => ({
    ...device(name),
    [`sys/class/net/${name}/ifindex`]: `${ifindex}\n`,
    [`sys/class/net/${name}/iflink`]: `${iflink}\n`,
  });
  const names = { 2: 'eth0', 5: 'veth1', 7: 'cilium_host', 8: 'cilium_net' };
  const files = [linked('eth0', 2, 5), linked('veth1', 5, 2), linked('cilium_host', 7, 8), linked('cilium_net', 8, 7)];
  const watcher = new NetworkWatcher(fakeRoot(Object.assign({}, ...files)).root);
  const places = Object.values(names).map((name) => watcher.placeOf(name, (index) => names[index]));
  expect([places[0], ...places.slice(2)]).toEqual(['network', 'node', 'node']);
  expect(places[1]).not.toBe('node');
});

test('with nothing to read, the state is empty', () => {
  expect(new NetworkWatcher(fakeRoot().root).state()).toMatchObject({ entries: [], changes: [], dropsOverMs: 0 });
});

test('lists the entries, and no secret', () => {
  const state = watching().after(0);
  expect(state.entries.map(({ kind, key, value }) => `${kind} ${key} ${value}`)).toEqual([
    'route default via 10.0.0.1 dev uplink',
    'route 10.0.0.0/24 dev uplink',
    'device cni0 up',
    'mtu cni0 1500',
    'device uplink up',
    'mtu uplink 1500',
    'sysctl net.ipv4.ip_forward 1',
  ]);
  expect(read(networkStateSchema, JSON.parse(JSON.stringify(state)))).toEqual(state);
});

test('changes have their age and precision, and are forgotten in the end', () => {
  const { after } = watching();
  after(5000, { 'proc/sys/net/ipv4/ip_forward': '0\n' });
  expect(after(3000, { 'proc/net/route': ROUTES + routeLine('10.9.0.0/16', '*') }).changes).toEqual([
    { kind: 'route', key: '10.9.0.0/16', after: 'unreachable', ageMs: 0, precisionMs: 3000 },
    { kind: 'sysctl', key: 'net.ipv4.ip_forward', before: '1', after: '0', ageMs: 3000, precisionMs: 5000 },
  ]);
  expect(after(3_600_000).changes).toEqual([]);
});

test('pods come and go unnoticed', () => {
  const { root, after } = watching(device('eni0a1b2c3d'));
  rmSync(join(root, 'sys/class/net/eni0a1b2c3d'), { recursive: true });
  const state = after(5000, {
    ...device('anything'),
    ...device('cali0123abcd'),
    'sys/class/net/cni0/operstate': 'down\n',
    'proc/net/route': ROUTES + routeLine('10.1.0.5/32', 'anything') + routeLine('10.1.0.6/32', 'gone'),
    'proc/net/ipv6_route': routeLine('fe80::/64', 'anything') + routeLine('ff00::/8', 'anything'),
  });
  expect(state.changes).toEqual([]);
  expect(JSON.stringify(state)).not.toMatch(/anything|cali|gone/);
});

test("a veth that is the node's link is still watched when it goes down and loses its routes", () => {
  const state = watching().after(5000, {
    ...device('uplink', { operstate: 'down', flags: '0x1002' }),
    'proc/net/route': '',
  });
  expect(state.changes).toContainEqual(expect.objectContaining({ key: 'uplink', before: 'up', after: 'down' }));
});

test('a file that cannot be read is no change', () => {
  const { root, after } = watching();
  for (const name of ['proc', 'sys']) rmSync(join(root, name), { recursive: true });
  expect(after(5000).changes).toEqual([]);
});

test('of 5,000 routes the odd one is kept, and the rest are counted', () => {
  const many = Array.from({ length: 5000 }, (_, i) =>
    routeLine(`10.${100 + (i >> 8)}.${i & 255}.0/24`, 'uplink', { via: `10.0.0.${i % 250}` }),
  ).join('');
  const state = watching().after(5000, { 'proc/net/route': ROUTES + many + routeLine('10.0.0.12/31', 'cni0') });
  expect(state).toMatchObject({ omitted: { route: 4803 }, omittedChanges: 4981 });
  for (const list of [state.entries, state.changes]) expect(list.map(({ key }) => key)).toContain('10.0.0.12/31');
  expect(JSON.stringify(state).length).toBeLessThan(25_000);
});

test('gives the drop counters that grew', () => {
  const counters = (n: number) => ({
    'proc/net/snmp': `Ip: InReceives OutNoRoutes InDiscards\nIp: ${n} ${n} 4\n`,
    'proc/net/netstat': `TcpExt: TW IPReversePathFilter\nTcpExt: ${n} ${2 * n}\n`,
    'proc/net/snmp6': `Ip6InNoRoutes    \t${3 * n}\n`,
    'proc/net/stat/nf_conntrack': `entries drop\n${`ff ${(2 * n).toString(16)}\n`.repeat(2)}`,
    'sys/class/net/uplink/statistics/rx_dropped': `${5 * n}\n`,
  });
  const { drops, dropsOverMs } = watching(counters(1)).after(10_000, counters(11));
  expect([dropsOverMs, ...drops.map(({ counter, count }) => `${counter} ${count}`)]).toEqual([
    10_000,
    'uplink rx_dropped 50',
    'conntrack drop 40',
    'Ip6InNoRoutes 30',
    'TcpExtIPReversePathFilter 20',
    'IpOutNoRoutes 10',
  ]);
});

test('urgent reads come early, and no more often', () => {
  const budget = new ReadBudget();
  const reads = [];
  for (let now = 0; now < 200_000; now += 500) {
    if (!budget.allows(now, now >= 10_000)) continue;
    budget.spend(now, 60_000);
    reads.push(now / 1000);
  }
  expect(reads).toEqual([0, 10, 60, 120, 180]);
});

test('links that were off the bridge from the start count only if they are most of them', () => {
  const unplugged = (files: Record<string, string>) =>
    watching({ ...device('veth1'), ...device('veth2'), ...device('veth3'), ...files })
      .after(5000)
      .entries.filter(({ kind }) => kind === 'port')
      .map(({ key }) => key);
  const attached = (name: string) => ({
    [`sys/class/net/cni0/brif/${name}`]: '',
    [`sys/class/net/${name}/master`]: '',
  });
  expect(unplugged(attached('veth3'))).toEqual(['veth1', 'veth2']);
  expect(unplugged({ ...attached('veth2'), ...attached('veth3') })).toEqual([]);
});
