// The one HTTP client. undici speaks the protocol over sockets that are opened here or by the caller, so it never
// resolves a name, resumes a TLS session or follows a redirect.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { PassThrough } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { Client, errors } from 'undici';
import { type Endpoint, hostPort } from '../model/address.ts';
import type { HttpMethod } from '../model/settings.ts';
import { codeOf } from '../util/errors.ts';
import { VERSION } from '../util/version.ts';
import { skipContinue, withoutGracefulGoAway } from './http-filters.ts';
import { abort } from './tcp.ts';
import { connectTls, type TlsTrust } from './tls.ts';

export const USER_AGENT = `pathprobe/${VERSION}`;
export const SPEAKS_ONLY_HTTP2 = 'the server speaks only HTTP/2';
const NOT_HTTP = 'the answer is not valid HTTP';

export type HttpHeaders = Record<string, string | string[] | undefined>;

export interface HttpRequest {
  /** GET, unless given. */
  method?: HttpMethod;
  path: string;
  /** By their names in lower case. */
  headers: HttpHeaders & { host: string };
  body?: string;
}

/** An exception from any of these ends the request, which then rejects with it. */
export interface HttpHandler {
  onSend?(): void;
  onHead(status: number, headers: HttpHeaders): void;
  onData(chunk: Buffer): void;
  /** The response is whole. It is called only if the socket has not begun to close, and so can still be reset. */
  onEnd?(): void;
}

/** What the server sent is not HTTP that can be used. */
export class HttpParseError extends Error {}

/** The server closed the connection in good order, but before the response was whole. */
export class HttpClosedError extends Error {
  readonly code = 'ECONNRESET';
}

/** Whether the parser stumbled on the SETTINGS or GOAWAY frame with which an HTTP/2 server opens. */
const metHttp2 = ({ data = '' }: Error & { data?: string }): boolean =>
  data.startsWith('\0\0') && ['\x04', '\x07'].includes(data.charAt(3));

/** The socket's own error, if it has one, since undici reports a reset in mid-body as a short body. */
function socketError(socket: Socket | undefined): Error | undefined {
  return socket?.errored && 'syscall' in socket.errored ? socket.errored : undefined;
}

function translate(error: Error, hasEnded: boolean, hasHead: boolean): Error {
  if (error instanceof errors.HeadersOverflowError) return new HttpParseError('the response headers are too long');
  if (codeOf(error) === 'ERR_HTTP2_ERROR') return new HttpParseError('the answer is not valid HTTP/2');
  const isUnparsed =
    error instanceof errors.HTTPParserError || error instanceof errors.ResponseContentLengthMismatchError;
  if (isUnparsed && !hasEnded) return new HttpParseError(metHttp2(error) ? SPEAKS_ONLY_HTTP2 : NOT_HTTP);
  const isClosed = isUnparsed || error instanceof errors.SocketError || error instanceof errors.InformationalError;
  return isClosed ? new HttpClosedError(hasHead ? 'aborted' : 'socket hang up') : error;
}

interface ConnectionOptions {
  keepAliveMs?: number;
  http2?: boolean;
  /** For the scheme of an HTTP/2 request. */
  secure?: boolean;
}

/** Made once, since a stack trace for each probe would be costly. */
const CLOSED = new Error('the connection was closed');

/** One connection to a server, for one request at a time. It has no deadlines: they are the caller's. */
export class HttpConnection {
  readonly #client: Client;
  #socket: Socket | undefined;

