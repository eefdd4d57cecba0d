import { describe, expect, test } from 'vitest';
import { isInPool, sureProbersAmong } from '../../src/discovery/cluster-wide/pool.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { placeInLine, PROBERS, probersAmong, probersKnown } from '../../src/engine/plan/probers.ts';
import { Results } from '../../src/engine/results/results.ts';
import { ratioMetrics } from '../../src/engine/results/ratio-metrics.ts';
import { CUSTOM } from '../../src/paths/custom/index.ts';
import { REGISTRY } from '../../src/registry.ts';
import { agentsOf, inventoryOf, planInput } from '../support/plan-input.ts';

const TARGETS = Array.from({ length: 40 }, (_, index) => `shop/web-${index}`);
const nodesOf = (agents) => agents.filter(({ variant }) => variant === 'pod');

function probersOf(agents, target, more = {}) {
  const layout = { agents, nodeCount: agents.length / 2, ...more };
  const isProber = ({ node, zone }) => placeInLine({ ...layout, node, zone }, 'pod')(target) < PROBERS;
  return nodesOf(agents).filter((agent) => agent.ready && isProber(agent));
}
const names = (agents) => agents.map(({ node }) => node).sort();

describe('the line', () => {
  test.each([
    ['one zone', () => '', [6]],
    ['three zones', (index) => `z${index % 3}`, [2, 2, 2]],
    ['a zone of one node', (index) => (index === 0 ? 'small' : 'large'), [1, 5]],
    ['ten zones', (index) => `z${index % 10}`, [1, 1, 1, 1, 1, 1]],
  ])('spreads six probers over %s, and anybody can name them', (_, zoneOf, spread) => {
    const agents = agentsOf(30, zoneOf);
    const nodes = nodesOf(agents).map(({ node, zone }) => ({ name: node, zone }));
    for (const target of TARGETS) {
      const probers = probersOf(agents, target);
      const zones = [...new Set(probers.map(({ zone }) => zone))];
      expect(zones.map((zone) => probers.filter((one) => one.zone === zone).length).sort()).toEqual(spread);
      expect(probersAmong(nodes, target).sort()).toEqual(names(probers));
    }
  });

  test('replaces a prober that is not ready, and moves no other', () => {
    const agents = agentsOf(30);
    const [gone, ...rest] = names(probersOf(agents, 'db'));
    const after = names(
      probersOf(
        agents.map((agent) => ({ ...agent, ready: agent.node !== gone })),
        'db',
      ),
    );
    expect(after).toHaveLength(PROBERS);
    expect(after).toEqual(expect.arrayContaining(rest));
  });

  describe('among thousands, where no agent knows them all', () => {
    const agents = agentsOf(2000);
    const lastGroup = nodesOf(agents).slice(-100);
    const groups = { sureProbers: sureProbersAmong(lastGroup) };
    const pool = nodesOf(agents).filter(({ node }) => isInPool({ node, groups, nodeCount: 2000 }));
    const among = (some, target, more = {}) => probersOf(some, target, { groups, nodeCount: 2000, ...more });

    test('gives about eight', () => {
      const counts = TARGETS.map((target) => among(agents, target).length);
      expect(counts.reduce((sum, count) => sum + count) / counts.length).toBeCloseTo(8, -0.7);
    });

    test('leaves no target without a prober, though chance does', () => {
      const targets = Array.from({ length: 4000 }, (_, index) => `shop/s${index}`);
      const unlucky = targets.filter((target) => among(pool, target, { groups: {} }).length === 0);
      expect(unlucky).not.toEqual([]);
      for (const target of unlucky) expect(among(pool, target)).toHaveLength(1);
    });

    test('anybody who reads the last group can name a prober', () => {
      for (const target of TARGETS) {
        const known = names(probersKnown({ node: 'n0', agents: [], nodeCount: 2000 }, lastGroup, target));
        expect(known).not.toEqual([]);
        expect(names(among(pool, target))).toEqual(expect.arrayContaining(known));
      }
    });
  });
});

