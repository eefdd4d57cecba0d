import { expect, test } from 'vitest';
import cause from '../../../src/causes/path_not_checked.ts';
import {
  decisionAfter,
  declines,
  DOWN,
  evidenceOf,
  faultAt,
  namesOf,
  nodeEcho,
  OTHERS,
  podEcho,
  probes,
} from '../builders.ts';

const line = (more = {}) => ({
  variant: 'pod',
  path: 'node_ip',
  protocol: 'tcp',
  family: 'ipv4',
  reason: 'never_worked',
  message: 'Open TCP port 9474.',
  warns: true,
  ...more,
});

test('warns with the port to open, and the setting that ends the warning', () => {
  const [answer] = cause.withoutProbes(evidenceOf([], { warnedOf: [line(), line({ path: 'mtu' })] }));
  expect(answer).toMatchObject({ subject: 'cluster', severity: 'warning' });
  expect(answer.evidence.join()).toMatch(/Open TCP port 9474.*acknowledge: \[node_ip\/tcp\]/);
});

test('leaves a pod agent that a policy cuts off to the other warning', () => {
  const isolated = line({ reason: 'isolated' });
  expect(cause.withoutProbes(evidenceOf([], { warnedOf: [isolated] }))[0].subject).toBe('w1');
  expect(cause.withoutProbes(evidenceOf([], { warnedOf: [isolated, line({ reason: 'policy' })] }))).toBeUndefined();
});

test('a firewall that has always been closed closes its checks, and is no finding itself', () => {
  const closed = OTHERS.map((node) => nodeEcho(node, probes('xxxxxxxxxx'), { neverPassed: true, mayBeClosed: true }));
  const open = OTHERS.flatMap((node) => [podEcho(node), nodeEcho(node, { protocol: 'icmp', canRaiseFinding: false })]);
  const decision = decisionAfter(12, evidenceOf([...closed, ...open]));
  expect(namesOf(decision)).toEqual([]);
  expect(decision.closed.toSorted()).toEqual(closed.map(({ key }) => key).sort());
});

test('declines what has worked before, and a dead node', () => {
  expect(declines(cause, faultAt('firewall w2', nodeEcho('w2', DOWN)))).toBe(true);
  expect(declines(cause, faultAt('node w2', nodeEcho('w2', DOWN, { mayBeClosed: true })))).toBe(true);
});

test('a Service that cannot be probed is the subject, and what is wrong with it the summary', () => {
  const missing = line({ path: 'service', service: 'shop/crat:80', message: 'Service shop/crat does not exist.' });
  const evidence = evidenceOf([], { warnedOf: [missing, { ...missing, variant: 'host' }] });
  expect(decisionAfter(12, evidence).findings).toMatchObject([
    { subject: 'shop/crat:80', severity: 'warning', summary: missing.message },
  ]);
  const beside = cause.withoutProbes(evidenceOf([], { warnedOf: [missing, line()] }));
  expect(beside.map(({ subject }) => subject)).toEqual(['shop/crat:80', 'cluster']);
});
