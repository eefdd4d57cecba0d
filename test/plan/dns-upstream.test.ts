import { expect, test } from 'vitest';
import { NO_FURTHER_CHECKS } from '../../src/engine/plan/input.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { REGISTRY } from '../../src/registry.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

const CALM = { fails: false, forwards: true, suspects: [] };

function checksOn(node, path, expansion, overrides = {}) {
  const further = { ...NO_FURTHER_CHECKS, expansions: { [path]: expansion } };
  const input = planInput(inventoryOf(20, node, overrides), { variant: 'pod' }, { further });
  return makePlan(input, REGISTRY).checks.filter((check) => check.path === path);
}

const measuring = (expansion, overrides) =>
  Array.from({ length: 20 }, (_, index) => checksOn(`n${index}`, 'dns_upstream', expansion, overrides))
    .map((checks) => checks.filter(({ role }) => role))
    .filter(({ length }) => length > 0);
const rateOf = (checks) => checks.reduce((sum, { intervalMs }) => sum + 1000 / intervalMs, 0);

test('three agents ask each replica, at the same rate in a cluster of any size', () => {
  expect(measuring(CALM).map(({ length }) => length)).toEqual([5, 5, 5]);
  expect(rateOf(measuring(CALM, { nodeCount: 5000 }).flat())).toBeCloseTo(2.4);
});

test('none does before the way upstream has worked', () =>
  expect(measuring({ ...CALM, fails: true, forwards: false })).toEqual([]));

test.each([[['dns-0']], [['dns-0', 'dns-1', 'dns-2', 'dns-3', 'dns-4']]])(
  'with the suspects %s, one sends at most 2.5 questions a second',
  (suspects) => {
    const [checks] = measuring({ ...CALM, fails: true, suspects });
    expect(rateOf(checks)).toBeLessThanOrEqual(2.5);
    expect(checks.find(({ target }) => target === 'dns-0').intervalMs).toBeLessThanOrEqual(2000);
  },
);

test('the search list is tried only where it comes before a name with a dot', () => {
  const withNdots = (ndots) => ({ dns: { ...inventoryOf(1, 'n0').dns, search: ['corp.test'], ndots } });
  expect([1, 2, 5].map((ndots) => checksOn('n5', 'dns_search', undefined, withNdots(ndots)).length)).toEqual([0, 1, 1]);
});
