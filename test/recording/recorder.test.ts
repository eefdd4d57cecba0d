import { expect, test, vi } from 'vitest';
import { MOST } from '../../src/recording/format.ts';
import { readNodeRecording } from '../../src/recording/read.ts';
import { RECORDER, Recorder } from '../../src/recording/recorder.ts';
import { replay } from '../../src/recording/replay.ts';
import { randomFrom } from '../simulation/random.ts';
import { evidenceAt } from './samples.ts';

const tracked = (subject, firstSeen, now, isRaised) => ({
  conclusion: { cause: 'node_unreachable', subject, firstFailureAt: firstSeen - 1000 },
  firstSeen,
  lastSeen: now,
  raised: isRaised ? { severity: 'critical' } : undefined,
});
const readBack = (recorder) => readNodeRecording(JSON.parse(recorder.document('w0', 'host', 0)));

function run({ untilMs, stepMs = 1000, trackedAt = () => [], evidence = evidenceAt }) {
  const recorder = new Recorder();
  const compress = vi.spyOn(recorder.store, 'add');
  for (let now = 0; now <= untilMs; now += stepMs) recorder.record(evidence(now), trackedAt(now), now);
  return { recorder, compressed: compress.mock.calls.length, ...readBack(recorder) };
}

test('a calm agent keeps a frame for every 20 s of the last five minutes', () => {
  const { frames, dropped } = run({ untilMs: 1_000_000, stepMs: 5000 });
  expect(frames.map(({ now }) => now)).toEqual(Array.from({ length: 16 }, (_, n) => 700_000 + n * 20_000));
  expect(dropped).toEqual({ frames: 0, observations: 0 });
  for (const { now, evidence } of frames) expect(evidence).toEqual(evidenceAt(now));
});

test('the frames around a finding outlast the others', () => {
  const trackedAt = (now) => (now >= 100_000 && now < 200_000 ? [tracked('w1', 100_000, now, now >= 103_000)] : []);
  const times = run({ untilMs: 1_000_000, trackedAt }).frames.map(({ now }) => now / 1000);
  expect(times.filter((time) => time < 600)).toEqual([90, 100, 103, 109, 127, 200]);
});

test('a frame is not changed by later probes', () => {
  const attempts = [{ at: -5 }];
  const recorder = new Recorder();
  recorder.record(evidenceAt(0, { attempts: () => attempts }), [], 0);
  attempts.push({ at: 5, reason: 'timeout' });
  expect(readBack(recorder).frames[0].evidence.observations[0].attempts).toEqual([{ at: -5 }]);
});

test.each([
  ['suspicions', false, 35],
  ['findings', true, 127],
])('%s that come and go do not make it compress often', (_, isRaised, most) => {
  const trackedAt = (now) => [tracked(`w${now}`, now, now, isRaised)];
  const { compressed, frames } = run({ untilMs: 600_000, stepMs: 300, trackedAt });
  expect(compressed).toBeLessThanOrEqual(most);
  expect(frames.length).toBeLessThanOrEqual(MOST.frames);
});

test('with thousands of checks it stays within its bounds, keeps failures, and says what it dropped', () => {
  const random = randomFrom('large');
  const attemptsAt = (now) => (index) =>
    Array.from({ length: 12 }, (_, n) => ({
      at: now - 30_000 + n * 2400 + random.between(0, 2000),
      reason: index === 4999 ? 'timeout' : undefined,
    }));
  const evidence = (now) => evidenceAt(now, { peers: 5000, attempts: attemptsAt(now) });
  const { recorder, frames, dropped } = run({ untilMs: 300_000, stepMs: 20_000, evidence });
  expect(recorder.store.size().compressedBytes).toBeLessThanOrEqual(RECORDER.compressedBytes);
  expect(recorder.document('w0', 'host', 0).length).toBeLessThanOrEqual(RECORDER.textBytes);
  expect(dropped.frames).toBe(16 - frames.length);
  expect(Math.min(dropped.frames, dropped.observations)).toBeGreaterThan(0);
  expect(frames.at(-1).now).toBe(300_000);
  expect(frames.at(-1).evidence.observations.at(-1).target).toBe('w5000');
});

test('requests share one document until there is a new frame', () => {
  const { recorder } = run({ untilMs: 0 });
  const first = recorder.document('w0', 'host', 17_000);
  expect(recorder.document('w0', 'host', 17_500)).toBe(first);
  recorder.record(evidenceAt(18_000), [], 18_000);
  expect(JSON.parse(recorder.document('w0', 'host', 18_000)).frames).toHaveLength(2);
});

test('a replay says what the agent raised and it does not, and gives up when it takes too long', () => {
  const { recorder } = run({ untilMs: 0, trackedAt: () => [tracked('w1', 0, 0, true)] });
  const recording = { recordings: [readBack(recorder)], missing: [] };
  expect(replay(recording)).toMatchObject({ findings: [], nodes: [{ notReproduced: ['node_unreachable w1'] }] });
  expect(() => replay(recording, 0)).toThrow('the replay was stopped');
});
