// What has never worked is not broken; it is not checked. This decides which results are set aside for that.
import type { Check, Failure, Outcome } from '../../model/check.ts';
import type { AcknowledgedPath } from '../../model/not-checked.ts';
import type { Path, Protocol, Variant } from '../../model/terms.ts';
import { targetVariant } from '../route/route.ts';
import { kindOf } from './check-kinds.ts';
import { FirstSuccesses } from './first-successes.ts';
import type { AsideReason, Series } from './series.ts';
import { memoize } from '../../util/memoize.ts';

/** A plugin enforces a new policy, or lifts an old one, within this time. */
const POLICY_LAG_MS = 30_000;

/** Which backend a VIP's probe met is not known, so the probes of the backends speak for it. */
const BACKEND_PATHS: Partial<Record<Path, Path>> = {
  service_vip: 'api_endpoint',
  kubelet: 'api_endpoint',
  dns: 'dns_endpoint',
  dns_pair: 'dns_endpoint',
  dns_upstream: 'dns_endpoint',
  dns_fresh: 'dns_endpoint',
};

const wayKey = (path: Path, protocol: Protocol, to: Variant, isLocal: boolean): string =>
  `${path} ${protocol} ${to} ${isLocal}`;

export class Coverage {
  /** A pod agent that knows nothing but its environment cannot tell a fault from a default deny. */
  mayBeIsolated = false;
  readonly firstSuccesses = new FirstSuccesses();
  private hasReachedApi = false;
  /** Kinds of check, as bits: those that have passed here, and for other agents, and that a firewall has always stopped. */
  private workedHere = 0;
  private workedElsewhere = 0;
  private closed = 0;
  /** The same for kinds that work, and are closed on purpose towards some nodes. */
  private readonly closedTowards = new Map<string | undefined, number>();
  private policyChangedAt = -Infinity;
  /** What passes although a policy denies it. Not every plugin enforces policies, and some have others of their own. */
  private readonly passesAnyway = new Set<string>();
  private heardNoEnforcement = false;
  private readonly kindOf = memoize((check: Check) => kindOf(check, this.self));
  private readonly self: { node: string; variant: Variant };
  private readonly acknowledged: AcknowledgedPath[];

  constructor(self: Coverage['self'], acknowledged: AcknowledgedPath[]) {
    this.self = self;
    this.acknowledged = acknowledged;
  }

  /** Agents hand this on, so that after a rolling update a fault does not look as if it had always been there. */
  get worked(): number {
    return this.workedHere | this.workedElsewhere;
  }

  /** Only a pod agent sees this. It is not handed on, so that it ends with the agents that saw it. */
  get seesNoEnforcement(): boolean {
    const keys = [wayKey('pod', 'tcp', 'pod', false), wayKey('api_endpoint', 'tcp', 'host', false)];
    return this.self.variant === 'pod' && keys.every((key) => this.passesAnyway.has(key));
  }

  hear(worked: number, noEnforcement = false): void {
    this.workedElsewhere |= worked;
    this.heardNoEnforcement ||= noEnforcement;
  }

  policyChanged(now: number): void {
    this.policyChangedAt = now;
  }

  passed(check: Check, at: number): void {
    const kind = this.kindOf(check);
    // DNS says nothing here, since most default denies let it through.
    this.hasReachedApi ||= check.path === 'service_vip' || check.path === 'api_endpoint';
    this.workedHere |= kind;
    this.firstSuccesses.passed(check);
    const closed = this.closedTowards.get(check.node);
    if (closed) this.closedTowards.set(check.node, closed & ~kind);
    const showsNoPolicy = check.deniedBy && !check.mustFail && !BACKEND_PATHS[check.path];
    if (showsNoPolicy && at - this.policyChangedAt > POLICY_LAG_MS) this.passesAnyway.add(this.policyKey(check));
  }

