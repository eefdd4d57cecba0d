import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { calmTurns, countedInterval } from '../../src/engine/plan/intervals.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Scheduler } from '../../src/engine/schedule/scheduler.ts';
import { REGISTRY } from '../../src/registry.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate', 'performance'] });
});
afterEach(() => {
  vi.useRealTimers();
});

function planWith(settings = {}) {
  const input = planInput(inventoryOf(12, 'n5'));
  return makePlan({ ...input, settings: { ...input.settings, ...settings } }, REGISTRY);
}

async function run(plan, isCalm, ms) {
  const sent = [];
  const probe = async (check, scheduled) => {
    sent.push({ check, scheduled, at: performance.now() });
    return { ok: true, durationMs: 1 };
  };
  const scheduler = new Scheduler({ intervalMs: 5000, isCalm: () => isCalm, probe, onSample: () => undefined });
  scheduler.apply(plan);
  await vi.advanceTimersByTimeAsync(ms);
  scheduler.stop();
  expect(scheduler.extraProbes).toBe(sent.filter(({ scheduled }) => !scheduled).length);
  return sent;
}

test.each([true, false])('as many probes count in a ratio, whether or not all is calm (%s)', async (isCalm) => {
  const plan = planWith();
  const sent = await run(plan, isCalm, 600_000);
  for (const check of plan.checks) {
    const own = sent.filter((one) => one.check.id === check.id);
    const counted = own.filter(({ scheduled }) => scheduled).length;
    // The first turn always counts.
    expect(Math.abs(counted - 600_000 / countedInterval(check)), check.id).toBeLessThanOrEqual(2);
    if (isCalm) expect(own, check.id).toHaveLength(counted);
    else expect(Math.abs(own.length - 600_000 / check.intervalMs), check.id).toBeLessThanOrEqual(2);
  }
});

test('the calm probes of a path are spread out, so that a fault of this node soon meets one', async () => {
  const sent = await run(planWith(), true, 200_000);
  const times = sent.filter(({ check }) => check.path === 'pod' && check.protocol === 'tcp').map(({ at }) => at);
  expect(Math.max(...times.slice(1).map((at, index) => at - times[index]))).toBeLessThan(10_100);
});

test('a calm agent sends a whole bulk transfer only now and then, and a troubled one always', async () => {
  const plan = planWith();
  const bulk = { ...plan, checks: plan.checks.filter(({ path }) => path === 'bulk') };
  const wholeShare = async (isCalm) => {
    const sent = await run(bulk, isCalm, 86_400_000);
    return sent.filter(({ check }) => !check.probe.burstFirst).length / sent.length;
  };
  expect(await wholeShare(true)).toSatisfy((share) => share > 0.02 && share < 0.1);
  expect(await wholeShare(false)).toBe(1);
});

test.each([500, 5000])('an interval of %i ms has one speed', (interval) => {
  expect(new Set(planWith({ interval }).checks.map(calmTurns))).toEqual(new Set([1]));
});

test('what no heartbeat stands in for is as frequent as at an interval of 5 s', () => {
  const fast = planWith().checks.filter((check) => calmTurns(check) === 1);
  const before = new Map(planWith({ interval: 5000 }).checks.map(({ id, intervalMs }) => [id, intervalMs]));
  expect(fast.map(({ path }) => path)).toEqual(expect.arrayContaining(['service_vip', 'dns']));
  for (const { id, intervalMs } of fast) expect(intervalMs, id).toBe(before.get(id));
});
