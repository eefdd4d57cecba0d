import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { BULK_BYTES } from '../../src/model/check.ts';
import { decodeReply, decodeRequest, encodeReply, encodeRequest, REQUEST_BYTES } from '../../src/net/echo-message.ts';
import { STREAM_LIMITS } from '../../src/server/echo-streams.ts';
import { client, EMPTY_PAYLOAD, PEER, responder, tcpListener, tcpReplier } from '../support/listeners.ts';
import { probe, targetAt } from './probing.ts';

const BRIEF = { replyTimeout: 400 };
const bulk = (to, changes) => probe(targetAt(to, 'tcp', { kind: 'bulk', expect: PEER }), changes);
const idle = (to, changes) => probe(targetAt(to, 'tcp', { kind: 'idle', expect: PEER, seconds: 1 }), changes);

/** Stands between a prober and whichever responder `target` gives. `passes` sees each chunk after the first. */
function middlebox(target, passes) {
  return tcpListener((near) => {
    const { address, port } = target();
    const far = connect({ host: address, port }).on('error', () => undefined);
    near.on('close', () => far.destroy());
    for (const [from, to, direction] of [
      [near, far, 'out'],
      [far, near, 'back'],
    ]) {
      let chunks = 0;
      from.on('data', (chunk) => (chunks++ === 0 || passes(direction, near)) && to.write(chunk));
    }
  });
}

describe.each([
  ['bulk', bulk],
  ['idle', idle],
])('%s', (_name, run) => {
  test('passes against a real responder, and is no latency', async () => {
    expect(await run(await responder())).toMatchObject({ ok: true, untimed: true });
  });

  test('skips a peer that grants no stream, but answers the echo and closes', async () => {
    const busy = await tcpReplier((request, socket) =>
      socket.end(encodeReply(decodeRequest(request), PEER, EMPTY_PAYLOAD)),
    );
    expect(await run(busy)).toMatchObject({ ok: false, discard: 'inconclusive' });
  });

  test.each([
    ['no_reply', () => false],
    ['reset', (_direction, near) => void near.resetAndDestroy()],
  ])('counts %s from something on the way', async (reason, passes) => {
    const peer = await responder();
    const outcome = await run(await middlebox(() => peer, passes), BRIEF);
    expect(outcome).toMatchObject({ ok: false, reason });
    expect(outcome.discard).toBeUndefined();
  });

  test('does not count a peer that has restarted meanwhile', async () => {
    const peers = [await responder(), await responder()];
    let connections = 0;
    const to = await middlebox(
      () => peers[connections++ % 2],
      (_direction, near) => void near.resetAndDestroy(),
    );
    expect(await run(to)).toMatchObject({ ok: false, discard: 'inconclusive' });
  });
});

describe('the responder', () => {
  async function open(to, stream) {
    const socket = await client(to);
    socket.write(encodeRequest({ nonce: 1, size: REQUEST_BYTES, sameSize: false, stream }));
    const [reply] = await once(socket, 'data');
    expect(reply.length).toBeLessThanOrEqual(REQUEST_BYTES);
    return { socket, isGranted: decodeReply(reply).responderId !== undefined };
  }

  test.each([BULK_BYTES - 1, 4 * BULK_BYTES])('never sends more than the %i bytes that it got', async (size) => {
    const { socket } = await open(await responder(), { kind: 'bulk' });
    let received = 0;
    socket.on('data', ({ length }) => (received += length)).end(Buffer.alloc(size));
    await new Promise((resolve) => socket.on('close', resolve));
    expect(received).toBeLessThanOrEqual(size < BULK_BYTES ? 0 : BULK_BYTES);
  });

  test.each([{ kind: 'bulk' }, { kind: 'idle', seconds: 60 }])(
    'grants one source only so many of %j, and goes on echoing',
    async (stream) => {
      const to = await responder();
      for (let count = 0; count < STREAM_LIMITS[stream.kind].perSource; count++)
        expect((await open(to, stream)).isGranted).toBe(true);
      expect((await open(to, stream)).isGranted).toBe(false);
      expect(await probe(targetAt(to, 'tcp', { kind: 'echo', expect: PEER }))).toMatchObject({ ok: true });
    },
  );

  test('refuses to hold a connection for longer than its limit', async () => {
    const stream = { kind: 'idle', seconds: STREAM_LIMITS.longestIdleSeconds + 1 };
    expect((await open(await responder(), stream)).isGranted).toBe(false);
  });
});

describe('a burst before a bulk transfer', () => {
  const burstFirst = (to) => probe(targetAt(to, 'tcp', { kind: 'bulk', expect: PEER, burstFirst: true }), BRIEF);

  /** Answers a burst after `delayMs`, and never ends a transfer. */
  const stalling = (delayMs) =>
    tcpReplier((bytes, socket) => {
      const request = decodeRequest(bytes);
      if (request.stream) socket.write(encodeReply(request, PEER, EMPTY_PAYLOAD, 7));
      else setTimeout(() => socket.end(encodeReply(request, PEER, EMPTY_PAYLOAD)), delayMs);
    });

  test('is enough if it is prompt', async () => {
    const to = await stalling(0);
    await expect.poll(() => burstFirst(to), { timeout: 20_000 }).toMatchObject({ ok: true, untimed: true });
  });

  test('leaves the result to the transfer if it is late', async () => {
    expect(await burstFirst(await stalling(250))).toMatchObject({ ok: false });
  });
});
