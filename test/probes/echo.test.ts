import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import type { Endpoint } from '../../src/model/address.ts';
import { MAX_NOTE_BYTES } from '../../src/model/check.ts';
import { decodeRequest, encodeReply, REPORT_REQUEST_BYTES } from '../../src/net/echo-message.ts';
import {
  blackHole,
  closedPort,
  isLinux,
  LOOPBACKS,
  EMPTY_PAYLOAD,
  PEER,
  responder,
  tcpListener,
  tcpReplier,
  udpListener,
} from '../support/listeners.ts';
import { IMPATIENT, probe, targetAt } from './probing.ts';

const echo = (to: Endpoint, protocol: 'tcp' | 'udp') => targetAt(to, protocol, { kind: 'echo', expect: PEER });
const connect = (to: Endpoint) => targetAt(to, 'tcp', { kind: 'connect' });
const replyTo = (request: Buffer) => encodeReply(decodeRequest(request)!, PEER, EMPTY_PAYLOAD);
const replyToAnother = () => encodeReply({ nonce: 1, size: 400, sameSize: false }, PEER, EMPTY_PAYLOAD);

describe('connect', () => {
  test.each(LOOPBACKS)('passes when %s accepts, and fails when it refuses', async (address) => {
    expect(await probe(connect(await tcpListener(undefined, address)))).toMatchObject({
      ok: true,
      durationMs: expect.any(Number),
    });
    expect(await probe(connect(closedPort(address)))).toEqual({
      ok: false,
      reason: 'refused',
      message: 'connection refused',
    });
  });

  test.runIf(isLinux)('a lost SYN is a timeout, for an echo too', async () => {
    const hole = await blackHole();
    for (const target of [connect(hole), echo(hole, 'tcp')]) {
      expect(await probe(target, { connectTimeout: 100 })).toEqual({
        ok: false,
        reason: 'timeout',
        message: 'no answer to the connect within 100 ms',
      });
    }
  });

  test('an impossible port is a failure, not an exception', async () => {
    const nowhere = { address: '127.0.0.1', port: 70_000 };
    for (const target of [connect(nowhere), echo(nowhere, 'udp')])
      expect(await probe(target)).toMatchObject({ ok: false, reason: 'other' });
  });
});

describe.each(['tcp', 'udp'] as const)('echo over %s', (protocol) => {
  test.each(LOOPBACKS)('brings the payload from %s', async (address) => {
    const payload = { leaving: true, note: Uint8Array.of(1, 2, 3) };
    expect(
      await probe(echo(await responder({ addresses: [address], payload: () => payload }), protocol)),
    ).toMatchObject({ ok: true, echo: payload });
  });

  test('brings a report only when asked, and only if it fits', async () => {
    const rooms: number[] = [];
    let excess = 0;
    const peer = await responder({
      payload: (room) => (rooms.push(room), { ...EMPTY_PAYLOAD, report: new Uint8Array(room + excess).fill(7) }),
    });
    const asking = targetAt(peer, protocol, { kind: 'echo', expect: PEER, askForReport: true });
    const room = REPORT_REQUEST_BYTES - 117 - PEER.node.length;
    expect(await probe(asking)).toHaveProperty('echo.report', new Uint8Array(room).fill(7));
    excess = 1;
    expect(await probe(asking)).toHaveProperty('echo', EMPTY_PAYLOAD);
    expect(await probe(echo(peer, protocol))).toHaveProperty('echo', EMPTY_PAYLOAD);
    expect(rooms).toEqual([room, room, 0]);
  });

  test('names who answered instead, as plain text', async () => {
    const stranger = await responder({ identity: { node: 'other\x1b[2J', variant: 'pod' } });
    expect(await probe(echo(stranger, protocol))).toMatchObject({
      reason: 'wrong_peer',
      message: 'answered by the pod agent of other?[2J',
    });
    const sibling = await responder({ identity: { ...PEER, variant: 'host' } });
    expect(await probe(echo(sibling, protocol))).toMatchObject({ reason: 'wrong_peer' });
  });

  test('a short request brings the longest note, and still shows a wrong peer with a longer name', async () => {
    const payload = { leaving: false, note: new Uint8Array(MAX_NOTE_BYTES).fill(7) };
    const short = (to: Endpoint) => probe(targetAt(to, protocol, { kind: 'echo', expect: PEER, isShort: true }));
    expect(await short(await responder({ payload: () => payload }))).toMatchObject({ ok: true, echo: payload });
    for (const node of [`${PEER.node}2`, PEER.node.padEnd(253, 'x')]) {
      const stranger = await responder({ identity: { ...PEER, node }, payload: () => payload });
      expect(await short(stranger)).toMatchObject({ reason: 'wrong_peer' });
    }
  });

  test('a request is short only if the probe says so', async () => {
    const sizes: number[] = [];
    const answer = (request: Buffer) => (sizes.push(request.length), replyTo(request));
    const peer =
      protocol === 'tcp'
        ? await tcpReplier((request, socket) => socket.write(answer(request)))
        : await udpListener((request) => [answer(request)]);
    await probe(echo(peer, protocol));
    await probe(targetAt(peer, protocol, { kind: 'echo', expect: PEER, isShort: true }));
    expect(sizes).toEqual([400, 115 + PEER.node.length]);
  });

  test('a closed port is refused', async () => {
    expect(await probe(echo(closedPort(), protocol))).toMatchObject({ reason: 'refused' });
  });

  test.each([
    ['garbage', () => Buffer.from('SSH-2.0\r\n')],
    ['its own request', (request: Buffer) => request],
  ])('%s is malformed', async (_, lie) => {
    const liar =
      protocol === 'tcp'
        ? await tcpReplier((request, socket) => socket.write(lie(request)))
        : await udpListener((request) => [lie(request)]);
    expect(await probe(echo(liar, protocol))).toMatchObject({ reason: 'malformed' });
  });
});

