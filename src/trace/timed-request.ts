// TLS and one GET on a connection of their own, each timed by itself. The agents' HTTP probe gives one time for all.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Endpoint } from '../model/address.ts';
import { failureOf, isSystemError } from '../net/failure.ts';
import { MAX_BODY_BYTES } from '../net/http-probe.ts';
import { HttpParseError, loadParser, requestOn, SPEAKS_ONLY_HTTP2, USER_AGENT } from '../net/http.ts';
import { connectTls, tlsMessage } from '../net/tls.ts';
import { codeOf } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import type { Measured, WalkPlan, Visit } from './walk-format.ts';

/** A server may take longer to think than a packet takes to travel. */
export const PATIENCE = 2.5;

/** `lost` is set if this connection could not be made. */
export type RequestSteps = Pick<Visit, 'tls' | 'http'> & { lost?: Measured };

type Problem = Pick<Measured, 'reason' | 'detail'>;

function problemOf(error: unknown, reason: string): Problem {
  const code = codeOf(error) ?? '';
  if (isSystemError(code)) {
    const failure = failureOf(error);
    return { reason: failure.reason, detail: failure.message };
  }
  if (error instanceof HttpParseError) return { reason: 'malformed', detail: error.message };
  if (code === 'ERR_SSL_WRONG_VERSION_NUMBER' || code === 'ERR_SSL_PACKET_LENGTH_TOO_LONG')
    return { reason, detail: 'the server does not speak TLS on this port' };
  return { reason, detail: plain(tlsMessage(error)) };
}

/** Runs one stage against a deadline. `work` resolves to the words for its success. */
async function stage(
  limitMs: number,
  reasons: { late: Problem; other: string },
  work: (signal: AbortSignal) => Promise<string>,
): Promise<Measured> {
  const signal = AbortSignal.timeout(Math.round(limitMs));
  const startedAt = performance.now();
  try {
    const detail = await work(signal);
    return { ok: true, ms: performance.now() - startedAt, detail };
  } catch (error) {
    const problem = signal.aborted ? reasons.late : problemOf(error, reasons.other);
    return { ok: false, ms: performance.now() - startedAt, ...problem };
  }
}

function describeTls(socket: TLSSocket): string {
  const until = new Date(socket.getPeerCertificate().valid_to);
  const expiry = Number.isNaN(until.getTime()) ? '' : `, valid until ${until.toISOString().slice(0, 10)}`;
  return `${socket.getProtocol()}, certificate ${socket.authorized ? 'verified' : 'not verified'}${expiry}`;
}

async function request(
  socket: Socket,
  url: URL,
  padding: number,
  limitMs: number,
  http2: boolean,
): Promise<Visit['http']> {
  const late = { reason: 'no_reply', detail: `connected, but no whole answer within ${limitMs} ms` };
  let status: number | undefined;
  const result = await stage(limitMs, { late, other: 'other' }, async (signal) => {
    const headers = {
      host: url.host,
      'user-agent': USER_AGENT,
      // HTTP/2 cannot compress this letter.
      'x-pathprobe-padding': padding > 0 ? 'X'.repeat(padding) : undefined,
    };
    let bytes = 0;
    await new Promise<void>((enough, reject) => {
      signal.addEventListener('abort', () => socket.destroy());
      requestOn(
        socket,
        { path: url.pathname + url.search, headers },
        {
          onHead(code, received) {
            status = code;
            // An answer with no length may be a stream that never ends.
            if (received['content-length'] === undefined) enough();
          },
          onData(chunk) {
            bytes += chunk.length;
            if (bytes >= MAX_BODY_BYTES) enough();
          },
        },
        http2,
      ).then(enough, reject);
    });
    return `answered ${status}`;
  });
  const isServerError = result.ok && (status ?? 0) >= 500;
  return isServerError ? { ...result, status, ok: false, reason: 'http_status' } : { ...result, status };
}

/** Speaks to `server` as the plan's host. `padding` is the length of a header that only makes the request large. */
export async function timeRequest(server: Endpoint, plan: WalkPlan, padding = 0): Promise<RequestSteps> {
  const steps = await exchange(server, plan, padding, false);
  // As in a check: without TLS there is no way to agree on a version beforehand.
  return !plan.tls && steps.http?.detail === SPEAKS_ONLY_HTTP2 ? exchange(server, plan, padding, true) : steps;
}

async function exchange(
  { address, port }: Endpoint,
  plan: WalkPlan,
  padding: number,
  h2c: boolean,
): Promise<RequestSteps> {
  const replyMs = Math.round(plan.timeoutMs * PATIENCE);
  // Otherwise its time would count as the server's.
  await loadParser();
  const tcp = connect({ host: address, port, noDelay: true }).on('error', () => {});
  let socket = tcp;
  try {
    const unanswered = { reason: 'timeout', detail: `no answer to the connect within ${plan.timeoutMs} ms` };
    const connected = await stage(plan.timeoutMs, { late: unanswered, other: 'other' }, async (signal) => {
      await once(tcp, 'connect', { signal });
      return 'connected';
    });
    if (!connected.ok) return { lost: connected };

    let tls: Measured | undefined;
    const trust = plan.tls;
    if (trust) {
      const late = { reason: 'no_reply', detail: `connected, but no TLS handshake within ${replyMs} ms` };
      tls = await stage(replyMs, { late, other: 'tls' }, async (signal) => {
        const ALPNProtocols = plan.url ? ['http/1.1', 'h2'] : undefined;
        const secured = connectTls({ socket: tcp, ALPNProtocols }, { ...trust, name: plan.host.replace(/\.$/, '') });
        socket = secured.on('error', () => {});
        await once(secured, 'secureConnect', { signal });
        return describeTls(secured);
      });
    }
    if (!plan.url || tls?.ok === false) return { tls };
    const http2 = socket instanceof TLSSocket ? socket.alpnProtocol === 'h2' : h2c;
    return { tls, http: await request(socket, new URL(plan.url), padding, replyMs, http2) };
  } finally {
    socket.destroy();
    tcp.destroy();
  }
}
