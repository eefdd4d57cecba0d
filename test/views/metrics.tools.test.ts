import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { Metrics } from '../../src/views/metrics.ts';
import { HOSTILE, metricsState } from './samples.ts';

test.each([
  ['a full scrape', metricsState({ zone: HOSTILE })],
  [
    'the first scrape',
    metricsState({ paths: [], targets: [], errors: [], findings: [], certificateExpiry: undefined }),
  ],
])('promtool accepts %s', async (_, state) => {
  const metrics = new Metrics(() => state);
  metrics.observe('dns', 0.01);
  const { status, stderr, error } = spawnSync('promtool', ['check', 'metrics'], {
    input: await metrics.render(),
    encoding: 'utf8',
  });
  expect({ error, stderr, status }).toEqual({ error: undefined, stderr: '', status: 0 });
});
