import type { Metric } from 'prom-client';
import Histogram from 'prom-client/lib/histogram.js';
import Registry from 'prom-client/lib/registry.js';
import type { MetricsState } from '../model/metrics.ts';
import { PATHS, type Path } from '../model/terms.ts';
import { plain } from '../util/text.ts';
import { METRIC_LIST, type Labels, type MetricDefinition } from './metric-list.ts';
import { SteadySummaries } from './steady-summaries.ts';

/** Few, as each one costs a series for every path on every agent. The last lies past the longest default deadline. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 1, 2.5, 10];

/** All but the paths' histogram is read anew from the state at each scrape, so no series outlives its subject. */
export class Metrics {
  readonly #state: () => MetricsState;
  readonly #summaries = new SteadySummaries();
  readonly #durations = new Histogram({
    name: 'pathprobe_probe_duration_seconds',
    help: 'Duration of the successful probes.',
    labelNames: ['path'],
    buckets: BUCKETS,
    registers: [],
  });

  constructor(state: () => MetricsState) {
    this.#state = state;
  }

  observe(path: Path, seconds: number): void {
    if (Number.isFinite(seconds)) this.#durations.observe({ path }, seconds);
  }

  async render(): Promise<string> {
    const current = this.#state();
    const state = { ...current, findings: this.#summaries.of(current.findings, performance.now()) };
    const registry = new Registry();
    registry.setDefaultLabels(asText({ source_node: state.node, source_zone: state.zone, variant: state.variant }));
    for (const definition of METRIC_LIST) registry.registerMetric(metricOf(definition, state));
    for (const path of PATHS) {
      if (!state.paths.some((entry) => entry.path === path)) this.#durations.remove({ path });
    }
    registry.registerMetric(this.#durations);
    return registry.metrics();
  }
}

const asText = (labels: Labels): Labels =>
  Object.fromEntries(Object.entries(labels).map(([name, text]) => [name, plain(text, 600)]));

/** prom-client's own classes need their label names in advance, and those of the user's checks can change. */
function metricOf(definition: MetricDefinition, state: MetricsState): Metric {
  const { name, help, type = name.endsWith('_total') ? 'counter' : 'gauge' } = definition;
  const values: { metricName: string; labels: Labels; value: number }[] = [];
  definition.read(state, (value, labels = {}, suffix = '') => {
    if (value === undefined || !Number.isFinite(value)) return;
    values.push({ metricName: name + suffix, labels: asText(labels), value });
  });
  return { name, get: () => ({ name, help, type, values }) } as unknown as Metric;
}
