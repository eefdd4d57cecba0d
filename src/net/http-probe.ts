// HTTP as a probe: one request on a fresh connection, with a deadline for each step and a reason for each failure.
import { connect, type Socket } from 'node:net';
import type { Transform } from 'node:stream';
import { TLSSocket } from 'node:tls';
import type { Endpoint } from '../model/address.ts';
import type { Failure, Outcome } from '../model/check.ts';
import type { HttpMethod } from '../model/settings.ts';
import { codeOf } from '../util/errors.ts';
import type { RunningProbe } from './attempt.ts';
import { decoderFor } from './content-encoding.ts';
import type { ProbeContext } from './context.ts';
import { failure, failureOf, isSystemError } from './failure.ts';
import {
  HttpClosedError,
  type HttpHandler,
  HttpParseError,
  type HttpRequest,
  requestOn,
  SPEAKS_ONLY_HTTP2,
  USER_AGENT,
} from './http.ts';
import { abort, awaitConnect, type TcpDeadlines } from './tcp.ts';
import { connectTls, tlsMessage, type TlsTrust } from './tls.ts';

/** A response is judged on this much of its body; the rest is not read. */
export const MAX_BODY_BYTES = 65_536;
/** No encoding needs more than this for those bytes, so no more waits for the decoder. */
const MAX_PENDING_BYTES = 4 * MAX_BODY_BYTES;
/** The settings allow these, and HTTP/2 does not. */
const NOT_IN_HTTP2 = { 'proxy-connection': undefined, te: undefined, 'http2-settings': undefined };

export type HttpDeadlines = TcpDeadlines & Pick<ProbeContext, 'httpTimeout'>;

export interface ProbeRequest {
  host: string;
  path: string;
  /** GET, unless given. */
  method?: HttpMethod;
  /** By their names in lower case. They win over the usual ones. */
  headers?: Record<string, string>;
  tls: TlsTrust | undefined;
  /** With TLS, asked for only once the server is verified. */
  authorization(): string | undefined;
  /** `offer` leaves the choice to a TLS server; `use` needs no TLS. Without either it is HTTP/1.1. */
  http2?: 'offer' | 'use';
  /** The body is wanted as text, so a compressed one is decoded. */
  decodes?: boolean;
  /** The server is known not to mind a reset after its response, which frees the flow's conntrack entry sooner. */
  endsWithReset?: boolean;
  /** Whether the response can be judged before its body ends. */
  isEnough?: (response: HttpResponse) => boolean;
}

export interface HttpResponse {
  /** 0 until the headers are in. */
  status: number;
  /** What Content-Length says, if the server sent it. */
  length?: number;
  body: Buffer[];
  certificateExpiry?: number;
}

const httpRequest = (request: ProbeRequest, isHttp2: boolean): HttpRequest => ({
  method: request.method,
  path: request.path,
  headers: {
    host: request.host,
    'user-agent': USER_AGENT,
    accept: '*/*',
    authorization: request.authorization(),
    ...request.headers,
    ...(isHttp2 && NOT_IN_HTTP2),
  },
});

function handshakeFailure(error: unknown, name: string): Failure {
  const code = codeOf(error) ?? '';
  if (isSystemError(code)) return failureOf(error);
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') return failure('tls', `the certificate is not valid for ${name}`);
  return failure('tls', `TLS failed: ${tlsMessage(error)}`);
}

function responseFailure(error: unknown): Failure {
  if (error instanceof HttpClosedError) return failure('reset', 'connected, but closed before the response was whole');
  if (error instanceof HttpParseError) return failure('malformed', error.message);
  const code = codeOf(error) ?? '';
  if (code.startsWith('ERR_HTTP2_')) return failure('reset', `connected, but the HTTP/2 request was ended (${code})`);
  // With TLS 1.3, a server's demand for a client certificate arrives after the handshake.
  return code.startsWith('ERR_SSL_') ? handshakeFailure(error, '') : failureOf(error);
}

