import { describe, expect, test } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { hasHistogram, ratioMetrics } from '../../src/engine/results/ratio-metrics.ts';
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

const inIpv6 = (address) => `fd00::${address.replaceAll('.', ':')}`;
const inBoth = (addresses) => [...addresses, ...addresses.map(inIpv6)];
const twice = (endpoints) => [...endpoints, ...endpoints.map((one) => ({ ...one, address: inIpv6(one.address) }))];

const dualStack = (inventory) => ({
  ...inventory,
  nodeAddresses: inBoth(inventory.nodeAddresses),
  agents: inventory.agents.map((agent) => ({ ...agent, addresses: inBoth(agent.addresses) })),
  controlPlane: inventory.controlPlane.map((node) => ({ ...node, addresses: inBoth(node.addresses) })),
  dns: { ...inventory.dns, nameservers: twice(inventory.dns.nameservers), replicas: twice(inventory.dns.replicas) },
  ownService: { ...inventory.ownService, clusterIps: inBoth(inventory.ownService.clusterIps) },
});

/** In three zones, once every check has run. */
async function seriesOf(size, node, variant, hairpinApplies, families, fails = () => false) {
  const single = inventoryOf(size, node, {
    nodes: [{ name: node, deleted: false, leaving: false, taints: [], kubeletPort: 10250 }],
    clusterWide: { apiExtensions, newService, sandboxFailures: [], blindSpots: [] },
  });
  const inventory = families.length > 1 ? dualStack(single) : single;
  const input = planInput(inventory, { variant }, { hairpinApplies, families, icmpFamilies: families });
  const { checks } = makePlan(input, REGISTRY);
  const results = new Results({ node, variant, windowMs: 60_000 }, REGISTRY);
  results.zones = new Map(inventory.agents.map(({ node, zone }) => [node, zone]));
  results.apply(checks);
  const totals = new HandshakeTotals(60_000);
  for (const protocol of variant === 'host' ? ['tcp', 'udp'] : [])
    for (const outcome of ['answered', 'refused', 'lost'])
      for (const repeated of [false, true])
        for (const client of inBoth(['10.2.9.9']).slice(0, families.length))
          totals.add({ at: 1000, protocol, client, outcome, repeated });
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
    if (counted && hasHistogram(check)) metrics.observe(check.path, 0.001);
  }
  for (const check of checks.filter(fails))
    results.record({ check, scheduled: true, startedAt: 1000, outcome: { ok: false, reason: 'timeout' } }, 1000);
  return (await metrics.render()).match(/^\w.*/gm);
}

const ONE_FAMILY = ['ipv4'];
const DUAL_STACK = ['ipv4', 'ipv6'];

describe.each([
  [ONE_FAMILY, 150],
  [DUAL_STACK, 200],
])('with %j, at most %i series', (families, most) => {
  test.each([
    ["a worker's host agent", 500, 'n9', 'host', false],
    ["a worker's pod agent", 500, 'n9', 'pod', false],
    ["a control-plane node's host agent", 30, 'n0', 'host', false],
    ['the same with a redirect', 30, 'n0', 'host', true],
    ['the pod agent beside it', 30, 'n0', 'pod', true],
  ])('%s among %i', async (name, size, node, variant, hairpinApplies) => {
    const series = await seriesOf(size, node, variant, hairpinApplies, families);
    if (process.env.FIGURES) {
      const failing = await seriesOf(size, node, variant, hairpinApplies, families, () => true);
      console.log(name, families, { healthy: series.length, allFailing: failing.length });
    }
    expect(series.length).toBeGreaterThan(most - 45);
    expect(series.length).toBeLessThanOrEqual(most);
  });
});

const labelsOf = (series, name, labels) =>
  series
    .filter((line) => line.startsWith(`pathprobe_${name}{`))
    .map((line) => labels.map((label) => line.match(`[{,]${label}="([^"]*)"`)[1]).join(' '));

test('each of the five paths has its ratio and counters, and four have a histogram', async () => {
  const series = await seriesOf(30, 'n0', 'host', true, ONE_FAMILY);
  const timed = ['node_ip', 'pod', 'service_vip', 'dns'];
  for (const name of ['success_ratio', 'probes_total', 'probes_failed_total'])
    expect(labelsOf(series, name, ['path'])).toEqual(expect.arrayContaining([...timed, 'hairpin']));
  expect(labelsOf(series, 'probe_duration_seconds_count', ['path'])).toEqual(timed);
});

test('one series stands for a target that passes, and one failure brings out all of its checks', async () => {
  const ofPeer = async (fails) =>
    labelsOf(await seriesOf(3, 'n0', 'host', false, DUAL_STACK, fails), 'target_success_ratio', [
      'target',
      'path',
      'protocol',
      'family',
    ])
      .filter((labels) => /^(pod\/)?n1 /.test(labels))
      .sort();
  expect(await ofPeer()).toEqual(['n1 node_ip tcp ipv4', 'n1 pod tcp ipv4']);
  const toPod = ({ node, toPod, protocol, family }) =>
    node === 'n1' && toPod && protocol === 'udp' && family === 'ipv6';
  expect(await ofPeer(toPod)).toEqual([
    'n1 node_ip tcp ipv4',
    ...['icmp', 'tcp', 'udp'].flatMap((protocol) => DUAL_STACK.map((family) => `n1 pod ${protocol} ${family}`)),
    ...DUAL_STACK.map((family) => `pod/n1 mtu udp ${family}`),
  ]);
});
