import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Scheduler } from '../../src/engine/schedule/scheduler.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { REGISTRY } from '../../src/registry.ts';

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate', 'performance'] });
});
afterEach(() => {
  vi.useRealTimers();
});

function start(nodeCount, takesMs = 1, interval = 5000) {
  const input = planInput(inventoryOf(12, 'n5', { nodeCount }));
  const plan = makePlan({ ...input, settings: { ...input.settings, interval } }, REGISTRY);
  const samples = [];
  const probe = () => new Promise((resolve) => setTimeout(() => resolve({ ok: true, durationMs: takesMs }), takesMs));
  const scheduler = new Scheduler({
    isCalm: () => true,
    intervalMs: interval,
    offsetMs: 2,
    probe,
    onSample: (sample) => samples.push(sample),
  });
  scheduler.apply(plan);
  return { plan, samples, scheduler };
}

test('each check runs on its own interval, however often the plan is applied again', async () => {
  const { plan, samples, scheduler } = start(12);
  for (let second = 0; second < 60; second++) {
    await vi.advanceTimersByTimeAsync(1000);
    scheduler.apply(plan);
  }
  for (const check of plan.checks) {
    expect(
      Math.abs(samples.filter((sample) => sample.check.id === check.id).length - 60_000 / check.intervalMs),
      check.id,
    ).toBeLessThanOrEqual(1);
  }
});

test('the result of a check that is removed in mid-probe is dropped', async () => {
  const { plan, samples, scheduler } = start(12, 20_000);
  await vi.advanceTimersByTimeAsync(10_000);
  scheduler.apply({ ...plan, checks: plan.checks.filter(({ path }) => path === 'dns') });
  await vi.advanceTimersByTimeAsync(30_000);
  expect([...new Set(samples.map(({ check }) => check.path))]).toEqual(['dns']);
});

test('however many are wished for, extra probes keep a fleet of 5,000 within three times its budgets', async () => {
  const { samples, scheduler } = start(5000);
  const seconds = 600;
  for (let tick = 0; tick < seconds * 2; tick++) {
    scheduler.runExtras(({ budget }) => budget && { gapMs: 1, priority: 1 });
    await vi.advanceTimersByTimeAsync(500);
  }
  const fleetRate = (...budgets) =>
    (10_000 * samples.filter(({ check }) => budgets.includes(check.budget)).length) / seconds;
  expect(fleetRate('dns')).toBeGreaterThan(500);
  expect(fleetRate('dns')).toBeLessThanOrEqual(1500);
  expect(fleetRate('apiConnect', 'apiTls')).toBeLessThanOrEqual(1500);
  expect(fleetRate('apiTls')).toBeLessThanOrEqual(150);
});

test('with an interval of an hour every check runs soon after the start, and then waits', async () => {
  const { plan, samples } = start(12, 1, 3_600_000);
  const ran = () => samples.filter(({ check }) => check.intervalMs >= 720_000).map(({ check }) => check.id);
  const rare = plan.checks.filter(({ intervalMs }) => intervalMs >= 720_000).map(({ id }) => id);
  await vi.advanceTimersByTimeAsync(10_100);
  expect(rare.length).toBeGreaterThan(50);
  expect(ran().sort()).toEqual(rare.sort());
  await vi.advanceTimersByTimeAsync(340_000);
  expect(ran()).toHaveLength(rare.length);
});

test('after their first runs, the checks of a long interval spread over all of it', async () => {
  const agents = Array.from({ length: 10 }, () => start(12, 1, 60_000));
  await vi.advanceTimersByTimeAsync(180_000);
  const later = agents
    .flatMap(({ samples }) => samples)
    .filter(({ check, startedAt }) => check.path === 'pod' && startedAt >= 120_000);
  expect(new Set(later.map(({ startedAt }) => Math.floor(startedAt / 10_000))).size).toBe(6);
});

test('the first runs keep a fleet of 5,000 that starts together within its budget', async () => {
  const agents = Array.from({ length: 40 }, () => start(5000, 1, 3_600_000));
  await vi.advanceTimersByTimeAsync(20_000);
  const queries = agents.flatMap(({ samples }) => samples).filter(({ check }) => check.budget === 'dns').length;
  // Twice the budget, since so few agents are a noisy sample.
  expect((queries * 10_000) / agents.length / 20).toBeLessThan(1000);
});

describe("the user's targets that any number of nodes probe", () => {
  const database = { name: 'db', type: 'tcp', host: '192.0.2.9', port: 5432, nodes: 'all' };
  const services = [{ namespace: 'shop', name: 'cart', port: 80, clusterIps: ['10.3.0.9'] }];

  function worker(nodeCount, custom) {
    const inventory = inventoryOf(12, 'n5', { nodeCount, services, groups: { own: [], next: [] } });
    const plan = makePlan(planInput(inventory, { custom }, { failingTargets: new Set(['shop/cart']) }), REGISTRY);
    const checks = plan.checks.filter(({ role }) => role === 'user');
    const samples = [];
    const probe = () => Promise.resolve({ ok: true, durationMs: 1 });
    const scheduler = new Scheduler({
      intervalMs: 5000,
      isCalm: () => true,
      probe,
      onSample: (sample) => samples.push(sample),
    });
    scheduler.apply({ ...plan, checks });
    return { checks, samples, scheduler };
  }

  test('keep their intervals in a small cluster', () => {
    const intervals = (...given) =>
      worker(...given)
        .checks.filter(({ path }) => path === 'custom')
        .map(({ intervalMs }) => intervalMs);
    expect(intervals(60, [database])).toEqual([5000]);
    expect(intervals(10, [{ ...database, interval: 100 }])).toEqual([100]);
  });

  test('each get a bounded rate from 5,000 nodes, however many extra probes are wished for', async () => {
    const { samples, scheduler } = worker(5000, [database, { ...database, name: 'eager', interval: 100 }]);
    const seconds = 3600;
    for (let tick = 0; tick < seconds / 2; tick++) {
      scheduler.runExtras(() => ({ gapMs: 1, priority: 1 }));
      await vi.advanceTimersByTimeAsync(2000);
    }
    for (const name of ['db', 'eager', 'shop/cart:80']) {
      const own = samples.filter(({ check }) => check.target === name);
      expect((10_000 * own.length) / seconds, name).toBeLessThan(60);
      // Enough to confirm a failure at once.
      expect(own.filter(({ startedAt }) => startedAt < 10_000).length, name).toBeGreaterThanOrEqual(2);
    }
  });

  test.each([
    [5, '0 * * * *', 1, 4],
    [5000, '0 * * * *', 1, 25],
    [5000, '*/10 * * * * *', 2, 25],
  ])('with %i nodes, cron %s is spread over time, and keeps to the budget', async (nodes, cron, mostRuns, seconds) => {
    vi.useFakeTimers({ now: new Date(2030, 0, 1, 0, 59, 59) });
    const agents = Array.from({ length: 50 }, () => worker(nodes, [{ ...database, cron }]));
    await vi.advanceTimersByTimeAsync(600_000);
    const runs = agents.map(({ samples }) => samples.filter(({ check }) => check.cron));
    expect(runs.filter(({ length }) => length < 1 || length > mostRuns)).toEqual([]);
    expect(new Set(runs.map(([{ startedAt }]) => Math.floor(startedAt / 1000))).size).toBeGreaterThanOrEqual(seconds);
  });
});
