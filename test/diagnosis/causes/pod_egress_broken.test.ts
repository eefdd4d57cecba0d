import { expect, test } from 'vitest';
import checkFailing from '../../../src/paths/custom/causes/custom_check_failing.ts';
import cause from '../../../src/paths/custom/causes/pod_egress_broken.ts';
import { check, declines, DOWN, evidenceOf, faultAt, said } from '../builders.ts';

const db = (...more) => check({ path: 'custom', role: 'user', target: 'db', address: '10.9.0.1', port: 5432 }, ...more);
const [fromPod, fromHost, elsewhere] = [db(DOWN, { variant: 'pod' }), db(), db({ source: 'w2', variant: 'pod' })];
const fault = faultAt('egress w1 db', fromPod);

test("names the node, with the check's severity", () => {
  const evidence = evidenceOf([fromPod, fromHost, elsewhere], {
    settings: { custom: [{ name: 'db', severity: 'warning' }] },
  });
  expect(said(cause, fault, evidence)).toMatchObject({
    about: 'warning node w1',
    evidence: expect.stringContaining('pods of w2'),
  });
});

test('needs both the node itself and pods elsewhere to pass', () => {
  expect(declines(cause, fault, evidenceOf([fromPod, fromHost]))).toBe(true);
  expect(declines(cause, fault, evidenceOf([fromPod, elsewhere]))).toBe(true);
});

test("in a large cluster, a prober's word stands for the pods elsewhere", () => {
  const ofAllPods = faultAt('user_target db', fromPod);
  const given = (...checksElsewhere) =>
    evidenceOf([fromPod, fromHost], { inventory: { groups: { own: [], next: [] } }, readings: { checksElsewhere } });
  expect(said(cause, ofAllPods, given({ check: 'db', passesOn: 'w9' }))).toMatchObject({
    about: 'critical node w1',
    evidence: expect.stringContaining('pods of w9'),
  });
  expect(declines(cause, ofAllPods, given({ check: 'db' }))).toBe(true);
  // The vaguer name waits for that word, and no longer.
  expect(checkFailing.explain(ofAllPods, given()).holdMs).toBeGreaterThan(0);
  expect(checkFailing.explain(ofAllPods, given({ check: 'db', isAwaited: true })).holdMs).toBeGreaterThan(400_000);
  expect(checkFailing.explain(ofAllPods, given({ check: 'db' })).holdMs).toBeUndefined();
});
