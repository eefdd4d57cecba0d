import { setImmediate } from 'node:timers/promises';
import { Registry, type Histogram, type Metric } from 'prom-client';
import { durationHistogram, type MetricsState } from '../model/metrics.ts';
import { plain } from '../util/text.ts';
import { METRIC_LIST, type MetricDefinition, type MetricLabels } from './metric-list.ts';
import { SteadySummaries } from './steady-summaries.ts';

/** Few, as each one costs a series for every path on every agent. The last lies past the longest default deadline. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 1, 10];
const MOST_LABEL_CHARACTERS = 600;
/** The series of many checks go through prom-client in batches, so that few samples are in memory at a time. */
const BATCH = { numbers: 32, histograms: 4 };
/** Past so many series of one metric, the probes' answers are read between the batches. */
const UNBROKEN = 256;

/**
 * Each scrape gets registries of its own, made from the state. So no series outlives its subject, the label names of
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
    const texts = [...METRIC_LIST, this.#durationMetric].map((metric) =>
      textOf(metric, seriesOf(metric, state), source),
    );
    return (await Promise.all(texts)).join('\n');
  }
}

function printable(labels: MetricLabels): MetricLabels {
  const printed: MetricLabels = {};
  for (const name in labels) printed[name] = plain(labels[name] ?? '', MOST_LABEL_CHARACTERS);
  return printed;
}

type MetricSeries = [value: number | Histogram, labels: MetricLabels];

function seriesOf(metric: MetricDefinition, state: MetricsState): MetricSeries[] {
  const series: MetricSeries[] = [];
  metric.read(state, (value, labels = {}) => {
    if (value !== undefined && (typeof value !== 'number' || Number.isFinite(value))) series.push([value, labels]);
  });
  return series;
}

async function textOf(metric: MetricDefinition, series: MetricSeries[], source: MetricLabels): Promise<string> {
  const { name, help, type = name.endsWith('_total') ? 'counter' : 'gauge' } = metric;
  const batch = type === 'histogram' ? BATCH.histograms : BATCH.numbers;
  const texts: string[] = [];
  for (let start = 0; start === 0 || start < series.length; start += batch) {
    if (start >= UNBROKEN) await setImmediate();
    const values: object[] = [];
    const histograms: Promise<object[]>[] = [];
    for (const [value, labels] of series.slice(start, start + batch)) {
      // prom-client formats each object of `sharedLabels` only once.
      if (typeof value === 'number') values.push({ value, labels: printable(labels), sharedLabels: source });
      else histograms.push(samplesOf(name, value, { ...printable(labels), ...source }));
    }
    if (histograms.length > 0) values.push(...(await Promise.all(histograms)).flat());
    // A registry asks no more of a metric than this. A Gauge would hash and copy the labels of every sample.
    const registry = new Registry();
    registry.registerMetric({ name, get: () => ({ name, help, type, values }) } as unknown as Metric);
    const text = await registry.getSingleMetricAsString(name);
    texts.push(start === 0 ? text : text.replace(/^(#.*\n)+/, ''));
  }
  return `${texts.join('\n')}\n`;
}

async function samplesOf(name: string, histogram: Histogram, sharedLabels: MetricLabels): Promise<object[]> {
  const counted = await histogram.get();
  return counted.values.map(({ metricName, value, labels }) => ({
    metricName: metricName?.replace(counted.name, name),
    value,
    labels,
    sharedLabels,
  }));
}
