// Prometheus's text format. Its client library needs label names in advance, and those of users' checks can change.
import type { Histogram } from '../model/metrics.ts';
import { plain } from '../util/text.ts';

export type Labels = Record<string, string>;

const MOST_LABEL_CHARACTERS = 600;

/** Each label as `name="value"`. */
export const labelPairs = (labels: Labels): string[] =>
  Object.entries(labels).map(
    ([name, text]) => `${name}="${plain(text, MOST_LABEL_CHARACTERS).replace(/["\\]/g, '\\$&')}"`,
  );

export const heading = (name: string, type: string, help: string): string =>
  `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n`;

/** The lines of one series, or of one histogram. `labels` are pairs joined by commas. */
export function samples(name: string, labels: string, value: number | Histogram): string {
  if (typeof value === 'number') return Number.isFinite(value) ? `${name}{${labels}} ${value}\n` : '';
  const { bounds, within, count, seconds } = value;
  const buckets = bounds.map((bound, index) => `${name}_bucket{le="${bound}",${labels}} ${within[index]}\n`).join('');
  return `${buckets}${name}_bucket{le="+Inf",${labels}} ${count}\n${name}_sum{${labels}} ${seconds}\n${name}_count{${labels}} ${count}\n`;
}
