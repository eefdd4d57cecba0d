import { expect, test } from 'vitest';
import cause from '../../../src/causes/limits/neighbour_table_full.ts';
import { declines, DOWN, evidenceOf, faultAt, meshFrom, nodeEcho, said } from '../builders.ts';

const table = { resource: 'neighbours', of: 'ipv4', used: 1024, limit: 1024, refused: { count: 9, seconds: 20 } };
const withTable = (more = {}) =>
  evidenceOf(meshFrom('w1', ['w2']), { readings: { shortages: [{ ...table, ...more }] } });
const link = faultAt('link w1 w2', nodeEcho('w2', DOWN));

test('explains a peer that only this node misses', () => {
  const { about, evidence } = said(cause, link, withTable());
  expect(about).toBe('critical node w1');
  expect(evidence).toMatch(/gc_thresh3 is 1024.*refused 9 new neighbours/);
});

test('declines a dead peer, a table that has refused nothing, and the other family', () => {
  expect(declines(cause, faultAt('node w2', nodeEcho('w2', DOWN)), withTable())).toBe(true);
  expect(declines(cause, link, withTable({ refused: undefined }))).toBe(true);
  expect(declines(cause, link, withTable({ of: 'ipv6' }))).toBe(true);
});
