import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns/causes/dns_replica_failing.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import { declines, DOWN, evidenceOf, faultAt, podEcho, replica, said } from '../builders.ts';

const failing = replica(0, DOWN);

test('names the pod, beside the replica and the pod on its node that answer', () => {
  const observations = [failing, replica(1), podEcho('w2', { variant: 'host' })];
  const answer = said(cause, faultAt('dns_replica dns-0 w2', failing), evidenceOf(observations));
  expect(answer).toMatchObject({ about: 'critical pod dns-0', node: 'w2' });
  expect(answer.summary).toContain('dns-0 on w2 is Ready');
  expect(answer.evidence).toMatch(/dns-1.*passed\npod w2.*passed/);
  expect(answer.next).toMatch(/logs --tail=50 dns-0[^]*dig @10.4.0.1[^]*delete pod dns-0/);
});

test('leaves out a node that is not known', () => {
  const { node, summary } = said(cause, faultAt('dns_replica dns-0', failing));
  expect(node).toBeUndefined();
  expect(summary).toContain('dns-0 is Ready');
});

test('declines wrong answers, and a fault of all replicas', () => {
  expect(declines(cause, faultAt('dns_replica dns-0 w2', failing, { failureKinds: FAILURE.wrongAnswer }))).toBe(true);
  expect(declines(cause, faultAt('all_dns_replicas', failing))).toBe(true);
});
