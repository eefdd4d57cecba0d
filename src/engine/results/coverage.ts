// What has never worked is not broken; it is not checked. This decides which results are set aside for that.
import type { Failure, Identity, Outcome } from '../../model/check.ts';
import type { AcknowledgedPath } from '../../model/not-checked.ts';
import { VARIANTS, type Protocol, type Variant } from '../../model/terms.ts';
import { memoize } from '../../util/memoize.ts';
import { targetVariant, type Check } from '../check.ts';
import type { Path } from '../path.ts';
import type { Registry } from '../path-registry.ts';
import { POLICY_LAG_MS } from '../thresholds.ts';
import { isLockedOut, notePass, passedByChance } from './lockouts.ts';
import { Presumed } from './presumed.ts';
import { Series, type ExclusionReason } from './series.ts';
import { familyKey, REACHED_API, Successes, WAY_KEYS, wayKey } from './successes.ts';

const policyWay = (path: string, protocol: Protocol, to: Variant, isLocal: boolean): string =>
  `${path} ${protocol} ${to} ${isLocal}`;

/** The key that a path's `countsOnce` waits for, if that is a success of the path or of the target. */
function ownKey({ definition: { countsOnce }, path, target, family }: Check): string | undefined {
  if (countsOnce === 'path-worked') return path;
  return countsOnce === 'target-worked' ? `${path} ${target} ${family}` : undefined;
}

export class Coverage {
  /** A pod agent that knows nothing but its environment cannot tell a fault from a default deny. */
  mayBeIsolated = false;
  readonly successes: Successes;
  readonly presumed: Presumed;
  /** The kinds of check that a firewall has always stopped. */
  private readonly closed = new Set<string>();
  /** By node: the kinds that work, and are closed on purpose towards it. */
  private readonly closedTowards = new Map<string | undefined, Set<string>>();
  private policyChangedAt = -Infinity;
  /** What passes although a policy denies it. Not every plugin enforces policies, and some have others of their own. */
  private readonly passesAnyway = new Set<string>();
  private heardNoEnforcement = false;
  private readonly kindOf = memoize((check: Check) => this.kindOver(check, check.protocol));
  private readonly provenBy = memoize((check: Check) =>
    [this.kindOf(check) ?? ownKey(check) ?? [], check.definition.proves?.(check) ?? []].flat(),
  );
  private readonly self: Identity;
  private readonly paths: Path[];
  private readonly acknowledged: AcknowledgedPath[];

  constructor(self: Identity, registry: Registry, acknowledged: AcknowledgedPath[]) {
    const { paths } = registry;
    this.presumed = new Presumed(self.node, registry);
    this.self = self;
    this.paths = paths;
    this.acknowledged = acknowledged;
    this.successes = new Successes(paths);
  }

  /** Only a pod agent sees this. It is not handed on, so that it ends with the agents that saw it. */
  get seesNoEnforcement(): boolean {
    const passes = ({ name }: Path): boolean =>
      VARIANTS.some((to) => this.passesAnyway.has(policyWay(name, 'tcp', to, false)));
    return this.self.variant === 'pod' && this.paths.filter(({ testsEnforcement }) => testsEnforcement).every(passes);
  }

  hear(worked: Uint8Array, noEnforcement = false): void {
    this.successes.hear(worked);
    this.heardNoEnforcement ||= noEnforcement;
  }

  policyChanged(now: number): void {
    this.policyChangedAt = now;
  }

  passed(check: Check, at: number): void {
    for (const key of this.provenBy(check)) this.successes.add(key);
    this.closedTowards.get(check.node)?.delete(this.kindOf(check) ?? '');
    notePass(check, at, this.successes);
    const showsNoPolicy = check.deniedBy && !check.mustFail && !check.definition.backendPath;
    if (showsNoPolicy && at - this.policyChangedAt > POLICY_LAG_MS) this.passesAnyway.add(this.policyKey(check));
  }

  /** For a new plan: the policies may have been read only now, and bear on the results so far. */
  reviewLockouts(all: Series[]): void {
    for (const { check, lastOkAt } of all) notePass(check, lastOkAt, this.successes);
    for (const series of all) {
      const hasFailed = series.attempts.some(({ reason }) => reason);
      if (hasFailed && this.isLockedOut(series.check)) series.exclude('target_policy').results = Infinity;
    }
  }

  /** Diagnosis has found a firewall in the way of a check that `mayBeClosed`. */
  close(check: Check): void {
    const kind = this.kindOf(check);
    if (!kind) return;
    if (!this.hasWorked(check, kind)) this.closed.add(kind);
    else this.closedTowards.set(check.node, (this.closedTowards.get(check.node) ?? new Set<string>()).add(kind));
  }

