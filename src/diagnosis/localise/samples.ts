import type { Observation } from '../../model/observation.ts';
import type { Component, Hop, Route } from '../../plan/components.ts';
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

/** A component that some failed probe passed through, with all the checks that pass through it. */
export interface Suspect {
  component: Component;
  /** The hops of one check are next to each other. */
  hops: (Hop & { check: number })[];
}

function backgroundOf({ matters }: Observation, failure: number): number {
  if (!matters) return LIKELIHOOD.backgroundUnreliable;
  return failure & BAD_ANSWER ? LIKELIHOOD.backgroundBadAnswer : LIKELIHOOD.backgroundLoss;
}

/** All recent probes, indexed by check and by component. */
export class Samples {
  readonly checks: Observation[];
  /** By check. */
  readonly failures: Sample[][];
  readonly suspects: Suspect[];
  private readonly inOrder: Sample[] = [];
  private readonly bySuspect = new Map<Suspect, Sample[]>();

  constructor(checks: Observation[], routeOf: (check: Observation) => Route, now: number) {
    this.checks = checks;
    this.failures = checks.map((observation, check) => this.add(observation, check, now));
    this.inOrder.sort((a, b) => a.at - b.at);

    const byId = new Map<string, Suspect>();
    const routes = checks.map(routeOf);
    routes.forEach((route, check) => {
      if (!checks[check]?.matters || this.failures[check]?.length === 0) return;
      for (const { component } of route) if (!byId.has(component.id)) byId.set(component.id, { component, hops: [] });
    });
    routes.forEach((route, check) => {
      for (const { component, traits, share, certainty } of route) {
        byId.get(component.id)?.hops.push({ component, traits, share, certainty, check });
      }
    });
    this.suspects = [...byId.values()];
  }

  /** The probes that may have passed through it, oldest first. */
  through(suspect: Suspect): Sample[] {
    let samples = this.bySuspect.get(suspect);
    if (!samples) {
      const isThrough = new Uint8Array(this.checks.length);
      for (const { check } of suspect.hops) isThrough[check] = 1;
      samples = this.inOrder.filter(({ check }) => isThrough[check]);
      this.bySuspect.set(suspect, samples);
    }
    return samples;
  }

  /** Returns the failures. A check that runs rarely keeps its last success and what came after, however old. */
  private add(observation: Observation, check: number, now: number): Sample[] {
    const lastSuccess = observation.attempts.findLastIndex(({ reason }) => !reason);
    const failures: Sample[] = [];
    observation.attempts.forEach(({ at, reason }, index) => {
      if (now - at > EVIDENCE.windowMs && index < lastSuccess) return;
      const failure = reason ? failureKind(reason, observation) : 0;
      const background = backgroundOf(observation, failure);
      const sample = { at, check, failure, background, chance: background };
      this.inOrder.push(sample);
      if (failure) failures.push(sample);
    });
    return failures;
  }
}
