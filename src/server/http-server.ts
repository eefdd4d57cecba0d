import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer, type Socket } from 'node:net';
import type { Endpoint } from '../model/address.ts';
import { messageOf } from '../util/errors.ts';
import type { AgentApi } from '../model/agent-api.ts';
import { CHALLENGE_HEADER, SIGNATURE_HEADER, SIGNATURE_PARAMETER } from '../net/signature.ts';
import { plain } from '../util/text.ts';
import { Callers } from './callers.ts';
import { compressed } from './http-gzip.ts';
import { HttpConnections, HTTP_LIMITS, RateLimit } from './http-limits.ts';
import { OneRequest } from './http-one-request.ts';
import { type Answer, formatFor, type HttpRoute, ROUTES, text } from './http-routes.ts';
import { carriesToken } from './http-token.ts';
import { type Listeners, listenOnEach, type Binding, type Listener } from './listen.ts';
import { publicApi } from './public-view.ts';

export interface HttpOptions extends Binding {
  api: AgentApi;
  /** Asked for each request, as it may rotate. Whoever has it may see everything. */
  token: () => string | undefined;
  /** By default, only the private ranges. */
  callers?: Callers;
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

const RESTRICTED = text(
  `This is only for agents, callers on the node itself, and users with rights in pathprobe's namespace.
To get a recording, run "kubectl pathprobe record". For any such route, ask localhost on the node, or through "kubectl port-forward".
`,
  403,
);

interface Call {
  request: IncomingMessage;
  socket: Socket;
  source: string;
  route: HttpRoute | undefined;
  query: URLSearchParams;
  signature: ReturnType<Callers['signature']>;
}

function callOf(request: IncomingMessage, socket: Socket, source: string, callers: Callers): Call {
  const [path = '', search] = (request.url ?? '/').split('?', 2);
  const query = new URLSearchParams(search);
  const offered = request.headers[SIGNATURE_HEADER]?.toString() ?? query.get(SIGNATURE_PARAMETER) ?? undefined;
  const route = ROUTES.get(path.length > 1 && path.endsWith('/') ? path.slice(0, -1) : path);
  const signature = callers.signature(offered, socket.localAddress ?? '', path);
  return { request, socket, source, route, query, signature };
}

/** What a caller from an unknown address is answered for. */
function isWelcome({ request, source, route, signature }: Call, callers: Callers): boolean {
  if (signature !== 'none') return true;
  if (route?.audience === 'prometheus') return callers.mayScrape(source);
  // A kubelet may probe a pod from any address of its node, and restarts an agent that does not answer.
  return route?.audience === 'health' && request.headers['user-agent']?.startsWith('kube-probe/') === true;
}

export async function startHttpServer(options: HttpOptions): Promise<Listeners> {
  const { api, token, callers = new Callers() } = options;
  const publicView = publicApi(api);
  // A stranger must be heard out, since its request may be signed, but takes no room from the others.
  const [known, strangers] = [new HttpConnections(), new HttpConnections()];
  const requests = new RateLimit(HTTP_LIMITS.requests);

  async function answer({ request, socket, source, route, query, signature }: Call): Promise<Answer> {
    const { method, headers } = request;
    if (method !== 'GET' && method !== 'HEAD') return NOT_ALLOWED;
    if (headers['transfer-encoding'] !== undefined || Number(headers['content-length'] ?? 0) > 0) return NO_BODIES;
    if (!route) return NOT_FOUND;
    const format = formatFor(headers.accept);
    if (route.audience === 'health') return route.answer(publicView, format, query);
    // The token and the signature come first, so that others behind the same NAT cannot use up their holder's rate.
    const expected = token();
    if (expected !== undefined && !carriesToken(headers, expected)) return NEEDS_TOKEN;
    if (!requests.allow(`${route.audience} ${signature} ${source}`)) return TOO_MANY;
    if (route.audience === 'prometheus')
      return compressed(await route.answer(publicView, format, query), headers['accept-encoding']);
    const isTrusted =
      signature === 'valid' || expected !== undefined || (await callers.isTrustedPlace(socket, source, headers));
    // A recording is megabytes, and `record` fetches a dozen at once.
    if (isTrusted && route === ROUTES.get('/v1/recording'))
      return compressed(await route.answer(api, format, query), headers['accept-encoding']);
    if (isTrusted) return route.answer(api, format, query);
    const part =
      route.restricted || !callers.knows(source) ? RESTRICTED : await route.answer(publicView, format, query);
    if (signature !== 'stale') return part;
    return { ...part, headers: { ...part.headers, [CHALLENGE_HEADER]: callers.challenge() } };
  }

  const serve = (request: IncomingMessage, response: ServerResponse): void => {
    const stream = request.socket;
    if (!(stream instanceof OneRequest)) return;
    const source = (stream.isStranger ? strangers : known).request(stream.connection);
    if (source === undefined) return;
    const call = callOf(request, stream.connection, source, callers);
    if (stream.isStranger && !isWelcome(call, callers)) return void stream.destroy();
    stream.isStranger = false;
    void answer(call)
      .catch((error: unknown) => text(`The agent could not answer: ${plain(messageOf(error))}\n`, 500))
      .then(({ status, headers, body }) => {
        // Node would copy a string once more, to join it to the head, and a scrape of many checks is megabytes.
        const bytes = typeof body === 'string' ? Buffer.from(body) : body;
        response.writeHead(status, { ...COMMON_HEADERS, ...headers, 'content-length': bytes.length }).end(bytes);
      });
  };
  // It only parses: the listeners below hand it the connections that the limits admit.
  const http = createHttpServer({ maxHeaderSize: HTTP_LIMITS.headerBytes, requireHostHeader: false }, serve);

  const open = async ({ address: host, port }: Endpoint): Promise<Listener> => {
    const listener = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
      socket.on('error', () => {});
      const isKnown = callers.knows(socket.remoteAddress ?? '');
      if ((isKnown ? known : strangers).admit(socket)) http.emit('connection', new OneRequest(socket, !isKnown));
      else socket.resetAndDestroy();
    });
    await once(listener.listen({ host, port }), 'listening');
    // An accept fails when descriptors run out. That costs one caller its answer, and the listener goes on.
    listener.on('error', () => {});
    return { close: () => new Promise((resolve) => listener.close(() => resolve())) };
  };
  return listenOnEach(options, 'httpPort', open, () => {
    known.dropAll();
    strangers.dropAll();
  });
}
