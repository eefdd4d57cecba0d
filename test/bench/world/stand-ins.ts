// A process of its own that answers for everything but the API server and the real agents.
import { createSocket } from 'node:dgram';
import { existsSync, readFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { AUTHORITATIVE_ANSWER, decode, encode } from 'dns-packet';
import { encodeNote } from '../../../src/peers/note.ts';
import { VARIANTS } from '../../../src/model/terms.ts';
import { decodeRequest, encodeReply } from '../../../src/net/echo-message.ts';
import { heartbeatReply, isHeartbeat } from '../../../src/net/heartbeat.ts';
import { addressOf, API_VIP, DNS_REPLICAS, DNS_VIP, identityAt, MOST_NODES, PORTS, WEB } from './addresses.ts';

type Answer = (request: Buffer, address: string) => Buffer | undefined;

const dir = process.argv[2]!;
const payload = { leaving: false, note: encodeNote({ redirectWorks: false, causeCode: 0, reach: [] }) };
const ignore = (): void => {};

const echo: Answer = (bytes, address) => {
  if (isHeartbeat(bytes)) return heartbeatReply(bytes, 0);
  const request = decodeRequest(bytes);
  return request && encodeReply(request, identityAt(address), payload);
};

/** The agents check the address of the newest Service. All other names lead to the API. */
function addressNamed(name: string): string {
  const file = join(dir, 'names', `${name}.txt`);
  return existsSync(file) ? readFileSync(file, 'utf8') : API_VIP;
}

const dns: Answer = (query) => {
  const { id, questions = [] } = decode(query);
  return encode({
    id,
    questions,
    type: 'response',
    flags: AUTHORITATIVE_ANSWER,
    answers: questions.map(({ name }) => ({ type: 'A', name, ttl: 5, data: addressNamed(name) })),
  });
};

const dnsOverTcp: Answer = (query, address) => {
  const reply = dns(query.subarray(2), address)!;
  return Buffer.concat([Buffer.of(reply.length >> 8, reply.length & 0xff), reply]);
};

/** Requests are far smaller than a packet, so each comes whole. */
function serveTcp(port: number, answer: Answer): void {
  createServer((socket: Socket) => {
    const address = socket.localAddress;
    socket.on('error', ignore).once('data', (request) => socket.end((address && answer(request, address)) || ''));
  }).listen({ host: '0.0.0.0', port, backlog: 4096 });
}

/** One socket for each address, or the reply would come from another. */
function serveUdp(address: string, port: number, answer: Answer): void {
  const socket = createSocket('udp4').on('message', (request, from) => {
    const reply = answer(request, address);
    if (reply) socket.send(reply, from.port, from.address, ignore);
  });
  socket.bind(port, address);
}

const tls = { cert: readFileSync(join(dir, 'ca.crt')), key: readFileSync(join(dir, 'api.key')), ecdhCurve: 'X25519' };

serveTcp(PORTS.echo, echo);
serveTcp(53, dnsOverTcp);
serveTcp(PORTS.sink, () => undefined);
for (const address of [DNS_VIP, ...DNS_REPLICAS]) serveUdp(address, 53, dns);
for (let index = 0; index < MOST_NODES; index++)
  for (const variant of VARIANTS) serveUdp(addressOf(index, variant), PORTS.echo, echo);
createHttpServer((_, response) => response.end('ok')).listen(PORTS.web, WEB);
createHttpsServer(tls, (_, response) => response.end('ok')).listen(PORTS.webTls, WEB);
createHttpsServer(tls, (_, response) =>
  response.writeHead(500).end('[-]etcd failed: reason withheld\nreadyz check failed\n'),
).listen(PORTS.sickApi, WEB, () => console.log('ready'));
