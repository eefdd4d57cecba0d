import type { Observation } from '../../model/observation.ts';
import type { Component, Route, Traits } from '../../plan/components.ts';
import { EVIDENCE, LIKELIHOOD } from '../thresholds.ts';
import { BAD_ANSWER, failureKind } from './failure-kinds.ts';

/** One probe. */
export interface Sample {
  at: number;
  /** Its check, as an index into `Samples.checks`. */
  check: number;
  /** Its kind of failure, or 0. */
  failure: number;
  /** How likely it was to fail on a healthy network, and how likely under the faults assumed so far. */
  background: number;
  chance: number;
}

export interface SuspectHop {
  /** Its check, as an index into `Samples.checks` and into `Suspect.checks`. */
  check: number;
  index: number;
  traits: Traits;
  share: number;
  certainty: number;
}

/** A component that some failed probe passed through, with all the checks that pass through it. */
export interface Suspect {
  component: Component;
  checks: number[];
  /** The hops of one check are next to each other. */
  hops: SuspectHop[];
  /** Those of checks that have failures. */
  failingHops: SuspectHop[];
}

interface Through {
  /** Oldest first. */
  inOrder: Sample[];
  /** From an index into `Samples.checks` to one into `Suspect.checks`, or to -1. */
  indexOfCheck: Int32Array;
}

function backgroundOf({ matters }: Observation, failure: number): number {
  if (!matters) return LIKELIHOOD.backgroundUnreliable;
  return failure & BAD_ANSWER ? LIKELIHOOD.backgroundBadAnswer : LIKELIHOOD.backgroundLoss;
}

/** All recent probes, indexed by check and by component. */
export class Samples {
  readonly checks: Observation[];
  readonly failures: Sample[] = [];
  readonly suspects: Suspect[];
  private readonly inOrder: Sample[];
  private readonly bySuspect = new Map<Suspect, Through>();

  constructor(checks: Observation[], routeOf: (check: Observation) => Route, now: number) {
    this.checks = checks;
    const all: Sample[] = [];
    const hasFailures = checks.map((observation, check) => this.add(all, observation, check, now));
    this.inOrder = inTimeOrder(all, now);

    const suspects = new Map<Component, Suspect>();
    const routes = checks.map(routeOf);
    routes.forEach((route, check) => {
      if (!hasFailures[check] || !checks[check]?.matters) return;
      for (const { component } of route) {
        if (!suspects.has(component)) suspects.set(component, { component, checks: [], hops: [], failingHops: [] });
      }
    });
    routes.forEach((route, check) => {
      for (const { component, traits, share, certainty } of route) {
        const suspect = suspects.get(component);
        if (!suspect) continue;
        if (suspect.checks.at(-1) !== check) suspect.checks.push(check);
        const hop = { check, index: suspect.checks.length - 1, traits, share, certainty };
        suspect.hops.push(hop);
        if (hasFailures[check]) suspect.failingHops.push(hop);
      }
    });
    this.suspects = [...suspects.values()];
  }

  /** The probes that may have passed through it. */
  through(suspect: Suspect): Through {
    let through = this.bySuspect.get(suspect);
    if (!through) {
      const indexOfCheck = new Int32Array(this.checks.length).fill(-1);
      suspect.checks.forEach((check, index) => (indexOfCheck[check] = index));
      through = { indexOfCheck, inOrder: this.inOrder.filter(({ check }) => indexOfCheck[check] !== -1) };
      this.bySuspect.set(suspect, through);
    }
    return through;
  }

  /** Returns whether any failed. A check that runs rarely keeps its last success and what came after, however old. */
  private add(all: Sample[], observation: Observation, check: number, now: number): boolean {
    const lastSuccess = observation.attempts.findLastIndex(({ reason }) => !reason);
    const before = this.failures.length;
    observation.attempts.forEach(({ at, reason }, index) => {
      if (now - at > EVIDENCE.windowMs && index < lastSuccess) return;
      const failure = reason ? failureKind(reason, observation) : 0;
      const background = backgroundOf(observation, failure);
      const sample = { at, check, failure, background, chance: background };
      all.push(sample);
      if (failure) this.failures.push(sample);
    });
    return this.failures.length > before;
  }
}

/** Sorts by whole milliseconds. A typed array sorts several times as fast as a comparison function would. */
function inTimeOrder(samples: Sample[], now: number): Sample[] {
  const count = samples.length;
  const keys = new Float64Array(count);
  samples.forEach(({ at }, index) => (keys[index] = Math.round(at - now) * count + index));
  const sorted: Sample[] = [];
  for (const key of keys.sort()) sorted.push(samples[key - Math.floor(key / count) * count] as Sample);
  return sorted;
}
