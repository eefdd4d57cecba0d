import type { Endpoint } from '../../model/address.ts';
import type { Failure, Outcome } from '../../model/check.ts';
import type { Family } from '../../model/terms.ts';
import type { ProbeContext } from '../../net/context.ts';
import { failure, inconclusive } from '../../net/failure.ts';
import { queryName } from '../../net/resolve.ts';
import { listOf } from '../../util/text.ts';
import { newName, probeDnsUpstream, PROMPT_MS, USUAL_ZONE } from '../dns-upstream/probe.ts';

export interface SearchProbe {
  kind: 'dns_search';
  /** One of the cluster's own, with its final dot. */
  name: string;
  family: Family;
  search: string[];
  clusterDomain: string;
  /** Without one, no domain outside the cluster can be expected to answer. */
  hasUpstream: boolean;
}

/** Applications wait 5 s, but a lookup that takes this long for one search domain has stalled. */
const DEADLINE_MS = 3000;
const MOST_NAME_LENGTH = 253;
/** A lossy upstream seldom fails the search domain so often in a row while it answers each question in between. */
const ROUNDS = 2;

/** What a search domain does to a lookup. It is nothing if the name does not exist there, and the search goes on. */
type Effect = { addresses: string[] } | Failure | undefined;

const isOutside = (domain: string, { clusterDomain }: SearchProbe): boolean =>
  !`.${domain}`.endsWith(`.${clusterDomain}`);

async function askUnder(domain: string, server: Endpoint, probe: SearchProbe): Promise<Effect> {
  // A wildcard covers a new name too, and no cache can hide that with an older answer.
  const name = (isOutside(domain, probe) ? newName(USUAL_ZONE) : probe.name) + domain;
  if (name.length > MOST_NAME_LENGTH) return undefined;
  const startedAt = performance.now();
  const { addresses, failure: error } = await queryName(server, name, probe.family, DEADLINE_MS);
  if (!error) return { addresses };
  if (error.details?.rcode === 'NXDOMAIN') return undefined;
  const details = { ...error.details, searchDomain: domain };
  if (error.reason === 'wrong_answer')
    return failure('dns_rcode', `${domain} answers NOERROR with no address`, { ...details, rcode: 'NOERROR' });
  const isStall = error.reason === 'dns_rcode' && performance.now() - startedAt >= PROMPT_MS;
  return { ...error, ...failure(isStall ? 'timeout' : error.reason, `under ${domain}: ${error.message}`, details) };
}

/** An error is the search domain's only if it comes again, while other questions get their answer upstream. */
async function confirmed(
  error: Failure,
  again: () => Promise<Effect>,
  server: Endpoint,
  context: ProbeContext,
): Promise<Failure> {
  for (let round = 0; round < ROUNDS; round++) {
    const effect = round === 0 ? error : await again();
    const isError = effect && 'reason' in effect && !effect.discard;
    if (!isError || !(await probeDnsUpstream(server, context)).ok) return inconclusive(error);
  }
  return error;
}

/**
 * Asks under each search domain, as a resolver does before it tries a name as it stands, and compares with the absolute
 * answer. The domains outside the cluster go first: with CoreDNS's autopath, the first of its own answers for them all.
 */
export async function probeDnsSearch(server: Endpoint, probe: SearchProbe, context: ProbeContext): Promise<Outcome> {
  const startedAt = performance.now();
  const absolute = await queryName(server, probe.name, probe.family, context.replyTimeout);
  if (absolute.failure) return inconclusive(absolute.failure);

  for (const domain of probe.search.toSorted((a, b) => Number(isOutside(b, probe)) - Number(isOutside(a, probe)))) {
    const effect = await askUnder(domain, server, probe);
    if (!effect) continue;
    if ('addresses' in effect) {
      if (effect.addresses.some((address) => absolute.addresses.includes(address))) break;
      const message = `${domain} answers ${listOf(effect.addresses, 2)} for a name that is not its own`;
      return failure('wrong_answer', message, { searchDomain: domain });
    }
    if (effect.details?.rcode === 'NOERROR') return effect;
    if (probe.hasUpstream) return confirmed(effect, () => askUnder(domain, server, probe), server, context);
  }
  return { ok: true, durationMs: performance.now() - startedAt };
}
