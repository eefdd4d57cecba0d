import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns/causes/dns_wrong_answer.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import { declines, DOWN, failingWith, faultAt, nameserver, said } from '../builders.ts';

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
  expect(next).toContain('@10.3.0.10 db.example.\n');
});

test('declines silence', () => expect(declines(cause, faultAt('all_dns_replicas', nameserver(DOWN)))).toBe(true));
