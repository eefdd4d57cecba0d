import { expect, test } from 'vitest';
import cause from '../../../src/causes/network_slow.ts';
import { declines, faultAt, HALF_SLOW, nodeEcho, replica, said } from '../builders.ts';

test('is a warning that gives the share, the worst time and the usual one', () => {
  const { about, summary } = said(cause, faultAt('node w2', nodeEcho('w2', HALF_SLOW)));
  expect(about).toBe('warning node w2');
  expect(summary).toContain('50% of the round trips take up to 220 ms, where 0.3 ms is usual');
});

test('names a link, and leaves a server to others', () => {
  expect(said(cause, faultAt('link w1 w2', nodeEcho('w2', HALF_SLOW))).about).toBe('warning link w1,w2');
  expect(declines(cause, faultAt('dns_replica dns-0 w2', replica(0, HALF_SLOW)))).toBe(true);
});
