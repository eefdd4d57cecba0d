import { expect, test } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Results } from '../../src/engine/results/results.ts';
import { Borrowing } from '../../src/engine/schedule/borrowing.ts';
import { encodeNote, failingIn } from '../../src/peers/note.ts';
import { REGISTRY } from '../../src/registry.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

const custom = ['db', 'cache'].map((name) => ({ name, type: 'tcp', host: '192.0.2.9', port: 5432, nodes: 'all' }));
const FAILED = { ok: false, reason: 'timeout', message: 'no answer' };
const QUIET = Array(8).fill([]);
const LARGE = { nodeCount: 5000 };

function planOf(node, inventory, variant = 'pod') {
  const input = planInput(inventoryOf(12, node, inventory), { variant });
  return makePlan({ ...input, settings: { ...input.settings, custom } }, REGISTRY);
}

/** A worker whose one check has just failed, while its peers say `peers`. */
function afterFailure(wanted, peers, nodeCount = 5000, scheduled = true) {
  const plan = planOf('n5', { nodeCount });
  const check = plan.checks.find(({ path, target }) => path === wanted || target === wanted);
  const results = new Results({ node: 'n5', variant: 'pod', windowMs: 60_000 }, REGISTRY);
  const borrowing = new Borrowing('n5');
  results.apply(plan.checks);
  borrowing.apply(plan);
  const isLeftToPeers = borrowing.leavesToPeers(check, () => peers, 1000) && scheduled;
  const counted = results.record({ check, outcome: FAILED, startedAt: 1000, scheduled, isLeftToPeers }, 1000);
  const rateAt = (now, heard = peers) => {
    borrowing.review(results.series.values(), () => heard, now);
    return Math.max(0, ...borrowing.rates.values());
  };
  const rate = rateAt(1000);
  const note = failingIn(encodeNote({ redirectWorks: false, causeCode: 0, reach: [], failing: borrowing.failing }));
  return { counted, rate, rateAt, note, isDiagnosed: results.hasTrouble(1000), borrowing, check };
}

test('the first of its peers to see a target fail can probe it every 20 s, and keeps that when they follow', () => {
  const { rate, rateAt, note, isDiagnosed } = afterFailure('db', QUIET);
  expect(isDiagnosed).toBe(true);
  expect(rate).toBeGreaterThan(1 / 20);
  expect(rateAt(400_000, Array(8).fill(note))).toBe(rate);
});

test('a later one counts the failure and tells of it, and spends nothing', () => {
  const { note } = afterFailure('db', QUIET);
  expect(afterFailure('db', [note, ...QUIET])).toMatchObject({ counted: true, isDiagnosed: false, rate: 0, note });
  expect(afterFailure('cache', [note, ...QUIET]).isDiagnosed).toBe(true);
});

test('an extra probe that fails after the peers have is diagnosed, and borrows nothing', () => {
  const { note } = afterFailure('db', QUIET);
  expect(afterFailure('db', Array(8).fill(note), 5000, false)).toMatchObject({ isDiagnosed: true, rate: 0 });
});

test('nothing is borrowed from peers that are not heard', () => expect(afterFailure('db', []).rate).toBe(0));

test('a worker samples DNS while it fails there alone, and not when peers see the same', () => {
  const { rate, rateAt, note, borrowing, check } = afterFailure('dns', QUIET);
  expect(rate).toBe(0);
  expect(rateAt(10_000)).toBeGreaterThan(0.5);
  expect(borrowing.extraProbesOf(check)).toBeDefined();
  expect(borrowing.alone).toEqual(['dns']);
  expect(rateAt(11_000, [note, ...QUIET])).toBeGreaterThan(0.5);
  expect(rateAt(12_000, [note, note, ...QUIET])).toBe(0);
  const second = afterFailure('dns', [note, ...QUIET]);
  expect([second.isDiagnosed, second.rateAt(10_000)]).toEqual([true, 0]);
});

test('a small cluster has no need of it', () =>
  expect(afterFailure('db', QUIET, 12)).toMatchObject({ isDiagnosed: true, rate: 0, note: [] }));

test('a note with too many failing targets stands for all', () => {
  const failing = Array.from({ length: 1000 }, (_, index) => index + 1);
  const note = failingIn(encodeNote({ redirectWorks: false, causeCode: 0, reach: [], failing }));
  expect(afterFailure('db', [note]).isDiagnosed).toBe(false);
});

const intervalOf = (path, ...plan) => planOf(...plan).checks.find((check) => check.path === path).intervalMs;

test('pods beside one of a few DNS replicas keep the full rate', () => {
  const withReplicas = (count) => {
    const { dns } = inventoryOf(12, 'n5');
    const replicas = Array.from({ length: count }, (_, index) => ({ ...dns.replicas[0], node: `n${index + 5}` }));
    return { ...LARGE, dns: { ...dns, replicas } };
  };
  expect(intervalOf('dns', 'n5', withReplicas(5))).toBe(2000);
  expect(intervalOf('dns', 'n5', withReplicas(5), 'host')).toBeGreaterThan(30_000);
  expect(intervalOf('dns', 'n5', withReplicas(300))).toBeGreaterThan(30_000);
});

test('with no control-plane node, the watchers keep the full rate', () => {
  const nodes = Array.from({ length: 12 }, (_, index) => `n${index}`);
  const atFullRate = nodes.filter(
    (node) => intervalOf('dns_upstream', node, { ...LARGE, controlPlane: [] }) === 15_000,
  );
  expect(atFullRate).toHaveLength(3);
});
