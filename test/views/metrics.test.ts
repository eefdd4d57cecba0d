import { expect, test } from 'vitest';
import { Metrics } from '../../src/views/metrics.ts';
import { HOSTILE, metricsState } from './samples.ts';

const seriesOf = async (metrics) =>
  (await metrics.render()).split('\n').filter((line) => line && !line.startsWith('#'));
const named = (series, name) => series.filter((line) => line.startsWith(`${name}{`));
const values = (series, name) => named(series, name).map((line) => Number(line.split(' ').at(-1)));

test('a scrape shows the state, and counters do not grow by being scraped', async () => {
  const metrics = new Metrics(metricsState);
  await metrics.render();
  const series = await seriesOf(metrics);
  expect(values(series, 'pathprobe_success_ratio')).toEqual([0.5]);
  expect(values(series, 'pathprobe_probes_total')).toEqual([24, 0]);
  expect(values(series, 'pathprobe_probes_failed_total')).toEqual([12, 0]);
  expect(values(series, 'pathprobe_discarded_samples_total')).toEqual([2, 0, 0]);
  expect(values(series, 'pathprobe_extra_probes_total')).toEqual([3]);
  expect(values(series, 'pathprobe_inventory_stale')).toEqual([0]);
  expect(values(series, 'process_resident_memory_bytes')[0]).toBeGreaterThan(1e6);
  expect(named(series, 'pathprobe_finding')).toEqual([
    'pathprobe_finding{cause="dns_replica_failing",subject="coredns-1",severity="critical",source_node="cp1",source_zone="a",variant="host"} 1',
  ]);
});

test('every series follows a change of zone, and the histogram keeps its counts', async () => {
  let zone = '';
  const metrics = new Metrics(() => metricsState({ zone }));
  metrics.observe('dns', 0.002);
  await metrics.render();
  zone = 'b';
  const series = await seriesOf(metrics);
  expect(series.filter((line) => !line.includes('source_node="cp1",source_zone="b",variant="host"'))).toEqual([]);
  expect(values(series, 'pathprobe_probe_duration_seconds_bucket')).toEqual([0, 1, 1, 1, 1, 1]);
});

test('what leaves the state leaves the scrape', async () => {
  let state = metricsState();
  const metrics = new Metrics(() => state);
  metrics.observe('dns', 0.002);
  await metrics.render();
  state = metricsState({ paths: [], targets: [], errors: [], findings: [], certificateExpiry: undefined });
  expect((await seriesOf(metrics)).filter((line) => /path=|finding|certificate/.test(line))).toEqual([]);
});

test('foreign text cannot leave its label', async () => {
  const state = metricsState({
    zone: HOSTILE,
    findings: [{ cause: 'unexplained', subject: HOSTILE, severity: 'warning' }],
  });
  for (const line of await seriesOf(new Metrics(() => state)))
    expect(line).toMatch(/^\w+\{(\w+="([ !#-[\]-~]|\\["\\])*",?)+\} [\d.e+-]+$/);
});
