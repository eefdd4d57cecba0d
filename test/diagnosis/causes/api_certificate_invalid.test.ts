import { expect, test } from 'vitest';
import cause from '../../../src/paths/api/causes/api_certificate_invalid.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import { apiServer, declines, failingWith, faultAt, said } from '../builders.ts';

const failing = apiServer('cp2', { protocol: 'https' }, failingWith('tls'));
const certificate = { failureKinds: FAILURE.certificate };

test.each([
  ['api_server cp2', 'critical node cp2', 'The API server on cp2'],
  ['all_api_servers', 'critical cluster cluster', 'Every API server'],
  ['balancer 10.9.0.1:443', 'critical cluster cluster', "The API's address 10.9.0.1:443"],
])('names %s', (place, expected, who) => {
  const { about, summary, next } = said(cause, faultAt(place, failing, certificate));
  expect(about).toBe(expected);
  expect(summary).toContain(`${who} has a certificate`);
  expect(next).toContain('openssl s_client -connect 10.1.0.2:6443');
});

test('suspects the clock of a node that alone rejects the certificates', () => {
  const { about, summary, next } = said(cause, faultAt('api_access w1', failing, certificate));
  expect(about).toBe('critical node w1');
  expect(summary).toContain('clock');
  expect(next).toMatch(/w1 .*date/);
});

test("declines a silent server, and the certificate of a user's target", () => {
  expect(declines(cause, faultAt('api_server cp2', failing))).toBe(true);
  expect(declines(cause, faultAt('user_target shop', failing, certificate))).toBe(true);
});
