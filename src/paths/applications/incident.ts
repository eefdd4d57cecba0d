// Turns the verdicts of repeated walks, which can flicker, into one fault, which does not.
import { causeOf } from './fault.ts';
import type { Verdict } from './verdict.ts';
import { isSilent } from './walk.ts';

/** So many walks must agree, or be clean. Errors that no hop has to itself may be a run of bad luck, or of good. */
const WALKS = { toRaise: 3, toEnd: 2, ifSpread: 6 };
/** In milliseconds: the least time from the first failure. */
const HOLD = {
  usual: 10_000,
  /** A rollout that replaces all pods at once has none for a moment. */
  noEndpoints: 25_000,
  /** A silent pod's own node may be about to find, in real traffic, that it drops the packets. */
  silentPod: 30_000,
  /** A new application's pods are still starting, and its certificate is being issued. Or others know better. */
  doubtful: 45_000,
  /** A proxy or a controller needs this long to follow a change of endpoints, which may go on for `mostForChanges`. */
  afterChange: 10_000,
  mostForChanges: 45_000,
};

export interface WalkCircumstances {
  hasWorked: boolean;
  /** When the endpoints on its way last changed, in epoch milliseconds. */
  changedAt: number;
  /** A fault of the platform explains it, or may be about to. */
  isCovered: boolean;
}

export class ApplicationIncident {
  /** Set once it has lasted. */
  raised: Verdict | undefined;
  /** The last that a walk came to. */
  suspected: Verdict | undefined;
  /** In epoch milliseconds. */
  readonly opened: number;
  first: number;
  last: number;
  /** When its Service last seemed to be scaled to zero. */
  private idleAt = -Infinity;
  private agreeing = 0;
  private clean = 0;

  constructor(wallClock: number) {
    this.opened = this.first = this.last = wallClock;
  }

  get isOver(): boolean {
    if (!this.suspected) return this.clean > 0;
    return this.clean >= (this.raised?.hop === 'answer' ? WALKS.ifSpread : WALKS.toEnd);
  }

  /** Nothing is about to change, so walks can be rare. */
  get isSteady(): boolean {
    return this.raised !== undefined && this.clean === 0 && this.agreeing >= WALKS.toRaise;
  }

  passed(): void {
    this.clean++;
  }

  failed(found: Verdict, circumstances: WalkCircumstances, wallClock: number): void {
    const verdict = asSpread(found, this.raised);
    const isSame = this.suspected !== undefined && sameAlarm(this.suspected, verdict);
    // A walk that straddles a mend can point anywhere.
    const isSameHop = this.suspected?.hop === verdict.hop;
    this.agreeing = isSame ? this.agreeing + 1 : 1;
    [this.suspected, this.clean, this.last] = [verdict, 0, wallClock];
    const isAgreed = this.agreeing >= (verdict.hop === 'answer' ? WALKS.ifSpread : WALKS.toRaise);
    if (verdict.hop === 'no_endpoints' && verdict.isOpenQuestion) this.idleAt = wallClock;
    // Pods that come back from zero need as long to start as a new application's.
    else if (wallClock - this.idleAt < HOLD.doubtful) return;
    // What was raised before a fault of the platform is not that fault's doing, and stays as it is.
    if (circumstances.isCovered) this.beginAnew(wallClock);
    else if (
      this.raised
        ? replaces(verdict, this.raised, isAgreed && isSameHop)
        : isAgreed && this.hasLasted(verdict, circumstances)
    )
      this.raised = verdict;
  }

  /** The failures so far are the platform's. */
  private beginAnew(wallClock: number): void {
    this.agreeing = 0;
    if (!this.raised) this.first = wallClock;
  }

  private hasLasted({ hop, isUnsure, failing }: Verdict, { hasWorked, changedAt }: WalkCircumstances): boolean {
    const lasted = this.last - this.first;
    if (this.last - changedAt < HOLD.afterChange && lasted < HOLD.mostForChanges) return false;
    if (!hasWorked || isUnsure) return lasted >= HOLD.doubtful;
    if (hop === 'backend' && failing.every(isSilent)) return lasted >= HOLD.silentPod;
    return lasted >= (hop === 'no_endpoints' ? HOLD.noEndpoints : HOLD.usual);
  }
}

const sameAlarm = (one: Verdict, other: Verdict): boolean => causeOf(one, 'Ingress') === causeOf(other, 'Ingress');

function replaces(verdict: Verdict, raised: Verdict, isConfirmed: boolean): boolean {
  // A few requests can all miss the one pod that fails.
  if (verdict.hop === raised.hop) return !verdict.isHarmless || raised.isHarmless;
  return isConfirmed;
}

/** Once the other controller pods fail as the first did, no contrast is left. It is still the controller's fault. */
function asSpread(verdict: Verdict, raised: Verdict | undefined): Verdict {
  const isUnplaced = verdict.hop === 'answer' || verdict.isOpenQuestion;
  const isRelayed = verdict.failing.length > 0 && verdict.failing.every(({ kind }) => kind.startsWith('controller'));
  if (raised?.hop !== 'controller' || raised.isOpenQuestion || !isUnplaced || !isRelayed) return verdict;
  const { hop, service, isOnlyUser } = raised;
  return { ...verdict, hop, service, isOnlyUser, isShared: true, isOpenQuestion: false };
}
