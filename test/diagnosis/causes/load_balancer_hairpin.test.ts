import { expect, test } from 'vitest';
import cause from '../../../src/paths/api/causes/load_balancer_hairpin.ts';
import { check, declines, evidenceOf, faultAt, probes, said } from '../builders.ts';

const balancer = (...more) =>
  check({ path: 'api_endpoint', role: 'balancer', target: '10.9.0.1:443', address: '10.9.0.1', port: 443 }, ...more);
const failing = balancer({ source: 'cp1' }, probes('x..x..'));

test('names the backend, its share of failures and the workers that have none', () => {
  const observations = [failing, balancer({ source: 'w2' }), balancer({ source: 'cp2' })];
  const evidence = evidenceOf(observations, { inventory: { node: 'cp1', nodeAddresses: ['10.1.0.1'] } });
  const answer = said(cause, faultAt('balancer_hairpin cp1', failing), evidence);
  expect(answer.about).toBe('critical node cp1');
  expect(answer.summary).toContain('About 33% of connects from cp1');
  expect(answer.evidence).toContain('works from w2, which');
  expect(answer.next).toMatch(/10.9.0.1:443\/readyz[^]*src 10.1.0.1 and dst 10.1.0.1.*SNAT/);
});

test('declines a balancer that fails for all', () => {
  expect(declines(cause, faultAt('balancer 10.9.0.1:443', failing))).toBe(true);
});
