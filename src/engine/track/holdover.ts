// A restart takes evidence away, and that is no recovery. So around a restart a finding is held until its checks pass.
import {
  accountOf,
  findingFrom,
  HANDOVER_LIMITS,
  type EndedFinding,
  type StandingFinding,
} from '../../model/handover.ts';
import type { Inventory } from '../../model/inventory.ts';
import type { Rechecked } from '../../model/readings.ts';
import type { Finding } from '../../model/report.ts';
import { distinct } from '../../util/groups.ts';
import type { Observed } from '../evidence.ts';
import { accountsFor, identityOf, nodesNamed } from '../explain/cause.ts';
import type { Registry } from '../path-registry.ts';
import { CLEAR, RESTART } from '../thresholds.ts';
import { wasWatched } from '../watched.ts';
import { changesOf, withChanges } from './changes.ts';
import { Endings } from './endings.ts';
import { lastingKey, partsOfKey, stateOf, type CheckState } from './finding-checks.ts';
import type { Tracked } from './tracker.ts';

const HELD_LINE = 'This was found before an agent restarted, and is being checked again';

/** For a finding that only an Event speaks for. */
interface Recalled {
  /** An Event does not say which checks failed, so this tells those that may have. */
  concerns(check: Observed): boolean;
  /** Another node told of its start, and this one may be unable to see the fault. */
  isHearsay: boolean;
  marks?: string[];
}

/** A finding that rests on real traffic. */
export interface WatchedEntry {
  finding: Finding;
  /** The keys of the flows that it rests on, or else the marks that its Event has of them. */
  flows: string[];
  marks: string[];
  partial: boolean;
  /** This agent has only been told of it. */
  isInherited: boolean;
  isHearsay: boolean;
}

type Origin = Pick<Entry, 'toldAt' | 'recalled'>;

interface Entry extends Omit<StandingFinding, 'changes'> {
  finding: Finding;
  /** Diagnosis does not have it now. */
  isHeld: boolean;
  recalled?: Recalled;
  /** On the monotonic clock: when it was inherited or came into doubt, and until when its checks had not been seen to work. */
  inheritedAt: number;
  failedAt: number;
  /** When the agent that handed it on last had it. Absent once this agent has found it too. */
  toldAt?: number;
  /** The identities of the findings that the probes fit about as well. */
  rivals?: string[];
  /** Diagnosis has it, and the last one did not come to it. */
  isFading?: true;
}

export interface HoldoverInput {
  /** As diagnosis has them. */
  findings: Finding[];
  tracked: Tracked[];
  /** Of this node's two agents. */
  observations: Observed[];
  wallClock: number;
  inventory: Pick<Inventory, 'node' | 'nodes'>;
  peers: string[];
  /** The last time at which an agent was being replaced on one of these nodes. */
  restartedAt(nodes: string[]): number;
  /** This agent has yet to learn what it must probe to see that finding end. */
  cannotJudge?(finding: Finding): boolean;
  /** Only the host agent can see a finding about real traffic end. */
  rechecked?: Rechecked[];
}

interface Situation extends HoldoverInput {
  /** By lasting key. */
  checks: Map<string, Observed>;
  now: number;
}

const nodesOf = ({ finding, checks }: Entry): string[] => [
  ...nodesNamed(finding),
  ...checks.map((key) => partsOfKey(key).node),
];

const isMostly = (keys: string[], among: string[]): boolean =>
  2 * keys.filter((key) => among.includes(key)).length > keys.length;

/** Only an Event has a finding about the whole cluster's real traffic. Each node finds its own, and the verdict merges those. */
const isOwnShare = (found: Finding, recalled: Finding, node: string): boolean =>
  recalled.subjectKind === 'cluster' &&
  wasWatched(recalled) &&
  found.cause === recalled.cause &&
  found.subject === node &&
  (found.severity === 'critical' || recalled.severity === 'warning');

const wordOn = ({ finding }: Entry, { rechecked }: Situation): Rechecked | undefined =>
  wasWatched(finding) ? rechecked?.find(({ identity }) => identity === identityOf(finding)) : undefined;

