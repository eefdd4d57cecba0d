import { expect, test } from 'vitest';
import { probeDnsSearch } from '../../src/paths/dns-search/probe.ts';
import { NOERROR, NXDOMAIN, SERVFAIL, startResolver } from '../support/resolver.ts';

const [API, VIP] = ['kubernetes.default.svc.cluster.local', '10.3.0.1'];
const search = ['shop.svc.cluster.local', 'svc.cluster.local', 'cluster.local', 'corp.test'];

/** `answers` says what a name gets by how it ends. Any other but the API's does not exist. */
async function lookUp(answers, hasUpstream = true) {
  const { names, server } = await startResolver((name, count) => {
    const [, answer] = Object.entries(answers).find(([end]) => name.endsWith(end)) ?? [0, NXDOMAIN];
    if (name === API && !(API in answers)) return VIP;
    return typeof answer === 'function' ? answer(count) : answer;
  });
  const probe = { name: `${API}.`, family: 'ipv4', search, clusterDomain: 'cluster.local', hasUpstream };
  return { names, ...(await probeDnsSearch(server, probe, { replyTimeout: 1000 })) };
}

test('asks under each domain, and only one made-up name leaves the cluster', async () => {
  const { ok, names } = await lookUp({});
  expect(ok).toBe(true);
  expect(names).toEqual([
    API,
    expect.stringMatching(/^pathprobe-\w+\.invalid\.corp\.test$/),
    ...search.slice(0, 3).map((domain) => `${API}.${domain}`),
  ]);
});

test.each([
  ['a wildcard', 'corp.test', '198.51.100.99', 'wrong_answer'],
  ["a wildcard in the cluster's domain", 'shop.svc.cluster.local', '198.51.100.99', 'wrong_answer'],
  ['an empty answer', 'corp.test', NOERROR, 'dns_rcode'],
  ['an error', 'corp.test', SERVFAIL, 'dns_rcode'],
  ['silence', 'corp.test', undefined, 'timeout'],
])('%s fails, and names its domain', { timeout: 20_000 }, async (_, searchDomain, answer, reason) => {
  const outcome = await lookUp({ [searchDomain]: answer });
  expect(outcome).toMatchObject({ ok: false, reason, details: { searchDomain } });
  expect(outcome.discard).toBeUndefined();
});

test('autopath gives the absolute answer at once, and passes', async () =>
  expect(await lookUp({ 'shop.svc.cluster.local': VIP })).toMatchObject({ ok: true }));

test('under autopath a wildcard is put down to its own domain', async () => {
  const outcome = await lookUp({ 'shop.svc.cluster.local': '198.51.100.99', 'corp.test': '198.51.100.99' });
  expect(outcome.details.searchDomain).toBe('corp.test');
});

test('with no upstream an error passes, and a wildcard does not', async () => {
  expect(await lookUp({ 'corp.test': SERVFAIL }, false)).toMatchObject({ ok: true });
  expect(await lookUp({ 'corp.test': '198.51.100.99' }, false)).toMatchObject({ ok: false });
});

test.each([
  ['all questions fail upstream', { 'corp.test': SERVFAIL, invalid: SERVFAIL, arpa: SERVFAIL }],
  ['the error does not come again', { 'corp.test': (count) => (count === 2 ? SERVFAIL : NXDOMAIN) }],
  ['the absolute name fails', { [API]: SERVFAIL }],
])('it tells nothing when %s', async (_, answers) =>
  expect(await lookUp(answers)).toMatchObject({ discard: 'inconclusive' }),
);
