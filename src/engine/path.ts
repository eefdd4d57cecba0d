// A path is a module: all that the engine needs to plan, probe, count and diagnose one kind of check.
import type { Settings } from '../config/schema.ts';
import type { Probe } from '../model/check.ts';
import type { Inventory } from '../model/inventory.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { Observation } from '../model/observation.ts';
import type { Platform } from '../model/platform.ts';
import type { Party } from '../model/policy.ts';
import type { Family } from '../model/terms.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import type { Check, CheckSpec } from './check.ts';
import type { Evidence, Observed, PathModel } from './evidence.ts';
import type { Area, Cause, Explanation } from './explain/cause.ts';
import type { Fault } from './fault.ts';
import type { Modes } from './localise/modes.ts';
import type { PathInput } from './plan/input.ts';
import type { NoChecks } from './plan/no-checks.ts';

/** As a NetworkPolicy sees a flow: after a Service's translation. Each list holds what it might be. */
export interface PolicyDestination {
  parties: Party[];
  /** Absent if it could be any. */
  ports?: number[];
}

/** What an agent knows when it lists what is not checked. */
export interface CoverageInput {
  settings: Settings;
  inventory: Inventory;
  families: Family[];
  platform: Platform;
}

/** The targets for which a check has proved a key with this prefix, or that an open incident is about. */
export type ProvenTargets = (prefix: string) => string[];

export type ReportedTarget = Pick<Observation, 'target' | 'node' | 'role' | 'toPod'>;

/** How a path's results travel in the reports that agents ask of each other. */
export interface PeerReporting {
  /** Lower goes first into a full report. Undefined keeps the check out. */
  priority(check: Observation): number | undefined;
  /** The targets that this agent knows, since a report names them by a hash. `same`: each node has the same one. */
  targets: 'same' | ((known: { own: Observation[]; nodes: string[]; inventory: Inventory }) => ReportedTarget[]);
}

/** A path's place in the alert rules and the dashboard, which `npm run manifests` writes. */
interface Monitoring {
  /** `node`: it probes single nodes, which may stay down. `pod-network`: it needs that from a host too. */
  dependsOn: Area[];
  /** Besides the panels that show every path. */
  panel: 'dns' | 'packets' | 'control-plane' | 'services' | undefined;
  noRatioAlert?: true;
}

/** `cause` is the name of any cause, and `faults` are those that it rests on. */
export interface WatchedExplanation extends Explanation {
  cause: string;
  faults: Fault[];
}

/** For a path that watches traffic and sends none. */
interface Watch {
  /** `faults` are those that the probes show. */
  observe(evidence: Evidence, faults: Fault[], now: number): Observed[];
  explain(faults: Fault[], evidence: Evidence): WatchedExplanation[];
}

/** `P` is what its probe is told, and `X` what diagnosis tells its plan. */
export interface Path<P extends Probe = Probe, X = unknown> extends PathModel<P> {
  /** Stands for it between agents: from 1 to 255, and never changed or used again. */
  wireId: number;
  /** A few words for the reports. */
  meaning: string;
  /** What it answers, for a reader of the pages who does not know its name. */
  question: string;
  monitoring: Monitoring;
  plan(input: PathInput, expansion: X | undefined): CheckSpec<P>[];
  /** Asked whenever `plan` gives no check that counts, so that no report can leave the path out. */
  whyNoChecks(input: PathInput): NoChecks;
  destination(check: Check<P>, inventory: Inventory): PolicyDestination;
  /** How components can fail. The basic paths pool theirs, and each secondary path is localised with its own alone. */
  faults: Modes;
  /** Undefined if peers are told nothing of it. */
  toPeers: PeerReporting | undefined;
  causes: Cause[];

  /** The entry of the inventory's `targetPolicies` that the check must pass. `isMasqueraded`: it arrives as from a node. */
  gatedBy?(check: Check<P>, input: PathInput): { target: string; isMasqueraded?: boolean } | undefined;
  /** For the user's targets that other nodes probe: what this agent tries about once in each check's `intervalMs`. */
  visits?(input: PathInput): CheckSpec<P>[];
  watch?: Watch;
  /** How its servers can be slow. */
  slowFaults?: Modes;
  /** Asks its plan for the further checks that would place these faults. `whole` also has the excused failures. */
  expand?(faults: Fault[], evidence: Evidence, whole: Evidence): X | undefined;
  /** The targets that it has no check for, and why. */
  notChecked?(input: CoverageInput, provenTargets: ProvenTargets): NotChecked[];
  /** The line for checks that have never worked, or lack a permission. Undefined takes the engine's words. */
  whyNotChecked?(checks: Check<P>[], reason: string, input: CoverageInput): NotCheckedWords | undefined;
}

export type NotCheckedWords = Omit<NotChecked, 'variant' | 'path' | 'protocol' | 'family' | 'reason'>;

/** The line for a path that is not checked at all. It gives no warning. */
export const wholePathLine = (
  { settings, families }: CoverageInput,
  line: Pick<NotChecked, 'path' | 'reason' | 'message'> & Partial<NotChecked>,
): NotChecked => ({ variant: settings.variant, protocol: 'any', family: families[0] ?? 'ipv4', warns: false, ...line });

/** A `whyNotChecked` that gives no warning. `message` is given the list of the targets. */
export const neverWorked =
  (message: (targets: string) => string) =>
  (checks: Check[]): NotCheckedWords => ({
    message: message(listOf(distinct(checks.map(({ target }) => target)).sort())),
    warns: false,
  });
