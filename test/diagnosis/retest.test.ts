import { expect, test } from 'vitest';
import { customCheckFacts } from '../../src/paths/custom/facts.ts';
import { retest, traceRoute } from '../../src/engine/explain/retest.ts';
import { check, evidenceOf, faultAt, nodeEcho, replica } from './builders.ts';

function retestOf(custom, fields) {
  const facts = customCheckFacts({ name: 'own', severity: 'critical', ...custom });
  const failing = check({ path: 'custom', target: 'own', address: '10.9.0.1', port: 80 }, fields);
  return { facts, ...retest(failing, evidenceOf([], { settings: { custom: [facts] } })) };
}

const HTTP = { type: 'http', method: 'GET', headers: {}, url: 'http://cart.shop/health' };
const CART = { protocol: 'http', address: 'cart.shop', variant: 'pod' };

test('a DNS check is asked again with dig', () => {
  const { line } = retestOf({ type: 'dns', query: 'db.example', recordType: 'AAAA' }, { protocol: 'udp', port: 5353 });
  expect(line).toBe('dig @10.9.0.1 -p 5353 db.example AAAA');
});

test("a pod's check of a name runs with a pod's resolver, in the check's family", () => {
  expect(retestOf({ ...HTTP, timeout: 2500 }, CART)).toMatchObject({
    line: 'curl -4 -sS -m 3 -D - -o /dev/null http://cart.shop/health',
    place: { network: 'pod', node: 'w1', needs: 'resolver' },
  });
  expect(retestOf({ type: 'tcp' }, { address: 'db', family: 'ipv6' }).line).toBe('nc -6 -vz -w 2 db 80');
});

test('what may be secret is in neither the command nor the evidence', () => {
  const url = 'https://me:secret1@cart.shop/health?key=secret2';
  const result = retestOf({ ...HTTP, url, headers: { authorization: 'secret3' }, expectText: 'secret4' }, CART);
  expect(JSON.stringify(result)).not.toContain('secret');
  expect(result.why).toBe("add the check's credentials, query string and header authorization");
  expect(result.line).toContain(' -i https://cart.shop/health');
});

test('a request that may change something is marked', () => {
  expect(retestOf({ ...HTTP, method: 'POST' }, CART)).toMatchObject({
    line: expect.stringContaining('-X POST'),
    changes: expect.any(String),
  });
  expect(retestOf({ ...HTTP, method: 'HEAD' }, CART).changes).toBeUndefined();
});

test('an IPv6 cluster is asked for AAAA, over the transport that failed', () => {
  const inventory = { api: { vip: { address: 'fd00::1', port: 443 }, endpoints: [] } };
  expect(retest(replica(0, { protocol: 'tcp' }), evidenceOf([], { inventory })).line).toMatch(/ AAAA \+tcp$/);
});

test('a route is traced with the protocol that fails', () => {
  const echo = nodeEcho('w2');
  const lineFor = (more) => traceRoute(faultAt('node w2', echo, more), echo, '').line;
  expect(lineFor({})).toBe('mtr -nr -c 3 -T -P 9474 10.1.0.5');
  expect(lineFor({ scope: ['udp'] })).toBe('mtr -nr -c 3 -u 10.1.0.5');
  expect(lineFor({ symptom: 'loss' })).toBe('mtr -nr -c 50 -i 0.2 10.1.0.5');
});
