import { expect, test } from 'vitest';
import type { Endpoint } from '../../src/model/address.ts';
import { decodeRequest, encodeReply } from '../../src/net/echo-message.ts';
import {
  closedPort,
  LOOPBACKS,
  EMPTY_PAYLOAD,
  PEER,
  responder,
  tcpListener,
  udpListener,
} from '../support/listeners.ts';
import { IMPATIENT, probe, targetAt } from './probing.ts';

const mtu = (to: Endpoint) => targetAt(to, 'udp', { kind: 'mtu', expect: PEER });

/** A responder behind a path that passes an IP packet only if `passes` says so. */
const behind = (passes: (ipBytes: number) => boolean, address = '127.0.0.1') =>
  udpListener(
    (packet) =>
      passes(packet.length + (address === '::1' ? 48 : 28))
        ? [encodeReply(decodeRequest(packet)!, PEER, EMPTY_PAYLOAD)]
        : [],
    address,
  );

test.each([
  [undefined, 1500],
  [1450, 1450],
  [65_536, 9216],
])('with an MTU of %s it sends one packet of %s bytes', async (known, sent) => {
  const sizes: number[] = [];
  expect(await probe(mtu(await behind((size) => sizes.push(size) > 0)), { mtuFor: () => known })).toMatchObject({
    ok: true,
  });
  expect(sizes).toEqual([sent]);
});

test('the real responder answers a jumbo packet', async () => {
  expect(await probe(mtu(await responder()), { mtuFor: () => 9000 })).toMatchObject({ ok: true });
});

test.each(LOOPBACKS)('finds the largest packet that reaches %s', async (address) => {
  expect(await probe(mtu(await behind((size) => size <= 1387, address)), IMPATIENT)).toEqual({
    ok: false,
    reason: 'too_big',
    details: { largestPacket: 1387 },
    message: 'packets of 1500 bytes are lost; the largest that passes is 1387',
  });
});

test('one lost packet is discarded', async () => {
  let seen = 0;
  expect(await probe(mtu(await behind(() => seen++ % 2 === 1)), IMPATIENT)).toMatchObject({
    reason: 'timeout',
    discard: 'path_mtu',
  });
});

test('a dead path or a closed port is a plain failure', async () => {
  expect(await probe(mtu(await udpListener()), IMPATIENT)).toEqual({
    ok: false,
    reason: 'timeout',
    message: 'no reply within 400 ms',
  });
  expect(await probe(mtu(closedPort()))).toEqual({ ok: false, reason: 'refused', message: 'connection refused' });
});

test('a small answer does not prove the way back', async () => {
  const peer = await udpListener((packet) => [
    encodeReply({ ...decodeRequest(packet)!, sameSize: false }, PEER, EMPTY_PAYLOAD),
  ]);
  expect(await probe(mtu(peer))).toMatchObject({ reason: 'malformed' });
});

test('over TCP, a responder that is silent at every size is no black hole', async () => {
  const overTcp = (to: Endpoint) => targetAt(to, 'tcp', { kind: 'mtu', expect: PEER });
  expect(await probe(overTcp(await responder()))).toMatchObject({ ok: true });
  expect(await probe(overTcp(await tcpListener()), IMPATIENT)).toMatchObject({ reason: 'no_reply' });
});
