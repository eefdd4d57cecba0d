import { expect, test } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Results } from '../../src/engine/results/results.ts';
import { agentsOf, inventoryOf, planInput } from '../support/plan-input.ts';
import { REGISTRY } from '../../src/registry.ts';

const PASSED = { ok: true, durationMs: 700 };
const FAILED = { ok: false, reason: 'timeout', message: 'lost' };

function setUp(inventory, settings = {}) {
  const { checks } = makePlan(planInput(inventory, settings), REGISTRY);
  const results = new Results({ node: inventory.node, variant: 'host', windowMs: 60_000 }, REGISTRY);
  results.zones = new Map(inventory.agents.map(({ node, zone }) => [node, zone]));
  results.apply(checks);
  const probeAll = (outcomeOf, scheduled = true) => {
    for (const check of checks) results.record({ check, scheduled, startedAt: 1000, outcome: outcomeOf(check) }, 1000);
  };
  return { checks, results, probeAll };
}

test('each check and Service has counters and latencies of its own, from 0, for as long as it is planned', async () => {
  const backends = [{ address: '10.2.9.9', port: 8080 }];
  const services = [{ namespace: 'shop', name: 'cart', port: 80, clusterIps: ['10.3.0.80'], backends }];
  const custom = [{ name: 'db', type: 'tcp', host: '10.9.0.1', port: 5432, labels: {} }];
  const { checks, results, probeAll } = setUp(inventoryOf(4, 'n3', { services }), { custom });
  const counts = () => results.byCheck.totals().map(({ check, sent, failed }) => `${check} ${failed}/${sent}`);
  expect(counts().sort()).toEqual(['db 0/0', 'shop/cart:80 0/0']);

  probeAll(() => PASSED);
  probeAll(({ target }) => (target === 'db' ? FAILED : PASSED));
  probeAll(() => FAILED, false);
  expect(counts().sort()).toEqual(['db 1/2', 'shop/cart:80 0/2']);
  const { durations } = results.byCheck.totals().find(({ check }) => check === 'db');
  // The buckets, the sum and the count.
  expect((await durations.get()).values.map(({ value }) => value)).toEqual([
    0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 0.7, 1,
  ]);

  results.apply(checks.filter(({ path }) => path !== 'custom'));
  expect(counts()).toEqual(['shop/cart:80 0/2']);
});

test('failures count under the zone that they went to', () => {
  const { results, probeAll } = setUp(inventoryOf(4, 'n3'));
  probeAll(() => PASSED);
  probeAll(({ node }) => (node === 'n1' ? FAILED : PASSED));
  const pods = results.byZone.totals().filter(({ path }) => path === 'pod');
  expect(Object.fromEntries(pods.map(({ zone, failed, sent }) => [zone, failed / sent]))).toEqual({
    z0: 0,
    z1: 0.5,
    z2: 0,
  });
  results.apply([]);
  expect(results.byZone.totals()).toEqual([]);
});

test.each([
  ['a zone for every node', (index) => `rack${index}`, 14],
  ['no zones', () => '', 0],
])('with %s the series stay few', (_, zoneOf, count) => {
  const { results, probeAll } = setUp(inventoryOf(100, 'n3', { agents: agentsOf(100, zoneOf) }));
  probeAll(() => PASSED);
  expect(results.byZone.totals()).toHaveLength(count);
});