const asStanding = (entries: Entry[]): StandingFinding[] =>
  entries.map(({ finding, checks, partial }) => ({
    finding: accountOf(finding),
    checks: checks.slice(0, HANDOVER_LIMITS.checks / entries.length),
    partial,
    changes: changesOf(finding),
  }));

export class Holdover {
  private readonly entries = new Map<string, Entry>();
  private readonly registry: Registry;
  readonly endings = new Endings();
  /** The lasting keys of the checks that the held findings rest on. */
  awaited = new Set<string>();
  /** A finding is being held, or kept waiting. */
  isUndecided = false;

  constructor(registry: Registry) {
    this.registry = registry;
  }

  get held(): Finding[] {
    return [...this.entries.values()].filter(({ isHeld }) => isHeld).map(({ finding }) => finding);
  }

  get watched(): WatchedEntry[] {
    return [...this.entries.values()]
      .map(({ finding, checks, partial, recalled, toldAt }) => ({
        finding,
        flows: checks.map(partsOfKey).flatMap(({ path, target }) => (this.registry.path(path)?.watch ? target : [])),
        marks: recalled?.marks ?? [],
        partial,
        isInherited: toldAt !== undefined,
        isHearsay: recalled?.isHearsay === true,
      }))
      .filter(({ flows, marks }) => flows.length + marks.length > 0);
  }

  get isEmpty(): boolean {
    return this.entries.size === 0 && !this.isUndecided;
  }

  isHearsay(finding: Finding): boolean {
    return this.entries.get(identityOf(finding))?.recalled?.isHearsay === true;
  }

  /** For the agent that will take this one's place. */
  standing(): StandingFinding[] {
    return asStanding([...this.entries.values()].filter(({ recalled }) => !recalled));
  }

  /** For a recording. */
  heldStanding(): StandingFinding[] {
    return asStanding([...this.entries.values()].filter(({ isHeld }) => isHeld));
  }

  inherit(standing: StandingFinding, now: number, { toldAt = now, recalled }: Origin = {}): void {
    const { finding, checks, partial, changes } = standing;
    const identity = identityOf(finding);
    const known = this.entries.get(identity);
    if (known) known.finding = withChanges(known.finding, changes);
    if (known || !this.registry.cause(finding.cause)) return;
    if (this.endings.outdates(identity, toldAt)) return;
    const entry = {
      finding: withChanges(findingFrom(finding), changes),
      checks,
      partial,
      isHeld: true,
      recalled,
      toldAt,
    };
    this.entries.set(identity, { ...entry, inheritedAt: now, failedAt: now });
  }

  /** Takes another agent's word for the end of what this one has only been told of. */
  hear(ended: EndedFinding[], now: number): void {
    for (const { identity, ageMs } of ended) {
      const entry = this.entries.get(identity);
      if (entry && entry.toldAt === undefined) continue;
      this.endings.add(identity, now - ageMs);
      if (this.endings.outdates(identity, entry?.toldAt ?? now)) this.entries.delete(identity);
    }
  }

  /** Returns the findings to show. */
  update(input: HoldoverInput, now: number): Finding[] {
    const checks = new Map(input.observations.map((check) => [lastingKey(check.variant, check), check]));
    const situation = { ...input, checks, now };
    const tracked = new Map(input.tracked.map((one) => [identityOf(one.conclusion), one]));
    const keys = new Map([...checks].map(([lasting, { key }]) => [key, lasting]));
    const all = input.findings.map((one) => this.entryOf(one, tracked.get(identityOf(one)), keys, situation));
    const current = new Set(input.findings.map(identityOf));

    const doubted = [...this.entries].flatMap(([identity, entry]) =>
      !current.has(identity) && this.goesOn(entry, tracked.has(identity), situation) ? entry : [],
    );
    const found = all.filter((entry) => !this.mustWait(entry, doubted, situation));
    const isReplaced = (entry: Entry): boolean => {
      if (found.some(({ finding }) => isOwnShare(finding, entry.finding, input.inventory.node))) return true;
      const tried = entry.checks.filter((key) => checks.get(key)?.attempts.length);
      return !tracked.has(identityOf(entry.finding)) && found.some((other) => isMostly(tried, other.checks));
    };
    const held = doubted.filter((entry) => !isReplaced(entry)).map((entry) => ({ ...entry, isHeld: true }));

    this.keep([...found, ...held], situation);
    this.isUndecided = held.length > 0 || found.length < all.length;
    this.awaited = new Set(held.flatMap((entry) => entry.checks));
    return [...this.entries.values()].map(({ finding, isHeld }) =>
      isHeld ? { ...finding, evidence: [HELD_LINE, ...finding.evidence] } : finding,
    );
  }

