import Counter from 'prom-client/lib/counter.js';
import Gauge from 'prom-client/lib/gauge.js';
import Histogram from 'prom-client/lib/histogram.js';
import Registry from 'prom-client/lib/registry.js';
import type { MetricsState } from '../model/report.ts';
import { PATHS, type Path } from '../model/terms.ts';
import { labelText, METRIC_LIST, type MetricDefinition } from './metric-list.ts';

/** Few, as each one costs a series for every path on every agent. */
const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5];

/** All but the histogram is filled anew from the state at each scrape, so no series outlives its subject. */
export class Metrics {
  readonly #state: () => MetricsState;
  readonly #registry = new Registry();
  readonly #fillers = METRIC_LIST.map((definition) => register(definition, this.#registry));
  readonly #durations = new Histogram({
    name: 'pathprobe_probe_duration_seconds',
    help: 'Duration of the successful probes.',
    labelNames: ['path'],
    buckets: BUCKETS,
    registers: [this.#registry],
  });

  constructor(state: () => MetricsState) {
    this.#state = state;
  }

  observe(path: Path, seconds: number): void {
    if (Number.isFinite(seconds)) this.#durations.observe({ path }, seconds);
  }

  async render(): Promise<string> {
    const state = this.#state();
    this.#registry.setDefaultLabels({
      source_node: labelText(state.node),
      source_zone: labelText(state.zone),
      variant: state.variant,
    });
    for (const fill of this.#fillers) fill(state);
    for (const path of PATHS) {
      if (!state.paths.some((entry) => entry.path === path)) this.#durations.remove({ path });
    }
    return this.#registry.metrics();
  }
}

function register(definition: MetricDefinition, registry: Registry): (state: MetricsState) => void {
  const { name, help, labels: labelNames = [] } = definition;
  const options = { name, help, labelNames, registers: [registry] };
  const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
  return (state) => {
    metric.reset();
    // A reset leaves a metric with no labels at 0, and unknown is not 0.
    metric.remove({});
    definition.read(state, (value, labels = {}) => {
      if (value === undefined || !Number.isFinite(value)) return;
      if (metric instanceof Gauge) metric.set(labels, value);
      else metric.inc(labels, value);
    });
  };
}
