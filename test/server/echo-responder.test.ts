import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Endpoint } from '../../src/model/address.ts';
import { OperatorError } from '../../src/util/errors.ts';
import {
  decodeReply,
  encodeReply,
  encodeRequest,
  LEAST_REQUEST_BYTES,
  REQUEST_BYTES,
} from '../../src/net/echo-message.ts';
import { EchoConnections, ECHO_LIMITS, SourceRates } from '../../src/server/echo-limits.ts';
import { startEchoResponder } from '../../src/server/echo-responder.ts';
import { probe, targetAt } from '../probes/probing.ts';
import {
  client,
  freePort,
  isLinux,
  LOOPBACKS,
  EMPTY_PAYLOAD,
  PEER,
  responder,
  tcpListener,
  udpListener,
  udpSocket,
} from '../support/listeners.ts';

const echo = (to: Endpoint, protocol: 'tcp' | 'udp') => probe(targetAt(to, protocol, { kind: 'echo', expect: PEER }));
const request = (nonce: number, size = REQUEST_BYTES) => encodeRequest({ nonce, size, sameSize: false });
const start = (addresses: string[], port: number) =>
  startEchoResponder({
    addresses,
    port,
    identity: PEER,
    news: () => 0,
    payload: () => EMPTY_PAYLOAD,
    onProbed: () => undefined,
  });

/** All that arrives before the close. */
function received(socket: Socket): Promise<Buffer> {
  const chunks: Buffer[] = [];
  return new Promise((resolve) =>
    socket.on('data', (chunk) => chunks.push(chunk)).on('close', () => resolve(Buffer.concat(chunks))),
  );
}

const NOT_REQUESTS = [
  Buffer.from('GET / HTTP/1.1\r\n\r\n'),
  request(1, LEAST_REQUEST_BYTES - 1),
  encodeRequest({ nonce: 1, size: REQUEST_BYTES - 1, sameSize: false, stream: { kind: 'bulk' } }),
  request(1, 9217).subarray(0, 1000),
  encodeReply({ nonce: 1, size: REQUEST_BYTES, sameSize: true }, PEER, EMPTY_PAYLOAD),
];

describe('listening', () => {
  test('answers on each address given, once each, and on no other', async () => {
    const onProbed = vi.fn();
    const { port } = await responder({ addresses: [...LOOPBACKS, '127.0.0.1'], onProbed });
    for (const protocol of ['tcp', 'udp'] as const) {
      for (const address of LOOPBACKS) expect(await echo({ address, port }, protocol)).toMatchObject({ ok: true });
      if (isLinux) expect(await echo({ address: '127.0.0.2', port }, protocol)).toMatchObject({ reason: 'refused' });
    }
    expect(onProbed).toHaveBeenCalledTimes(2 * LOOPBACKS.length);
  });

  test('skips an address that this host lacks, unless none is left', async () => {
    const absent = '203.0.113.77';
    const { port } = await responder({ addresses: [absent, '127.0.0.1'] });
    expect(await echo({ address: '127.0.0.1', port }, 'udp')).toMatchObject({ ok: true });
    await expect(start([absent], await freePort())).rejects.toThrow(/has none of the addresses/);
  });

  test('a busy port says what to do, and leaves nothing open', async () => {
    const busyUdp = await udpListener();
    for (const { address, port } of [await tcpListener(), busyUdp]) {
      const error = await start([address], port).catch((thrown: unknown) => thrown);
      expect(error).toBeInstanceOf(OperatorError);
      expect(String(error)).toMatch(new RegExp(`:${port}: the port is in use.*echoPort`));
    }
    expect(await echo(busyUdp, 'tcp')).toMatchObject({ reason: 'refused' });
  });

  test('closes with connections open, and can be closed twice', async () => {
    const server = await responder();
    const idle = received(await client(server));
    await server.close();
    await server.close();
    expect(await idle).toHaveLength(0);
    expect(await echo(server, 'udp')).toMatchObject({ reason: 'refused' });
  });
});

