// Resolves a name as the C library does, but query by query, so that each can be shown.
import { Resolver } from 'node:dns/promises';
import { inHostsFile, type NameSettings, searchOrder } from '../net/name-settings.ts';
import { type Endpoint, hostPort } from '../model/address.ts';
import { codeOf } from '../util/errors.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import type { Lookup } from './walk-format.ts';

/** The C library's default. */
const ATTEMPTS = 2;

type Answer = Pick<Lookup, 'outcome' | 'addresses'> & { detail: string };

function withoutAddress(codes: string[], server: string, timeoutMs: number): Omit<Answer, 'addresses'> {
  if (codes.includes('ENOTFOUND') || codes.includes('EBADNAME'))
    return { outcome: 'not_found', detail: 'no such name' };
  if (codes.every((code) => code === 'ENODATA')) return { outcome: 'not_found', detail: 'the name has no address' };
  if (codes.includes('ETIMEOUT'))
    return { outcome: 'no_answer', detail: `no answer from ${server} within ${timeoutMs} ms` };
  if (codes.includes('ECONNREFUSED')) return { outcome: 'no_answer', detail: `${server} cannot be reached` };
  const code = codes.find((one) => one !== 'ENODATA') ?? '';
  return { outcome: 'server_error', detail: `${server} answered ${code.replace(/^E/, '')}` };
}

async function ask(server: Endpoint, name: string, timeoutMs: number): Promise<Answer> {
  // Node looks at its own deadline only once a second, so the queries are cancelled from here.
  const resolver = new Resolver({ timeout: 2 * timeoutMs, tries: 1 });
  resolver.setServers([hostPort(server)]);
  const deadline = setTimeout(() => resolver.cancel(), timeoutMs);
  const replies = await Promise.allSettled([resolver.resolve4(name), resolver.resolve6(name)]);
  clearTimeout(deadline);

  const addresses = replies.flatMap((reply) => (reply.status === 'fulfilled' ? reply.value : []));
  const codes = replies
    .map((reply) => (reply.status === 'rejected' ? (codeOf(reply.reason) ?? 'EUNKNOWN') : 'ENODATA'))
    .map((code) => (code === 'ECANCELLED' ? 'ETIMEOUT' : code));
  if (addresses.length === 0) return { addresses, ...withoutAddress(codes, server.address, timeoutMs) };
  const lost = codes.includes('ETIMEOUT') ? '; one of the queries for A and AAAA got no answer' : '';
  return { outcome: 'found', addresses, detail: listOf(addresses) + lost };
}

export async function lookUp(host: string, settings: NameSettings, timeoutMs: number): Promise<Lookup> {
  const queries: Lookup['queries'] = [];
  const nameservers = settings.nameservers.map(({ address }) => address);
  const ending = (outcome: Lookup['outcome'], addresses: string[] = []): Lookup => ({
    outcome,
    addresses: distinct(addresses),
    nameservers,
    queries,
  });

  const listed = inHostsFile(host, settings);
  if (listed.length > 0) {
    queries.push({ name: host, ok: true, ms: 0, detail: `${listOf(distinct(listed))}, from /etc/hosts` });
    return ending('found', listed);
  }

  const askInTurn = async (name: string): Promise<Answer | undefined> => {
    let answer: Answer | undefined;
    for (let attempt = 0; attempt < ATTEMPTS && answer?.outcome !== 'server_error'; attempt++) {
      for (const server of settings.nameservers) {
        const startedAt = performance.now();
        answer = await ask(server, name, timeoutMs);
        const ok = answer.outcome === 'found';
        const ms = performance.now() - startedAt;
        queries.push({ name, ok, ms, detail: answer.detail, reason: ok ? undefined : answer.outcome });
        if (ok || answer.outcome === 'not_found') return answer;
      }
    }
    return answer;
  };

  let sawError = false;
  for (const name of searchOrder(host, settings)) {
    const answer = await askInTurn(name);
    if (!answer || answer.outcome === 'no_answer') return ending('no_answer');
    if (answer.outcome === 'found') return ending('found', answer.addresses);
    sawError ||= answer.outcome === 'server_error';
  }
  return ending(sawError ? 'server_error' : 'not_found');
}
