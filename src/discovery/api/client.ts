import { gunzipSync } from 'node:zlib';
import { hostPort } from '../../model/address.ts';
import type { ApiCredentials } from '../../model/inventory.ts';
import { type HttpHeaders, USER_AGENT } from '../../net/http.ts';
import { ApiConnection, type Exchange } from './connection.ts';
import { ConnectError, MalformedError, StatusError, statusOf } from './errors.ts';
import type { Servers } from './servers.ts';
import { type WatchEvent, watchStream } from './watch-stream.ts';

export interface Query {
  path: string;
  params?: Record<string, string | number | undefined>;
  /** For a list or a watch: only each item's metadata. */
  metadataOnly?: boolean;
}

/** PATCH is a strategic merge. POST and PUT fail with 409 if another agent was quicker. */
export interface Write {
  method: 'POST' | 'PUT' | 'PATCH';
  path: string;
  body: object;
}

/** One backend in three may drop connects, so the first tries are short. The last allows for a slow link. */
const CONNECT_TRIES_MS = [900, 900, 2500];
/** The wait for an answer grows while requests fail: the server may be slow, not dead. */
const HEAD_MS = 4000;
const MOST_HEAD_MS = 20_000;
const BODY_MS = 30_000;
/** How long after its `timeoutSeconds` a watch that has not ended counts as dead. */
const WATCH_SLACK_MS = 5000;
const MAX_BODY_BYTES = 16 * 1024 * 1024;
const MAX_RETRY_AFTER_S = 300;
const MAX_IDLE = 2;
const CREATED = 201;

function accepted({ metadataOnly, params }: Query): string {
  const kind = params?.['watch'] ? 'PartialObjectMetadata' : 'PartialObjectMetadataList';
  return metadataOnly ? `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json` : 'application/json';
}

function target({ path, params = {} }: Query): string {
  const pairs = Object.entries(params).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${encodeURIComponent(value)}`,
  );
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

function decode(chunks: Buffer[], headers: HttpHeaders): unknown {
  try {
    const body = Buffer.concat(chunks);
    const text = headers['content-encoding'] === 'gzip' ? gunzipSync(body, { maxOutputLength: MAX_BODY_BYTES }) : body;
    return JSON.parse(text.toString('utf8'));
  } catch {
    throw new MalformedError('the answer is not JSON');
  }
}

export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal.addEventListener('abort', end);
  });
}

/** A client of the Kubernetes API. It repeats only connects; what else to try again, and when, is up to the caller. */
export class ApiClient {
  readonly #servers: Servers;
  readonly #credentials: ApiCredentials;
  /** Last in, first out: a watch then runs on the server that has just answered its list. */
  #idle: ApiConnection[] = [];
  #quietUntil = 0;
  #headMs = HEAD_MS;

  constructor(servers: Servers, credentials: ApiCredentials) {
    this.#servers = servers;
    this.#credentials = credentials;
  }

  async get(query: Query, signal: AbortSignal): Promise<unknown> {
    const chunks: Buffer[] = [];
    let size = 0;
    let head: HttpHeaders = {};
    await this.#send(query, { 'accept-encoding': 'gzip' }, BODY_MS, signal, (headers) => {
      head = headers;
      return (chunk) => {
        size += chunk.length;
        if (size > MAX_BODY_BYTES) throw new MalformedError(`the answer is larger than ${MAX_BODY_BYTES} bytes`);
        chunks.push(chunk);
      };
    });
    return decode(chunks, head);
  }

  async write(write: Write, signal: AbortSignal): Promise<void> {
    const type = write.method === 'PATCH' ? 'application/strategic-merge-patch+json' : 'application/json';
    await this.#send(write, { 'content-type': type }, BODY_MS, signal, () => () => {});
  }

  /** Resolves when the server ends the watch in good order. */
  async watch(
    query: Query,
    seconds: number,
    signal: AbortSignal,
    on: { open(): void; event(event: WatchEvent): void },
  ): Promise<void> {
    const stream = watchStream((event) => on.event(event));
    const params = { ...query.params, watch: 'true', allowWatchBookmarks: 'true', timeoutSeconds: seconds };
    await this.#send({ ...query, params }, {}, seconds * 1000 + WATCH_SLACK_MS, signal, () => {
      on.open();
      return (chunk) => stream.push(chunk);
    });
    stream.end();
  }

  /** Requests that are under way end through their signals. */
  closeIdle(): void {
    for (const connection of this.#idle.splice(0)) connection.close();
  }

  async #send(
    query: Query & Partial<Write>,
    headers: Record<string, string>,
    endMs: number,
    signal: AbortSignal,
    onBody: (headers: HttpHeaders) => (chunk: Buffer) => void,
  ): Promise<void> {
    while (performance.now() < this.#quietUntil && !signal.aborted) {
      await pause((this.#quietUntil - performance.now()) * (1 + Math.random() / 4) + 1, signal);
    }
    for (const [attempt, connectMs] of CONNECT_TRIES_MS.entries()) {
      const token = this.#credentials.token();
      try {
        return await this.#exchange(
          {
            method: query.method ?? 'GET',
            path: target(query),
            body: query.body && JSON.stringify(query.body),
            headers: {
              ...headers,
              accept: accepted(query),
              'user-agent': USER_AGENT,
              authorization: token && `Bearer ${token}`,
            },
            signal,
            connectMs,
            endMs,
            headMs: this.#headMs,
          },
          onBody,
        );
      } catch (error) {
        if (!(error instanceof ConnectError) || attempt === CONNECT_TRIES_MS.length - 1) throw error;
      }
    }
  }

  async #exchange(
    exchange: Omit<Exchange, 'onHead'>,
    onBody: (headers: HttpHeaders) => (chunk: Buffer) => void,
  ): Promise<void> {
    const server = this.#servers.pick();
    if (this.#idle.some((idle) => hostPort(idle.server) !== hostPort(server))) this.closeIdle();
    const connection = this.#idle.pop() ?? new ApiConnection(server, this.#credentials);
    const started = performance.now();
    let status = 0;
    try {
      await connection.send({
        ...exchange,
        onHead: (code, headers) => {
          status = code === CREATED ? 200 : code;
          if (performance.now() - started < HEAD_MS / 2) this.#headMs = HEAD_MS;
          if (status === 200) return onBody(headers);
          this.#honourRetryAfter(headers['retry-after']);
          // These say nothing against the server, so the connection is worth keeping.
          if ([403, 404, 409, 410].includes(code)) return () => {};
          throw new StatusError(code);
        },
      });
    } catch (error) {
      if (!exchange.signal.aborted && (status !== 200 || statusOf(error) === undefined) && status !== 429) {
        this.#servers.failed(server);
        this.closeIdle();
        if (performance.now() - started >= exchange.headMs && status === 0)
          this.#headMs = Math.min(exchange.headMs * 1.5, MOST_HEAD_MS);
      }
      throw error;
    }
    if (exchange.signal.aborted) connection.close();
    else if (this.#idle.push(connection) > MAX_IDLE) this.#idle.shift()?.close();
    if (status !== 200) throw new StatusError(status);
  }

  /** A server that sheds load means all of this agent's requests, not only the one that it refused. */
  #honourRetryAfter(retryAfter: HttpHeaders[string]): void {
    const seconds = Math.min(Number(retryAfter), MAX_RETRY_AFTER_S);
    if (seconds > 0) this.#quietUntil = Math.max(this.#quietUntil, performance.now() + seconds * 1000);
  }
}
