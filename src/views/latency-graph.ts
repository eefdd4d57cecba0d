import { latencyOfMark } from '../model/latency-marks.ts';
import type { CheckReport } from '../model/report.ts';
import { median } from '../util/groups.ts';
import { html, type Markup } from './html.ts';
import { count, latency } from './words.ts';

/** So that a check's first few probes do not stretch over the whole width. */
const LEAST_SLOTS = 12;
const HEIGHT = 20;
/** The scale reaches at least this many times the median, so that jitter stays small. */
const HEADROOM = 4;

/** Newest on the right. Latency is a line and a failure is a bar, so that colour is not needed. */
export function latencyGraph({ recent, recentLatency = '', counted, slow }: CheckReport): Markup {
  const slots = Math.max(LEAST_SLOTS, recent.length);
  const probes = [...recent].map((mark, index) => ({
    x: slots - recent.length + index,
    hasFailed: mark === 'x',
    ms: latencyOfMark(recentLatency[index] ?? '-'),
  }));
  const times = probes.flatMap(({ ms }) => ms ?? []);
  const top = Math.max(...times, HEADROOM * (median(times) ?? 1));
  // A probe that passed and was not timed leaves the line where it is.
  let level = times[0] ?? 0;
  const line = probes.map(({ x, hasFailed, ms }, index) => {
    if (hasFailed) return '';
    level = ms ?? level;
    const y = Math.round(HEIGHT * (1 - level / top));
    return probes[index - 1]?.hasFailed === false ? `L${x + 1} ${y}` : `M${x} ${y}h1`;
  });
  const bars = probes.filter(({ hasFailed }) => hasFailed).map(({ x }) => `M${x + 0.15} 0h.7v${HEIGHT}h-.7z`);
  const range = times.length > 0 && `; about ${latency(Math.min(...times))} to ${latency(Math.max(...times))}`;
  return html`<svg class="graph${!counted && ' uncounted'}${slow && ' yellow'}" viewBox="0 0 ${slots} ${HEIGHT}" \
preserveAspectRatio="none" role="img"><title>${bars.length} of the last ${count(recent.length, 'probe')} failed${range}</title>\
<path class="took" d="${line.join('')}"/>${bars.length > 0 && html`<path class="fail" d="${bars.join('')}"/>`}</svg>`;
}
