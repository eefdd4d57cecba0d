// What the Services in the settings cost a whole cluster, from each agent's own plan and metrics. FIGURES=1 prints it.
import { expect, test } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { hasHistogram, ratioMetrics } from '../../src/engine/results/ratio-metrics.ts';
import { Results } from '../../src/engine/results/results.ts';
import { REGISTRY } from '../../src/registry.ts';
import { Metrics } from '../../src/views/metrics.ts';
import { agentsOf, inventoryOf, planInput } from '../support/plan-input.ts';
import { metricsState } from './samples.ts';

/** The path `application` has two counters on each of six nodes, and sends up to so many requests a second. */
const APPLICATION = { series: 12, perSecond: 0.5 };
const PATHS = ['service', 'service_backend', 'node_port'];

const inBoth = ([address]) => [address, `fd00::${address.replaceAll('.', ':')}`];

/** The costliest kind is dual-stack and has a NodePort. */
function clusterOf(size, count, isCostly) {
  const addresses = (given) => (isCostly ? inBoth(given) : given);
  const agents = agentsOf(size).map((agent) => ({ ...agent, addresses: addresses(agent.addresses) }));
  const services = Array.from({ length: count }, (_, index) => ({
    namespace: 'shop',
    name: `web-${index}`,
    port: 80,
    nodePort: isCostly ? 30_000 + index : undefined,
    clusterIps: addresses([`10.3.${1 + (index >> 8)}.${index & 255}`]),
    backends: [1, 2, 3].map((number) => ({ address: `10.${4 + number}.${index >> 8}.${index & 255}`, port: 8080 })),
  }));
  const shared = inventoryOf(size, '', { agents, services, nodeAddresses: addresses(['10.1.9.9']) });
  const { settings } = planInput(shared);
  const input = planInput(shared, {}, { families: isCostly ? ['ipv4', 'ipv6'] : ['ipv4'] });
  const planOf = ({ node, zone, variant }, more = {}) =>
    makePlan({ ...input, settings: { ...settings, variant }, inventory: { ...shared, node, zone, ...more } }, REGISTRY);
  return { agents, planOf };
}

const ofServices = ({ checks }) => checks.filter(({ path }) => PATHS.includes(path));
const perSecond = (checks) => checks.reduce((sum, { intervalMs }) => sum + 1000 / intervalMs, 0);

/** Once every check has passed. */
async function seriesOf({ node, variant }, checks) {
  const results = new Results({ node, variant, windowMs: 60_000 }, REGISTRY);
  results.apply(checks);
  const metrics = new Metrics(() => metricsState({ ...ratioMetrics(results, 1), checks: results.byCheck.totals() }));
  for (const check of checks) {
    const counted = results.record({ check, scheduled: true, startedAt: 1, outcome: { ok: true, durationMs: 1 } }, 1);
    if (counted && hasHistogram(check)) metrics.observe(check.path, 0.001);
  }
  return (await metrics.render()).match(/^\w.*/gm).length;
}

test.each([
  [100, true],
  [100, false],
  [12, true],
])(
  'on 200 nodes, %i Services (costly: %s) add at most 20,000 series and get 2 requests a second',
  async (count, isCostly) => {
    const { agents, planOf } = clusterOf(200, count, isCostly);
    const without = {};
    for (const agent of agents.slice(0, 2))
      without[agent.variant] = await seriesOf(agent, ofServices(planOf(agent, { services: [] })));
    let series = count * APPLICATION.series;
    const rates = Array(count).fill(APPLICATION.perSecond);
    for (const agent of agents) {
      const plan = planOf(agent);
      series += (await seriesOf(agent, ofServices(plan))) - without[agent.variant];
      for (const { id, intervalMs } of [...ofServices(plan), ...plan.visits]) {
        const [, index] = /web-(\d+)/.exec(id) ?? [];
        if (index) rates[index] += 1000 / intervalMs;
      }
    }
    if (process.env.FIGURES) console.log({ count, isCostly, series, perSecond: Math.max(...rates) });
    expect(series).toBeLessThanOrEqual(20_000);
    expect(Math.max(...rates)).toBeLessThanOrEqual(2);
    expect(Math.min(...rates)).toBeGreaterThan(1.5);
  },
  300_000,
);

test.each([3, 10, 200])('with 1,000 Services on %i nodes, an agent sends them at most 27 probes a second', (size) => {
  const { agents, planOf } = clusterOf(size, 1000, true);
  const most = Math.max(...agents.slice(0, 6).map((agent) => perSecond(ofServices(planOf(agent)))));
  if (process.env.FIGURES) console.log({ size, most });
  // The two agents of a node share 40, and only the host's has the NodePorts of other nodes.
  expect(most).toBeLessThanOrEqual(27);
});
