import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns-pair/dns_paired_queries_lost.ts';
import { evidenceOf, faultAt, nameserver, probes, said } from '../builders.ts';

const pairs = nameserver(probes('....x..x.x'), { path: 'dns_pair' });
const fault = faultAt('all_proxies', pairs);

test('gives the share, where single queries pass', () => {
  const { about, summary } = said(cause, fault, evidenceOf([pairs, nameserver()]));
  expect(about).toBe('critical cluster cluster');
  expect(summary).toContain('50% of the lookups');
});

test('is no finding where single queries are lost too', () =>
  expect(cause.explain(fault, evidenceOf([pairs, nameserver(probes('.....x..x.'))]))).toBe('harmless'));
