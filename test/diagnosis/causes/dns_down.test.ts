import { expect, test } from 'vitest';
import cause from '../../../src/paths/dns/causes/dns_down.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import {
  declines,
  dnsWith,
  DOWN,
  evidenceOf,
  faultAt,
  nameserver,
  probes,
  replica,
  REPLICAS,
  said,
} from '../builders.ts';

const failing = nameserver(DOWN);
const withReplicas = (replicas) => evidenceOf([failing], { inventory: { dns: dnsWith(replicas) } });

test('names the cluster when every replica fails', () => {
  const { about, summary, next } = said(cause, faultAt('all_dns_replicas', [replica(0, DOWN), failing]));
  expect(about).toBe('critical cluster cluster');
  expect(summary).toMatch(/10.3.0.10 is down: no replica does better/);
  expect(next).toMatch(/-n kube-system get pods .*k8s-app=kube-dns\n.*dig @10.3.0.10/);
});

test.each([
  [REPLICAS, 'no replica has been tried directly'],
  [REPLICAS.map((one) => ({ ...one, ready: false })), 'no replica is ready'],
  [[], 'has no DNS replica'],
])('says what it knows of the replicas: %#', (replicas, words) => {
  expect(said(cause, faultAt('all_dns_replicas', failing), withReplicas(replicas)).summary).toContain(words);
});

test('says how far the fault goes', () => {
  const fault = faultAt('all_dns_replicas', failing, { partial: true, scope: ['fromPod', 'udp'] });
  expect(said(cause, fault).summary).toContain('fails in part for pods over UDP');
});

test("names a node's cache, beside the replicas that answer", () => {
  const cache = nameserver(DOWN, { address: '169.254.20.10' });
  const { about, summary, evidence } = said(cause, faultAt('dns_cache w1', cache), evidenceOf([cache, replica(0)]));
  expect(about).toBe('critical node w1');
  expect(summary).toContain('cache on w1 (169.254.20.10)');
  expect(evidence).toMatch(/dns-0.*passed/);
});

test('names a node that alone gets no DNS, or its pods', () => {
  const { about, summary } = said(cause, faultAt('dns_access w1', failing));
  expect(about).toBe('critical node w1');
  expect(summary).toContain('though other nodes do');
  expect(said(cause, faultAt('dns_access w1', failing, { scope: ['fromPod'] })).summary).toContain('Pods on w1');
});

test('one replica is all of DNS only if it is the only one', () => {
  const fault = faultAt('dns_replica dns-0 w2', replica(0, DOWN));
  expect(said(cause, fault, withReplicas(REPLICAS.slice(0, 1))).about).toBe('critical cluster cluster');
  expect(declines(cause, fault)).toBe(true);
});

test('replicas that fail one after another are all of DNS once none is left', () => {
  const fault = faultAt('dns_replica dns-0 w2', replica(0, DOWN));
  const beside = (marks) => evidenceOf([failing, replica(0, DOWN), replica(1, probes(marks))]);
  expect(said(cause, fault, beside('.......xxx')).about).toBe('critical cluster cluster');
  expect(declines(cause, fault, beside('.........x'))).toBe(true);
});

test('declines wrong answers', () => {
  expect(declines(cause, faultAt('all_dns_replicas', failing, { failureKinds: FAILURE.wrongAnswer }))).toBe(true);
});
