// Finds the faults that best explain what is still unexplained, without trying every scope of every component.
import { LIKELIHOOD, SEARCH } from '../thresholds.ts';
import { Bounds } from './bounds.ts';
import { fit, type Fit, type Hypothesis } from './fit.ts';
import type { Mode, Modes } from './modes.ts';
import type { Samples, Suspect } from './samples.ts';

export interface Search {
  samples: Samples;
  modes: Modes;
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
  /** The most that it or any narrower scope of it could gain, and the most that this very scope could. */
  within: number;
  exactly: number;
  /** Narrower scopes that could gain less are not tried: they would leave most of the failures unexplained. */
  least: number;
}

/** Tries each mode of each suspect, and then ever narrower scopes of those that successes speak against. */
export function search({ samples, modes, bias }: Search, suspects: Suspect[], collector: Collector): void {
  const bounds = new Bounds(samples);
  const isWanted = ({ within, least, cost }: Candidate): boolean => within > least && collector.wants(within, cost);
  let level: Candidate[] = [];
  const add = (suspect: Suspect, mode: Mode, scope: number, cost: number, nextScope: number, least: number): void => {
    const candidate = { suspect, mode, scope, cost, nextScope, least, within: 0, exactly: 0 };
    const { within, exactly } = bounds.of(candidate);
    candidate.within = within;
    candidate.exactly = exactly;
    candidate.least ||= within * SEARCH.leastScopeShare;
    if (isWanted(candidate)) level.push(candidate);
  };
  for (const suspect of suspects) {
    if (!bounds.isWorthTrying(suspect)) continue;
    for (const mode of modes[suspect.component.kind] ?? []) {
      if (mode.needs && !(samples.failureKinds & mode.needs)) continue;
      if (samples.failureKinds & mode.causes) add(suspect, mode, mode.hits, mode.cost + bias(suspect), 0, 0);
    }
  }

  while (level.length > 0) {
    // A good fit that is found early rules out most of the others unseen.
    level.sort((a, b) => b.exactly - b.cost - (a.exactly - a.cost));
    const imperfect = level.filter((candidate) => {
      const { exactly, within, cost } = candidate;
      const found = exactly > 0 && collector.wants(exactly, cost) ? fit(candidate, samples) : undefined;
      if (found) collector.take(found);
      return !found || found.gain < within * LIKELIHOOD.whole;
    });
    level = [];
    for (const { suspect, mode, scope, cost, nextScope, least } of imperfect.filter(isWanted)) {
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
