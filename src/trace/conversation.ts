// TLS and one GET on a connection of their own, each timed by itself. The agents' HTTP probe gives one time for all.
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { checkServerIdentity, connect as connectTls, type TLSSocket } from 'node:tls';
import type { Endpoint } from '../model/address.ts';
import { failureOf, isSystemError } from '../net/failure.ts';
import { MAX_BODY_BYTES } from '../net/http-message.ts';
import { codeOf, messageOf } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { VERSION } from '../util/version.ts';
import type { Measured, Plan, Visit } from './walk-format.ts';

/** A server may take longer to think than a packet takes to travel. */
const PATIENCE = 2.5;

/** `lost` is set if this connection could not be made. */
export type Conversation = Pick<Visit, 'tls' | 'http'> & { lost?: Measured };

type Trouble = Pick<Measured, 'reason' | 'detail'>;

function troubleOf(error: unknown, reason: string): Trouble {
  const code = codeOf(error) ?? '';
  if (isSystemError(code)) {
    const failure = failureOf(error);
    return { reason: failure.reason, detail: failure.message };
  }
  if (code.startsWith('HPE_')) return { reason: 'malformed', detail: 'the answer is not valid HTTP' };
  if (code === 'ERR_SSL_WRONG_VERSION_NUMBER' || code === 'ERR_SSL_PACKET_LENGTH_TOO_LONG')
    return { reason, detail: 'the server does not speak TLS on this port' };
  // OpenSSL's message is a line of its source code; its reason is in words.
  const words = error instanceof Error && 'reason' in error ? String(error.reason) : messageOf(error);
  return { reason, detail: plain(words.replace(/;.*/s, '')) };
}

/** Runs one stage against a deadline. `work` resolves to the words for its success. */
async function stage(
  limitMs: number,
  reasons: { late: Trouble; other: string },
  work: (signal: AbortSignal) => Promise<string>,
): Promise<Measured> {
  const signal = AbortSignal.timeout(Math.round(limitMs));
  const startedAt = performance.now();
  try {
    const detail = await work(signal);
    return { ok: true, ms: performance.now() - startedAt, detail };
  } catch (error) {
    const trouble = signal.aborted ? reasons.late : troubleOf(error, reasons.other);
    return { ok: false, ms: performance.now() - startedAt, ...trouble };
  }
}

function secure(socket: Socket, host: string, { ca, insecure }: NonNullable<Plan['tls']>): TLSSocket {
  const name = host.replace(/\.$/, '');
  return connectTls({
    socket,
    servername: isIP(name) ? undefined : name,
    ca,
    rejectUnauthorized: !insecure,
    checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
  }).on('error', () => {});
}

function describeTls(socket: TLSSocket): string {
  const until = new Date(socket.getPeerCertificate().valid_to);
  const expiry = Number.isNaN(until.getTime()) ? '' : `, valid until ${until.toISOString().slice(0, 10)}`;
  return `${socket.getProtocol()}, certificate ${socket.authorized ? 'verified' : 'not verified'}${expiry}`;
}

async function request(socket: Socket, url: URL, padding: number, limitMs: number): Promise<Visit['http']> {
  const late = { reason: 'no_reply', detail: `connected, but no whole answer within ${limitMs} ms` };
  let status: number | undefined;
  const result = await stage(limitMs, { late, other: 'other' }, async (signal) => {
    const headers = {
      host: url.host,
      'user-agent': `pathprobe/${VERSION}`,
      ...(padding > 0 && { 'x-pathprobe-padding': 'x'.repeat(padding) }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { path: url.pathname + url.search, headers, signal, createConnection: () => socket };
      get(options, resolve).on('error', reject);
    });
    status = response.statusCode;
    let bytes = 0;
    // An answer with no length may be a stream that never ends.
    if (response.headers['content-length'] !== undefined) {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        bytes += chunk.length;
        if (bytes >= MAX_BODY_BYTES) break;
      }
    }
    return `answered ${status}`;
  });
  const isServerError = result.ok && (status ?? 0) >= 500;
  return isServerError ? { ...result, status, ok: false, reason: 'http_status' } : { ...result, status };
}

/** Speaks to `server` as the plan's host. `padding` is the length of a header that only makes the request large. */
export async function converse({ address, port }: Endpoint, plan: Plan, padding = 0): Promise<Conversation> {
  const replyMs = Math.round(plan.timeoutMs * PATIENCE);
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
        const secured = secure(tcp, plan.host, trust);
        socket = secured;
        await once(secured, 'secureConnect', { signal });
        return describeTls(secured);
      });
    }
    if (!plan.url || tls?.ok === false) return { tls };
    return { tls, http: await request(socket, new URL(plan.url), padding, replyMs) };
  } finally {
    socket.destroy();
    tcp.destroy();
  }
}
