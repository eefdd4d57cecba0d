import { connect, isIP, type Socket } from 'node:net';
import { checkServerIdentity, connect as connectTls, type SecureContext } from 'node:tls';
import Client from 'undici/lib/dispatcher/client.js';
import type { Endpoint } from '../model/address.ts';
import type { Failure } from '../model/check.ts';
import type { HttpMethod } from '../model/settings.ts';
import { codeOf, messageOf } from '../util/errors.ts';
import { VERSION } from '../util/version.ts';
import type { Attempt } from './attempt.ts';
import type { ProbeContext } from './context.ts';
import { failure, failureOf, isSystemError } from './failure.ts';
import { awaitConnect } from './tcp.ts';

/** A response is judged on this much of its body; the rest is not read. */
export const MAX_BODY_BYTES = 65_536;
const USER_AGENT = `pathprobe/${VERSION}`;

export interface HttpRequest {
  host: string;
  path: string;
  /** GET, unless given. */
  method?: HttpMethod;
  /** By their names in lower case. They win over the usual ones. */
  headers?: Record<string, string>;
  tls: { name: string; context: SecureContext } | undefined;
  /** With TLS, asked for only once the server is verified. */
  authorization(): string | undefined;
}

export interface HttpResponse {
  status: number;
  body: Buffer[];
  certificateExpiry: number | undefined;
}

function handshakeFailure(error: Error, name: string): Failure {
  const code = codeOf(error) ?? '';
  if (isSystemError(code)) return failureOf(error);
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return failure('tls', `the certificate is not valid for ${name}`);
  // OpenSSL's message is a line of its source code; its reason is in words.
  const words = 'reason' in error && typeof error.reason === 'string' ? error.reason : error.message;
  return failure('tls', `TLS failed: ${words.replace(/;.*/s, '')}`);
}

function responseFailure(error: Error): Failure {
  const code = codeOf(error) ?? '';
  if (code === 'UND_ERR_SOCKET' || code === 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH') {
    return failure('reset', 'connected, but closed before the response was whole');
  }
  if (code === 'UND_ERR_HEADERS_OVERFLOW') return failure('malformed', 'the response headers are too long');
  if (error.name === 'HTTPParserError') return failure('malformed', 'the answer is not valid HTTP');
  // With TLS 1.3, a server's demand for a client certificate arrives after the handshake.
  if (code.startsWith('ERR_SSL_')) return handshakeFailure(error, '');
  return isSystemError(code) ? failureOf(error) : failure('other', messageOf(error));
}

/** One request on a connection of its own. The socket is opened here, since the deadlines of undici are too coarse. */
export function exchangeHttp(
  current: Attempt,
  { address, port }: Endpoint,
  context: ProbeContext,
  request: HttpRequest,
  judge: (response: HttpResponse) => void,
): void {
  const { tls } = request;
  const response: HttpResponse = { status: 0, body: [], certificateExpiry: undefined };
  let established = false;

  awaitConnect(current, context);
  const socket = tls
    ? connectTls({
        host: address,
        port,
        servername: isIP(tls.name) ? undefined : tls.name,
        secureContext: tls.context,
        // Spelt out, or NODE_TLS_REJECT_UNAUTHORIZED could hand the token to anyone.
        rejectUnauthorized: true,
        checkServerIdentity: (_host, certificate) => {
          // Node has just decoded the certificate; asking the socket for it would do so again.
          response.certificateExpiry = Date.parse(certificate.valid_to) || undefined;
          return checkServerIdentity(tls.name, certificate);
        },
      })
    : connect({ host: address, port });
  current.holds(() => socket.destroy());
  // Else the request waits for the handshake's last packet to be acknowledged.
  if (tls) socket.setNoDelay(true);

  socket.on('error', (error: Error) => {
    if (current.ended || established) return;
    current.fail(tls ? handshakeFailure(error, tls.name) : failureOf(error));
  });
  socket.once('connect', () => {
    current.connected();
    current.after(context.httpTimeout, () => {
      const missing = !established ? 'TLS handshake' : response.status === 0 ? 'response' : 'end to the response';
      current.fail(failure('no_reply', `connected, but no ${missing} within ${context.httpTimeout} ms`));
    });
  });
  socket.once(tls ? 'secureConnect' : 'connect', () =>
    current.guard(() => {
      established = true;
      send(current, socket, request, response, () => judge(response));
    }),
  );
}

function send(current: Attempt, socket: Socket, request: HttpRequest, response: HttpResponse, done: () => void): void {
  // The origin is never dialled. The socket may be TLS already, which undici need not know.
  const client = new Client('http://probe.invalid', {
    headersTimeout: 0,
    bodyTimeout: 0,
    // undici loses a socket that it is handed synchronously. It asks again after a close, and must not get to retry.
    connect: (_options, callback) =>
      queueMicrotask(() => {
        if (socket.destroyed) callback(Object.assign(new Error('connection closed'), { code: 'ECONNRESET' }), null);
        else callback(null, socket);
      }),
  });
  const headers = {
    host: request.host,
    'user-agent': USER_AGENT,
    accept: '*/*',
    authorization: request.authorization(),
    ...request.headers,
  };
  let bodyBytes = 0;
  client.dispatch(
    { method: request.method ?? 'GET', path: request.path, headers, reset: true },
    {
      // Its presence tells undici which kind of handler this is.
      onRequestStart: () => undefined,
      onResponseStart: (_controller, status) => {
        if (status >= 200) response.status = status;
      },
      onResponseData: (_controller, chunk) => {
        if (current.ended) return;
        response.body.push(chunk);
        bodyBytes += chunk.length;
        if (bodyBytes >= MAX_BODY_BYTES) done();
      },
      onResponseEnd: done,
      onResponseError: (_controller, error) => {
        if (!current.ended) current.fail(responseFailure(error));
      },
    },
  );
}