  private keep(entries: Entry[], situation: Situation): void {
    const earlier = [...this.entries];
    this.entries.clear();
    for (const entry of entries) {
      this.entries.set(identityOf(entry.finding), entry);
      if (!entry.isHeld) this.endings.forget(identityOf(entry.finding));
    }
    for (const [identity, entry] of earlier) {
      // An Event does not say that this node could see the fault.
      if (this.entries.has(identity) || entry.recalled) continue;
      const { isInSight, failsNow } = this.stateOf(entry, situation);
      if ((isInSight && !failsNow) || wordOn(entry, situation)?.goesOn === false)
        this.endings.add(identity, situation.now);
    }
  }

  private stateOf({ finding, checks }: Entry, situation: Situation): CheckState {
    const isSlowness = this.registry.cause(finding.cause)?.topic === 'slowness';
    return stateOf(checks, situation.checks, isSlowness, this.registry);
  }

  private entryOf(
    finding: Finding,
    tracked: Tracked | undefined,
    keys: Map<string, string>,
    situation: Situation,
  ): Entry {
    const { checks, now } = situation;
    const known = this.entries.get(identityOf(finding));
    const { symptoms = [], lastPartialFailureAt, escalateAfterMs, rivals } = tracked?.conclusion ?? {};
    // A check that has gone out of sight has not passed.
    // A flow that a standing finding no longer rests on has ended, however.
    const keepsEarlier = !wasWatched(finding) || tracked?.isFading;
    const earlier = known && !known.recalled && keepsEarlier ? known.checks : [];
    const unseen = earlier.filter((key) => tracked?.isFading ?? !checks.get(key)?.attempts.length);
    const isOutOfSight = known && tracked?.isFading && !this.stateOf(known, situation).isInSight;
    const hasEscalated = escalateAfterMs !== undefined && known?.finding.severity === 'critical';
    return {
      finding: {
        ...withChanges(finding, known && changesOf(known.finding)),
        since: known?.finding.since ?? finding.since,
        severity: hasEscalated ? 'critical' : finding.severity,
      },
      checks: distinct([...symptoms.flatMap((key) => keys.get(key) ?? []), ...unseen]).slice(0, RESTART.mostChecks),
      partial: lastPartialFailureAt !== undefined || this.registry.cause(finding.cause)?.letsThrough !== undefined,
      isHeld: false,
      inheritedAt: known?.inheritedAt ?? -Infinity,
      // The checks of a new agent know nothing of the failures before it.
      failedAt: isOutOfSight ? now : Math.max(known?.failedAt ?? -Infinity, lastPartialFailureAt ?? -Infinity),
      rivals,
      isFading: tracked?.isFading,
    };
  }

  /** Whether a finding that diagnosis does not have may still be true. */
  private goesOn(entry: Entry, isSuspected: boolean, situation: Situation): boolean {
    const { checks, inventory, peers, findings, now } = situation;
    const { finding, partial, recalled } = entry;
    if (recalled) entry.checks = [...checks].flatMap(([key, check]) => (recalled.concerns(check) ? key : []));
    if (entry.isHeld ? situation.cannotJudge?.(finding) : this.hasLostItsWitnesses(entry, situation))
      entry.inheritedAt = now;
    // What this node has watched by itself needs no other agent.
    const witnesses = wasWatched(finding) ? [] : [...peers, ...nodesOf(entry)];
    const ageMs = now - Math.max(entry.inheritedAt, situation.restartedAt([inventory.node, ...witnesses]));
    // A new agent needs several readings to see a counter grow.
    const takesTime = entry.checks.length > 0 || partial || this.registry.cause(finding.cause)?.warnsOf;
    const isInDoubt = ageMs < (takesTime ? RESTART.doubtMs : RESTART.unprobedDoubtMs);
    const isGone = inventory.nodes.some(({ name, deleted }) => deleted && nodesNamed(finding).includes(name));
    if ((!isInDoubt && !entry.isHeld) || isGone) return false;
    const word = wordOn(entry, situation);
    if (word?.goesOn) entry.inheritedAt = entry.failedAt = now;
    if (word) return word.goesOn;

    const { isInSight, isAwaited, failsNow, lastFailureAt } = this.stateOf(entry, situation);
    entry.failedAt = failsNow || !isInSight ? now : Math.max(entry.failedAt, lastFailureAt);
    if (isSuspected) return true;
    if (now - entry.failedAt >= (partial ? RESTART.partialQuietMs : CLEAR.afterMs)) return false;
    // Failures that go on may be another finding's doing.
    return isInDoubt || (ageMs < RESTART.longestHoldMs && (isAwaited || (failsNow && findings.length === 0)));
  }