describe('over udp', () => {
  test('only a whole request is answered: no garbage, no short request and no reply', async () => {
    const { address, port } = await responder();
    const socket = await udpSocket();
    const answer = once(socket, 'message');
    for (const packet of [Buffer.alloc(0), ...NOT_REQUESTS, Buffer.concat([request(1), Buffer.of(0)]), request(2)])
      socket.send(packet, port, address);
    expect(decodeReply((await answer)[0])?.nonce).toBe(2);
  });

  test.runIf(isLinux)('a source that sends too much is cut off, and others are not', async () => {
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
    try {
      const onProbed = vi.fn();
      const server = await responder({ onProbed });
      const greedy = await udpSocket('127.0.0.2');
      for (let i = 0; i < ECHO_LIMITS.requestBurst; i++) {
        greedy.send(request(i), server.port, server.address);
        await once(greedy, 'message');
      }
      for (let i = 0; i < 20; i++)
        await new Promise((sent) => greedy.send(request(i), server.port, server.address, sent));
      expect(await echo(server, 'udp')).toMatchObject({ ok: true });
      expect(onProbed).toHaveBeenCalledTimes(ECHO_LIMITS.requestBurst + 1);
    } finally {
      clock.mockRestore();
    }
  });
});

describe('over tcp', () => {
  test('what is no request is closed on, unanswered', async () => {
    const server = await responder();
    for (const bytes of [...NOT_REQUESTS, Buffer.alloc(1 << 20, 1)]) {
      const socket = await client(server);
      socket.write(bytes);
      expect(await received(socket)).toHaveLength(0);
    }
  });

  test('a request in pieces is answered, and a second one is not', async () => {
    const socket = await client(await responder());
    const answer = received(socket);
    await sleep(20, socket.write(request(7).subarray(0, 3)));
    socket.write(Buffer.concat([request(7).subarray(3), request(8)]));
    expect(decodeReply(await answer)?.nonce).toBe(7);
  });

  test.runIf(isLinux)('a source that holds connections open blocks no other, and loses them', async () => {
    const server = await responder();
    const held: Promise<Buffer>[] = [];
    for (let i = 0; i < ECHO_LIMITS.connectionsPerSource + 10; i++) {
      const socket = await client(server, '127.0.0.2');
      socket.write(request(i).subarray(0, 20));
      held.push(received(socket));
    }
    expect(await echo(server, 'tcp')).toMatchObject({ ok: true });
    expect(Buffer.concat(await Promise.all(held))).toHaveLength(0);
  });
});

describe('limits', () => {
  test('a peer in an outage is never refused, even after a pause of 10 s', () => {
    const rates = new SourceRates();
    const arrivals = [...Array<number>(1000).fill(0), ...Array.from({ length: 6000 }, (_, i) => i * 10)];
    expect(arrivals.filter((at) => !rates.admit('peer', at))).toEqual([]);
  });

  test('a flood is held to the rate, and a crowd of sources locks nobody out', () => {
    const rates = new SourceRates();
    const admitted = Array.from({ length: 10_001 }, (_, at) => rates.admit('flood', at)).filter(Boolean).length;
    expect(admitted).toBeCloseTo(ECHO_LIMITS.requestBurst + 10 * ECHO_LIMITS.requestsPerSecond, -1);
    for (let i = 0; i < 3 * ECHO_LIMITS.sources; i++) expect(rates.admit(`source ${i}`, 10_000)).toBe(true);
  });

  test('a source has its share of connections, and in a full house the oldest makes room', () => {
    const connections = new EchoConnections();
    const closed: number[] = [];
    const admit = (id: number, source: string) =>
      connections.admit({ destroy: () => closed.push(id) } as unknown as Socket, source);
    for (let id = 0; id < ECHO_LIMITS.connections; id++)
      admit(id, id < ECHO_LIMITS.connectionsPerSource ? 'greedy' : `source ${id}`);
    expect([admit(-1, 'greedy'), closed]).toEqual([false, []]);
    expect([admit(-2, 'peer'), closed]).toEqual([true, [0]]);
    expect(admit(-3, 'greedy')).toBe(true);
    connections.dropAll();
    expect(closed).toHaveLength(ECHO_LIMITS.connections + 2);
  });

  test('each connection is closed when its own time is up, unless it was released', () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const connections = new EchoConnections();
    const closed: number[] = [];
    const sockets = [0, 1, 2].map((id) => ({ destroy: () => closed.push(id) }) as unknown as Socket);
    for (const socket of sockets) {
      connections.admit(socket, 'peer');
      vi.advanceTimersByTime(1000);
    }
    connections.release(sockets[0]);
    vi.advanceTimersByTime(ECHO_LIMITS.connectionMs - 1500);
    expect(closed).toEqual([1]);
    vi.advanceTimersByTime(1000);
    expect([closed, vi.getTimerCount()]).toEqual([[1, 2], 0]);
  });
});
