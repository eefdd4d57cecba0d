import { expect, test } from 'vitest';
import cause from '../../../src/causes/link_broken.ts';
import { declines, DOWN, evidenceOf, faultAt, nodeEcho, said } from '../builders.ts';

const failing = nodeEcho('cp3', DOWN);
const link = (more = {}) => faultAt('link cp3 w1', failing, more);

test('names both ends, and who else reaches the other one', () => {
  const observations = [failing, nodeEcho('cp3', { source: 'w2' }), nodeEcho('cp3', { source: 'w3' }, DOWN)];
  const { about, summary, evidence, next } = said(cause, link(), evidenceOf(observations));
  expect(about).toBe('critical link cp3,w1');
  expect(summary).toContain('cp3 and w1 cannot reach each other');
  expect(evidence).toBe('cp3 answers w2');
  expect(next).toMatch(/node\/w1 .*mtr .*10.1.0.3.*\n.*node\/cp3 .*timeout 10 tcpdump/);
});

test.each([
  ['outbound', 'from cp3 to w1 fail'],
  ['inbound', 'from w1 to cp3 fail'],
  ['udp', 'over UDP'],
  ['pods', 'Only traffic to or from pods'],
])('says that it is limited to %s', (trait, words) => {
  expect(said(cause, link({ scope: [trait] })).summary).toContain(words);
});

test('declines a lossy link, and a dead node', () => {
  expect(declines(cause, link({ symptom: 'loss' }))).toBe(true);
  expect(declines(cause, faultAt('node cp3', failing))).toBe(true);
});
