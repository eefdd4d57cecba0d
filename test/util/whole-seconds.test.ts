import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { onWholeSeconds, untilNext } from '../../src/util/whole-seconds.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test('chores that start at different moments share their wake-ups, until they are stopped', () => {
  const times = { often: [], rarely: [] };
  vi.advanceTimersByTime(130);
  const stop = onWholeSeconds(1000, () => times.often.push(performance.now()));
  vi.advanceTimersByTime(570);
  onWholeSeconds(2000, () => times.rarely.push(performance.now()));
  vi.advanceTimersByTime(2500);
  stop();
  vi.advanceTimersByTime(1000);
  expect(times).toEqual({ often: [1000, 2000, 3000], rarely: [2000, 4000] });
});

test('a timer that fires a moment early does not run twice', () => {
  vi.advanceTimersByTime(999);
  expect(untilNext(1000)).toBe(1001);
});
