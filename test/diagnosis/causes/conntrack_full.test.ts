import { expect, test } from 'vitest';
import cause from '../../../src/causes/conntrack_full.ts';
import { FAILURE } from '../../../src/engine/localise/failure-kinds.ts';
import { declines, DOWN, evidenceOf, faultAt, meshFrom, nodeEcho, OTHERS, said } from '../builders.ts';

const withTable = (count, silent) => evidenceOf(meshFrom('w1', silent), { facts: { conntrack: { count, max: 1000 } } });
const own = faultAt('node w1', nodeEcho('w2', DOWN));
const peer = faultAt('node w2', nodeEcho('w2', DOWN));

test('names this node, with the counts and a larger limit', () => {
  const { about, evidence, next } = said(cause, own, withTable(999, OTHERS));
  expect(about).toBe('critical node w1');
  expect(evidence).toMatch(/count is 999 .*max is 1000/);
  expect(next).toContain('nf_conntrack_max=2000');
});

test("explains another node's silence only when most checks fail", () => {
  expect(said(cause, peer, withTable(1000, OTHERS)).about).toBe('critical node w1');
  expect(declines(cause, peer, withTable(1000, ['w2']))).toBe(true);
});

test('declines a table with room, and failures that are answers', () => {
  expect(declines(cause, own, withTable(800, OTHERS))).toBe(true);
  expect(declines(cause, { ...own, failureKinds: FAILURE.certificate }, withTable(1000, OTHERS))).toBe(true);
});
