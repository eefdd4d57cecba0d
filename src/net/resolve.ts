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

const NO_ADDRESS = ['ENOTFOUND', 'ENODATA', 'EBADNAME'];
/** After these the rest of the search list is still tried. */
const SERVER_ERRORS = ['ESERVFAIL', 'EREFUSED', 'ENOTIMP'];
/** The C library's wait for one nameserver. */
const SERVER_TIMEOUT_MS = 5000;

const noAddress = (family: Family): Failure =>
  failure('dns_rcode', `the name does not resolve to an ${familyName(family)} address`, { rcode: 'NXDOMAIN' });

const serversFailed = (): Failure =>
  failure('dns_rcode', 'the name could not be resolved: the nameservers failed', { rcode: 'SERVFAIL' });

/** The addresses, or the code of the error. */
async function query(resolver: Resolver, name: string, family: Family): Promise<string[] | string> {
  try {
    return await (family === 'ipv4' ? resolver.resolve4(name) : resolver.resolve6(name));
  } catch (error) {
    return codeOf(error) ?? 'EUNKNOWN';
  }
}

async function search(resolver: Resolver, names: string[], family: Family): Promise<string[] | Failure> {
  let sawServerError = false;
  for (const name of names) {
    const answer = await query(resolver, name, family);
    if (typeof answer !== 'string') {
      if (answer.length > 0) return answer;
    } else if (SERVER_ERRORS.includes(answer)) sawServerError = true;
    else if (!NO_ADDRESS.includes(answer)) return serversFailed();
  }
  return sawServerError ? serversFailed() : noAddress(family);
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
    void search(resolver, searchOrder(name, settings), family).then((result) => {
      if (!Array.isArray(result)) return current.fail(descriptorShortage() ?? result);
      addresses = result;
      current.succeed();
    });
  });
  return outcome.ok ? distinct(addresses) : outcome;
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