/** Without TLS there is no way to agree on a version beforehand. */
export async function inEitherVersion(ask: (http2: ProbeRequest['http2']) => Promise<Outcome>): Promise<Outcome> {
  const outcome = await ask('offer');
  return !outcome.ok && outcome.message === SPEAKS_ONLY_HTTP2 ? ask('use') : outcome;
}

/** `judge` must end the attempt. It gets the response at its end, at the limit, or as soon as `isEnough` says so. */
export function exchangeHttp(
  current: RunningProbe,
  { address, port }: Endpoint,
  context: HttpDeadlines,
  request: ProbeRequest,
  judge: (response: HttpResponse) => void,
): void {
  const { tls, isEnough } = request;
  const response: HttpResponse = { status: 0, body: [] };
  let established = false;
  let bytes = 0;
  let encoding = '';
  let decoder: Transform | undefined;

  const finish = (): void => {
    if (!current.ended) judge(response);
  };
  const take = (chunk: Buffer): void => {
    response.body.push(chunk);
    bytes += chunk.length;
    if (bytes >= MAX_BODY_BYTES || isEnough?.(response)) finish();
  };
  const startDecoder = (first: Buffer): Transform | undefined =>
    decoderFor(encoding, first)
      ?.on('data', (chunk: Buffer) => current.guard(() => take(chunk)))
      .on('end', () => current.guard(finish))
      .on('error', () => current.fail(failure('malformed', `the body is not valid ${encoding}`)));
  const handler: HttpHandler = {
    onHead(status, { 'content-length': length, 'content-encoding': given = '' }) {
      if (request.decodes) encoding = String(given).trim().toLowerCase();
      response.status = status;
      if (length !== undefined) response.length = Number(length);
      if (isEnough?.(response)) finish();
    },
    onData(chunk) {
      if (current.ended || decoder?.writableEnded) return;
      if (bytes === 0) decoder ??= startDecoder(chunk);
      if (!decoder) take(chunk);
      else if (decoder.writableLength < MAX_PENDING_BYTES) decoder.write(chunk);
      else decoder.end();
    },
    onEnd() {
      if (request.endsWithReset) abort(tcp);
    },
  };

  const send = (socket: Socket): void => {
    established = true;
    // Node checks no name, and so shows no certificate, unless the chain was verified.
    if (tls?.insecure && socket instanceof TLSSocket) tls.onCertificate?.(socket.getPeerCertificate());
    const isHttp2 = socket instanceof TLSSocket ? socket.alpnProtocol === 'h2' : request.http2 === 'use';
    requestOn(socket, httpRequest(request, isHttp2), handler, isHttp2)
      .then(() => (decoder ? void decoder.end() : finish()))
      .catch((error: unknown) => current.ended || current.fail(responseFailure(error)));
  };
  const onError = (error: Error): void => {
    if (current.ended || established) return;
    current.fail(tls ? handshakeFailure(error, tls.name) : failureOf(error));
  };

  awaitConnect(current, context);
  const tcp = connect({ host: address, port }).on('error', onError);
  let secure: TLSSocket | undefined;
  current.holds(() => {
    (secure ?? tcp).destroy();
    decoder?.destroy();
  });
  tcp.once('connect', () =>
    current.guard(() => {
      current.connected();
      current.after(context.httpTimeout, () => {
        const missing = !established ? 'TLS handshake' : response.status === 0 ? 'response' : 'end to the response';
        current.fail(failure('no_reply', `connected, but no ${missing} within ${context.httpTimeout} ms`));
      });
      if (!tls) return send(tcp);
      // Only now, since its buffers would be wasted on each SYN that is dropped.
      const socket = (secure = connectTls(
        { socket: tcp, ALPNProtocols: request.http2 && ['http/1.1', 'h2'] },
        { ...tls, onCertificate: ({ valid_to }) => (response.certificateExpiry = Date.parse(valid_to) || undefined) },
      ));
      socket.on('error', onError).once('secureConnect', () => current.guard(() => send(socket)));
    }),
  );
}
