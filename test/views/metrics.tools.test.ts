import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Metrics } from '../../src/views/metrics.ts';
import { metricsState, NOTHING_YET } from './metrics-samples.ts';
import { HOSTILE } from './samples.ts';

test.each([
  ['a full scrape', metricsState({ zone: HOSTILE })],
  ['the first scrape', metricsState(NOTHING_YET)],
])('promtool accepts %s', async (_, state) => {
  const metrics = new Metrics(() => state);
  metrics.observe('dns', 0.01);
  const { status, stderr, error } = spawnSync('promtool', ['check', 'metrics'], {
    input: await metrics.render(),
    encoding: 'utf8',
  });
  expect({ error, stderr, status }).toEqual({ error: undefined, stderr: '', status: 0 });
});
