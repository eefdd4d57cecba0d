import { expect, test } from 'vitest';
import cause from '../../../src/paths/api/causes/api_slow.ts';
import { apiServer, faultAt, HALF_SLOW, said } from '../builders.ts';

test('names the server, and says when only its requests are slow', () => {
  const { about, evidence } = said(
    cause,
    faultAt('api_server cp2', apiServer('cp2', HALF_SLOW), { scope: ['request'] }),
  );
  expect(about).toBe('warning node cp2');
  expect(evidence).toContain('etcd');
});

test('names the one node from which the API is slow', () =>
  expect(said(cause, faultAt('api_access w1', apiServer('cp2', HALF_SLOW))).summary).toContain('from w1 alone'));
