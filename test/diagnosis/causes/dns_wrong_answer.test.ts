import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns/causes/dns_wrong_answer.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import { decisionAfter, declines, DOWN, evidenceOf, failingWith, faultAt, nameserver, said } from '../builders.ts';

const failing = nameserver(failingWith('wrong_answer'));

test.each([
  ['all_dns_replicas', 'critical cluster cluster', 'cluster domain', 'configmap coredns'],
  ['dns_replica dns-0 w2', 'critical pod dns-0', 'dns-0 on w2', 'delete pod dns-0'],
  ['proxy w1', 'critical node w1', 'answers in their place', 'dig @10.3.0.10'],
  ['dns_cache w1', 'critical node w1', 'answers in their place', 'dig @10.3.0.10'],
])('names %s', (place, expected, words, command) => {
  const { about, summary, next } = said(cause, faultAt(place, failing, { failureKinds: FAILURE.wrongAnswer }));
  expect(about).toBe(expected);
  expect(summary).toContain(words);
  expect(next).toContain(command);
});

test("names a user's name that does not resolve, however it fails", () => {
  const lookup = nameserver(DOWN, { role: 'user', target: 'db.example.@10.3.0.10', params: { name: 'db.example.' } });
  const { about, summary, next } = said(cause, faultAt('dns_name db.example.@10.3.0.10', lookup));
  expect(about).toBe('critical cluster cluster');
  expect(summary).toMatch(/db.example.* does not resolve/);
  expect(next).toContain("@10.3.0.10 db.example.'\n");
});

test('declines silence', () => expect(declines(cause, faultAt('all_dns_replicas', nameserver(DOWN)))).toBe(true));

const searching = (reason, rcode, more) =>
  nameserver(failingWith(reason, { searchDomain: 'corp.test', rcode }), { path: 'dns_search' }, more);

test.each([
  ['wrong_answer', undefined, true, 'critical', 'answers for any name'],
  ['timeout', undefined, true, 'critical', 'stall'],
  ['dns_rcode', 'NOERROR', false, 'critical', 'an empty answer in place of NXDOMAIN'],
  ['dns_rcode', 'SERVFAIL', true, 'warning', 'musl'],
])('names a search domain: %s %s', (reason, rcode, neverPassed, severity, words) => {
  const [finding] = decisionAfter(20, evidenceOf([searching(reason, rcode, { neverPassed })])).findings;
  expect(finding).toMatchObject({ cause: 'dns_wrong_answer', subject: 'cluster', severity });
  expect(finding.summary).toMatch(new RegExp(`corp.test .*${words}`));
  expect(cause.restedOn({ path: 'dns_search' }, finding.summary)).toBe(true);
});

test('names the node whose search list alone fails', () => {
  const checks = [searching('wrong_answer'), nameserver({ path: 'dns_search', source: 'w2' })];
  expect(decisionAfter(20, evidenceOf(checks)).findings).toMatchObject([{ subject: 'w1' }]);
});
