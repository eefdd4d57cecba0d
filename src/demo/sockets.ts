import { randomInt } from 'node:crypto';
import { createSocket, type Socket as UdpSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Below the range that the kernel gives to outgoing connections, so that no probe takes one before its owner binds it. */
const PORTS = { from: 20_000, to: 32_000 };

export type Close = () => Promise<void>;

/** Probes end their connections with a reset, which is no error here. */
const ignore = (): void => undefined;

export async function listenTcp(server: Server, port: number): Promise<Close> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) =>
    sockets.add(socket.on('error', ignore).on('close', () => sockets.delete(socket))),
  );
  await once(server.listen(port, LOOPBACK), 'listening');
  server.on('error', ignore);
  return () =>
    new Promise((resolve) => {
      server.close(() => resolve());
      for (const socket of sockets) socket.destroy();
    });
}

export async function listenUdp(socket: UdpSocket, port: number): Promise<Close> {
  const close: Close = () => new Promise((resolve) => socket.close(resolve));
  await once(socket.on('error', ignore).bind(port, LOOPBACK), 'listening').catch(async (error: unknown) => {
    await close();
    throw error;
  });
  return close;
}

export async function isFree(port: number): Promise<boolean> {
  const attempts = await Promise.allSettled([listenTcp(createServer(), port), listenUdp(createSocket('udp4'), port)]);
  for (const attempt of attempts) if (attempt.status === 'fulfilled') await attempt.value();
  return attempts.every(({ status }) => status === 'fulfilled');
}

/** Gives out ports that are free for TCP and UDP, each once, and never `reserved`. */
export function portFinder(reserved: number): () => Promise<number> {
  const given = new Set([reserved]);
  return async () => {
    for (let attempt = 0; attempt < 100; attempt++) {
      const port = randomInt(PORTS.from, PORTS.to);
      if (given.has(port)) continue;
      given.add(port);
      if (await isFree(port)) return port;
    }
    throw new Error(`found no free port on ${LOOPBACK} between ${PORTS.from} and ${PORTS.to}`);
  };
}
