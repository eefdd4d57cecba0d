import { lookup } from 'node:dns';
import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { familyName } from '../model/address.ts';
import type { Failure } from '../model/check.ts';
import { codeOf } from '../util/errors.ts';
import type { Family } from '../model/terms.ts';
import { attempt } from './attempt.ts';
import { failure, failureOf } from './failure.ts';

export const MAX_LOOKUPS = 64;

type Waiter = (result: string | Failure) => void;

/** getaddrinfo cannot be cancelled, so probes of one name share the call that is under way. An entry lives as long as its call. */
const lookups = new Map<string, Set<Waiter>>();

function lookupFailure(error: Error, family: Family): Failure {
  // Out of descriptors, the C library may report that the name does not exist.
  try {
    closeSync(openSync(devNull, 'r'));
  } catch (openError) {
    const shortage = failureOf(openError);
    if (shortage.discard) return shortage;
  }
  const code = codeOf(error);
  if (code === 'ENOTFOUND')
    return failure('dns_rcode', `the name does not resolve to an ${familyName(family)} address`, { rcode: 'NXDOMAIN' });
  if (code === 'EAI_AGAIN')
    return failure('dns_rcode', 'the name could not be resolved: the nameservers failed', { rcode: 'SERVFAIL' });
  return failure('other', `the name could not be resolved (${code ?? error.message})`);
}

function join(name: string, family: Family): Set<Waiter> | undefined {
  const key = `${family} ${name}`;
  const running = lookups.get(key);
  if (running || lookups.size >= MAX_LOOKUPS) return running;
  const waiters = new Set<Waiter>();
  lookup(name, { family: family === 'ipv4' ? 4 : 6 }, (error, address) => {
    lookups.delete(key);
    const result = error ? lookupFailure(error, family) : address;
    for (const waiter of waiters) waiter(result);
  });
  lookups.set(key, waiters);
  return waiters;
}

/** Resolves a name as any program here would, with the hosts file and the search list. Nothing is cached. */
export async function resolveName(name: string, family: Family, timeoutMs: number): Promise<string | Failure> {
  let address = '';
  const outcome = await attempt((current) => {
    const waiters = join(name, family);
    if (!waiters)
      return current.fail(failure('other', `the name was not resolved: ${MAX_LOOKUPS} other lookups are stuck`));
    const waiter: Waiter = (result) => {
      if (typeof result !== 'string') return current.fail(result);
      address = result;
      current.succeed();
    };
    waiters.add(waiter);
    current.holds(() => waiters.delete(waiter));
    current.after(timeoutMs, () =>
      current.fail(failure('timeout', `the name was not resolved within ${timeoutMs} ms`)),
    );
  });
  return outcome.ok ? address : outcome;
}
