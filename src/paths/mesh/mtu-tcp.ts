// The MTU probe for networks that pass no UDP. Sizes here are those of whole IP packets.
import { setTimeout as sleep } from 'node:timers/promises';
import { familyOf, type Endpoint } from '../../model/address.ts';
import type { Identity, Outcome } from '../../model/check.ts';
import type { Family } from '../../model/terms.ts';
import { distinct } from '../../util/groups.ts';
import type { ProbeContext } from '../../net/context.ts';
import { MAX_MESSAGE_BYTES, REQUEST_BYTES } from '../../net/echo-message.ts';
import { probeEchoTcp } from '../../net/echo.ts';
import { repeatPassed, ROUND_MS, roundFor, SEARCH_MS, SizeSearch } from './mtu-search.ts';

/** IP, TCP and the timestamp option, which Linux sends by default. */
const HEADER_BYTES = { ipv4: 52, ipv6: 72 };

/** Each size of a search costs a connection, and one black hole is usually like the last. */
const lastLimit: Record<Family, number> = { ipv4: 0, ipv6: 0 };

/** The kernel splits what is too large into segments of the full size, and never into fragments. */
export async function probeMtuTcp(peer: Endpoint, expect: Identity, context: ProbeContext): Promise<Outcome> {
  const family = familyOf(peer.address);
  const smallest = REQUEST_BYTES + HEADER_BYTES[family];
  const full = Math.max(smallest, Math.min(context.mtuFor(peer) ?? Infinity, MAX_MESSAGE_BYTES));
  const echo = (size: number): Promise<Outcome> => probeEchoTcp(peer, { expect }, context, size - HEADER_BYTES[family]);

  const first = await echo(full);
  // A connect that fails has sent nothing large.
  if (first.ok || first.discard || (first.reason !== 'no_reply' && first.reason !== 'reset')) return first;
  const small = await echo(smallest);
  if (!small.ok) return small.discard ? small : first;

  const search = new SizeSearch(smallest, full, lastLimit[family]);
  const roundMs = roundFor(small.durationMs);
  const echoes: Promise<Outcome>[] = [];
  const endsAt = performance.now() + SEARCH_MS + ROUND_MS.most;
  for (let round = search.next(); round.length > 0 && performance.now() < endsAt; round = search.next()) {
    // TCP repeats a lost segment by itself.
    for (const size of distinct(round)) {
      const sent = echo(size);
      void sent.then(({ ok }) => ok && search.passed(size));
      echoes.push(sent);
    }
    await sleep(roundMs);
  }
  const discarded = (await Promise.all(echoes)).find((outcome) => !outcome.ok && outcome.discard);
  if (search.largest >= full) return repeatPassed(full);
  if (search.verdict) lastLimit[family] = search.largest;
  return discarded ?? search.verdict ?? first;
}
