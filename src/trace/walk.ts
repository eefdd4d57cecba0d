// The measuring half of a trace. It runs where the application does, asks the API nothing, and concludes nothing.
import { routableAddresses } from '../net/ip.ts';
import type { NameSettings } from '../net/name-settings.ts';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Endpoint, familyOf } from '../model/address.ts';
import type { Outcome } from '../model/check.ts';
import { pathMtu } from '../net/socket-options.ts';
import { probeConnect } from '../net/tcp.ts';
import type { ProbeContext } from '../net/context.ts';
import { median } from '../util/groups.ts';
import { GAP_MS, requestOften, worstOf } from './repeat.ts';
import { timeRequest } from './timed-request.ts';
import { lookUp } from './lookup.ts';
import type { Measured, TracePlan, WalkPlan, Visit, Walk } from './walk-format.ts';
import { walkWays } from './walk-ways.ts';

/**
 * A VIP picks a backend for each connection, so it gets `each` for every backend, within these bounds. Any other address
 * may be a balancer's, with backends unknown. MySQL bans a client after 100 connections that say nothing.
 */
const CONNECTS = { each: 3, leastToVip: 6, mostToVip: 30, toUnknown: 16 };
/** To each address that an application would dial. Thirty miss a share of one in ten once in 24 traces. */
const REQUESTS = 30;
const AT_ONCE = 10;
const MOST_ADDRESSES = 8;
/** The largest jumbo frame, and the usual MTU for a kernel that cannot be asked. */
const PADDING = { most: 9216, usual: 1500 };

async function connectOnce(to: Endpoint, timeoutMs: number): Promise<Outcome> {
  const context = { connectTimeout: timeoutMs } as ProbeContext;
  const outcome = await probeConnect(to, context);
  // This container shares the pod's CPU limit. A pause of its own must not pass for a lost packet.
  return !outcome.ok && outcome.discard ? probeConnect(to, context) : outcome;
}

async function connectOften(to: Endpoint, sent: number, timeoutMs: number): Promise<Visit['connect']> {
  const results = await Promise.all(
    Array.from({ length: sent }, async (_, index) => {
      await sleep(index * GAP_MS);
      const startedAt = performance.now();
      const outcome = await connectOnce(to, timeoutMs);
      return { outcome, ms: outcome.ok ? outcome.durationMs : performance.now() - startedAt };
    }),
  );
  const passed = results.filter(({ outcome }) => outcome.ok);
  const ms = median((passed.length > 0 ? passed : results).map((result) => result.ms)) ?? 0;
  const failure = results.map(({ outcome }) => outcome).find((outcome) => !outcome.ok);
  const counts = { sent, passed: passed.length, ms };
  if (!failure) return { ...counts, ok: true, detail: 'connected' };
  return { ...counts, ok: false, reason: failure.reason, detail: failure.message };
}

/**
 * Any reaction shows that the large request arrived, even a complaint about its header. Silence counts only if a small
 * request is answered afterwards, and a second large one is not.
 */
async function sendLarge(to: Endpoint, plan: WalkPlan, mtu: number | undefined): Promise<Measured | undefined> {
  const size = Math.min(mtu ?? PADDING.usual, PADDING.most);
  let { http } = await timeRequest(to, plan, size);
  if (http?.reason === 'no_reply') {
    if ((await timeRequest(to, plan)).http?.status === undefined) return undefined;
    ({ http } = await timeRequest(to, plan, size));
  }
  if (!http) return undefined;
  const what = `a request of over ${size} bytes`;
  if (http.reason !== 'no_reply' || http.status !== undefined)
    return { ok: true, ms: http.ms, detail: `${what} arrived` };
  return { ok: false, ms: http.ms, reason: 'too_big', detail: `small requests are answered, and ${what} is not` };
}

interface Counts {
  connects: number;
  requests: number;
}

async function visit(to: Endpoint, { connects, requests }: Counts, plan: WalkPlan): Promise<Visit> {
  const connect = await connectOften(to, connects, plan.timeoutMs);
  if (connect.passed === 0) return { ...to, connect };
  if (!plan.tls && !plan.url) return { ...to, connect, mtu: pathMtu(to) };

  const results = await requestOften(to, connect.ok ? requests : 1, plan);
  const losses = results.flatMap(({ lost }) => lost ?? []);
  if (losses[0]) {
    const [sent, passed] = [connect.sent + results.length, connect.passed + results.length - losses.length];
    return { ...to, connect: { ...losses[0], ms: connect.ms, sent, passed } };
  }
  const [tls, http] = [worstOf(results.map((one) => one.tls)), worstOf(results.map((one) => one.http))];
  const large = http?.ok && tls?.ok !== false ? await sendLarge(to, plan, pathMtu(to)) : undefined;
  // Asked again, since a router may have told the kernel of a smaller one meanwhile.
  return { ...to, connect, tls, http, large, mtu: pathMtu(to) };
}

async function visitAll(endpoints: Endpoint[], counts: Counts, plan: WalkPlan): Promise<Visit[]> {
  const visits: Visit[] = [];
  for (let start = 0; start < endpoints.length; start += AT_ONCE) {
    const batch = endpoints.slice(start, start + AT_ONCE);
    visits.push(...(await Promise.all(batch.map((to) => visit(to, counts, plan)))));
  }
  return visits;
}

/** An application passes over the addresses of a family that its pod does not have, if there are others. */
function ofOtherFamily(addresses: string[]): string[] {
  const own = routableAddresses().map(familyOf);
  const others = addresses.filter((address) => !own.includes(familyOf(address)));
  return others.length < addresses.length ? others : [];
}

async function walkHost(plan: WalkPlan, names: NameSettings): Promise<Walk> {
  const { host, port, vips, backends } = plan;
  const lookup = plan.resolve && !isIP(host) ? await lookUp(host, names, plan.timeoutMs) : undefined;
  const resolved = isIP(host) ? [host] : (lookup?.addresses ?? []);
  // Without a name the VIP is still tried, which tells a fault of DNS from a wider one.
  const dialled = (resolved.length > 0 ? resolved : vips)
    // The name of a headless Service leads straight to its backends.
    .filter((address) => !backends.some((backend) => backend.address === address && backend.port === port));

  const otherFamily = ofOtherFamily([...dialled, ...backends.map(({ address }) => address)]);
  const isUsable = ({ address }: Endpoint): boolean => !otherFamily.includes(address);
  const fronts = dialled.map((address) => ({ address, port })).filter(isUsable);
  const toVip = Math.min(CONNECTS.mostToVip, Math.max(CONNECTS.leastToVip, CONNECTS.each * backends.length));
  const connects = vips.length > 0 && backends.length > 0 ? toVip : CONNECTS.toUnknown;
  return {
    version: 1,
    lookup,
    fronts: await visitAll(fronts.slice(0, MOST_ADDRESSES), { connects, requests: REQUESTS }, plan),
    backends: await visitAll(backends.filter(isUsable), { connects: CONNECTS.each, requests: 1 }, plan),
    otherFamily,
  };
}

export async function walk(plan: TracePlan, names: NameSettings): Promise<Walk> {
  const direct: Walk =
    'host' in plan ? await walkHost(plan, names) : { version: 1, fronts: [], backends: [], otherFamily: [] };
  return { ...direct, hops: plan.route && (await walkWays(plan.route, plan.timeoutMs, names)) };
}
