import { expect, test } from 'vitest';
import cause from '../../../src/causes/link_flapping.ts';
import { declines, DOWN, faultAt, nodeEcho, said } from '../builders.ts';

const episodes = [0, 20_000, 40_000].map((start) => ({ start, end: start + 4000 }));
const flapping = (place) => faultAt(place, nodeEcho('w2'), { symptom: 'flapping', episodes, lastFailureAt: 44_000 });

test('names the node and the rhythm', () => {
  const { about, summary, evidence, next } = said(cause, flapping('node w2'));
  expect(about).toBe('critical node w2');
  expect(summary).toContain('about 4 s every 20 s');
  expect(evidence).toContain('3 outages in 44 s');
  expect(next).toMatch(/node\/w2 .*dmesg.*\n.*node\/w1 .*ping .*10.1.0.5/);
});

test('names a link, or the pods of a node', () => {
  expect(said(cause, flapping('link w1 w2')).about).toBe('critical link w1,w2');
  expect(said(cause, flapping('pod_network w2')).summary).toContain('the pods of w2');
});

test('declines a single outage', () => expect(declines(cause, faultAt('node w2', nodeEcho('w2', DOWN)))).toBe(true));
