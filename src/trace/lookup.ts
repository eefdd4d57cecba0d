// The agent's name lookup, with one nameserver at a time, so that each query can be shown.
import { Resolver } from 'node:dns/promises';
import { type Endpoint, hostPort } from '../model/address.ts';
import { inHostsFile, type NameSettings } from '../net/name-settings.ts';
import { type NameAnswer, queryName, searchName } from '../net/resolve.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import type { Lookup } from './walk-format.ts';

/** The C library's default. */
const ATTEMPTS = 2;

function describe(
  { outcome, addresses, codes }: NameAnswer & { codes: string[] },
  server: string,
  timeoutMs: number,
): string {
  const timedOut = codes.includes('ETIMEOUT') || codes.includes('ECANCELLED');
  const error = codes.find((code) => code !== 'ENODATA');
  switch (outcome) {
    case 'found':
      return listOf(addresses) + (timedOut ? '; one of the queries for A and AAAA got no answer' : '');
    case 'not_found':
      return error ? 'no such name' : 'the name has no address';
    case 'no_answer':
      return timedOut ? `no answer from ${server} within ${timeoutMs} ms` : `${server} cannot be reached`;
    case 'server_error':
      return `${server} answered ${error?.replace(/^E/, '')}`;
  }
}

export async function lookUp(host: string, settings: NameSettings, timeoutMs: number): Promise<Lookup> {
  const queries: Lookup['queries'] = [];
  const nameservers = settings.nameservers.map(({ address }) => address);

  const addresses = distinct(inHostsFile(host, settings));
  if (addresses.length > 0) {
    queries.push({ name: host, ok: true, ms: 0, detail: `${listOf(addresses)}, from /etc/hosts` });
    return { outcome: 'found', addresses, nameservers, queries };
  }

  const ask = async (server: Endpoint, name: string): Promise<NameAnswer> => {
    const startedAt = performance.now();
    // Node looks at its own deadline only once a second, so the queries are cancelled from here.
    const resolver = new Resolver({ timeout: 2 * timeoutMs, tries: 1 });
    resolver.setServers([hostPort(server)]);
    const deadline = setTimeout(() => resolver.cancel(), timeoutMs);
    const answer = await queryName(resolver, name, ['ipv4', 'ipv6']);
    clearTimeout(deadline);
    const ok = answer.outcome === 'found';
    const detail = describe(answer, server.address, timeoutMs);
    queries.push({ name, ok, ms: performance.now() - startedAt, detail, reason: ok ? undefined : answer.outcome });
    return answer;
  };

  const askEachServer = async (name: string): Promise<NameAnswer> => {
    let answer: NameAnswer = { outcome: 'no_answer', addresses: [] };
    for (let attempt = 0; attempt < ATTEMPTS && answer.outcome !== 'server_error'; attempt++) {
      for (const server of settings.nameservers) {
        answer = await ask(server, name);
        if (answer.outcome === 'found' || answer.outcome === 'not_found') return answer;
      }
    }
    return answer;
  };

  return { ...(await searchName(host, settings, askEachServer)), nameservers, queries };
}
