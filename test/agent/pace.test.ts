import { expect, test } from 'vitest';
import { calmPace } from '../../src/agent/pace.ts';

test.each([
  [100, 1000],
  [5000, 1000],
  [12_000, 2000],
  [3_600_000, 3000],
])('with an interval of %i ms a calm agent ticks every %i ms, and still reacts at once', (intervalMs, tickMs) => {
  expect(calmPace(intervalMs)).toMatchObject({ tickMs, afterChangeMs: calmPace(5000).afterChangeMs });
});