describe('echo over tcp', () => {
  test('silence after the connect is no_reply', async () => {
    expect(await probe(echo(await tcpListener(), 'tcp'), IMPATIENT)).toMatchObject({ reason: 'no_reply' });
  });

  test('a reset, a close and half a reply are all reset', async () => {
    const listeners = [
      await tcpReplier((_, socket) => socket.resetAndDestroy()),
      await tcpReplier((_, socket) => socket.end()),
      await tcpReplier((request, socket) => socket.end(replyTo(request).subarray(0, 18))),
    ];
    for (const listener of listeners) expect(await probe(echo(listener, 'tcp'))).toMatchObject({ reason: 'reset' });
  });

  test('replies that come a byte at a time are kept apart', async () => {
    const dripping = await tcpReplier(async (request, socket) => {
      for (const byte of replyTo(request)) await sleep(2, socket.write(Buffer.of(byte)));
    });
    const outcomes = await Promise.all([1, 2, 3].map(() => probe(echo(dripping, 'tcp'))));
    expect(outcomes.map(({ ok }) => ok)).toEqual([true, true, true]);
  });

  test('a recorded reply is malformed', async () => {
    expect(await probe(echo(await tcpReplier((_, socket) => socket.write(replyToAnother())), 'tcp'))).toMatchObject({
      reason: 'malformed',
    });
  });
});

describe('echo over udp', () => {
  const from = (sourcePort: number, to: Endpoint) => targetAt(to, 'udp', { kind: 'echo', expect: PEER, sourcePort });

  test.each(LOOPBACKS)('leaves from the port that it is given, time after time, to %s', async (address) => {
    const ports: number[] = [];
    const peer = await udpListener((request, { port }) => (ports.push(port), [replyTo(request)]), address);
    await probe(echo(peer, 'udp'));
    for (let i = 0; i < 2; i++) expect(await probe(from(ports[0]!, peer))).toMatchObject({ ok: true });
    expect(ports).toEqual([ports[0], ports[0], ports[0]]);
  });

  test('a source port that is taken is no shortage', async () => {
    const peer = await udpListener();
    expect(await probe(from(peer.port, peer))).toEqual({
      ok: false,
      reason: 'other',
      message: `source port ${peer.port} is not free`,
    });
  });

  test('silence is a timeout, which names the source port', async () => {
    let sourcePort = 0;
    const peer = await udpListener((_, { port }) => ((sourcePort = port), []));
    expect(await probe(echo(peer, 'udp'), IMPATIENT)).toEqual({
      details: { sourcePort },
      ok: false,
      reason: 'timeout',
      message: 'no reply within 400 ms',
    });
  });

  test('a reply to another request is passed over', async () => {
    expect(
      await probe(echo(await udpListener((request) => [replyToAnother(), replyTo(request)]), 'udp')),
    ).toMatchObject({ ok: true });
    expect(await probe(echo(await udpListener(() => [replyToAnother()]), 'udp'), IMPATIENT)).toMatchObject({
      reason: 'timeout',
    });
  });

  test('each probe is one packet on a flow of its own', async () => {
    const ports: number[] = [];
    const peer = await udpListener((request, from) => (ports.push(from.port), [replyTo(request)]));
    await Promise.all([1, 2, 3].map(() => probe(echo(peer, 'udp'))));
    expect([ports.length, new Set(ports).size]).toEqual([3, 3]);
  });
});
