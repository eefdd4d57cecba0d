import { expect, test } from 'vitest';
import { BULK_BYTES } from '../../src/model/check.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { REGISTRY } from '../../src/registry.ts';

function checksOn(path, size, node, { inventory, settings, more } = {}) {
  const nodes = [{ name: node, deleted: false, leaving: false, taints: [], kubeletPort: 10250 }];
  const { checks } = makePlan(planInput(inventoryOf(size, node, { nodes, ...inventory }), settings, more), REGISTRY);
  return checks.filter((check) => check.path === path);
}

test.each([
  [3, 6],
  [12, 6],
  [200, 6],
  [12, 1],
])('bulk transfers among %i nodes keep to %i kB/s', (size, bulkBudget) => {
  const checks = checksOn('bulk', size, 'n1', { settings: { bulkBudget } });
  const rate = checks.reduce((sum, { intervalMs }) => sum + (2 * BULK_BYTES) / intervalMs, 0);
  expect(rate).toBeLessThanOrEqual(bulkBudget);
  expect(rate).toBeGreaterThan(0.99 * bulkBudget);
});

test('idle connections go to one peer in another zone, and a single look opens none', () => {
  const checks = checksOn('idle', 12, 'n3');
  expect(checks.map(({ probe }) => probe.seconds)).toEqual([20, 45, 90, 270, 380, 620]);
  expect(new Set(checks.map(({ node }) => node)).size).toBe(1);
  expect(Number(checks[0].node.slice(1)) % 3).not.toBe(0);
  expect(checksOn('idle', 12, 'n3', { more: { resident: false } })).toEqual([]);
});

test("the control plane's agents connect to the kubelets, and workers then do nothing", () => {
  expect(checksOn('kubelet', 5, 'n0').map(({ target, port }) => `${target}:${port}`)).toEqual(
    [1, 2, 3, 4].map((index) => `n${index}:10250`),
  );
  expect(checksOn('kubelet', 5, 'n4')).toEqual([]);
});

test.each([
  ['managed', 5, { controlPlane: [] }],
  ['large', 40, {}],
])('in a %s cluster each node reads its own log, within the budget', (_name, size, inventory) => {
  expect(checksOn('kubelet', size, 'n4', { inventory })).toMatchObject([
    { target: 'n4', protocol: 'https', budget: 'apiTls', probe: { pod: 'host-4' } },
  ]);
  expect(checksOn('kubelet', size, 'n4', { inventory, settings: { variant: 'pod' } })).toEqual([]);
});

const backends = Array.from({ length: 30 }, (_, index) => ({ address: `10.5.0.${index}`, port: 8443, node: 'n4' }));
const service = { namespace: 'shop', name: 'web', port: 443, clusterIps: ['10.3.0.80'], backends };

test('only an agent beside an API server with no tunnel connects to a webhook', () => {
  const inventory = {
    clusterWide: { apiExtensions: [{ ...service, path: 'webhook' }], sandboxFailures: [], blindSpots: [] },
  };
  expect(checksOn('webhook', 5, 'n0', { inventory }).map(({ probe }) => probe.kind)).toEqual(Array(3).fill('connect'));
  expect(checksOn('webhook', 5, 'n4', { inventory })).toEqual([]);
  expect(checksOn('webhook', 5, 'n0', { inventory, more: { apiTunnel: true } })).toEqual([]);
});

test('5,000 nodes that stay on a failing Service keep to the budget for its backends and NodePort', () => {
  const inventory = {
    services: [{ ...service, nodePort: 30080 }],
    nodeCount: 5000,
    groups: { own: ['n1', 'n2', 'n3'], next: [] },
  };
  const more = { failingTargets: new Set([`${service.namespace}/${service.name}`]) };
  const checks = ['service_backend', 'node_port'].flatMap((path) => checksOn(path, 12, 'n5', { inventory, more }));
  expect(checks).toHaveLength(6);
  expect(10_000 * checks.reduce((sum, { intervalMs }) => sum + 1000 / intervalMs, 0)).toBeLessThanOrEqual(500);
});

test('with a local traffic policy, only nodes that have a backend must answer on the NodePort', () => {
  const inventory = { services: [{ ...service, nodePort: 30080, externalLocal: true }] };
  expect(checksOn('node_port', 6, 'n5', { inventory }).map(({ node }) => node)).toEqual(['n4']);
});

test('beside a tunnel, the kubelets are reached through the API alone', () => {
  const nodes = [{ name: 'n0', kubeletPort: 10250 }];
  const checks = checksOn('kubelet', 5, 'n0', { inventory: { nodes }, more: { apiTunnel: true } });
  expect(checks.map(({ target, protocol }) => `${target} ${protocol}`).sort()).toEqual(
    ['n1', 'n2', 'n3', 'n4'].map((node) => `${node} https`),
  );
});
