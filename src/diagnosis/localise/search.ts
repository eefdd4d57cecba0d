// Finds the faults that best explain what is still unexplained, without trying every scope of every component.
import { LIKELIHOOD } from '../thresholds.ts';
import { Bounds } from './bounds.ts';
import { fit, type Fit, type Hypothesis } from './fit.ts';
import { MODES } from './modes.ts';
import type { Samples, Suspect } from './samples.ts';

export interface Search {
  samples: Samples;
  /** What to add to a component's cost, to break ties between equals. */
  bias(suspect: Suspect): number;
}

/** Takes the fits that a search finds, and tells it what is no longer worth trying. */
export interface Collector {
  wants(mostGain: number, cost: number): boolean;
  take(found: Fit): void;
}

export const scoreOf = ({ gain, cost }: Fit): number => gain - cost;

export function search(context: Search, suspects: Suspect[], collector: Collector): void {
  const bounds = new Bounds(context.samples);
  const starts = [];
  for (const suspect of suspects) {
    for (const mode of MODES[suspect.component.kind]) {
      if (mode.needs && !(context.samples.failureKinds & mode.needs)) continue;
      const hypothesis = { suspect, mode, scope: mode.hits, cost: mode.cost + context.bias(suspect) };
      const most = bounds.withinScope(hypothesis);
      if (most > 0 && collector.wants(most, hypothesis.cost))
        starts.push({ hypothesis, promise: most - hypothesis.cost });
    }
  }
  // A good fit that is found early rules out most of the others unseen.
  starts.sort((a, b) => b.promise - a.promise);
  for (const { hypothesis } of starts) tryScopes(context.samples, bounds, hypothesis, 0, collector);
}

/** Tries a hypothesis, and then its narrower scopes if successes speak against it. */
function tryScopes(
  samples: Samples,
  bounds: Bounds,
  hypothesis: Hypothesis,
  firstScope: number,
  collector: Collector,
): void {
  const { suspect, mode, scope, cost } = hypothesis;
  const most = bounds.withinScope(hypothesis);
  if (most === 0 || !collector.wants(most, cost)) return;
  const own = bounds.ofExactly(hypothesis);
  const found = own > 0 && collector.wants(own, cost) ? fit(hypothesis, samples) : undefined;
  if (found) collector.take(found);
  if (found && found.gain >= most * LIKELIHOOD.whole) return;

  mode.scopes.forEach(({ trait, cost: extra }, index) => {
    if (index < firstScope || !suspect.hops.some(({ traits }) => (traits & scope) === scope && !(traits & trait)))
      return;
    tryScopes(samples, bounds, { suspect, mode, scope: scope | trait, cost: cost + extra }, index + 1, collector);
  });
}
