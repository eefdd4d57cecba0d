import type { Observed } from '../evidence.ts';
import { isSilence, windowOf } from '../observations.ts';
import type { Component, Route, Traits } from '../route/components.ts';
import { LIKELIHOOD } from '../thresholds.ts';
import { BAD_ANSWER, failureKind } from './failure-kinds.ts';

/** One failed probe. */
export interface FailedProbe {
  at: number;
  /** Its check, as an index into `Samples.checks`. */
  check: number;
  /** Its kind of failure. */
  failure: number;
  /** How likely it was to fail on a healthy network, and how likely under the faults assumed so far. */
  background: number;
  chance: number;
  /** That chance in nats, which is what explaining it would gain. */
  surprise: number;
  /** The failures in a row that it is one of. The object is shared between them. */
  streak: { length: number; lastAt: number; goesOn: boolean };
  /** Its check spreads over backends, so even an outage leaves scattered failures. */
  balanced: boolean;
}

export interface SuspectHop {
  /** Its check, as an index into `Samples.checks` and into `Suspect.checks`. */
  check: number;
  index: number;
  traits: Traits;
  share: number;
  certainty: number;
  hasFailures: boolean;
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

/** The probes that may have passed through one suspect, oldest first. Typed arrays, since every fit scans them. */
export interface Timeline {
  /** Each probe's check, as an index into `Suspect.checks`. */
  indexes: Int32Array;
  /** Each probe's place in `Samples.failures`, or one of the two values below. */
  results: Int32Array;
  times: Float64Array;
}

export const PASSED = -1;
/** A failure takes a deadline longer to come in than a success, so the latest successes look better than they are. */
export const PASSED_LATELY = -2;

/** The same for all probes, as they are collected. */
interface Columns {
  times: number[];
  checks: number[];
  results: number[];
}

function backgroundOf({ canRaiseFinding }: Observed, failure: number): number {
  if (!canRaiseFinding) return LIKELIHOOD.backgroundUnreliable;
  return failure & BAD_ANSWER ? LIKELIHOOD.backgroundBadAnswer : LIKELIHOOD.backgroundLoss;
}

/** All recent probes, indexed by check and by component. */
export class Samples {
  readonly checks: Observed[];
  readonly routes: Route[];
  readonly failures: FailedProbe[] = [];
  /** By check: its failures, and how often it passed. */
  readonly failuresOf: FailedProbe[][];
  readonly successesOf: number[];
  /** The kinds of all those failures. */
  readonly failureKinds: number;
  readonly suspects: Suspect[];
  private readonly all: Timeline;
  private readonly timelines = new Map<Suspect, Timeline>();

  constructor(checks: Observed[], routeOf: (check: Observed) => Route, now: number, deadlineMs: number) {
    this.checks = checks;
    const routes = (this.routes = checks.map(routeOf));
    const columns: Columns = { times: [], checks: [], results: [] };
    this.failuresOf = checks.map((_, check) => this.add(columns, check, routes[check] ?? [], now, deadlineMs));
    this.successesOf = checks.map(({ attempts, canRaiseFinding }, check) =>
      canRaiseFinding ? attempts.length - (this.failuresOf[check]?.length ?? 0) : 0,
    );
    const hasFailures = this.failuresOf.map(({ length }) => length > 0);
    this.failureKinds = this.failures.reduce((kinds, { failure }) => kinds | failure, 0);
    this.all = inTimeOrder(columns, now);

    const suspects = new Map<Component, Suspect>();
    routes.forEach((route, check) => {
      if (!hasFailures[check] || !checks[check]?.canRaiseFinding) return;
      for (const { component } of route) {
        if (!suspects.has(component)) suspects.set(component, { component, checks: [], hops: [], failingHops: [] });
      }
    });
    routes.forEach((route, check) => {
      for (const { component, traits, share, certainty } of route) {
        const suspect = suspects.get(component);
        if (!suspect) continue;
        if (suspect.checks.at(-1) !== check) suspect.checks.push(check);
        const hop = {
          check,
          index: suspect.checks.length - 1,
          traits,
          share,
          certainty,
          hasFailures: hasFailures[check] ?? false,
        };
        suspect.hops.push(hop);
        if (hop.hasFailures) suspect.failingHops.push(hop);
      }
    });
    this.suspects = [...suspects.values()];
  }

  through(suspect: Suspect): Timeline {
    const known = this.timelines.get(suspect);
    if (known) return known;
    const indexOf = new Int32Array(this.checks.length).fill(-1);
    suspect.checks.forEach((check, index) => (indexOf[check] = index));
    const { all } = this;
    const [indexes, results] = [new Int32Array(all.indexes.length), new Int32Array(all.indexes.length)];
    const times = new Float64Array(all.indexes.length);
    let count = 0;
    for (let at = 0; at < all.indexes.length; at++) {
      const index = indexOf[all.indexes[at] ?? 0] ?? -1;
      if (index < 0) continue;
      indexes[count] = index;
      times[count] = all.times[at] ?? 0;
      results[count++] = all.results[at] ?? PASSED;
    }
    const timeline = { indexes: indexes.subarray(0, count), results: results.subarray(0, count), times };
    this.timelines.set(suspect, timeline);
    return timeline;
  }

  /** Returns its failures. A check that runs rarely keeps its last success and what came after, however old. */
  private add(columns: Columns, check: number, route: Route, now: number, deadlineMs: number): FailedProbe[] {
    const observation = this.checks[check] as Observed;
    const lastSuccess = observation.attempts.findLastIndex(({ reason }) => !reason);
    const balanced = lastSuccess >= 0 && route.some(({ share }) => share < 1);
    const lastSilence = observation.attempts.findLastIndex(({ reason }) => isSilence(reason));
    const windowMs = windowOf(observation);
    const before = this.failures.length;
    let streak: FailedProbe['streak'] | undefined;
    observation.attempts.forEach(({ at, reason }, index) => {
      if (now - at > windowMs && index < lastSuccess) return;
      columns.times.push(at);
      columns.checks.push(check);
      if (!reason) {
        streak = undefined;
        columns.results.push(now - at < deadlineMs ? PASSED_LATELY : PASSED);
        return;
      }
      const failure = failureKind(reason, observation);
      const background = backgroundOf(observation, failure);
      // A node that is back refuses connections until its agents run. Its outage has ended all the same.
      if (index === lastSilence + 1) streak = undefined;
      streak ??= { length: 0, lastAt: at, goesOn: index > lastSuccess };
      streak.lastAt = at;
      streak.length++;
      columns.results.push(this.failures.length);
      this.failures.push({ at, check, failure, background, chance: background, surprise: 0, streak, balanced });
    });
    return this.failures.slice(before);
  }
}

/** Sorts by whole milliseconds. A typed array sorts several times as fast as a comparison function would. */
function inTimeOrder({ times, checks, results }: Columns, now: number): Timeline {
  const count = times.length;
  const keys = new Float64Array(count);
  times.forEach((at, index) => (keys[index] = Math.round(at - now) * count + index));
  const sorted = { indexes: new Int32Array(count), results: new Int32Array(count), times: new Float64Array(count) };
  keys.sort().forEach((key, position) => {
    const index = key - Math.floor(key / count) * count;
    sorted.indexes[position] = checks[index] ?? 0;
    sorted.times[position] = times[index] ?? 0;
    sorted.results[position] = results[index] ?? PASSED;
  });
  return sorted;
}
