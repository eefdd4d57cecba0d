// The filter, the ring and the tracker on a real kernel, in namespaces with no link to the outside. Needs root and nft.
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { SAMPLES } from '../../src/capture/sampling.ts';
import type { Handshake } from '../../src/model/handshake.ts';
import { spawnSealed } from '../process/support/sealed.ts';
import { casesFor } from './cases.ts';
import { FILTER_CASES } from './filter-cases.ts';
import { LAYOUTS } from './layouts.ts';
import { SECRET } from './packets.ts';
import type { FilterResults } from './sealed-filter.ts';

async function outputOf<T>(script: string, ...args: string[]): Promise<T> {
  const child = spawnSealed(new URL(script, import.meta.url), args, 'pipe');
  const [output, errors] = await Promise.all([text(child.stdout!), text(child.stderr!)]);
  if (output === '') throw new Error(errors);
  return JSON.parse(output) as T;
}

describe.each(LAYOUTS)('with %s pods', (layout) => {
  let handshakes: Handshake[];
  beforeAll(async () => {
    handshakes = await outputOf('sealed-cases.ts', layout);
  });

  test.each(casesFor(layout))('$name', ({ port, expected }) => {
    const own = handshakes.filter(({ clientPort }) => clientPort === port);
    expect(own.map((one) => ({ backend: undefined, device: undefined, ...one }))).toMatchObject(expected);
  });

  test('no copy of a packet passes for a handshake of its own', () => {
    const ports = new Set(casesFor(layout).map(({ port }) => port));
    expect(handshakes.filter(({ clientPort }) => !ports.has(clientPort))).toEqual([]);
  });
});

describe('the filter, once root is given up', () => {
  let results: FilterResults;
  beforeAll(async () => {
    results = await outputOf('sealed-filter.ts');
  });

  test.each(FILTER_CASES)('passes $bytes bytes of $name', ({ name, packet, bytes }) => {
    expect([...new Set(results.passed[name])]).toEqual(bytes > 0 ? [packet.toString('hex', 0, bytes)] : []);
    expect(results.passed[name].join()).not.toContain(Buffer.from(SECRET).toString('hex', 0, 3));
  });

  test('works on a device with no Ethernet header', () =>
    expect(results.passedWithoutEthernet).toEqual([FILTER_CASES[0].packet.toString('hex', 0, 40)]));

  test('can be neither removed nor unlocked, even by root', () => expect(results.tampering).toEqual([-1, -1]));

  test('passes nothing before it listens, or while it is parked', () => expect(results.passedWhileParked).toBe(0));

  test('samples a SYN together with its answers', () => {
    const { request, answered, refused } = results.sampled;
    expect(new Set(request).size).toBeGreaterThan(80);
    expect(new Set(request).size).toBeLessThan(120);
    expect([answered, refused]).toEqual([request, request]);
  });

  test('counts what a full ring misses, and goes on', () => {
    const { capacity } = results.overflow;
    expect(results.overflow).toEqual({ capacity, read: capacity, dropped: 2400 - capacity, readAfter: 2 });
  });
});

test('only a host agent on a node holds packet sockets, and only until the path is disabled', async () => {
  const none = { pod: 0, disabled: 0, onLoopback: 0, outsideCluster: 0, afterReload: 0 };
  expect(await outputOf('sealed-agent.ts')).toEqual({ host: SAMPLES.length, ...none });
});
