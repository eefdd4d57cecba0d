import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer } from 'node:net';
import type { Endpoint } from '../model/address.ts';
import { messageOf } from '../util/errors.ts';
import type { AgentApi } from '../model/agent-api.ts';
import { plain } from '../util/text.ts';
import { compressed } from './http-gzip.ts';
import { HttpConnections, HTTP_LIMITS, RateLimit } from './http-limits.ts';
import { OneRequest } from './http-one-request.ts';
import { type Answer, formatFor, ROUTES, text } from './http-routes.ts';
import { carriesToken } from './http-token.ts';
import { type Listeners, listenOnEach, type Binding, type Listener } from './listen.ts';

export interface HttpOptions extends Binding {
  api: AgentApi;
  /** Asked for each request, as it may rotate. `undefined` leaves the routes open. */
  token: () => string | undefined;
}

const COMMON_HEADERS = {
  connection: 'close',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  vary: 'Accept',
};

const NOT_FOUND = text(
  'Not found. Try /, /cluster, /node?name=NODE, /history, /cluster/history, /verdict, /metrics, /v1/report or /v1/cluster.\n',
  404,
);
const NOT_ALLOWED = text('Only GET and HEAD are allowed.\n', 405, { allow: 'GET, HEAD' });
const NO_BODIES = text('A request may not have a body.\n', 413);
const TOO_MANY = text(`Too many requests: the limit is ${HTTP_LIMITS.requests.perSecond} a second.\n`, 429, {
  'retry-after': '1',
});
const NEEDS_TOKEN = text(
  'This agent needs its token, as "Authorization: Bearer TOKEN" or "X-Pathprobe-Token: TOKEN".\n',
  401,
  { 'www-authenticate': 'Basic realm="pathprobe: any name, and the token as password"' },
);

async function answer(
  request: IncomingMessage,
  source: string,
  requests: RateLimit,
  { api, token }: HttpOptions,
): Promise<Answer> {
  const { method, headers, url = '/' } = request;
  if (method !== 'GET' && method !== 'HEAD') return NOT_ALLOWED;
  if (headers['transfer-encoding'] !== undefined || Number(headers['content-length'] ?? 0) > 0) return NO_BODIES;
  const [path = '', query] = url.split('?', 2);
  const route = ROUTES.get(path.length > 1 && path.endsWith('/') ? path.slice(0, -1) : path);
  if (!route) return NOT_FOUND;
  if (route.audience !== 'health') {
    // The token comes first, so that strangers behind the same NAT cannot use up its holder's rate.
    const expected = token();
    if (expected !== undefined && !carriesToken(headers, expected)) return NEEDS_TOKEN;
    if (!requests.allow(`${route.audience} ${source}`)) return TOO_MANY;
  }
  const whole = await route.answer(api, formatFor(headers.accept), new URLSearchParams(query));
  return route.audience === 'prometheus' ? compressed(whole, headers['accept-encoding']) : whole;
}

export async function startHttpServer(options: HttpOptions): Promise<Listeners> {
  const connections = new HttpConnections();
  const requests = new RateLimit(HTTP_LIMITS.requests);

  const serve = (request: IncomingMessage, response: ServerResponse): void => {
    const source = request.socket instanceof OneRequest ? connections.request(request.socket.connection) : undefined;
    if (source === undefined) return;
    void answer(request, source, requests, options)
      .catch((error: unknown) => text(`The agent could not answer: ${plain(messageOf(error))}\n`, 500))
      .then(({ status, headers, body }) => {
        response
          .writeHead(status, { ...COMMON_HEADERS, ...headers, 'content-length': Buffer.byteLength(body) })
          .end(body);
      });
  };
  // It only parses: the listeners below hand it the connections that the limits admit.
  const http = createHttpServer({ maxHeaderSize: HTTP_LIMITS.headerBytes, requireHostHeader: false }, serve);

  const open = async ({ address: host, port }: Endpoint): Promise<Listener> => {
    const listener = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      socket.on('error', () => {});
      if (connections.admit(socket)) http.emit('connection', new OneRequest(socket));
      else socket.resetAndDestroy();
    });
    await once(listener.listen({ host, port }), 'listening');
    // An accept fails when descriptors run out. That costs one caller its answer, and the listener goes on.
    listener.on('error', () => {});
    return { close: () => new Promise((resolve) => listener.close(() => resolve())) };
  };
  return listenOnEach(options, 'httpPort', open, () => connections.dropAll());
}
