// Finds the faults that best explain what is still unexplained, without trying every scope of every component.
import { LIKELIHOOD } from '../thresholds.ts';
import { fit, type Fit, type Hypothesis } from './fit.ts';
import { MODES, type Mode } from './modes.ts';
import type { Samples, Suspect } from './samples.ts';

export interface Search {
  samples: Samples;
  settledBefore: number;
  /** What to add to a component's cost, to break ties between equals. */
  bias(suspect: Suspect): number;
}

/** Takes the fits that a search finds, and tells it what is no longer worth trying. */
export interface Collector {
  wants(mostGain: number, cost: number, mode: Mode): boolean;
  take(found: Fit): void;
}

export const scoreOf = ({ gain, cost }: Fit): number => gain - cost;

/** By check, the most that explaining its failures could gain. */
type Worth = Float64Array;

export function search(context: Search, suspects: Suspect[], collector: Collector): void {
  const worthByKinds = new Map<number, Worth>();
  const starts = [];
  for (const suspect of suspects) {
    for (const mode of MODES[suspect.component.kind]) {
      const worth = worthByKinds.get(mode.causes) ?? unexplainedWorth(context.samples, mode.causes);
      worthByKinds.set(mode.causes, worth);
      const hypothesis = { suspect, mode, scope: mode.hits, cost: mode.cost + context.bias(suspect) };
      const most = mostGain(hypothesis, worth);
      if (most > 0 && collector.wants(most, hypothesis.cost, mode))
        starts.push({ hypothesis, worth, promise: most - hypothesis.cost });
    }
  }
  // A good fit that is found early rules out most of the others unseen.
  starts.sort((a, b) => b.promise - a.promise);
  for (const { hypothesis, worth } of starts) tryScopes(context, hypothesis, worth, 0, collector);
}

function unexplainedWorth({ checks, failures }: Samples, causes: number): Worth {
  const worth = new Float64Array(checks.length);
  for (const { check, failure, chance } of failures) {
    if (failure & causes && chance < LIKELIHOOD.whole) worth[check] = (worth[check] ?? 0) - Math.log(chance);
  }
  return worth;
}

function mostGain({ suspect, scope }: Hypothesis, worth: Worth): number {
  let most = 0;
  let previous = -1;
  for (const { check, traits } of suspect.failingHops) {
    if (check === previous || (traits & scope) !== scope) continue;
    most += worth[check] ?? 0;
    previous = check;
  }
  return most;
}

/** Tries a hypothesis, and then its narrower scopes if successes speak against it. */
function tryScopes(
  context: Search,
  hypothesis: Hypothesis,
  worth: Worth,
  firstScope: number,
  collector: Collector,
): void {
  const { suspect, mode, scope, cost } = hypothesis;
  const most = mostGain(hypothesis, worth);
  if (most === 0 || !collector.wants(most, cost, mode)) return;
  const found = fit(hypothesis, context.samples, context.settledBefore);
  if (found) collector.take(found);
  if (found && found.gain >= most * LIKELIHOOD.whole) return;

  mode.scopes.forEach(({ trait, cost: extra }, index) => {
    if (index < firstScope || !suspect.hops.some(({ traits }) => (traits & scope) === scope && !(traits & trait)))
      return;
    tryScopes(context, { suspect, mode, scope: scope | trait, cost: cost + extra }, worth, index + 1, collector);
  });
}
