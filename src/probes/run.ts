import { isIP } from 'node:net';
import type { Endpoint } from '../model/address.ts';
import type { Outcome, ProbeTarget } from '../model/check.ts';
import type { Reason } from '../model/terms.ts';
import { probeBulk } from './bulk.ts';
import type { ProbeContext } from './context.ts';
import { probeDnsPair } from './dns-pair.ts';
import { probeDnsUpstream } from './dns-upstream.ts';
import { probeDnsFresh, probeDnsTcp, probeDnsUdp } from './dns.ts';
import { probeEchoTcp, probeEchoUdp } from './echo.ts';
import { failure, failureOf } from './failure.ts';
import { probeHttp } from './http.ts';
import { probeIdle } from './idle.ts';
import { probeKubelet } from './kubelet.ts';
import { probeMtuTcp } from './mtu-tcp.ts';
import { probeMtuUdp } from './mtu-udp.ts';
import { probeReadyz } from './readyz.ts';
import { resolveName } from './resolve.ts';
import { probeConnect } from './tcp.ts';

/** The network kept the probe out. Every other reason but `other` takes a connection or an answer. */
const KEPT_OUT = new Set<Reason>(['timeout', 'refused', 'unreachable', 'blocked']);
const REACHED = 'the target was reached, and must not be';

function send({ probe, protocol }: ProbeTarget, to: Endpoint, context: ProbeContext): Promise<Outcome> | Outcome {
  switch (probe.kind) {
    case 'connect':
      return probeConnect(to, context);
    case 'echo':
      return (protocol === 'udp' ? probeEchoUdp : probeEchoTcp)(to, probe, context);
    case 'mtu':
      return (protocol === 'udp' ? probeMtuUdp : probeMtuTcp)(to, probe.expect, context);
    case 'icmp':
      return (
        context.pinger?.ping(to.address, context.replyTimeout) ?? failure('other', 'ICMP is unavailable in this agent')
      );
    case 'readyz':
      return probeReadyz(to, context);
    case 'dns':
      return (protocol === 'udp' ? probeDnsUdp : probeDnsTcp)(to, probe, context);
    case 'dns_fresh':
      return probeDnsFresh(to, probe, context);
    case 'dns_pair':
      return probeDnsPair(to, probe.name, context);
    case 'dns_upstream':
      return probeDnsUpstream(to, context);
    case 'bulk':
      return probeBulk(to, probe.expect, context);
    case 'idle':
      return probeIdle(to, probe, context);
    case 'kubelet':
      return probeKubelet(to, probe, context);
    case 'http':
      return probeHttp(to, probe, context);
  }
}

function inverted(outcome: Outcome): Outcome {
  if (outcome.ok) return failure('unexpected_success', REACHED);
  if (outcome.discard || outcome.reason === 'other') return outcome;
  if (KEPT_OUT.has(outcome.reason))
    return { ok: true, durationMs: 0, untimed: true, ...(outcome.reason === 'refused' && { refused: true }) };
  return failure('unexpected_success', `${REACHED} (${outcome.message})`);
}

function withOwnDeadline({ timeoutMs }: ProbeTarget, context: ProbeContext): ProbeContext {
  if (timeoutMs === undefined) return context;
  return { ...context, connectTimeout: timeoutMs, replyTimeout: timeoutMs, httpTimeout: timeoutMs };
}

/** Never rejects, ends within its deadlines, and leaves no socket or timer behind once a failure's `late` has ended too. */
export async function runProbe(target: ProbeTarget, shared: ProbeContext): Promise<Outcome> {
  const context = withOwnDeadline(target, shared);
  try {
    const address = isIP(target.address)
      ? target.address
      : await resolveName(target.address, target.family, context.httpTimeout);
    // Not inverted: a name that does not resolve says nothing of whether its host can be reached.
    if (typeof address !== 'string') return address;
    const outcome = await send(target, { address, port: target.port }, context);
    return target.mustFail ? inverted(outcome) : outcome;
  } catch (error) {
    return failureOf(error);
  }
}
