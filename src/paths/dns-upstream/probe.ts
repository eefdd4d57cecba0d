import type { Endpoint } from '../../model/address.ts';
import type { Outcome } from '../../model/check.ts';
import type { ProbeContext } from '../../net/context.ts';
import type { DnsQuestion } from '../../net/dns-message.ts';
import { probeDnsUdp } from '../../net/dns.ts';
import { failure } from '../../net/failure.ts';

/** No cluster's DNS holds the root zone, and the question names nobody. */
const ROOT_SERVERS: DnsQuestion = { name: '.', type: 'NS' };
/** An upstream resolver may have to ask around. Applications wait 5 s. */
const DEADLINE_MS = 4000;
/** A server that has no forwarder says so at once. One that says it later has waited for its forwarder. */
const PROMPT_MS = 500;

export async function probeDnsUpstream(server: Endpoint, context: ProbeContext): Promise<Outcome> {
  const startedAt = performance.now();
  const replyTimeout = Math.max(context.replyTimeout, DEADLINE_MS);
  const outcome = await probeDnsUdp(server, ROOT_SERVERS, { ...context, replyTimeout });
  if (outcome.ok || outcome.reason !== 'dns_rcode') return outcome;
  const durationMs = performance.now() - startedAt;
  // A private resolver may know no root zone, and has answered all the same.
  if (outcome.details?.rcode === 'NXDOMAIN') return { ok: true, durationMs };
  if (durationMs < PROMPT_MS) return outcome;
  return { ...outcome, ...failure('timeout', `${outcome.message} after ${Math.round(durationMs)} ms`) };
}
