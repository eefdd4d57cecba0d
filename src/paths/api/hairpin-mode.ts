import type { Series } from '../../engine/results/series.ts';

/** The redirect applies for this long after it was last seen to work, so that one lost probe changes nothing. */
const LINGER_MS = 60_000;
/** A pod agent that a rollout replaces is back within this time. */
const POD_WAIT_MS = 30_000;

/** `hairpin: auto`: whether this control-plane node is meant to have the redirect. */
export class HairpinMode {
  private confirmedAt = -Infinity;
  private podMissingSince: number | undefined;

  get hasEverApplied(): boolean {
    return this.confirmedAt > -Infinity;
  }

  /** Whether this node's pod agent is there or about to be, so that its word is worth waiting for. */
  expectsPod(isHere: boolean, runsElsewhere: boolean, now: number): boolean {
    this.podMissingSince = isHere ? undefined : (this.podMissingSince ?? now);
    return this.podMissingSince === undefined || (runsElsewhere && now - this.podMissingSince < POD_WAIT_MS);
  }

  /** An earlier agent knew that this node is meant to have it. */
  confirm(now: number): void {
    this.confirmedAt = now;
  }

  /** `podReaches` is what this node's pod agent says; undefined when there is none, or it cannot tell. */
  applies(series: Iterable<Series>, variant: 'host' | 'pod', podReaches: boolean | undefined, now: number): boolean {
    const hasApplied = now - this.confirmedAt < LINGER_MS;
    if (podReaches) this.confirmedAt = now;
    for (const { check, lastOkAt } of series) {
      const fromOutside = check.path === 'hairpin' && variant === 'pod';
      // While the others keep theirs, a redirect that has vanished here is a fault, and not a change of design.
      const onOthers = check.role === 'redirect' && (hasApplied || podReaches === undefined);
      if (fromOutside || onOthers) this.confirmedAt = Math.max(this.confirmedAt, lastOkAt);
    }
    return now - this.confirmedAt < LINGER_MS;
  }
}
