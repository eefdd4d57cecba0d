import { expect, test } from 'vitest';
import cause from '../../../src/causes/zone_partition.ts';
import { declines, DOWN, evidenceOf, faultAt, nodeEcho, said } from '../builders.ts';

const failing = [nodeEcho('w3', DOWN), nodeEcho('w2', DOWN)];

test.each(['zone b', 'zone_link a b'])('names the other zone and its silent nodes, for %s', (place) => {
  const { about, summary, next } = said(cause, faultAt(place, failing));
  expect(about).toBe('critical zone b');
  expect(summary).toMatch(/Zone a cannot reach zone b.*w2.*w3/);
  expect(next).toContain('topology.kubernetes.io/zone=b');
});

test('names its own zone when that is cut off from all others', () => {
  const { about, summary } = said(cause, faultAt('zone a', failing));
  expect(about).toBe('critical zone a');
  expect(summary).toContain('any other zone');
});

test('declines loss, one node, and what hits only pods', () => {
  expect(declines(cause, faultAt('zone b', failing, { symptom: 'loss' }))).toBe(true);
  expect(declines(cause, faultAt('node w2', failing))).toBe(true);
  expect(declines(cause, faultAt('zone b', failing, { scope: ['pods'] }))).toBe(true);
});

test('with two zones, it names the other one whichever side is at fault', () => {
  const evidence = evidenceOf(failing, { others: ['w2', 'w3'].map((name) => ({ name, zone: 'b' })) });
  expect(said(cause, faultAt('zone a', failing), evidence).about).toBe('critical zone b');
});
