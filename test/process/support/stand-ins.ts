import { createSocket } from 'node:dgram';
import { createServer as createHttpServer, type RequestListener } from 'node:http';
import { createServer, type Server, type Socket } from 'node:net';
import { once } from 'node:events';
import { decode, encode } from 'dns-packet';
import { encodeNote } from '../../../src/peers/note.ts';
import { envelope } from '../../../src/peers/protocol.ts';
import type { Endpoint } from '../../../src/model/address.ts';
import type { Variant } from '../../../src/model/terms.ts';
import { startEchoResponder } from '../../../src/server/echo-responder.ts';

export type Close = () => Promise<unknown>;

const NXDOMAIN = 3;

export async function listenAt(server: Server, { address, port }: Endpoint): Promise<Close> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) =>
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket))),
  );
  await once(server.listen(port, address), 'listening');
  return () =>
    new Promise((resolve) => {
      server.close(resolve);
      for (const socket of sockets) socket.destroy();
    });
}

/** A nameserver, over UDP and TCP, that knows the names in `records` and no others. */
export async function startDns(at: Endpoint, records: Record<string, string>): Promise<Close> {
  const answer = (query: Buffer): Buffer => {
    const { id, questions = [] } = decode(query);
    const known = questions.filter(({ name }) => name.toLowerCase() in records);
    const answers = known
      .map(({ name }) => ({ name, data: records[name.toLowerCase()]! }))
      .map((record) => ({ ...record, type: record.data.includes(':') ? ('AAAA' as const) : ('A' as const) }));
    return encode({ id, questions, answers, type: 'response', flags: known.length > 0 ? 0 : NXDOMAIN });
  };
  const udp = createSocket(at.address.includes(':') ? 'udp6' : 'udp4').on('error', () => {});
  udp.on('message', (query, from) => udp.send(answer(query), from.port, from.address));
  await once(udp.bind(at.port, at.address), 'listening');
  const closeTcp = await listenAt(
    createServer((socket) =>
      socket.once('data', (query) => {
        const reply = answer(query.subarray(2));
        socket.end(Buffer.concat([Buffer.of(reply.length >> 8, reply.length & 0xff), reply]));
      }),
    ),
    at,
  );
  return () => Promise.all([closeTcp(), new Promise<void>((resolve) => udp.close(resolve))]);
}

/** One agent's place in the cluster. */
export interface Seat {
  node: string;
  variant: Variant;
  zone: string;
  pod: string;
  addresses: string[];
  echoPort: number;
  httpPort: number;
  ready?: boolean;
  terminating?: boolean;
}

/** A peer that costs no process: the real echo responder, and HTTP routes that a test can replace. */
export class Peer {
  leaving = false;
  note = encodeNote({ redirectWorks: false, causeCode: 0, reach: [] });
  readonly requests: { url: string; authorization: string | undefined }[] = [];
  serve: RequestListener = ({ url }, response) => {
    if (url === '/v1/summary') response.end(this.says({ status: 'ok' }));
    else response.writeHead(404).end();
  };
  readonly seat: Seat;
  readonly #closers: Close[] = [];

  constructor(seat: Seat) {
    this.seat = seat;
  }

  /** The body of an answer to another agent. */
  says(message: object): string {
    return JSON.stringify(envelope(this.seat, message));
  }

  async start({ echo = true, http = true } = {}): Promise<this> {
    const { addresses, echoPort, httpPort } = this.seat;
    if (echo)
      this.#closers.push(
        (
          await startEchoResponder({
            news: () => 0,
            addresses,
            port: echoPort,
            identity: this.seat,
            payload: () => this,
            onProbed() {},
          })
        ).close,
      );
    for (const address of http ? addresses : []) {
      this.#closers.push(
        await listenAt(
          createHttpServer((request, response) => {
            this.requests.push({ url: request.url!, authorization: request.headers.authorization });
            this.serve(request, response);
          }),
          { address, port: httpPort },
        ),
      );
    }
    return this;
  }

  async stop(): Promise<void> {
    await Promise.all(this.#closers.splice(0).map((close) => close()));
  }
}