  /** `dial` is called whenever a request finds no open socket. Without `keepAliveMs`, each response closes it. */
  constructor(dial: () => Promise<Socket>, { keepAliveMs, http2, secure }: ConnectionOptions = {}) {
    this.#client = new Client(secure ? 'https://unused.invalid' : 'http://unused.invalid', {
      pipelining: keepAliveMs ? 1 : 0,
      keepAliveTimeout: keepAliveMs,
      keepAliveMaxTimeout: keepAliveMs,
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: (_options, done) =>
        void dial().then(
          (socket) => {
            this.#socket = socket;
            done(null, http2 ? withoutGracefulGoAway(socket) : skipContinue(socket));
          },
          (error: Error) => {
            this.#socket = undefined;
            done(error, null);
          },
        ),
    });
  }

  /** Resolves at the end of the response. */
  send({ method = 'GET', path, headers, body }: HttpRequest, handler: HttpHandler): Promise<void> {
    return new Promise((resolve, reject) => {
      let status = 0;
      let missingBytes = 0;
      const fail = (error: Error): void =>
        reject(socketError(this.#socket) ?? translate(error, this.#socket?.readableEnded ?? false, status > 0));
      this.#client.dispatch(
        { method, path, headers, body },
        {
          onRequestStart: () => handler.onSend?.(),
          onResponseStart: (_controller, code, received) => {
            if (code < 100) throw new HttpParseError(NOT_HTTP);
            if (code < 200) return;
            status = code;
            handler.onHead(status, received);
            // These have no body, whatever length they state. undici holds them to it.
            if (status === 204 || status === 304) resolve();
            else if (method !== 'HEAD') missingBytes = Number(received['content-length'] ?? 0);
          },
          onResponseData: (_controller, chunk) => {
            missingBytes -= chunk.length;
            handler.onData(chunk);
          },
          // undici also ends a response that a reset has cut off.
          onResponseEnd: () => {
            if (missingBytes > 0 || socketError(this.#socket)) return fail(new errors.SocketError('closed'));
            resolve();
            if (this.#socket?.writable) handler.onEnd?.();
          },
          onResponseError: (_controller, error) => fail(error),
        },
      );
    });
  }

  /** For good. A request that is under way rejects. */
  close(): void {
    this.#client.destroy(CLOSED, () => {});
  }
}

/** One request on a socket that is connected. To end it early, destroy the socket. */
export async function requestOn(
  socket: Socket,
  request: HttpRequest,
  handler: HttpHandler,
  http2 = false,
): Promise<void> {
  let dials = 0;
  // undici would send a request again that an HTTP/2 server has dropped.
  const dial = (): Promise<Socket> =>
    dials++ === 0 ? Promise.resolve(socket) : Promise.reject(new HttpClosedError('socket hang up'));
  const connection = new HttpConnection(dial, { http2, secure: socket instanceof TLSSocket });
  try {
    await connection.send(request, handler);
  } finally {
    connection.close();
  }
}

/** undici compiles its parser at its first request. This one is read back as its own answer, and so fails at once. */
export const loadParser = (): Promise<void> =>
  requestOn(new PassThrough() as never, { path: '/', headers: { host: '-' } }, { onHead() {}, onData() {} }).catch(
    () => {},
  );

export interface GetOptions {
  path: string;
  headers?: HttpHeaders;
  tls?: TlsTrust;
  signal: AbortSignal;
  maxBytes: number;
  /** For plain TCP, to a server that does not mind: see `abort`. */
  endsWithReset?: boolean;
  /** May throw, to leave the body unread. */
  onStatus?(status: number, headers: HttpHeaders): void;
}

/** A whole response, over a connection of its own. A string names a Unix socket. */
export async function httpGet(
  server: Endpoint | string,
  options: GetOptions,
): Promise<{ status: number; body: Buffer }> {
  const { path, tls, signal, maxBytes } = options;
  signal.throwIfAborted();
  const isLocal = typeof server === 'string';
  const to = isLocal ? { path: server, signal } : { host: server.address, port: server.port, signal };
  const socket = (tls ? connectTls(to, tls) : connect(to)).on('error', () => {});
  await once(socket, tls ? 'secureConnect' : 'connect');

  const chunks: Buffer[] = [];
  let [status, bytes] = [0, 0];
  await requestOn(
    socket,
    { path, headers: { host: isLocal ? 'localhost' : hostPort(server), ...options.headers } },
    {
      onHead(code, headers) {
        status = code;
        options.onStatus?.(code, headers);
      },
      onData(chunk) {
        bytes += chunk.length;
        if (bytes > maxBytes) throw new Error(`the answer is larger than ${maxBytes} bytes`);
        chunks.push(chunk);
      },
      onEnd() {
        if (options.endsWithReset) abort(socket);
      },
    },
  );
  return { status, body: Buffer.concat(chunks) };
}

export function parseJson(body: Buffer | string): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    // The parser's message quotes the text, which may be a Secret, or our own token sent back.
    throw new Error('the answer is not JSON');
  }
}
