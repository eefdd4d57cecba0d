import { createSocket } from 'node:dgram';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import { AUTHORITATIVE_ANSWER, decode, encode, RECURSION_AVAILABLE } from 'dns-packet';
import { unlessThrown } from '../util/errors.ts';
import { anyOf } from '../util/groups.ts';
import { type Close, listenTcp, listenUdp, LOOPBACK } from './sockets.ts';

// Just enough of an API server, a balancer and a DNS server for the agents' probes to be real.

const API_NAME = 'kubernetes.default.svc.cluster.local';
const NXDOMAIN = 3;

export const startApiServer = (port: number, certificate: { cert: string; key: string }): Promise<Close> =>
  listenTcp(
    createHttpsServer(certificate, ({ url = '' }, response) => {
      if (url.startsWith('/readyz')) response.end('ok');
      else response.writeHead(404).end();
    }),
    port,
  );

/** Passes each connection on to one of `backends`: a VIP or, with one backend, a redirect. */
export const startForwarder = (
  port: number,
  backends: number[],
  onConnect?: (clientPort: number, backendPort: number, isAnswered: boolean) => void,
): Promise<Close> =>
  listenTcp(
    createServer({ noDelay: true }, (client) => {
      const [from, to] = [client.remotePort ?? 0, anyOf(backends) ?? 0];
      const backend = connect({ host: LOOPBACK, port: to, noDelay: true }, () => onConnect?.(from, to, true));
      backend.on('error', ({ code }: NodeJS.ErrnoException) => code === 'ECONNREFUSED' && onConnect?.(from, to, false));
      client
        .on('close', () => backend.destroy())
        .pipe(backend.on('error', () => client.destroy()))
        .pipe(client);
    }),
    port,
  );

function answer(query: Buffer): Buffer | undefined {
  const { id, type, questions = [] } = decode(query);
  if (type !== 'query') return undefined;
  const known = questions.filter(({ name }) => name.toLowerCase() === API_NAME);
  return encode({
    id,
    questions,
    type: 'response',
    flags: AUTHORITATIVE_ANSWER | RECURSION_AVAILABLE | (known.length > 0 ? 0 : NXDOMAIN),
    answers: known
      .filter((question) => question.type === 'A')
      .map(({ name }) => ({ type: 'A', name, ttl: 5, data: LOOPBACK })),
  });
}

/** Over UDP and TCP. `delayMs` says how long each query waits for its answer; with `undefined` it gets none. */
export async function startDnsServer(port: number, delayMs: () => number | undefined): Promise<Close> {
  let isOpen = true;
  const respond = (query: Buffer, send: (reply: Buffer) => void): void => {
    const reply = unlessThrown(() => answer(query));
    const delay = delayMs();
    if (reply && delay !== undefined) setTimeout(() => isOpen && send(reply), delay);
  };
  const udp = createSocket('udp4').on('message', (query, from) =>
    respond(query, (reply) => udp.send(reply, from.port, from.address)),
  );
  const tcp = createServer((socket) => {
    let received = Buffer.alloc(0);
    const read = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      if (received.length < 2 || received.length < 2 + received.readUInt16BE()) return;
      socket.off('data', read);
      respond(received.subarray(2), (reply) =>
        socket.end(Buffer.concat([Buffer.of(reply.length >> 8, reply.length & 0xff), reply])),
      );
    };
    socket.on('data', read);
  });
  const closeUdp = await listenUdp(udp, port);
  const closeTcp = await listenTcp(tcp, port).catch(async (error: unknown) => {
    await closeUdp();
    throw error;
  });
  return () => {
    isOpen = false;
    return closeTcp().then(closeUdp);
  };
}
