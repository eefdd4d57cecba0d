import { expect, test } from 'vitest';
import cause from '../../../src/causes/address_conflict.ts';
import { declines, DOWN, failingWith, faultAt, nodeEcho, podEcho, said } from '../builders.ts';

const wrong = failingWith('wrong_peer');

test('names the node whose address somebody else answers on', () => {
  const { about, summary, next } = said(cause, faultAt('agent_address w2 host', nodeEcho('w2', wrong)));
  expect(about).toBe('critical node w2');
  expect(summary).toContain('10.1.0.5, the address of w2');
  expect(next).toMatch(/node\/w1 .*ip route get 10.1.0.5/);
});

test("says when the address is a pod's", () => {
  expect(said(cause, faultAt('agent_address w2 pod', podEcho('w2', wrong))).summary).toContain('pod agent on w2');
});

test('declines an agent that does not answer at all', () => {
  expect(declines(cause, faultAt('agent w2 host', nodeEcho('w2', DOWN)))).toBe(true);
});
