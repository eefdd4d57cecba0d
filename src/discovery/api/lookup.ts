import { lookup, type LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';

type Waiter = (error: NodeJS.ErrnoException | null, addresses: LookupAddress[]) => void;

const waiting = new Map<string, Waiter[]>();

/**
 * One lookup of a name at a time, shared by all who ask meanwhile. A lookup cannot be cancelled, so with DNS down
 * the retries would otherwise pile up in the thread pool faster than it gets through them.
 */
export const sharedLookup: LookupFunction = (name, options, done) => {
  const waiter: Waiter = (error, addresses) => {
    if (error || options.all) done(error, addresses);
    else done(null, addresses[0]!.address, addresses[0]!.family);
  };
  if (waiting.get(name)?.push(waiter)) return;
  const waiters = [waiter];
  waiting.set(name, waiters);
  lookup(name, { ...options, all: true }, (error, addresses) => {
    waiting.delete(name);
    for (const each of waiters) each(error, addresses);
  });
};
