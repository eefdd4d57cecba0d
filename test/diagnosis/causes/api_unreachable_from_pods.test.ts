import { expect, test } from 'vitest';
import cause from '../../../src/paths/api/causes/api_unreachable_from_pods.ts';
import { apiServer, apiVip, declines, DOWN, evidenceOf, faultAt, podEcho, said } from '../builders.ts';

const failing = apiServer('cp2', { variant: 'pod' }, DOWN);

test("names the node whose pods fail, beside its host's success", () => {
  const fault = faultAt('api_access w1', failing, { scope: ['fromPod'] });
  const { about, summary, evidence, next } = said(cause, fault, evidenceOf([failing, apiServer('cp2')]));
  expect(about).toBe('critical node w1');
  expect(summary).toContain('Pods on w1 cannot reach the API (cp2:6443)');
  expect(evidence).toMatch(/from host: 6 of 6 passed/);
  expect(next).toMatch(/FORWARD[^]*POSTROUTING[^]*networkpolicy/);
});

test("an API server's node that has only lost its echoes still has the API tried from the barred pods", () => {
  const echo = podEcho('w2', { variant: 'host' }, DOWN);
  const fault = faultAt('api_access w2', echo, { scope: ['nearPod'] });
  const [first] = cause.explain(fault, evidenceOf([echo, apiVip()])).next;
  expect(first).toMatchObject({
    line: expect.stringContaining('https://10.3.0.1:443/readyz'),
    place: { network: 'pod', node: 'w2' },
  });
});

test('names the cluster when the servers bar all pods', () => {
  const { about, summary } = said(cause, faultAt('all_api_servers', failing, { scope: ['fromPod'] }));
  expect(about).toBe('critical cluster cluster');
  expect(summary).toContain('Pods on every node');
});

test('declines when the host fails too, or the fault is elsewhere', () => {
  expect(declines(cause, faultAt('api_access w1', failing))).toBe(true);
  expect(declines(cause, faultAt('proxy w1', failing, { scope: ['fromPod'] }))).toBe(true);
});
