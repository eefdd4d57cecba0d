// Real listeners on loopback. Each is closed when the test that opened it ends.
import { createSocket, type RemoteInfo, type Socket as UdpSocket } from 'node:dgram';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { Worker } from 'node:worker_threads';
import { onTestFinished } from 'vitest';
import type { Endpoint } from '../../src/model/address.ts';
import { type EchoResponderOptions, startEchoResponder } from '../../src/server/echo-responder.ts';

const LOOPBACK = '127.0.0.1';
export const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some((own) => own?.address === '::1');
export const LOOPBACKS = hasIpv6 ? [LOOPBACK, '::1'] : [LOOPBACK];
export const isLinux = process.platform === 'linux';

export async function listen(server: Server, address = LOOPBACK, port = 0): Promise<Endpoint> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => undefined)));
  await once(server.listen(port, address), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { address, port: (server.address() as AddressInfo).port };
}

/** By default it accepts, and then says nothing. */
export const tcpListener = (
  serve: (socket: Socket) => void = (socket) => socket.resume(),
  address = LOOPBACK,
): Promise<Endpoint> => listen(createServer({ noDelay: true }, serve), address);

export const tcpReplier = (
  reply: (request: Buffer, socket: Socket) => unknown,
  address = LOOPBACK,
): Promise<Endpoint> => tcpListener((socket) => socket.once('data', (request) => reply(request, socket)), address);

export async function udpSocket(address = LOOPBACK, port = 0): Promise<UdpSocket> {
  const socket = createSocket(address.includes(':') ? 'udp6' : 'udp4');
  await once(socket.bind(port, address), 'listening');
  onTestFinished(() => void socket.close());
  return socket;
}

/** Sends back the packets that `reply` returns; by default none. */
export async function udpListener(
  reply: (packet: Buffer, from: RemoteInfo) => Buffer[] = () => [],
  address = LOOPBACK,
): Promise<Endpoint> {
  const socket = await udpSocket(address);
  socket.on('message', (packet, from) => {
    for (const answer of reply(packet, from)) socket.send(answer, from.port, from.address);
  });
  return { address, port: socket.address().port };
}

/** Privileged and unassigned, so that no other test can come to listen on it. */
export const closedPort = (address = LOOPBACK): Endpoint => ({ address, port: 4 });

export async function client({ address, port }: Endpoint, localAddress?: string): Promise<Socket> {
  const socket = connect({ host: address, port, localAddress, noDelay: true }).on('error', () => undefined);
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  return socket;
}

/** Drops every SYN: Linux does that once the queue of a listener that never accepts is full. */
export async function blackHole(): Promise<Endpoint> {
  const worker = new Worker(
    `
    const server = require('node:net').createServer().listen({ host: '${LOOPBACK}', port: 0, backlog: 1 }, () => {
      require('node:worker_threads').parentPort.postMessage(server.address().port);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120000);
    });`,
    { eval: true },
  );
  onTestFinished(async () => void (await worker.terminate()));
  const [port] = await once(worker, 'message');
  const endpoint = { address: LOOPBACK, port };
  await client(endpoint);
  await client(endpoint);
  return endpoint;
}

export const PEER = { node: 'peer', variant: 'pod' } as const;
export const EMPTY_PAYLOAD = { leaving: false, note: new Uint8Array() };

/** A port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, LOOPBACK), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function responder(
  options: Partial<EchoResponderOptions> = {},
): Promise<Endpoint & { close(): Promise<void> }> {
  const { addresses = [LOOPBACK] } = options;
  for (let tries = 1; ; tries++) {
    const port = await freePort();
    try {
      const { close } = await startEchoResponder({
        news: () => 0,
        addresses,
        port,
        identity: PEER,
        payload: () => EMPTY_PAYLOAD,
        onProbed: () => undefined,
        ...options,
      });
      onTestFinished(close);
      return { address: addresses[0]!, port, close };
    } catch (error) {
      if (tries === 5) throw error;
    }
  }
}
