import { expect, test } from 'vitest';
import { Series } from '../../src/engine/results/series.ts';

const TIMEOUT = { ok: false, reason: 'timeout' };

function seriesOf(outcome, times) {
  const series = new Series({ intervalMs: 5000 }, 60_000);
  for (const at of times) series.addAttempt(outcome, at);
  return series;
}

// A released agent compares these ages, and starts its hold anew whenever the comparison flickers.
test.each([-0.6, -0.3, 0.3, 0.6])(
  'a success %s ms after the first failure is younger than it in every snapshot, or in none',
  (offset) => {
    const failing = seriesOf(TIMEOUT, [1000, 2300, 3600]);
    const working = seriesOf({ ok: true }, [1000 + offset]);
    const times = Array.from({ length: 10 }, (_, index) => 5000 + index * 100.1);
    expect(new Set(times.map((now) => working.health(now).okAge < failing.health(now).troubleAge))).toEqual(
      new Set([offset > 0.5]),
    );
  },
);

test('a timeout that ends late is filed by when it started', () => {
  const series = seriesOf({ ok: true }, [1000, 2000]);
  series.addAttempt(TIMEOUT, 1500);
  expect(series.attempts.map(({ at }) => at)).toEqual([1000, 1500, 2000]);
  expect(series.failing).toBe(false);
});
