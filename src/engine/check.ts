// A check is one target of a path, probed again and again.
import type { Settings } from '../config/schema.ts';
import { familyOf } from '../model/address.ts';
import type { Failure, Outcome, Probe, ProbeAddress } from '../model/check.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Observation } from '../model/observation.ts';
import type { Lockout, TargetPolicy } from '../model/policy.ts';
import type { Family, Protocol, Variant } from '../model/terms.ts';
import type { ProbeContext } from '../net/context.ts';

/** A limit on probes. */
export type Budget = SharedBudget | AgentBudget;

/** The whole cluster's probes of one shared target keep to it. */
export interface SharedBudget {
  name: string;
  perSecond(settings: Settings): number;
  /** The part of it that scheduled probes get. */
  scheduledShare: number;
  /** Of extra probes. `least` confirms a failure and tries one backend; `wanted` has spares for unclear results. */
  burst: { least: number; wanted: number };
  mostExtrasPerSecond: number;
  /** Each `target` has all of it to itself. */
  perTarget?: true;
  /** The nodes whose pods have a way of their own to the target. While they are few, their pod agents keep the full rate. */
  nearNodes?(inventory: Inventory): string[];
}

/** Each agent keeps to it by itself. The path's plan spaces the scheduled probes, and this limits the extra ones. */
export interface AgentBudget {
  name: string;
  extras(settings: Settings): Allowance;
}

export interface Allowance {
  perSecond: number;
  burst: number;
  /** Each target has so much. */
  perTarget?: true;
  /** Set where it is scarce: what an agent that does not need its extra probes can lend, a second. */
  toLend?: number;
}

/** What one probe takes from a budget: `cost`, or else 1. With any of the other fields, only such checks pay. */
export interface Charge {
  pool: Budget;
  cost?: number;
  protocol?: Protocol;
  role?: string;
  ofProber?: true;
}

/** The group of the paths between agents, whose targets are nodes. */
export const NODES = 'Nodes';

/** How a path's probes are sent and counted. See `Path` for the rest. */
export interface PathRules<P extends Probe = Probe> {
  /** Public: it is a label of metrics, and a word in the settings. */
  name: string;
  /** The heat map's column for it, if it has one. */
  group: string | undefined;
  /** It asks more of a way that the basic paths have shown to be open, and tells nothing while that is broken. */
  secondary: boolean;
  probe(to: ProbeAddress, params: P, context: ProbeContext): Promise<Outcome> | Outcome;
  /** `per-peer`: each target is probed by a few agents only. So must that of a check which no charge fits. */
  budget: [Charge, ...Charge[]] | 'per-peer';
  /**
   * What has never worked is not broken, so a failure counts only after a success: of this target, for this agent; or
   * for any agent, of this path, of this path in this family, or of this protocol and family between hosts or pods.
   */
  countsOnce: 'always' | 'target-worked' | 'path-worked' | 'family-worked' | 'way-worked';
  /** A probe that times out listens on, to tell slow from dead; or stops, though the way may be slow; or has failed. */
  timeouts: 'await-late-answer' | 'may-be-slowness' | 'final';

  /** How long diagnosis keeps its probes, where they are too few for the usual window to show a rate of failure. */
  memoryMs?: number;
  /** Its probes are the agents' echoes, which carry their notes and reports. */
  echo?: true;
  /** The user defines its checks and their intervals, and may edit them while the agent runs. */
  userDefined?: true;
  /** From a host it works before a new node has its pod network. */
  skipsPodNetwork?: true;
  /** What else a success shows to have worked, as keys for `mustWork`. */
  proves?(check: Check<P>): string[];
  /** Where it answers, it decides in place of `countsOnce`. */
  mustWork?(check: Check<P>, failure: Failure, workedHere: (key: string) => boolean): boolean | undefined;
  /** The other path under whose name the setting `acknowledge` covers this check too. */
  acknowledgedAs?(check: Check<P>): string;
  /** Its probes reach an unknown backend, so for a NetworkPolicy this path of the backends speaks for it. */
  backendPath?: string;
  /** A NetworkPolicy cannot tell its probes from this other path's. */
  sameWayAs?: string;
  /** Once all such paths pass although a NetworkPolicy denies them, policies are not enforced. */
  testsEnforcement?: true;
  /**
   * A failure of a check with `listedAt` is excused until its backends have been read again. With `never-excuses` it
   * counts meanwhile, and with `while-failing` they are read for as long as it fails.
   */
  listing?: 'never-excuses' | 'while-failing';
  /** What a probe may take beyond twice its usual time before it is slow. Undefined for a check that is not timed. */
  slowFloorMs?(check: Pick<Check, 'protocol' | 'role'>): number | undefined;
  /** The parameters that diagnosis may know. Recordings hold them, so none is secret. */
  publicParams?(params: P): Observation['params'];
  /** Each target exports a ratio. Without this, only the user's targets and failing ones do, on a primary path. */
  exportsTargets?: true;
  /** Its probes get a histogram, which costs ten series on every agent. Without this, only the user's checks do. */
  exportsLatency?: true;
  /** The user's checks on it get counters and histograms of their own. */
  exportsChecks?: true;
}

