import { AggregatorRegistry, type Histogram } from 'prom-client';
import { durationHistogram, type MetricsState } from '../model/metrics.ts';
import { plain } from '../util/text.ts';
import { METRIC_LIST, type MetricDefinition, type MetricLabels } from './metric-list.ts';
import { SteadySummaries } from './steady-summaries.ts';

/** Few, as each one costs a series for every path on every agent. The last lies past the longest default deadline. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 1, 10];
const MOST_LABEL_CHARACTERS = 600;

/**
 * Each scrape gets a registry of its own, made from the state. So no series outlives its subject, the label names of
 * the user's checks can change, and scrapes that overlap share nothing.
 */
export class Metrics {
  readonly #state: () => MetricsState;
  readonly #summaries = new SteadySummaries();
  readonly #durations = new Map<string, Histogram>();
  readonly #durationMetric: MetricDefinition = {
    name: 'pathprobe_probe_duration_seconds',
    help: 'Duration of the successful probes.',
    type: 'histogram',
    read: (_, add) => this.#durations.forEach((histogram, path) => add(histogram, { path })),
  };

  constructor(state: () => MetricsState) {
    this.#state = state;
  }

  observe(path: string, seconds: number): void {
    if (!Number.isFinite(seconds)) return;
    const histogram = this.#durations.get(path) ?? durationHistogram(BUCKETS);
    this.#durations.set(path, histogram);
    histogram.observe(seconds);
  }

  async render(): Promise<string> {
    const current = this.#state();
    const state = { ...current, findings: this.#summaries.of(current.findings, performance.now()) };
    for (const path of this.#durations.keys()) {
      if (!state.paths.some((entry) => entry.path === path)) this.#durations.delete(path);
    }
    const source = printable({ source_node: state.node, source_zone: state.zone, variant: state.variant });
    const metrics = [...METRIC_LIST, this.#durationMetric].map((metric) => collect(metric, state, source));
    return AggregatorRegistry.aggregate([await Promise.all(metrics)]).metrics();
  }
}

const printable = (labels: MetricLabels): MetricLabels =>
  Object.fromEntries(Object.entries(labels).map(([name, text]) => [name, plain(text, MOST_LABEL_CHARACTERS)]));

/** One metric, in the form of prom-client's `getMetricsAsJSON`. */
async function collect(metric: MetricDefinition, state: MetricsState, source: MetricLabels): Promise<object> {
  const { name, help, type = name.endsWith('_total') ? 'counter' : 'gauge' } = metric;
  const series: Promise<object[]>[] = [];
  metric.read(state, (value, labels = {}) => {
    if (value !== undefined) series.push(samplesOf(name, value, { ...printable(labels), ...source }));
  });
  return { name, help, type, aggregator: 'first', values: (await Promise.all(series)).flat() };
}

async function samplesOf(name: string, value: number | Histogram, labels: MetricLabels): Promise<object[]> {
  if (typeof value === 'number') return Number.isFinite(value) ? [{ value, labels }] : [];
  const histogram = await value.get();
  return histogram.values.map((sample) => ({
    metricName: sample.metricName?.replace(histogram.name, name),
    value: sample.value,
    labels: { ...sample.labels, ...labels },
  }));
}
