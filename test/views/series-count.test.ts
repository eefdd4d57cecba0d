import { expect, test } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { ratioMetrics } from '../../src/engine/results/ratio-metrics.ts';
import { Results } from '../../src/engine/results/results.ts';
import { HandshakeTotals } from '../../src/traffic/totals.ts';
import { Metrics } from '../../src/views/metrics.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { metricsState } from './samples.ts';
import { REGISTRY } from '../../src/registry.ts';

const backends = [1, 2, 3].map((index) => ({ address: `10.2.9.${index}`, port: 8443 }));
const apiExtensions = Array.from({ length: 40 }, (_, index) => ({
  path: index % 2 ? 'webhook' : 'aggregated_api',
  namespace: 'operators',
  name: `extension-${index}`,
  port: 443,
  clusterIps: [`10.3.1.${index}`],
  backends,
}));

const newService = { namespace: 'shop', name: 'cart', address: '10.3.0.80', listedAt: 0 };

/** Once every check has passed. */
async function seriesOf(size, node, variant, hairpinApplies) {
  const inventory = inventoryOf(size, node, {
    nodes: [{ name: node, deleted: false, leaving: false, taints: [], kubeletPort: 10250 }],
    clusterWide: { apiExtensions, newService, sandboxFailures: [], blindSpots: [] },
  });
  const { checks } = makePlan(planInput(inventory, { variant }, { hairpinApplies }), REGISTRY);
  const results = new Results({ node, variant, windowMs: 60_000 }, REGISTRY);
  results.zones = new Map(inventory.agents.map(({ node, zone }) => [node, zone]));
  results.apply(checks);
  const totals = new HandshakeTotals(60_000);
  for (const protocol of variant === 'host' ? ['tcp', 'udp'] : [])
    for (const outcome of ['answered', 'refused', 'lost'])
      for (const repeated of [false, true]) totals.add({ at: 1000, protocol, client: '10.2.9.9', outcome, repeated });
  const state = () => ({
    ...ratioMetrics(results, 1000),
    watchedPaths: totals.ratios(1000).map((one) => ({ ...one, path: 'workloads' })),
    handshakes: totals.byResult(),
    zones: results.byZone.totals(),
    discarded: results.discarded,
    checks: [],
    findings: [],
  });
  const metrics = new Metrics(() => metricsState(state()));
  for (const check of checks) {
    const counted = results.record({ check, scheduled: true, startedAt: 1000, outcome: { ok: true } }, 1000);
    if (counted && !check.definition.secondary) metrics.observe(check.path, 0.001);
  }
  return (await metrics.render()).match(/^\w.*/gm);
}

test.each([
  ['a worker', 500, 'n9', 'host', false, 250],
  ['a worker', 500, 'n9', 'pod', false, 250],
  ['a control-plane node', 30, 'n0', 'host', false, 250],
  ['a control-plane node with a redirect', 30, 'n0', 'pod', true, 250],
  // The most that three zones give, which docs/performance.md lists as past the target.
  ['a control-plane node with a redirect', 30, 'n0', 'host', true, 263],
])('%s among %i has few series', async (_, size, node, variant, hairpinApplies, most) => {
  const { length } = await seriesOf(size, node, variant, hairpinApplies);
  expect(length).toBeGreaterThan(200);
  expect(length).toBeLessThanOrEqual(most);
});
