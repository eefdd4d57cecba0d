import { addDuration, emptyHistogram, type Histogram, type MetricsState } from '../model/metrics.ts';
import type { Path } from '../model/terms.ts';
import { METRIC_LIST, type MetricDefinition } from './metric-list.ts';
import { SteadySummaries } from './steady-summaries.ts';
import { heading, labelPairs, samples } from './text-format.ts';

/** Few, as each one costs a series for every path on every agent. The last lies past the longest default deadline. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 1, 10];

/** All but the paths' histogram is read anew from the state at each scrape, so no series outlives its subject. */
export class Metrics {
  readonly #state: () => MetricsState;
  readonly #summaries = new SteadySummaries();
  readonly #durations = new Map<Path, Histogram>();
  readonly #durationMetric: MetricDefinition = {
    name: 'pathprobe_probe_duration_seconds',
    help: 'Duration of the successful probes.',
    type: 'histogram',
    read: (_, add) => this.#durations.forEach((histogram, path) => add(histogram, { path })),
  };

  constructor(state: () => MetricsState) {
    this.#state = state;
  }

  observe(path: Path, seconds: number): void {
    if (!Number.isFinite(seconds)) return;
    const histogram = this.#durations.get(path) ?? emptyHistogram(BUCKETS);
    this.#durations.set(path, histogram);
    addDuration(histogram, seconds);
  }

  render(): string {
    const current = this.#state();
    const state = { ...current, findings: this.#summaries.of(current.findings, performance.now()) };
    for (const path of this.#durations.keys()) {
      if (!state.paths.some((entry) => entry.path === path)) this.#durations.delete(path);
    }
    const source = labelPairs({ source_node: state.node, source_zone: state.zone, variant: state.variant });
    return [...METRIC_LIST, this.#durationMetric].map((metric) => textOf(metric, state, source)).join('\n');
  }
}

function textOf(metric: MetricDefinition, state: MetricsState, source: string[]): string {
  const { name, help, type = name.endsWith('_total') ? 'counter' : 'gauge' } = metric;
  let text = heading(name, type, help);
  metric.read(state, (value, labels = {}) => {
    if (value !== undefined) text += samples(name, labelPairs(labels).concat(source).join(), value);
  });
  return text;
}
