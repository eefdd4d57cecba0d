import { Agent, type ClientRequest, type IncomingMessage, request } from 'node:http';
import { isIP } from 'node:net';
import { connect, type TLSSocket } from 'node:tls';
import { type Endpoint, hostPort } from '../../model/address.ts';
import { codeOf } from '../../util/errors.ts';
import type { ApiCredentials } from '../../model/inventory.ts';
import { ConnectError } from './errors.ts';
import { sharedLookup } from './lookup.ts';

/** Node then probes once a second, ten times, so a peer that vanished is noticed after 25 s. */
const KEEPALIVE_MS = 15_000;
const LOOKUP_MS = 8000;
const HANDSHAKE_MS = 4000;
const IDLE_MS = 15_000;

export type Headers = Record<string, string | string[] | undefined>;

export interface Exchange {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH';
  path: string;
  body?: string;
  headers: Record<string, string>;
  signal: AbortSignal;
  connectMs: number;
  /** From the sending of the request to the head of the response, and to its end. */
  headMs: number;
  endMs: number;
  /** Returns what takes the body. Either may throw, which ends the exchange. */
  onHead(status: number, headers: Headers): (chunk: Buffer) => void;
}

/** One verified HTTP/1.1 connection to an API server, for one request at a time. It dials when it needs to. */
export class Connection {
  readonly server: Endpoint;
  readonly #credentials: ApiCredentials;
  readonly #agent = new Agent({ keepAlive: true, keepAliveMsecs: KEEPALIVE_MS, maxSockets: 1, timeout: IDLE_MS });
  #socket: TLSSocket | undefined;
  #connectMs = 0;

  constructor(server: Endpoint, credentials: ApiCredentials) {
    this.server = server;
    this.#credentials = credentials;
    this.#agent.createConnection = (_options, done) => void this.#dial((error, socket) => done?.(error, socket));
  }

  #dial(done: (error: Error | null, socket: TLSSocket) => void): void {
    const socket = connect({
      host: this.server.address,
      port: this.server.port,
      servername: this.#credentials.serverName,
      secureContext: this.#credentials.secureContext(),
      rejectUnauthorized: true,
      ALPNProtocols: ['http/1.1'],
      lookup: sharedLookup,
    });
    this.#socket = socket;
    let settled = false;
    let timer: NodeJS.Timeout | undefined;
    const allow = (ms: number, step: string): void => {
      clearTimeout(timer);
      if (!settled) timer = setTimeout(() => socket.destroy(new Error(`no answer to the ${step}`)), ms);
    };
    if (isIP(this.server.address) === 0) allow(LOOKUP_MS, 'name lookup');
    else allow(this.#connectMs, 'connect');
    const settle = (error?: Error): void => {
      if (settled) return;
      settled = true;
      clearTimeout(timer);
      if (error) done(new ConnectError(`${hostPort(this.server)}: ${codeOf(error) ?? error.message}`), socket);
      else done(null, socket);
    };
    socket
      .once('lookup', () => allow(this.#connectMs, 'connect'))
      .once('connect', () => {
        socket.setKeepAlive(true, KEEPALIVE_MS).setNoDelay(true);
        allow(HANDSHAKE_MS, 'TLS handshake');
      })
      .once('secureConnect', () => settle())
      .on('error', settle)
      .once('close', () => settle(new Error('closed during the handshake')));
  }

  /** After a rejection the connection is closed for good. */
  async send(exchange: Exchange): Promise<void> {
    const { signal } = exchange;
    let timer: NodeJS.Timeout | undefined;
    let onAbort = (): void => {};
    let sent: ClientRequest | undefined;
    this.#connectMs = exchange.connectMs;
    try {
      signal.throwIfAborted();
      await new Promise<void>((resolve, reject: (error: Error) => void) => {
        let take: ((chunk: Buffer) => void) | undefined;
        const allow = (ms: number, why: string): void => {
          clearTimeout(timer);
          timer = setTimeout(() => reject(new Error(`${hostPort(this.server)}: ${why}`)), ms);
        };
        // Handlers run from events, where an exception would end the process.
        const guarded = (step: () => void): void => {
          try {
            step();
          } catch (error) {
            take = undefined;
            reject(error as Error);
          }
        };
        onAbort = () => reject(new Error('cancelled'));
        signal.addEventListener('abort', onAbort);
        const onError = (error: Error): void =>
          reject(error instanceof ConnectError ? error : new Error(`${hostPort(this.server)}: ${error.message}`));
        const onResponse = (response: IncomingMessage): void => {
          response.on('data', (chunk: Buffer) => guarded(() => take?.(chunk)));
          response.on('end', resolve).on('error', onError);
          allow(exchange.endMs, 'the answer went silent');
          guarded(() => (take = exchange.onHead(response.statusCode ?? 0, response.headers)));
        };
        const { method, path, body } = exchange;
        const headers = { host: hostPort(this.server), ...exchange.headers };
        sent = request({ agent: this.#agent, method, path, headers }, onResponse)
          .on('socket', () => allow(exchange.headMs, 'no answer to the request'))
          .on('error', onError)
          .end(body);
      });
    } catch (error) {
      // One that still waits for a socket would be sent over the next.
      sent?.destroy();
      this.close();
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', onAbort);
    }
  }

  close(): void {
    this.#socket?.destroy();
  }
}
