import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Visits } from '../../src/agent/visits.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { REGISTRY } from '../../src/registry.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const NOTHING_HELD = { held: [], awaited: new Set() };
const LAP_MS = 1_200_000;

/** `answer` gives the outcome for a target. */
function visitor(answer = () => ({ ok: true }), isWanted = () => true) {
  const custom = Array.from({ length: 100 }, (_, index) => ({ name: `c${index}`, type: 'tcp', host: '192.0.2.9' }));
  const input = planInput(inventoryOf(60, 'n9'), { custom });
  const plan = makePlan(input, REGISTRY);
  const probed = [];
  const probe = async ({ target }) => (probed.push(target), answer(target));
  const visits = new Visits({ intervalMs: 5000, node: 'n9', probe, isWanted });
  visits.follow(plan, input, performance.now());
  const stays = (observations = [], holdover = NOTHING_HELD, series = []) => {
    visits.review(series, observations, holdover, performance.now());
    return visits.stays();
  };
  return { probed, stays, names: plan.visits.map((visit) => visit.check().target) };
}

test('every target is visited, at no more than one in an interval', async () => {
  const { probed, names, stays } = visitor();
  await vi.advanceTimersByTimeAsync(LAP_MS);
  expect(new Set(probed)).toEqual(new Set(names));
  expect(probed.length).toBeLessThanOrEqual(LAP_MS / 5000);
  expect(stays()).toEqual([]);
});

test('it stays on a target that failed until that has been tried and passes', async () => {
  const { probed, stays } = visitor(() => ({ ok: probed.length > 1 }));
  while (probed.length === 0) await vi.advanceTimersByTimeAsync(5000);
  const [target] = probed;
  expect(stays()).toEqual([target]);
  await vi.advanceTimersByTimeAsync(120_000);
  expect(stays([], NOTHING_HELD, [{ check: { target }, tried: false }])).toEqual([target]);
  expect(stays([{ target, attempts: [{ at: 0, reason: 'timeout' }] }])).toEqual([target]);
  expect(stays([{ target, attempts: [{ at: 0, reason: 'timeout' }, { at: 1 }] }])).toEqual([]);
});

test("the agent's own trouble is no reason to stay, and what a policy bars is not visited", async () => {
  const stalled = visitor(() => ({ ok: false, discard: 'stall' }));
  const barred = visitor(undefined, () => false);
  await vi.advanceTimersByTimeAsync(20_000);
  expect([stalled.stays(), barred.probed]).toEqual([[], []]);
});

test('however many targets fail, it stays on a bounded number', async () => {
  const { probed } = visitor(() => ({ ok: false }));
  await vi.advanceTimersByTimeAsync(LAP_MS);
  expect(new Set(probed).size).toBe(32);
});

test('a finding from before a restart keeps its target in the plan', () => {
  const { stays, names } = visitor();
  const [first, second, third] = names;
  const summary = (name) => `Pods on n9 cannot reach the target of check ${name}, though the node itself can.`;
  const held = [
    { subject: first, subjectKind: 'check' },
    { subject: 'n9', subjectKind: 'node', summary: summary(second) },
    { subject: 'n8', subjectKind: 'node', summary: summary(names[3]) },
  ];
  const awaited = new Set([`pod|custom||tcp|ipv4|192.0.2.9|user|${third}`]);
  expect(stays([], { held, awaited })).toEqual([first, second, third].sort());
});
