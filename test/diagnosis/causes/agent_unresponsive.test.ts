import { expect, test } from 'vitest';
import cause from '../../../src/causes/agent_unresponsive.ts';
import { apiVip, declines, DOWN, failingWith, faultAt, nodeEcho, podEcho, said } from '../builders.ts';

test('warns about the one agent, at the address of its echo', () => {
  const refused = failingWith('refused');
  const { about, summary, next } = said(cause, faultAt('agent w2 pod', [apiVip(refused), podEcho('w2', refused)]));
  expect(about).toBe('warning node w2');
  expect(summary).toMatch(/10.2.5.2:9474 .* pod agent on w2/);
  expect(next).toMatch(/-n pathprobe describe \$\(kubectl .* get pods .*component=pod.*nodeName=w2\)/);
});

test('declines a node that is silent altogether', () => {
  expect(declines(cause, faultAt('node w2', nodeEcho('w2', DOWN)))).toBe(true);
});