/** What a path plans. The engine fills in the rest. */
export interface CheckSpec<P extends Probe = Probe> extends ProbeAddress {
  target: string;
  probe: P;
  intervalMs: number;
  /** While all is calm it is probed only this often. The turns in between count in no ratio, and are skipped meanwhile. */
  calmIntervalMs?: number;
  /** With this they are not skipped, and do count: while all is calm they send this cheaper probe. */
  lightProbe?: P;
  /** Needed if `address` is a host name, which only the user gives. */
  family?: Family;
  /** What the settings call the target, where that is not `target`. */
  alias?: string;
  /** The node that the target is on. */
  node?: string;
  /** It goes straight to that node's pod agent. */
  toPod?: boolean;
  /** What it is, where its path alone does not say. `user`: the user named its target. */
  role?: string;
  /** The agent that must answer, by its `instance`. */
  instance?: string;
  /** Tells it from another check of the same target, address, port and protocol. */
  idSuffix?: string;
  /**
   * `ratio`, the default, counts in the ratios. `evidence` feeds diagnosis alone. `optional` looks for something that
   * may well not exist, so its failure is no news.
   */
  use?: 'ratio' | 'evidence' | 'optional';
  /** This agent is one of the target's few probers, and its path has paced the check for that. */
  ofProber?: true;
  /** It counts in its path's ratio, and its target gets no series from it. */
  isPooled?: true;
  /** False for what can support or refute a finding but never raise one. */
  canRaiseFinding?: boolean;
  /** False holds it to its deadline, whatever its path's `timeouts` say. */
  awaitsLateAnswer?: boolean;
  /** Passes when the target cannot be reached. */
  mustFail?: boolean;
  /** The deadline of each step, in place of the agent's own. */
  timeoutMs?: number;
  cron?: string;
  /** From 0 to 1, where in the interval it runs. Checks with a phase never overlap. */
  phase?: number;
  /** It sets the time to detect, so a tight budget goes to it first. */
  detects?: boolean;
  /** When the API last listed the target, in epoch milliseconds. It may have been taken away since. */
  listedAt?: number;
  /** A probe that takes this long will probably fail, so the next one need not wait for it. */
  slowAfterMs?: number;
  /** Failures are excused until the first success, or this time on the monotonic clock. */
  graceUntil?: number;
}

export interface Check<P extends Probe = Probe> extends Omit<CheckSpec<P>, 'idSuffix'> {
  /** Stays the same for as long as results may be carried over. */
  id: string;
  path: string;
  definition: PathRules<P>;
  family: Family;
  use: NonNullable<CheckSpec['use']>;
  canRaiseFinding: boolean;
  budget?: string;
  /** The shortest interval that its budget would allow. */
  leastIntervalMs?: number;
  /** The NetworkPolicies that select the pod agent and do not allow this. They may not be enforced. */
  deniedBy?: string[];
  gate?: Gate;
}

/** What the NetworkPolicies of a check's own target say of it. They too may not be enforced. */
export interface Gate extends Pick<TargetPolicy, 'target' | 'readAt'> {
  /** What the target takes the probes to come from. */
  from: Variant;
  lockout: Lockout | undefined;
}

/** What a check and its observation have in common. */
export type CheckOutline = Pick<Check, 'path' | 'definition' | 'target' | 'node' | 'protocol' | 'canRaiseFinding'>;

export const chargeOf = (
  { budget }: PathRules,
  { protocol, role, ofProber }: Pick<Check, 'protocol' | 'role' | 'ofProber'>,
): Charge | undefined =>
  Array.isArray(budget)
    ? budget.find(
        (charge) =>
          (charge.protocol ?? protocol) === protocol &&
          (charge.role ?? role) === role &&
          (charge.ofProber ?? ofProber) === ofProber,
      )
    : undefined;

export const targetVariant = ({ toPod }: Pick<Check, 'toPod'>): Variant => (toPod ? 'pod' : 'host');

/** Checks are read many times a second, and V8 reads objects far faster if all have the same fields in the same order. */
export function makeCheck(definition: PathRules, spec: CheckSpec): Check {
  const { target, protocol, address, port, instance, idSuffix, use = 'ratio' } = spec;
  return {
    id: [definition.name, target, protocol, address, port, instance ?? '', ...(idSuffix ? [idSuffix] : [])].join('|'),
    path: definition.name,
    definition,
    target,
    node: spec.node,
    toPod: spec.toPod,
    role: spec.role,
    instance,
    address,
    port,
    protocol,
    family: spec.family ?? familyOf(address),
    probe: spec.probe,
    use,
    ofProber: spec.ofProber,
    isPooled: spec.isPooled,
    canRaiseFinding: spec.canRaiseFinding ?? true,
    awaitsLateAnswer: spec.awaitsLateAnswer ?? (definition.timeouts === 'await-late-answer' && use !== 'optional'),
    mustFail: spec.mustFail,
    timeoutMs: spec.timeoutMs,
    intervalMs: spec.intervalMs,
    calmIntervalMs: spec.calmIntervalMs,
    lightProbe: spec.lightProbe,
    leastIntervalMs: undefined,
    cron: spec.cron,
    phase: spec.phase,
    budget: chargeOf(definition, spec)?.pool.name,
    detects: spec.detects,
    listedAt: spec.listedAt,
    slowAfterMs: spec.slowAfterMs,
    graceUntil: spec.graceUntil,
    deniedBy: undefined,
    gate: undefined,
  };
}
