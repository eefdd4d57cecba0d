import { connect, isIP } from 'node:net';
import { checkServerIdentity, connect as connectTls, type SecureContext, TLSSocket } from 'node:tls';
import type { Endpoint } from '../model/address.ts';
import type { Failure } from '../model/check.ts';
import type { HttpMethod } from '../model/settings.ts';
import { codeOf, messageOf } from '../util/errors.ts';
import { VERSION } from '../util/version.ts';
import type { Attempt } from './attempt.ts';
import type { ProbeContext } from './context.ts';
import { failure, failureOf, isSystemError } from './failure.ts';
import { closedEarly, type HttpResponse, type RequestHead, ResponseReader } from './http-message.ts';
import { metHttp2, sendHttp1 } from './http1-exchange.ts';
import { sendHttp2 } from './http2-exchange.ts';
import { awaitConnect } from './tcp.ts';

const USER_AGENT = `pathprobe/${VERSION}`;
export const SPEAKS_ONLY_HTTP2 = 'the server speaks only HTTP/2';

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
  /** `offer` leaves the choice to a TLS server; `use` needs no TLS. Without either it is HTTP/1.1. */
  http2?: 'offer' | 'use';
  /** Whether the response can be judged before its body ends. */
  isEnough?: (response: HttpResponse) => boolean;
}

function headOf(request: HttpRequest): RequestHead {
  const authorization = request.authorization();
  return {
    method: request.method ?? 'GET',
    path: request.path,
    headers: {
      host: request.host,
      'user-agent': USER_AGENT,
      accept: '*/*',
      ...(authorization && { authorization }),
      ...request.headers,
    },
  };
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
  // Node has this code for an orderly close, too, but then names no system call.
  if (code === 'ECONNRESET' && !('syscall' in error)) return closedEarly();
  if (code === 'HPE_HEADER_OVERFLOW') return failure('malformed', 'the response headers are too long');
  if (code.startsWith('HPE_'))
    return failure('malformed', metHttp2(error) ? SPEAKS_ONLY_HTTP2 : 'the answer is not valid HTTP');
  // With TLS 1.3, a server's demand for a client certificate arrives after the handshake.
  if (code.startsWith('ERR_SSL_')) return handshakeFailure(error, '');
  return isSystemError(code) ? failureOf(error) : failure('other', messageOf(error));
}

/** One request on a connection of its own. The socket is opened here, so that each step has its own deadline. */
export function exchangeHttp(
  current: Attempt,
  { address, port }: Endpoint,
  context: ProbeContext,
  request: HttpRequest,
  judge: (response: HttpResponse) => void,
): void {
  const { tls } = request;
  const reader = new ResponseReader(judge, request.isEnough);
  const { response } = reader;
  let established = false;

  awaitConnect(current, context);
  const socket = tls
    ? connectTls({
        host: address,
        port,
        servername: isIP(tls.name) ? undefined : tls.name,
        secureContext: tls.context,
        ALPNProtocols: request.http2 && ['http/1.1', 'h2'],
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
      const head = headOf(request);
      const isHttp2 = socket instanceof TLSSocket ? socket.alpnProtocol === 'h2' : request.http2 === 'use';
      if (isHttp2) sendHttp2(current, socket, tls ? 'https' : 'http', head, reader).catch(current.error);
      else
        sendHttp1(socket, head, reader, (error) => {
          if (!current.ended) current.fail(responseFailure(error));
        });
    }),
  );
}
