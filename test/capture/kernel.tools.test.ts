// The filter, the ring and the tracker on a real kernel, in namespaces with no link to the outside. Needs root and nft.
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Handshake } from '../../src/model/handshake.ts';
import { spawnSealed } from '../process/support/sealed.ts';
import { casesFor } from './cases.ts';
import { LAYOUTS } from './layouts.ts';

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
