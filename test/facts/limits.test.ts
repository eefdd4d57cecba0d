// The files in captured/ are from Linux 7.3. Its sockets were 10 over IPv4, 4 IPv6 ones and 3 in TIME_WAIT to
// 127.0.0.1:5432, and 5 to [::1]:5432. Full tables are those files with other figures. No ENA card was at hand: the names
// of its counters are from the driver's ena_ethtool.c, and their values are made up.
import { readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { Allowances } from '../../src/facts/limits/allowances.ts';
import { LocalPorts } from '../../src/facts/limits/local-ports.ts';
import { NeighbourTable } from '../../src/facts/limits/neighbours.ts';
import { readPodAddresses } from '../../src/facts/limits/pod-addresses.ts';
import { Shortages } from '../../src/facts/limits/shortages.ts';
import { UsageReader } from '../../src/facts/limits/usage-reader.ts';
import { fakeRoot, routeLine } from './proc.ts';

const captured = (name: string) => readFileSync(new URL(`captured/${name}`, import.meta.url), 'utf8');
const times = (count: number) => [...Array(count).keys()];

describe('a shortage', () => {
  /** One reading every 15 s. It gives `!` for each at which there is a shortage. */
  function marks(figures: number[], more = {}, inherited = []) {
    const shortages = new Shortages();
    const usageOf = (used) => ({ resource: 'conntrack', of: '', used, limit: 100, ...more });
    return figures.map((used, i) => (shortages.update([usageOf(used)], inherited, i * 15_000)[0] ? '!' : '.')).join('');
  }

  test('must last, does not flap at its threshold, and ends by itself', () => {
    expect(marks([95, 95, 50, 95, 79, 95])).toBe('......');
    expect(marks([81, 81, 81, 79, 81, 71, 60, 75, 60, 60, 79])).toBe('..!!!!!!!..');
  });

  test('goes on after a restart, also between its two thresholds', () => {
    expect(marks([75], {}, ['conntrack'])).toBe('!');
    expect(marks([60], {}, ['conntrack'])).toBe('.');
  });

  test('of addresses is none while maxPods accounts for the pods', () => {
    expect(marks([92, 92, 92], { resource: 'pod_addresses', planned: 90 })).toBe('...');
    expect(marks([97, 97, 97], { resource: 'pod_addresses', planned: 90 })).toBe('..!');
  });

  test('of bandwidth takes five minutes without a pause', () => {
    expect(marks([...Array(19).fill(30), 0, 30], { resource: 'nic_rate' })).not.toContain('!');
    expect(marks(Array(21).fill(3), { resource: 'nic_rate' })).toMatch(/^\.+!$/);
  });
});

describe.each([
  ['ipv4', 'arp_cache'],
  ['ipv6', 'ndisc_cache'],
])('the %s neighbour table', (family, file) => {
  const hex = (count: number) => count.toString(16).padStart(8, '0');
  const statWith = (entries: number, overflows = 0) => ({
    [`proc/net/stat/${file}`]: captured(file).replace(/^\w{8}( .* )\w{8}$/gm, `${hex(entries)}$1${hex(overflows)}`),
  });
  function tableWith(entries: number, permanent = 0) {
    const sysctl = `proc/sys/net/${family}/neigh/default/gc_thresh`;
    const { root, write } = fakeRoot({ [`${sysctl}2`]: '512\n', [`${sysctl}3`]: '1024\n', ...statWith(entries) });
    const netlink = ({ take }) => {
      for (let i = 0; i < permanent; i++) take(Buffer.alloc(12).fill(0x80, 8, 10));
      return { messages: permanent, isWhole: true };
    };
    return { table: new NeighbourTable(root, family, netlink), write };
  }

  test('counts what the kernel could not evict, and no permanent entry', () => {
    expect(tableWith(900).table.read(0)).toEqual([{ resource: 'neighbours', of: family, used: 900, limit: 1024 }]);
    expect(tableWith(500).table.read(0)).toEqual([]);
    expect(tableWith(1400, 1000).table.read(0)).toEqual([]);
  });

  test('tells of new overflows on any CPU, and not of old ones', () => {
    const { table, write } = tableWith(100);
    write(statWith(100, 7));
    expect(table.read(0)).toEqual([]);
    write(statWith(1024, 12));
    expect(table.read(15_000)).toMatchObject([{ used: 1024, refused: { count: 10, seconds: 15 } }]);
    write(statWith(100, 12));
    expect([table.read(30_000), table.read(45_000)].at(-1)).toEqual([]);
  });
});

describe('local ports', () => {
  const rootWith = (sysctls: Record<string, string>) =>
    fakeRoot({
      ...Object.fromEntries(
        ['tcp', 'tcp6', 'sockstat', 'sockstat6'].map((name) => [`proc/net/${name}`, captured(name)]),
      ),
      ...Object.fromEntries(
        Object.entries({ ip_local_port_range: '50000\t50019', ...sysctls }).map(([name, value]) => [
          `proc/sys/net/ipv4/${name}`,
          `${value}\n`,
        ]),
      ),
    }).root;

  async function scanned(sysctls) {
    const ports = new LocalPorts(rootWith(sysctls));
    ports.read(0);
    await new Promise(setImmediate);
    return ports.read(1);
  }

  test.each([
    [{ tcp_tw_reuse: '0' }, 17, 20],
    [{ tcp_tw_reuse: '1' }, 14, 20],
    [{ tcp_tw_reuse: '2', ip_local_reserved_ports: '80,49990-50001,50010' }, 14, 17],
  ])('with %o, the busiest destination has %i of %i', async (sysctls, used, limit) =>
    expect(await scanned(sysctls)).toEqual([{ resource: 'local_ports', of: '127.0.0.1:5432', used, limit }]),
  );

  test('are not listed while the node has few sockets', async () =>
    expect(await scanned({ ip_local_port_range: '32768\t60999' })).toEqual([]));

  test.each([
    ['50000,50001,50002', { count: 6, seconds: 15 }],
    ['', undefined],
  ])('account for unsent probes only when none is left (reserved: %s)', async (reserved, refused) => {
    const reader = new UsageReader(rootWith({ ip_local_reserved_ports: reserved }));
    const clues = { troubled: false, inherited: [], podRange: () => ({ toLocalPod: [] }) };
    reader.read({ ...clues, unsentProbes: 0 }, 0);
    await new Promise(setImmediate);
    const ports = reader.read({ ...clues, unsentProbes: 6 }, 15_000).find(({ resource }) => resource === 'local_ports');
    expect(ports.refused).toEqual(refused);
  });
});

describe('pod addresses', () => {
  const calico = (i: number) => `cali${String(i).padStart(11, '0')}`;
  const links = (name) => Object.fromEntries(times(55).map((i) => [`sys/class/net/${name(i)}/mtu`, '1500']));
  const routed = { address: '10.1.0.9', prefix: '10.1.0.9/32', interface: calico(0) };
  const read = (files, more) =>
    readPodAddresses(fakeRoot(files).root, { podCidrs: ['10.1.0.0/26'], maxPods: 110, toLocalPod: [routed], ...more });

  test('are counted by the links, against the podCIDR or the subnet of the bridge', () => {
    const usage = { resource: 'pod_addresses', of: '10.1.0.0/26', used: 55, limit: 61 };
    expect(read({ ...links(calico), 'sys/class/net/veth1234567/mtu': '' }, {})).toEqual([usage]);
    const toLocalPod = [{ ...routed, prefix: '10.1.0.0/26', interface: 'cni0' }];
    expect(
      read(
        links((i) => `cni0/brif/any${i}`),
        { podCidrs: undefined, maxPods: 32, toLocalPod },
      ),
    ).toEqual([{ ...usage, planned: 32 }]);
  });

  test('are not counted where the plugin has an IPAM of its own', () => {
    expect(read(links(calico), { podCidrs: ['10.2.0.0/26'] })).toEqual([]);
    const routes = (address) => ({ ...links(calico), 'proc/net/route': routeLine(`${address}/32`, calico(1)) });
    expect(read(routes('10.1.7.1'), {})).toEqual([]);
    expect(read(routes('10.1.0.10'), {})).toHaveLength(1);
  });
});

describe("a cloud's allowances", () => {
  function card(first = {}) {
    const { root, write } = fakeRoot({ 'sys/class/net/ens5/device/vendor': '0x1d0f', 'sys/class/net/lo/mtu': '' });
    const counters = {
      tx_timeout: 0,
      bw_in_allowance_exceeded: 7000,
      bw_out_allowance_exceeded: 0,
      pps_allowance_exceeded: 0,
      conntrack_allowance_exceeded: 90,
      linklocal_allowance_exceeded: 0,
      conntrack_allowance_available: 136_000,
      queue_0_tx_cnt: 5,
      ...first,
    };
    const ethtool = { names: vi.fn(() => Object.keys(counters)), values: () => Object.values(counters) };
    const allowances = new Allowances(root, ethtool);
    let turn = 0;
    const read = (changes = {}, wasShort = false) => {
      Object.assign(counters, changes);
      write({ 'sys/class/net/ens5/statistics/rx_packets': `${turn * 100_000}\n` });
      return allowances.read(15_000 * turn++, 120_000, wasShort).filter(({ used, refused }) => used || refused);
    };
    return { read, ethtool };
  }

  test('go by growth, and ask only real cards, once, for their names', () => {
    const { read, ethtool } = card();
    expect([read(), read()]).toEqual([[], []]);
    expect(read({ bw_in_allowance_exceeded: 12_000, linklocal_allowance_exceeded: 3 })).toEqual([
      { resource: 'nic_link_local', of: 'ens5', used: 0, limit: 0, refused: { count: 3, seconds: 30 } },
      { resource: 'nic_rate', of: 'ens5 bw_in_allowance_exceeded', used: 5000, limit: 100_000 },
    ]);
    expect(read({ bw_in_allowance_exceeded: 0, linklocal_allowance_exceeded: 0 })).toEqual([]);
    expect(ethtool.names.mock.calls).toEqual([['ens5']]);
  });

  test("take the most connections seen for the limit, or after a restart the kernel's count", () => {
    const { read } = card();
    read();
    expect(read({ conntrack_allowance_available: 16_000 })).toMatchObject([{ used: 120_000, limit: 136_000 }]);
    const low = { conntrack_allowance_available: 16_000 };
    expect(card(low).read({}, true)).toMatchObject([{ used: 120_000, limit: 136_000 }]);
    expect(card(low).read()).toEqual([]);
  });
});