describe('the plan', () => {
  const SIZE = 20;
  const database = { name: 'db', type: 'tcp', host: '192.0.2.9', port: 5432 };
  const services = [{ namespace: 'shop', name: 'web', port: 80, clusterIps: ['10.3.0.9'] }];
  const inputOf = ({ node, zone, variant }, check, { size = SIZE, nodeLabels, ...more } = {}) =>
    planInput(
      inventoryOf(size, node, { zone, services, nodeLabels: nodeLabels?.(node) }),
      { variant, custom: [{ ...database, ...check }] },
      more,
    );
  const plansOf = (check, more = {}) =>
    agentsOf(more.size ?? SIZE).map((agent) => ({ ...agent, ...makePlan(inputOf(agent, check, more), REGISTRY) }));
  const checksOf = (plans, target) => plans.flatMap(({ checks }) => checks.filter((check) => check.target === target));
  const probing = (plans, target) => plans.filter((plan) => checksOf([plan], target).length > 0);
  const perSecond = (checks) => checks.reduce((sum, { intervalMs }) => sum + 1000 / intervalMs, 0);
  const visitsTo = (plans, target) => plans.flatMap(({ visits }) => visits.filter(({ id }) => id.startsWith(target)));

  test.each([
    ['db', 'db', 'custom', 2],
    ['shop/web:80', 'shop/web', 'service', 1.5],
  ])('has both agents of six nodes probe %s, and the others visit it', (target, name, path, most) => {
    const plans = plansOf({});
    const probers = names(probersOf(agentsOf(SIZE), name));
    expect(names(probing(plans, target))).toEqual(probers.flatMap((node) => [node, node]));
    expect(visitsTo(plans, target)).toHaveLength(2 * (SIZE - PROBERS));
    expect(perSecond([...checksOf(plans, target), ...visitsTo(plans, target)])).toBeLessThanOrEqual(most);
    const visitor = plans.find(({ node, variant }) => variant === 'pod' && !probers.includes(node));
    expect(visitor.unplanned.get(path).status).toBe('other_nodes');
  });

  test.each([
    ['nodes: all', { nodes: 'all' }, {}, 40],
    ['mustFail', { mustFail: true }, {}, 40],
    ['mustFail with nodes: few', { mustFail: true, nodes: 'few' }, {}, 12],
    ['a single look', {}, { resident: false }, 40],
    ['an inventory file', {}, { origin: 'file' }, 40],
    ['six nodes', {}, { size: 6 }, 12],
  ])('%s', (_, check, more, agents) => {
    const plans = plansOf(check, more);
    expect(probing(plans, 'db')).toHaveLength(agents);
    expect(visitsTo(plans, 'db')).toHaveLength(plans.length - agents);
  });

  test('a check in a cluster of six keeps to 2 a second too', () => {
    expect(perSecond(checksOf(plansOf({}, { size: 6 }), 'db'))).toBeLessThanOrEqual(2.001);
  });

  test("the user's interval is kept as far as targetBudget allows, and cron is never visited", () => {
    expect(checksOf(plansOf({ interval: 1000 }), 'db')[0].intervalMs).toBe(1000);
    expect(perSecond(checksOf(plansOf({ interval: 100 }), 'db'))).toBeCloseTo(25);
    const daily = plansOf({ interval: 86_400_000 });
    expect(perSecond(visitsTo(daily, 'db'))).toBeLessThan(perSecond(checksOf(daily, 'db')) / 3);
    expect(visitsTo(plansOf({ cron: '0 3 * * *' }), 'db')).toEqual([]);
  });

  test('a selector takes every node that has all its labels', () => {
    const check = { nodeSelector: { pool: 'egress', 'node-role.kubernetes.io/worker': '' } };
    const nodeLabels = (node) => ({ pool: 'egress', ...(node.length === 2 && check.nodeSelector) });
    const plans = plansOf(check, { nodeLabels });
    expect(probing(plans, 'db')).toHaveLength(20);
    expect(visitsTo(plans, 'db')).toEqual([]);
    expect(plans.at(-1).unplanned.get('custom')).toMatchObject({ status: 'other_nodes', why: /nodeSelector/ });
  });

  test("without the Node's labels a selector is not checked, unless its finding is held", () => {
    const check = { nodeSelector: { pool: 'egress' } };
    expect(probing(plansOf(check), 'db')).toEqual([]);
    expect(CUSTOM.notChecked(inputOf(agentsOf(1)[0], check))).toMatchObject([{ reason: 'no_node_labels' }]);
    expect(probing(plansOf(check, { failingTargets: new Set(['db']) }), 'db')).toHaveLength(40);
  });

  test('a prober that loses its place keeps its failures, and exports nothing of them', () => {
    const plans = plansOf({}, { failingTargets: new Set(['db']) });
    const [asProber, asVisitor] = ['ratio', 'evidence'].map((use) =>
      checksOf(plans, 'db').find((check) => check.use === use),
    );
    const results = new Results({ node: 'n1', variant: 'pod', windowMs: 60_000 }, REGISTRY);
    const outcome = { ok: false, reason: 'timeout', message: 'no answer' };
    results.apply([asProber]);
    results.record({ check: asProber, outcome, startedAt: 1000, scheduled: true }, 1000);
    expect(results.byCheck.totals()).toHaveLength(1);
    results.apply([asVisitor]);
    results.record({ check: asVisitor, outcome, startedAt: 2000, scheduled: true }, 2000);
    expect(results.observations()[0].attempts).toHaveLength(2);
    expect(results.byCheck.totals()).toEqual([]);
    expect(ratioMetrics(results, 2000)).toMatchObject({ paths: [], targets: [] });
  });
});