  keepOnly(nodes: Set<string | undefined>): void {
    for (const node of this.closedTowards.keys()) if (!nodes.has(node)) this.closedTowards.delete(node);
  }

  mayBeClosed(check: Check): boolean {
    const kind = this.kindOf(check);
    return kind !== undefined && (!this.hasWorked(check, kind) || this.isAcknowledged(check));
  }

  isAcknowledged(check: Check): boolean {
    return this.acknowledged.some(
      ({ path, protocol = check.protocol }) =>
        protocol === check.protocol && (path === check.path || path === check.definition.acknowledgedAs?.(check)),
    );
  }

  /** Undefined for a result that counts. */
  reasonToExclude(series: Series, outcome: Outcome, now: number): ExclusionReason | undefined {
    const { check, excluded } = series;
    if (outcome.ok && passedByChance(series, this.successes)) return 'target_policy';
    if (outcome.ok)
      return check.mustFail && (outcome.refused || check.deniedBy || this.isIsolated) ? 'no_proof' : undefined;
    if (outcome.reason === 'unexpected_success') return undefined;
    if (excluded?.reason === 'policy' && now - this.policyChangedAt < POLICY_LAG_MS) return 'policy';
    if (outcome.forbidden) return 'forbidden';
    return this.reasonToExpectFailure(check) ?? (this.mustWork(check, outcome) ? undefined : 'never_worked');
  }

  reasonToExpectFailure(check: Check): ExclusionReason | undefined {
    if (check.deniedBy && !this.heardNoEnforcement && !this.passesAnyway.has(this.policyKey(check))) return 'policy';
    if (this.isLockedOut(check)) return 'target_policy';
    if (this.isIsolated) return 'isolated';
    const kind = this.kindOf(check);
    if (!kind) return undefined;
    if (this.closedTowards.get(check.node)?.has(kind)) return 'never_worked';
    if (this.hasWorked(check, kind)) return undefined;
    // A TCP echo that has never passed may be an outage that began before this agent did. Diagnosis tells which.
    const needsDiagnosis = check.protocol === 'tcp' && check.definition.countsOnce === 'way-worked';
    return needsDiagnosis && !this.closed.has(kind) ? undefined : 'never_worked';
  }

  /** Whether it is known how TCP fares on the same way. Until then, a failure of UDP or ICMP is no sign of a firewall. */
  knowsTcp(check: Check): boolean {
    const kind = this.kindOver(check, 'tcp');
    return !kind || this.successes.workedSinceStart(kind) || this.closed.has(kind);
  }

  provenTargets(prefix: string): string[] {
    const keys = this.successes.keys().filter((key) => key.startsWith(prefix));
    return [...keys.map((key) => key.slice(prefix.length)), ...this.presumed.targets()];
  }

  get isIsolated(): boolean {
    return this.mayBeIsolated && !this.successes.workedHere(REACHED_API);
  }

  /** The kinds of check are those that many healthy clusters close. Undefined for any other check. */
  private kindOver(check: Check, protocol: Protocol): string | undefined {
    const { countsOnce } = check.definition;
    if (countsOnce === 'family-worked') return familyKey(check.path, check.family);
    if (countsOnce !== 'way-worked' || check.role) return undefined;
    const to = `${check.node === this.self.node ? 'own ' : ''}${targetVariant(check)}`;
    const key = wayKey(`${this.self.variant} to ${to}`, protocol, check.family);
    return WAY_KEYS.includes(key) ? key : undefined;
  }

  /** A Service that was paging when all agents restarted had been checked, whatever its policies say. */
  private isLockedOut(check: Check): boolean {
    const wasChecked = check.gate?.from === 'pod' && this.presumed.isPaging(check.gate.target);
    return !wasChecked && isLockedOut(check, this.successes);
  }

  private mustWork(check: Check, failure: Failure): boolean {
    const key = ownKey(check);
    const { workedHere, workedSinceStart } = this.successes;
    const isAcknowledged = this.isAcknowledged(check);
    if (!isAcknowledged && this.presumed.hasWorked(check)) return true;
    return (
      check.definition.mustWork?.(check, failure, isAcknowledged ? workedSinceStart : workedHere) ??
      (!key || this.hasWorked(check, key))
    );
  }

  private hasWorked(check: Check, kind: string): boolean {
    if (this.isAcknowledged(check)) return this.successes.workedSinceStart(kind);
    return this.successes.workedAnywhere(kind) || this.presumed.hasWorked(check);
  }

  private policyKey(check: Check): string {
    const { path, protocol, role, target, node, definition } = check;
    const other = definition.backendPath ?? definition.sameWayAs;
    if (role === 'user' && !other) return `${path} ${target}`;
    // A pod may always reach its own node on some plugins, and a node its own pods on all.
    return policyWay(other ?? path, protocol, targetVariant(check), node === this.self.node);
  }
}
