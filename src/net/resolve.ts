// Resolves a name as the C library does. Its getaddrinfo cannot be cancelled, and all calls share two threads, so a few
// names that get no answer would hold up every other.
import { Resolver } from 'node:dns/promises';
import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { inHostsFile, type NameSettings, searchOrder } from './name-settings.ts';
import { familyName, familyOf, hostPort } from '../model/address.ts';
import type { Failure } from '../model/check.ts';
import type { Family } from '../model/terms.ts';
import { codeOf } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { attempt } from './attempt.ts';
import { failure, failureOf } from './failure.ts';

const SILENCE = ['ETIMEOUT', 'ECANCELLED', 'ECONNREFUSED'];
/** The C library's wait for one nameserver. */
const SERVER_TIMEOUT_MS = 5000;

const noAddress = (family: Family): Failure =>
  failure('dns_rcode', `the name does not resolve to an ${familyName(family)} address`, { rcode: 'NXDOMAIN' });

const serversFailed = (): Failure =>
  failure('dns_rcode', 'the name could not be resolved: the nameservers failed', { rcode: 'SERVFAIL' });

export interface NameAnswer {
  outcome: 'found' | 'not_found' | 'no_answer' | 'server_error';
  addresses: string[];
}

function outcomeOf(codes: string[]): NameAnswer['outcome'] {
  if (codes.includes('ENOTFOUND') || codes.includes('EBADNAME')) return 'not_found';
  if (codes.every((code) => code === 'ENODATA')) return 'not_found';
  return codes.some((code) => SILENCE.includes(code)) ? 'no_answer' : 'server_error';
}

/** One name as it stands, with a query for each family at once. `codes` are the errors of those that gave nothing. */
export async function queryName(
  resolver: Resolver,
  name: string,
  families: readonly Family[],
): Promise<NameAnswer & { codes: string[] }> {
  const replies = await Promise.allSettled(
    families.map((family) => (family === 'ipv4' ? resolver.resolve4(name) : resolver.resolve6(name))),
  );
  const addresses = replies.flatMap((reply) => (reply.status === 'fulfilled' ? reply.value : []));
  const codes = replies.flatMap((reply) => (reply.status === 'rejected' ? (codeOf(reply.reason) ?? 'EUNKNOWN') : []));
  return { outcome: addresses.length > 0 ? 'found' : outcomeOf(codes), addresses, codes };
}

/** Goes down the search list until a name has an address, or the nameservers are silent. */
export async function searchName(
  host: string,
  settings: NameSettings,
  ask: (name: string) => Promise<NameAnswer>,
): Promise<NameAnswer> {
  let sawServerError = false;
  for (const name of searchOrder(host, settings)) {
    const { outcome, addresses } = await ask(name);
    if (outcome === 'found' || outcome === 'no_answer') return { outcome, addresses: distinct(addresses) };
    sawServerError ||= outcome === 'server_error';
  }
  return { outcome: sawServerError ? 'server_error' : 'not_found', addresses: [] };
}

/** Every address of the name in this family, in the order in which a client would try them. Nothing is cached. */
export async function resolveName(
  name: string,
  family: Family,
  settings: NameSettings,
  timeoutMs: number,
): Promise<string[] | Failure> {
  let addresses = inHostsFile(name, settings).filter((address) => familyOf(address) === family);
  if (addresses.length > 0) return distinct(addresses);

  const outcome = await attempt((current) => {
    // Each nameserver gets its turn before the deadline.
    const timeout = Math.ceil(Math.min(SERVER_TIMEOUT_MS, timeoutMs / settings.nameservers.length));
    const resolver = new Resolver({ timeout, tries: 2 });
    // setServers would drop the interface of a link-local address. Without it, the resolver reads resolv.conf itself.
    if (!settings.nameservers.some(({ address }) => address.includes('%')))
      resolver.setServers(settings.nameservers.map(hostPort));
    current.holds(() => resolver.cancel());
    current.after(timeoutMs, () =>
      current.fail(failure('timeout', `the name was not resolved within ${timeoutMs} ms`)),
    );
    void searchName(name, settings, (whole) => queryName(resolver, whole, [family])).then((answer) => {
      if (answer.outcome !== 'found')
        return current.fail(
          descriptorShortage() ?? (answer.outcome === 'not_found' ? noAddress(family) : serversFailed()),
        );
      addresses = answer.addresses;
      current.succeed();
    });
  });
  return outcome.ok ? addresses : outcome;
}

/** Out of descriptors, the resolver reports that the nameservers cannot be reached. */
function descriptorShortage(): Failure | undefined {
  try {
    closeSync(openSync(devNull, 'r'));
    return undefined;
  } catch (error) {
    const shortage = failureOf(error);
    return shortage.discard ? shortage : undefined;
  }
}
