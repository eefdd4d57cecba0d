// The real kernel, in a namespace that has no link to the outside. Needs root and ip.
import { expect, test } from 'vitest';
import { startSealedChild } from '../probes/child.ts';

test("an unprivileged process reads a driver's counters, and the neighbour tables that ip shows", async () => {
  const node = await startSealedChild();
  await node.call('shell', 'ip link add near index 41 type veth peer name far index 42');
  const tables = await node.call('shell', 'ip ntable');
  await node.call('dropPrivileges');

  const { names, values } = await node.call('driverCounters', 'near');
  expect(values).toHaveLength(names.length);
  expect(values[names.indexOf('peer_ifindex')]).toBe(42);
  expect(await node.call('driverCounters', 'missing')).toEqual({});

  for (const [family, name] of [
    ['ipv4', 'arp_cache'],
    ['ipv6', 'ndisc_cache'],
  ]) {
    const [, thresh2, thresh3] = new RegExp(`${name}\\s+thresh1 \\d+ thresh2 (\\d+) thresh3 (\\d+)`)
      .exec(tables)
      .map(Number);
    const size = await node.call('neighbourTable', family);
    expect(size).toMatchObject({ thresh2, thresh3, entries: expect.any(Number), overflows: expect.any(Number) });
  }
});
