import type { Socket } from 'node:net';
import { TokenBucket } from '../engine/schedule/token-bucket.ts';

export const HTTP_LIMITS = {
  headerBytes: 16 * 1024,
  /** To send the request, from the connect. */
  requestMs: 5000,
  /** To be answered and read the answer, from the request. */
  answerMs: 20_000,
  connectionsPerSource: 64,
  connections: 256,
  /** For each source, and apart for `/metrics`, the routes between agents and those for people. */
  requests: { perSecond: 20, burst: 100 },
  /** For each source. Past it, a connection is reset unread. */
  connects: { perSecond: 300, burst: 1000 },
  /** Sources whose rates are remembered. */
  sources: 2048,
} as const;

/** A token bucket for each key. */
export class RateLimit {
  readonly #rate: { perSecond: number; burst: number };
  readonly #buckets = new Map<string, TokenBucket>();

  constructor(rate: { perSecond: number; burst: number }) {
    this.#rate = rate;
  }

  allow(key: string): boolean {
    const bucket = this.#buckets.get(key) ?? new TokenBucket(this.#rate);
    // Set anew, so that the first key is always the one least recently seen.
    this.#buckets.delete(key);
    this.#buckets.set(key, bucket);
    if (this.#buckets.size > HTTP_LIMITS.sources) this.#buckets.delete(this.#buckets.keys().next().value ?? '');
    if (!bucket.has(performance.now())) return false;
    bucket.take();
    return true;
  }
}

interface Connection {
  source: string;
  answering: boolean;
  deadline: NodeJS.Timeout;
}

/**
 * The open connections. When there are too many, an old one of the greediest source goes: refusing the
 * newcomer instead would let whoever holds connections open keep the kubelet out.
 */
export class HttpConnections {
  readonly #open = new Map<Socket, Connection>();
  readonly #bySource = new Map<string, Set<Socket>>();
  readonly #connects = new RateLimit(HTTP_LIMITS.connects);

  admit(socket: Socket): boolean {
    const source = socket.remoteAddress;
    if (source === undefined || !this.#connects.allow(source)) return false;
    const own = this.#bySource.get(source) ?? new Set();
    if (own.size >= HTTP_LIMITS.connectionsPerSource) this.#evict(own);
    else if (this.#open.size >= HTTP_LIMITS.connections)
      this.#evict([...this.#bySource.values()].reduce((a, b) => (b.size > a.size ? b : a)));

    this.#bySource.set(source, own.add(socket));
    this.#open.set(socket, { source, answering: false, deadline: this.#dropAfter(socket, HTTP_LIMITS.requestMs) });
    socket.once('close', () => this.#drop(socket));
    return true;
  }

  /** Notes that its request has come. Gives its source, unless it has been dropped. */
  request(socket: Socket): string | undefined {
    const connection = this.#open.get(socket);
    if (!connection) return undefined;
    connection.answering = true;
    clearTimeout(connection.deadline);
    connection.deadline = this.#dropAfter(socket, HTTP_LIMITS.answerMs);
    return connection.source;
  }

  dropAll(): void {
    for (const socket of this.#open.keys()) this.#drop(socket);
  }

  #dropAfter(socket: Socket, ms: number): NodeJS.Timeout {
    // After a stall of our own the request may be waiting unread: let I/O run first.
    const deadline = setTimeout(
      () =>
        setImmediate(() => {
          if (this.#open.get(socket)?.deadline === deadline) this.#drop(socket);
        }),
      ms,
    );
    return deadline;
  }

  #evict(sockets: Set<Socket>): void {
    const oldestFirst = [...sockets];
    const victim = oldestFirst.find((socket) => !this.#open.get(socket)?.answering) ?? oldestFirst[0];
    if (victim) this.#drop(victim);
  }

  #drop(socket: Socket): void {
    const connection = this.#open.get(socket);
    if (!connection) return;
    clearTimeout(connection.deadline);
    this.#open.delete(socket);
    const own = this.#bySource.get(connection.source);
    own?.delete(socket);
    if (own?.size === 0) this.#bySource.delete(connection.source);
    socket.destroy();
  }
}
