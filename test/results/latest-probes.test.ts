// What extra probes have seen shows in the reports at once, though it is in no ratio or median.
import { expect, test } from 'vitest';
import { pathReports } from '../../src/agent/path-reports.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Results } from '../../src/engine/results/results.ts';
import { checkReports, linksOf } from '../../src/engine/results/tables.ts';
import { REGISTRY } from '../../src/registry.ts';
import { clusterText } from '../../src/views/cluster-text.ts';
import { reportText } from '../../src/views/report-text.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { agent, cluster, report } from '../views/samples.ts';

/** Each check has a scheduled probe of `firstMs`, and then three extra ones, which fail if they have no time. Diagnosis finds those of n0 over TCP slow. */
function reportsAfter(firstMs, laterMs) {
  const { checks } = makePlan(planInput(inventoryOf(4, 'n3')), REGISTRY);
  const results = new Results({ node: 'n3', variant: 'host', windowMs: 60_000 }, REGISTRY);
  results.apply(checks);
  for (const check of checks.filter(({ path }) => path === 'node_ip')) {
    const isJudged = check.target === 'n0' && check.protocol === 'tcp';
    for (const at of [1, 2, 3, 4]) {
      const durationMs = (at === 1 ? firstMs : laterMs)(check);
      const outcome = durationMs ? { ok: true, durationMs } : { ok: false, reason: 'refused', message: 'refused' };
      const slowness = isJudged && durationMs > 1 ? { worstMs: 600, usualMs: 1 } : undefined;
      results.record({ check, scheduled: at === 1, startedAt: at, outcome, slowness }, at);
    }
  }
  return checkReports(results, 5);
}
const slowOnes = (reports) => reports.filter(({ slow }) => slow).map(({ target, protocol }) => `${target} ${protocol}`);
const except = (protocol, ms, otherwise) => (check) => (check.protocol === protocol ? ms : otherwise);

test('a check that diagnosis does not time is slow beside one of the same node that it does', () => {
  const reports = reportsAfter(() => 1, except('icmp', 1, 600));
  expect(slowOnes(reports).sort()).toEqual(['n0 tcp', 'n0 udp']);
  expect(linksOf('host', reports, REGISTRY).filter(({ slowMs }) => slowMs)).toMatchObject([
    { target: 'n0', latencyMs: 1, slowMs: 600 },
  ]);
});

test('one that always takes long is not, and one that began during the fault is', () => {
  const always = except('udp', 100, 600);
  expect(slowOnes(reportsAfter(always, always)).sort()).toEqual(['n0 icmp', 'n0 tcp']);
});

test('an outage shows before the next scheduled probe', () => {
  const checks = reportsAfter(
    () => 1,
    ({ target }) => (target === 'n0' ? undefined : 1),
  );
  expect(checks.every(({ ratio }) => ratio === 1)).toBe(true);
  expect(pathReports(checks, [], new Map())).toContainEqual({ path: 'node_ip', status: 'failing' });
  expect(reportText(report({ agents: [agent('host', { checks })] }))).toMatch(
    /^FAILURES.*\nnode_ip +n0 [^]*the last 3 failed/m,
  );
  const nodes = ['n0', 'n3'].map((node) => ({
    node,
    zone: '',
    status: 'ok',
    links: node === 'n3' ? linksOf('host', checks, REGISTRY) : [],
  }));
  expect(clusterText(cluster({ nodes }))).toMatch(/^n3 +FAIL +ok/m);
});

test('so does its end', () => {
  const checks = reportsAfter(
    ({ target }) => (target === 'n0' ? undefined : 1),
    () => 1,
  );
  expect(pathReports(checks, [], new Map())).toContainEqual({ path: 'node_ip', status: 'patchy' });
  expect(reportText(report({ agents: [agent('host', { checks })] }))).toContain('now passing');
});
