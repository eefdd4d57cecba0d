import { expect, test } from 'vitest';
import cause from '../../../src/causes/agent_blocked_by_policy.ts';
import { evidenceOf } from '../builders.ts';

const denyAll = { policies: ['default-deny'], allowed: [] };
const inventory = { policy: { ingress: denyAll, egress: denyAll } };
const warnedOf = ['pod', 'dns'].map((path) => ({ path, reason: 'policy', warns: true }));

test('names the policy and the value to set', () => {
  const answer = cause.withoutProbes(evidenceOf([], { inventory, warnedOf }));
  expect(answer).toMatchObject({
    subject: 'cluster',
    severity: 'warning',
    evidence: ['Not checked meanwhile: dns, pod'],
  });
  expect(answer.summary).toMatch(/pathprobe\/default-deny .*networkPolicy.enabled=true/);
});

test('says nothing of a policy that stops no probe', () => {
  expect(cause.withoutProbes(evidenceOf([], { inventory }))).toBeUndefined();
});
