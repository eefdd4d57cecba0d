import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Endpoint } from '../model/address.ts';
import type { EchoPayload, Identity } from '../model/check.ts';
import {
  decodeRequest,
  type EchoRequest,
  encodeReply,
  messageLength,
  passIn,
  reportRoom,
  REQUEST_BYTES,
  udpHeaderBytes,
} from '../net/echo-message.ts';
import { heartbeatReply, isHeartbeat } from '../net/heartbeat.ts';
import { pathMtu } from '../net/socket-options.ts';
import { udpSocketFor } from '../net/udp.ts';
import { Callers } from './callers.ts';
import { EchoConnections, ECHO_LIMITS, SourceRates } from './echo-limits.ts';
import { Streams } from './echo-streams.ts';
import { listenOnEach, type Listeners, type Binding, type Listener } from './listen.ts';

export interface EchoResponderOptions extends Binding {
  identity: Identity;
  /** `reportRoom` is the bytes that a report may take: 0 when none is asked for. A longer one is left out. */
  payload(reportRoom: number): EchoPayload;
  /** For the replies to heartbeats. */
  news(): number;
  /** Called for each request that is answered. */
  onProbed(): void;
  /** Called when another agent, and not just anybody, asks for a report. */
  onAgentAsks?(): void;
  /** By default, only the private ranges. */
  callers?: Callers;
}

type Answer = (request: EchoRequest, responderId?: number) => Buffer;
type Close = () => Promise<unknown>;

/** Errors on a listening socket (a failed accept, a failed send) concern one request, and pass. */
const ignore = (): void => undefined;

interface Admission {
  knows(source: string): boolean;
  hasPass(message: Buffer): boolean;
  /** Told of each request that is admitted. */
  noteRequest(request: EchoRequest, message: Buffer, source: string): void;
}

interface TcpLimits {
  rates: SourceRates;
  /** A stranger must be heard out, since it may have a pass, but takes no room from the others. */
  connections: Record<'known' | 'strangers', EchoConnections>;
  streams: Streams;
}

function serveConnection(socket: Socket, answer: Answer, admission: Admission, limits: TcpLimits): void {
  // Absent when the peer has already reset the connection.
  const source = socket.remoteAddress;
  if (!source || !limits.rates.admit(source)) return void socket.destroy();
  const isKnown = admission.knows(source);
  const { streams } = limits;
  const connections = limits.connections[isKnown ? 'known' : 'strangers'];
  if (!connections.admit(socket, source)) return void socket.destroy();
  const drop = (): void => connections.drop(socket);
  let received: Buffer | undefined;
  const read = (chunk: Buffer): void => {
    received = received ? Buffer.concat([received, chunk]) : chunk;
    const length = messageLength(received, 'request');
    if (length === 'incomplete') return;
    const request = length === 'garbage' ? undefined : decodeRequest(received.subarray(0, length));
    if (!request || !(isKnown || admission.hasPass(received))) return drop();
    admission.noteRequest(request, received, source);
    socket.off('data', read);
    if (request.stream && streams.serve(socket, source, request.stream)) {
      connections.release(socket);
      socket.setNoDelay(true).write(answer(request, streams.responderId));
      return;
    }
    // Closing now saves waking for the peer's reset, which then clears this side's TIME_WAIT too.
    // Closing within the write's own callback would make Node build an error, with its stack.
    socket.write(answer(request), () => process.nextTick(drop));
  };
  socket.on('data', read).on('end', drop).on('error', drop);
}

async function listenTcp({ address, port }: Endpoint, serve: (socket: Socket) => void): Promise<Close> {
  const server = createServer({ allowHalfOpen: true }, serve);
  server
    .on('error', ignore)
    .listen({ host: address, port, backlog: ECHO_LIMITS.backlog, ipv6Only: address.includes(':') });
  await once(server, 'listening');
  return () => new Promise((resolve) => server.close(resolve));
}

/** The way back can have a smaller MTU than the way here, and some networks drop fragments. */
function withinPathMtu(request: EchoRequest, to: Endpoint, source: string): EchoRequest {
  const mtu = request.noFragments && pathMtu(to, source);
  if (!mtu) return request;
  return { ...request, size: Math.min(request.size, Math.max(REQUEST_BYTES, mtu - udpHeaderBytes(source))) };
}

async function listenUdp(
  { address, port }: Endpoint,
  answer: Answer,
  news: () => number,
  admission: Admission,
  rates: SourceRates,
): Promise<Close> {
  const socket = udpSocketFor(address);
  const close = (): Promise<void> => new Promise((resolve) => socket.close(resolve));
  socket.on('error', ignore).on('message', (packet, from) => {
    const request = decodeRequest(packet);
    // Node throws on a send to port 0, which a forged packet can name. A full queue would only grow.
    if (from.port === 0 || socket.getSendQueueCount() > 0) return;
    if (!(request || isHeartbeat(packet)) || !rates.admit(from.address)) return;
    if (!admission.knows(from.address) && !(request && admission.hasPass(packet))) return;
    if (request) admission.noteRequest(request, packet, from.address);
    const reply = request ? answer(withinPathMtu(request, from, address)) : heartbeatReply(packet, news());
    socket.send(reply, from.port, from.address);
  });
  try {
    const listening = once(socket, 'listening');
    socket.bind(port, address);
    await listening;
    socket.setRecvBufferSize(ECHO_LIMITS.receiveBufferBytes);
  } catch (error) {
    await close();
    throw error;
  }
  return close;
}

/** Answers echoes over TCP and UDP on exactly these addresses, leaving out those that this host does not have. */
export async function startEchoResponder(options: EchoResponderOptions): Promise<Listeners> {
  const { identity, callers = new Callers() } = options;
  const admission: Admission = {
    knows: (source) => callers.knows(source),
    hasPass: (message) => callers.isEchoPass(passIn(message), identity),
    noteRequest({ askForReport }, message, source) {
      if (askForReport && (this.hasPass(message) || callers.isListedAgent(source))) options.onAgentAsks?.();
    },
  };
  const answer: Answer = (request, responderId) => {
    options.onProbed();
    return encodeReply(request, identity, options.payload(reportRoom(request, identity.node)), responderId);
  };
  const news = (): number => {
    options.onProbed();
    return options.news();
  };
  const connections = { known: new EchoConnections(), strangers: new EchoConnections() };
  const tcpLimits = { rates: new SourceRates(), connections, streams: new Streams() };
  const udpRates = new SourceRates();
  const open = async (endpoint: Endpoint): Promise<Listener> => {
    const closeTcp = await listenTcp(endpoint, (socket) => serveConnection(socket, answer, admission, tcpLimits));
    try {
      const closeUdp = await listenUdp(endpoint, answer, news, admission, udpRates);
      return { close: async () => void (await Promise.all([closeTcp(), closeUdp()])) };
    } catch (error) {
      await closeTcp();
      throw error;
    }
  };
  return listenOnEach(options, 'echoPort', open, () => {
    connections.known.dropAll();
    connections.strangers.dropAll();
    tcpLimits.streams.dropAll();
  });
}
