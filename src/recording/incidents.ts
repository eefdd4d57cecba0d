// Knows which moments belong to the latest findings, so that their frames outlive the others.
import { identityOf } from '../engine/explain/cause.ts';
import { FLAPPING } from '../engine/thresholds.ts';
import type { Tracked } from '../engine/track/tracker.ts';
import { distinct } from '../util/groups.ts';

/** Findings that were raised in one frame count once. */
const MOST_INCIDENTS = 5;
/** The lines on what changed and on flows join a finding within this time. */
const AFTER_RAISING_MS = 30_000;

interface Incident {
  identity: string;
  /** The times of frames: the last before the first failure, the first with the finding, and the first without. */
  calmAt: number;
  raisedAt: number;
  endedAt?: number;
}

export class Incidents {
  private incidents: Incident[] = [];
  private active: string[] = [];

  /** Is told of each new frame, and of the times of all frames. Returns whether a finding is new. */
  update(raised: Tracked[], now: number, frameTimes: number[]): boolean {
    const fresh = raised.filter(({ conclusion }) => !this.active.includes(identityOf(conclusion)));
    this.active = raised.map(({ conclusion }) => identityOf(conclusion));
    for (const incident of this.incidents) if (!this.active.includes(incident.identity)) incident.endedAt ??= now;
    for (const { conclusion } of fresh) {
      // A flapping link's first failure is minutes back, and a replay needs every outage since.
      const onset = Math.max(conclusion.firstFailureAt, now - FLAPPING.windowMs);
      const calmAt = frameTimes.findLast((time) => time < onset) ?? onset;
      this.incidents.push({ identity: identityOf(conclusion), calmAt, raisedAt: now });
    }
    const latest = distinct(this.incidents.map(({ raisedAt }) => raisedAt)).slice(-MOST_INCIDENTS);
    this.incidents = this.incidents.filter(({ raisedAt }) => latest.includes(raisedAt));
    return fresh.length > 0;
  }

  include(time: number): boolean {
    return this.incidents.some(
      ({ calmAt, raisedAt, endedAt }) => time === endedAt || (time >= calmAt && time <= raisedAt + AFTER_RAISING_MS),
    );
  }
}