  /** Diagnosis has found a firewall in the way of a check that `mayBeClosed`. */
  close(check: Check): void {
    const kind = this.kindOf(check);
    if (!this.hasWorked(check)) this.closed |= kind;
    else this.closedTowards.set(check.node, (this.closedTowards.get(check.node) ?? 0) | kind);
  }

  keepOnly(nodes: Set<string | undefined>): void {
    for (const node of this.closedTowards.keys()) if (!nodes.has(node)) this.closedTowards.delete(node);
  }

  mayBeClosed(check: Check): boolean {
    return kindOf(check, this.self) !== 0 && (!this.hasWorked(check) || this.isAcknowledged(check));
  }

  isAcknowledged(check: Check): boolean {
    const echoPath = targetVariant(check) === 'pod' ? 'pod' : 'node_ip';
    return this.acknowledged.some(
      ({ path, protocol = check.protocol }) =>
        protocol === check.protocol && (path === check.path || (check.path === 'mtu' && path === echoPath)),
    );
  }

  /** Undefined for a result that counts. */
  reasonToSetAside({ check, aside }: Series, outcome: Outcome, now: number): AsideReason | undefined {
    if (outcome.ok)
      return check.mustFail && (outcome.refused || check.deniedBy || this.isIsolated) ? 'no_proof' : undefined;
    if (outcome.reason === 'unexpected_success') return undefined;
    if (aside?.reason === 'policy' && now - this.policyChangedAt < POLICY_LAG_MS) return 'policy';
    if (check.path === 'kubelet' && outcome.details?.status === 403) return 'forbidden';
    return this.reasonToExpectFailure(check) ?? (this.mustWork(check, outcome) ? undefined : 'never_worked');
  }

  /** Where its node reaches other nodes' pods, an API server needs no tunnel, and so must reach its webhooks directly. */
  private mustWork(check: Check, failure: Failure): boolean {
    if (this.firstSuccesses.hasWorked(check, failure)) return true;
    // For an aggregated API, the API server's own word decides.
    if (check.path !== 'webhook') return false;
    return (this.workedHere & kindOf({ ...check, path: 'pod', node: undefined }, this.self)) !== 0;
  }

  reasonToExpectFailure(check: Check): AsideReason | undefined {
    if (check.deniedBy && !this.heardNoEnforcement && !this.passesAnyway.has(this.policyKey(check))) return 'policy';
    if (this.isIsolated) return 'isolated';
    const kind = this.kindOf(check);
    if ((this.closedTowards.get(check.node) ?? 0) & kind) return 'never_worked';
    if (kind === 0 || this.hasWorked(check)) return undefined;
    // A TCP echo that has never passed may be an outage that began before this agent did. Diagnosis tells which.
    const needsDiagnosis = check.protocol === 'tcp' && check.path !== 'service_hairpin';
    return needsDiagnosis && !(this.closed & kind) ? undefined : 'never_worked';
  }

  /** Whether it is known how TCP fares on the same way. Until then, a failure of UDP or ICMP is no sign of a firewall. */
  knowsTcp(check: Check): boolean {
    const kind = kindOf({ ...check, protocol: 'tcp' }, this.self);
    return ((this.workedHere | this.closed) & kind) === kind;
  }

  get isIsolated(): boolean {
    return this.mayBeIsolated && !this.hasReachedApi;
  }

  private hasWorked(check: Check): boolean {
    const worked = this.isAcknowledged(check) ? this.workedHere : this.worked;
    return (worked & this.kindOf(check)) !== 0;
  }

  private policyKey(check: Check): string {
    const { path, protocol, role, target, node } = check;
    if (role === 'user' && path !== 'dns') return `${path} ${target}`;
    // A pod may always reach its own node on some plugins, and a node its own pods on all.
    if (path === 'bulk' || path === 'idle') return wayKey('pod', protocol, targetVariant(check), false);
    return wayKey(BACKEND_PATHS[path] ?? path, protocol, targetVariant(check), node === this.self.node);
  }
}