  /**
   * Only other nodes tell a broken link from a dead node, and they stop probing an agent that says goodbye. That goodbye
   * does not cross the link, so this end may know of no restart.
   */
  private hasLostItsWitnesses({ finding, partial }: Entry, { tracked }: Situation): boolean {
    if (finding.subjectKind !== 'link' || partial) return false;
    return tracked.some(({ conclusion }) => nodesNamed(finding).includes(conclusion.subject));
  }

  /** Whether a new finding may only be what an old one looks like to an agent that knows less than it did. */
  private mustWait(entry: Entry, doubted: Entry[], situation: Situation): boolean {
    const { finding } = entry;
    if (this.entries.has(identityOf(finding))) return false;
    // Diagnosis has given it up while it waited.
    if (entry.isFading) return true;
    const renamed = doubted.filter((held) => this.renames(entry, held));
    // A new agent's grace can hide the very failures that gave the old name.
    if (renamed.some((held) => !held.recalled && this.stateOf(held, situation).isAwaited)) return true;
    const ageMs = situation.wallClock - Date.parse(finding.since);
    if (ageMs >= RESTART.renameMs) return false;
    if (ageMs < RESTART.tiePatienceMs && this.mayBeHarmless(entry, situation)) return true;
    if (renamed.length > 0) return true;
    // With no agent on a server's node, nothing shows that a slow server is only behind a slow network.
    const isBlind = situation.now - situation.restartedAt(nodesOf(entry)) < RESTART.absentMs;
    const { topic } = this.registry.cause(finding.cause) ?? {};
    const explains = (other: Entry): boolean => {
      const cause = this.registry.cause(other.finding.cause);
      return cause !== undefined && cause.topic === topic && accountsFor(cause, finding.cause);
    };
    return isBlind && topic !== undefined && [...this.entries.values()].some(explains);
  }

  /** The probes fit a cause that hurts no workload as well, and an agent that could tell the two apart is away. */
  private mayBeHarmless({ finding, rivals = [] }: Entry, situation: Situation): boolean {
    const restartedAt = situation.restartedAt([situation.inventory.node, ...nodesNamed(finding)]);
    if (finding.severity !== 'critical' || situation.now - restartedAt >= RESTART.blindMs) return false;
    const harmless = this.registry.causes.filter(({ breaks }) => !breaks);
    return harmless.some(({ name }) =>
      rivals.some((rival) => rival.startsWith(identityOf({ cause: name, subject: '' }))),
    );
  }

  private renames({ finding, checks, rivals }: Entry, held: Entry): boolean {
    const cause = this.registry.cause(finding.cause);
    const isSharper = finding.subject === held.finding.subject && cause && accountsFor(cause, held.finding.cause);
    const showsNothingNew =
      rivals?.includes(identityOf(held.finding)) && checks.every((key) => held.checks.includes(key));
    const isWorse = finding.severity === 'critical' && held.finding.severity !== 'critical';
    const mayBeUnrelated = held.recalled && finding.cause !== held.finding.cause;
    const isNews = isWorse ? !showsNothingNew : isSharper;
    return !isNews && !mayBeUnrelated && isMostly(checks, held.checks);
  }
}
