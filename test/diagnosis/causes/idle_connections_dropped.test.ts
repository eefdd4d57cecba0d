import { expect, test } from 'vitest';
import cause from '../../../src/paths/streams/causes/idle_connections_dropped.ts';
import { nameCode } from '../../../src/peers/note.ts';
import { evidenceOf, failingWith, faultAt, podEcho, said } from '../builders.ts';

const idle = (seconds, ...more) =>
  podEcho('w2', { path: 'idle', target: `pod/w2/${seconds}s`, params: { seconds } }, ...more);
const dead = idle(270, failingWith('reset'));

test('gives the longest silence that was survived, and the shortest that was not', () => {
  const { about, summary, evidence } = said(
    cause,
    faultAt('node w1', dead),
    evidenceOf([idle(45), idle(90), dead, idle(620)]),
  );
  expect(about).toBe('warning node w1');
  expect(summary).toContain('are reset after between 90 and 270 s of silence');
  expect(evidence).toContain('every 90 s');
});

test('gives one bound where none was survived', () =>
  expect(said(cause, faultAt('node w1', dead)).summary).toContain('less than 270 s'));

test.each([45, 380])('a node blames itself only after others could try %i s of silence twice', (seconds) => {
  const { holdMs } = said(cause, faultAt('node w1', idle(seconds, failingWith('reset'))));
  expect(holdMs).toBeGreaterThan(2 * seconds * 1000);
  expect(holdMs).toBeLessThan(3 * seconds * 1000);
});

test('the first node to claim the cause gets that time too, and the cluster needs none', () => {
  const claimedBy = (...nodes) => {
    const claims = nodes.map((node) => ({ node, causeCode: nameCode(cause.name) }));
    return said(cause, faultAt('link w1 w2', dead), evidenceOf([dead], { claims }));
  };
  expect(claimedBy('w2').about).toBe('warning node w2');
  expect(claimedBy('w2').holdMs).toBeGreaterThan(2 * 270_000);
  expect(claimedBy('w2', 'w3').about).toBe('warning cluster cluster');
  expect(claimedBy('w2', 'w3').holdMs).toBeUndefined();
});
