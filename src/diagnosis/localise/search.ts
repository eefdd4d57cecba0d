// Finds the faults that best explain what is still unexplained, without trying every scope of every component.
import { LIKELIHOOD, SEARCH } from '../thresholds.ts';
import { Bounds } from './bounds.ts';
import { fit, type Fit, type Hypothesis } from './fit.ts';
import { MODES, type Mode } from './modes.ts';
import type { Samples, Suspect } from './samples.ts';

export interface Search {
  samples: Samples;
  /** What to add to a component's cost, to break ties between equals. */
  bias: (suspect: Suspect) => number;
}

/** Takes the fits that a search finds, and tells it what is no longer worth trying. */
export interface Collector {
  wants(mostGain: number, cost: number): boolean;
  take(found: Fit): void;
}

export const scoreOf = ({ gain, cost }: Fit): number => gain - cost;

interface Candidate extends Hypothesis {
  /** The mode's scopes before this one have been tried in another order. */
  nextScope: number;
  /** The most that it, or any narrower scope of it, could gain. */
  most: number;
  /** Narrower scopes that could gain less are not tried: they would leave most of the failures unexplained. */
  least: number;
}

/** Tries each mode of each suspect, and then ever narrower scopes of those that successes speak against. */
export function search({ samples, bias }: Search, suspects: Suspect[], collector: Collector): void {
  const bounds = new Bounds(samples);
  const isWanted = ({ most, least, cost }: Candidate): boolean => most > least && collector.wants(most, cost);
  let level: Candidate[] = [];
  const add = (suspect: Suspect, mode: Mode, scope: number, cost: number, nextScope: number, least: number): void => {
    const candidate = { suspect, mode, scope, cost, nextScope, least, most: 0 };
    candidate.most = bounds.withinScope(candidate);
    candidate.least ||= candidate.most * SEARCH.leastScopeShare;
    if (isWanted(candidate)) level.push(candidate);
  };
  for (const suspect of suspects) {
    for (const mode of MODES[suspect.component.kind]) {
      if (!mode.needs || samples.failureKinds & mode.needs)
        add(suspect, mode, mode.hits, mode.cost + bias(suspect), 0, 0);
    }
  }

  while (level.length > 0) {
    // A good fit that is found early rules out most of the others unseen.
    const ranked = level
      .map((candidate) => ({ candidate, own: bounds.ofExactly(candidate) }))
      .sort((a, b) => b.own - b.candidate.cost - (a.own - a.candidate.cost));
    const imperfect = ranked.filter(({ candidate, own }) => {
      const found = own > 0 && collector.wants(own, candidate.cost) ? fit(candidate, samples) : undefined;
      if (found) collector.take(found);
      return !found || found.gain < candidate.most * LIKELIHOOD.whole;
    });
    level = [];
    for (const { suspect, mode, scope, cost, nextScope, least } of imperfect
      .map(({ candidate }) => candidate)
      .filter(isWanted)) {
      mode.scopes.forEach(({ trait, cost: extra }, index) => {
        if (index >= nextScope && narrows(suspect, scope, trait))
          add(suspect, mode, scope | trait, cost + extra, index + 1, least);
      });
    }
  }
}

function narrows({ hops }: Suspect, scope: number, trait: number): boolean {
  return hops.some(({ traits }) => (traits & scope) === scope && !(traits & trait));
}
