import { expect, test } from 'vitest';
import { Series } from '../../src/engine/results/series.ts';

const TIMEOUT = { ok: false, reason: 'timeout' };

function seriesOf(outcome, times) {
  const series = new Series({ intervalMs: 5000, definition: {} }, 60_000);
  for (const at of times) series.addAttempt(outcome, at);
  return series;
}

test('a timeout that ends late is filed by when it started', () => {
  const series = seriesOf({ ok: true }, [1000, 2000]);
  series.addAttempt(TIMEOUT, 1500);
  expect(series.attempts.map(({ at }) => at)).toEqual([1000, 1500, 2000]);
  expect(series.failing).toBe(false);
});
