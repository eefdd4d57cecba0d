import { expect, test } from 'vitest';
import { workedSince } from '../../src/diagnosis/select.ts';
import { Series } from '../../src/results/series.ts';

function seriesOf(outcome, times) {
  const series = new Series({ intervalMs: 5000 }, 60_000);
  for (const at of times) series.addAttempt(outcome, at);
  return series;
}

// A verdict that flickers starts its hold anew.
test.each([-0.6, -0.3, 0.3, 0.6])(
  'a success %s ms after the first failure is a contrast at every look, or at none',
  (offset) => {
    const failing = seriesOf({ ok: false, reason: 'timeout' }, [1000, 2300, 3600]);
    const working = seriesOf({ ok: true }, [1000 + offset]);
    const looks = Array.from({ length: 10 }, (_, index) => 5000 + index * 100.1);
    expect(new Set(looks.map((now) => workedSince(working.health(now), [failing.health(now)])))).toEqual(
      new Set([offset > 0.5]),
    );
  },
);
