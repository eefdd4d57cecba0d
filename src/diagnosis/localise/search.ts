// Finds the faults that best explain what is still unexplained, without trying every scope of every component.
import type { Traits } from '../../plan/components.ts';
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

/** A hop of a check that has failures, with the most that explaining them could gain. */
interface FailingHop {
  check: number;
  traits: Traits;
  worth: number;
}

export const scoreOf = ({ gain, cost }: Fit): number => gain - cost;

export function search(context: Search, suspects: Suspect[], collector: Collector): void {
  const worthByCheck = new Map<number, number[]>();
  const starts = suspects.flatMap((suspect) =>
    MODES[suspect.component.kind].map((mode) => {
      const worth = worthByCheck.get(mode.causes) ?? unexplainedWorth(context.samples, mode.causes);
      worthByCheck.set(mode.causes, worth);
      const failing: FailingHop[] = [];
      for (const { check, traits } of suspect.hops) {
        if (worth[check] && (traits & mode.hits) === mode.hits) failing.push({ check, traits, worth: worth[check] });
      }
      const hypothesis = { suspect, mode, scope: mode.hits, cost: mode.cost + context.bias(suspect) };
      return { hypothesis, failing, promise: mostGain(failing) - hypothesis.cost };
    }),
  );
  // A good fit that is found early rules out most of the others unseen.
  starts.sort((a, b) => b.promise - a.promise);
  for (const { hypothesis, failing } of starts) tryScopes(context, hypothesis, failing, 0, collector);
}

function unexplainedWorth({ failures }: Samples, causes: number): number[] {
  return failures.map((samples) =>
    samples.reduce((sum, { failure, chance }) => (failure & causes ? sum - Math.log(chance) : sum), 0),
  );
}

function mostGain(failing: FailingHop[]): number {
  return failing.reduce((sum, { check, worth }, index) => (failing[index - 1]?.check === check ? sum : sum + worth), 0);
}

/** Tries a hypothesis, and then its narrower scopes if successes speak against it. */
function tryScopes(
  context: Search,
  hypothesis: Hypothesis,
  failing: FailingHop[],
  firstScope: number,
  collector: Collector,
): void {
  const { suspect, mode, scope, cost } = hypothesis;
  const most = mostGain(failing);
  if (failing.length === 0 || !collector.wants(most, cost, mode)) return;
  const found = fit(hypothesis, context.samples, context.settledBefore);
  if (found) collector.take(found);
  if (found && found.gain >= most * LIKELIHOOD.whole) return;

  mode.scopes.forEach(({ trait, cost: extra }, index) => {
    if (index < firstScope) return;
    const narrows = suspect.hops.some(({ traits }) => (traits & scope) === scope && !(traits & trait));
    if (!narrows) return;
    const narrower = { suspect, mode, scope: scope | trait, cost: cost + extra };
    const stillFailing = failing.filter(({ traits }) => traits & trait);
    tryScopes(context, narrower, stillFailing, index + 1, collector);
  });
}
