import { randomBytes } from 'node:crypto';
import type { Endpoint } from '../../model/address.ts';
import type { Outcome, Success } from '../../model/check.ts';
import type { ProbeContext } from '../../net/context.ts';
import { probeDnsUdp } from '../../net/dns.ts';
import { failure, inconclusive } from '../../net/failure.ts';

/** It belongs to nobody, so the question ends at the upstream resolver (RFC 6761). */
export const USUAL_ZONE = 'invalid.';
/** A sink for stray questions (RFC 7535). Its top level exists, so a filter of made-up domains lets it pass. */
const OTHER_ZONE = 'empty.as112.arpa.';
/** An upstream resolver may have to ask around. Applications wait 5 s. */
const DEADLINE_MS = { first: 4000, again: 2000 };
/** A server that has no forwarder says so at once. One that says it later has waited for its forwarder. */
export const PROMPT_MS = 500;
/** CoreDNS sends a query again when it has had no answer for 2 s. */
const RESENT_MS = 1900;
/** Loss on the way to a replica then passes for less than 4% of loss upstream, whatever its rate. */
const OWN_NAME_QUERIES = 10;

/** No cache holds an answer to it, fresh or stale. */
export const newName = (zone: string): string => `pathprobe-${randomBytes(4).toString('hex')}.${zone}`;

async function askNewName(server: Endpoint, zone: string, deadlineMs: number, context: ProbeContext): Promise<Outcome> {
  const startedAt = performance.now();
  const replyTimeout = Math.max(context.replyTimeout, deadlineMs);
  const outcome = await probeDnsUdp(server, { name: newName(zone), type: 'A' }, { ...context, replyTimeout });
  if (outcome.ok || outcome.reason !== 'dns_rcode') return outcome;
  const durationMs = performance.now() - startedAt;
  if (outcome.details?.rcode === 'NXDOMAIN') return { ok: true, durationMs, ...(outcome.discard && { untimed: true }) };
  if (durationMs < PROMPT_MS) return outcome;
  return { ...outcome, ...failure('timeout', `${outcome.message} after ${Math.round(durationMs)} ms`) };
}

async function answersByItself(server: Endpoint, name: string, context: ProbeContext): Promise<boolean> {
  for (let count = 0; count < OWN_NAME_QUERIES; count++)
    if (!(await probeDnsUdp(server, { name, type: 'A' }, context)).ok) return false;
  return true;
}

/** An answer that took as long as a second try was lost once, unless the next one is slow too. */
async function unlessResent(first: Success, server: Endpoint, context: ProbeContext): Promise<Outcome> {
  if (first.durationMs < RESENT_MS || first.untimed) return first;
  const repeat = await askNewName(server, USUAL_ZONE, DEADLINE_MS.again, context);
  if (!repeat.ok || repeat.durationMs >= PROMPT_MS) return first;
  return failure('timeout', `the answer took ${Math.round(first.durationMs)} ms, and the next came at once`);
}

/**
 * A filter that stops one kind of question is no outage. A lost question whose repeat passes is still a failure.
 * With `ownName`, a failure counts only if the server and the way to it are sound.
 */
export async function probeDnsUpstream(server: Endpoint, context: ProbeContext, ownName?: string): Promise<Outcome> {
  const first = await askNewName(server, USUAL_ZONE, DEADLINE_MS.first, context);
  if (first.ok) return unlessResent(first, server, context);
  if (first.discard) return first;
  if (ownName && !(await answersByItself(server, ownName, context))) return inconclusive(first);
  const [repeat, other] = await Promise.all([
    askNewName(server, USUAL_ZONE, DEADLINE_MS.again, context),
    askNewName(server, OTHER_ZONE, DEADLINE_MS.again, context),
  ]);
  return !repeat.ok && (other.ok || other.discard) ? other : first;
}
