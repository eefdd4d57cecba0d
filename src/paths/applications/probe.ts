// One probe of one hop.
import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { familyOf, type Endpoint } from '../../model/address.ts';
import type { Way } from '../../model/application.ts';
import type { Outcome } from '../../model/check.ts';
import { attempt } from '../../net/attempt.ts';
import type { ProbeContext } from '../../net/context.ts';
import { failure, failureOf, inconclusive } from '../../net/failure.ts';
import { exchangeHttp, inEitherVersion, type HttpDeadlines } from '../../net/http-probe.ts';
import { isLocalAddress } from '../../net/ip.ts';
import { resolveName } from '../../net/resolve.ts';
import { probeConnect } from '../../net/tcp.ts';
import { trustFor } from '../../net/tls.ts';
import { anyOf } from '../../util/groups.ts';
import { isBehindController, isRouted, nameOf, sharesNodePort, type WayHop, type Vantage } from './hops.ts';

export type HopContext = HttpDeadlines & Pick<ProbeContext, 'nameSettings'>;

export interface Certificate {
  /** In epoch milliseconds. */
  expiry: number;
  issuedAt?: number;
  fitsHost: boolean;
}

export type HopOutcome = Outcome & {
  certificate?: Certificate;
  /** A redirect or a demand to log in, which a balancer or a controller can give without asking a backend. */
  deflectedWith?: number;
};

/** `connectOnly` sends no request, whatever the way's is. It never rejects. */
export type HopProbe = (hop: WayHop, way: Way, connectOnly: boolean) => Promise<HopOutcome>;

type WayRequest = NonNullable<Way['request']>;

const HEALTH: WayRequest = { host: 'localhost', path: '/healthz', tls: false, isStrict: true };

/** Which CAs its clients trust is unknown, so the certificate is read and its chain is not verified. */
async function get(
  server: Endpoint,
  { host, path, tls, isStrict }: WayRequest,
  context: HopContext,
): Promise<HopOutcome> {
  let certificate: Certificate | undefined;
  let deflectedWith: number | undefined;
  const onCertificate = (given: PeerCertificate): void => {
    const [expiry, issuedAt] = [Date.parse(given.valid_to), Math.max(Date.parse(given.valid_from), 0) || undefined];
    if (!Number.isNaN(expiry)) certificate = { expiry, issuedAt, fitsHost: !checkServerIdentity(host, given) };
  };
  const request = {
    host,
    path,
    tls: tls ? { name: host, context: trustFor(undefined), insecure: true, onCertificate } : undefined,
    authorization: () => undefined,
    isEnough: ({ length }: { length?: number }) => length === undefined,
  };
  const outcome = await inEitherVersion((http2) =>
    attempt((current) =>
      exchangeHttp(current, server, context, { ...request, http2 }, ({ status }) => {
        if ((status >= 300 && status < 400) || status === 401 || status === 403) deflectedWith = status;
        if (status < (isStrict ? 400 : 500)) current.succeed();
        else current.fail(failure('http_status', `answered ${status}`, { status }));
      }),
    ),
  );
  return { ...outcome, certificate, deflectedWith };
}

function requestFor(hop: WayHop, way: Way): WayRequest | undefined {
  if (hop.kind === 'health_port') return HEALTH;
  if (!way.request || !isRouted(way)) return way.request;
  // Some controllers drop a rule that has no backend, and answer 404.
  const isStrict = way.request.isStrict || way.services.some(({ backends }) => backends.length === 0);
  if (!isBehindController(hop, way)) return { ...way.request, isStrict };
  // The controller ends TLS, and may rewrite the path.
  const service = way.services.find((one) => nameOf(one) === hop.service);
  return { ...way.request, tls: service?.speaksTls === true, isStrict: false };
}

async function lookUp({ address: name }: WayHop, { services: [service] }: Way, context: HopContext): Promise<Outcome> {
  const { clusterIps = [], backends = [] } = service ?? {};
  const family = familyOf(clusterIps[0] ?? backends[0]?.address ?? '');
  const startedAt = performance.now();
  const found = await resolveName(`${name}.`, family, context.nameSettings(), context.httpTimeout);
  if (!Array.isArray(found)) return { ...found, message: found.details?.rcode ?? found.message };
  if (clusterIps.length > 0 && !found.some((address) => clusterIps.includes(address)))
    return failure('wrong_answer', `it gives ${found[0]}, and not the ClusterIP`);
  return { ok: true, durationMs: performance.now() - startedAt };
}

async function addressOf({ address }: WayHop, { families }: Vantage, context: HopContext): Promise<string | Outcome> {
  const found = isIP(address)
    ? [address]
    : await resolveName(`${address}.`, families[0] ?? 'ipv4', context.nameSettings(), context.httpTimeout);
  if (!Array.isArray(found)) return found;
  const allowed = isIP(address) ? found : found.filter((one) => !isLocalAddress(one));
  return anyOf(allowed) ?? inconclusive(failure('other', 'its name leads to a local address'));
}

/** One answer shows that the port is open. By chance, five rounds have none less than once in a hundred times. */
async function connectThroughAny(server: Endpoint, pods: number, context: HopContext): Promise<Outcome> {
  let outcome = await probeConnect(server, context);
  for (let round = 0; round < 5 && !outcome.ok && outcome.reason === 'timeout'; round++) {
    const all = await Promise.all(Array.from({ length: pods }, () => probeConnect(server, context)));
    outcome = all.find(({ ok }) => ok) ?? all.find((one) => !one.ok && one.discard) ?? outcome;
  }
  return outcome;
}

export const hopProbe =
  (from: Vantage, context: HopContext): HopProbe =>
  async (hop, way, connectOnly) => {
    try {
      const needsLookup = !isIP(hop.address);
      if (needsLookup && context.nameSettings().nameservers.length === 0)
        return inconclusive(failure('other', 'no nameserver is known'));
      if (hop.kind === 'name') return await lookUp(hop, way, context);
      const address = await addressOf(hop, from, context);
      if (typeof address !== 'string') return address;
      const pods = hop.kind === 'node_port' && way.controller ? sharesNodePort(way.controller, address) : 1;
      if (pods > 1) return await connectThroughAny(hop, pods, context);
      const [server, request] = [{ address, port: hop.port }, connectOnly ? undefined : requestFor(hop, way)];
      return await (request ? get(server, request, context) : probeConnect(server, context));
    } catch (error) {
      return failureOf(error);
    }
  };
