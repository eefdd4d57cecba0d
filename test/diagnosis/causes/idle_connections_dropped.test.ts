import { expect, test } from 'vitest';
import cause from '../../../src/diagnosis/causes/idle_connections_dropped.ts';
import { evidenceOf, failingWith, faultAt, podEcho, said } from '../builders.ts';

const idle = (seconds, ...more) => podEcho('w2', { path: 'idle', target: `pod/w2/${seconds}s` }, ...more);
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
