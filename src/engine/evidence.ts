import type { Probe } from '../model/check.ts';
import type { CustomCheckFacts, DiagnosisSettings } from '../model/diagnosis-settings.ts';
import { platformOf, type Facts, type RouteFacts } from '../model/facts.ts';
import type { Inventory } from '../model/inventory.ts';
import type { NetworkState } from '../model/network-state.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { Claim, Look, Observation } from '../model/observation.ts';
import type { Platform } from '../model/platform.ts';
import type { Readings } from '../model/readings.ts';
import { serviceLabel } from '../model/service.ts';
import type { Reason, Variant } from '../model/terms.ts';
import type { Trace } from '../model/trace.ts';
import type { PathRules } from './check.ts';
import type { Step } from './explain/commands.ts';
import type { Route, Traits } from './route/components.ts';
import type { Layout } from './route/network-route.ts';

/** All that one agent knows at one moment. Plain JSON with no secrets, since recordings hold it. */
export interface RawEvidence {
  variant: Variant;
  /** Epoch milliseconds, to compare with the API's timestamps. */
  wallClock: number;
  settings: DiagnosisSettings;
  inventory: Omit<Inventory, 'agents'>;
  /** The other nodes that have an agent, in ring order from this one. */
  others: { name: string; zone: string }[];
  /** The nodes that this agent probes all the time. */
  peers: string[];
  /** This agent's, the node's other agent's, and those that peers have reported. */
  observations: Observation[];
  claims: Claim[];
  /** On the monotonic clock. Older recordings have none, and then no peer is awaited. */
  looks?: Look[];
  /** Observations that did not fit into other agents' messages. */
  omitted: number;
  /** The budgets that afford less than one extra probe a second. */
  scarceBudgets: string[];
  /** Those of them whose target fails here, while the peers say that it does not for them. */
  failsAlone?: string[];
  /** This node's pod agent has answered before, so the node is not merely new. */
  hadPodNetwork: boolean;
  /** From this node's host agent. */
  facts?: Facts;
  readings?: Readings;
  /** What this node's agents do not check, as far as that deserves a warning. */
  warnedOf?: NotChecked[];
  /** Of the nodes that an earlier decision asked for. `at` is on the monotonic clock. */
  states: { node: string; at: number; state: NetworkState }[];
  traces: Trace[];
}

/** The same, as diagnosis sees it. */
export interface Evidence extends RawEvidence {
  observations: Observed[];
  paths: PathModel[];
}

export interface Observed extends Observation {
  definition: PathModel;
  /** Another fault keeps some of its flows from opening. The failures that are left are of flows that did open. */
  besideOtherFault?: true;
  /** For traffic that was watched, and so has shown its way by itself. */
  routes?: { own: Route; prerequisites: Route };
}

export interface Topology extends Layout, Pick<RawEvidence, 'inventory' | 'facts'> {
  /** This node's checks. */
  own: Observed[];
}

/** What a path's results mean to diagnosis. See `Path` for the rest. */
export interface PathModel<P extends Probe = Probe> extends PathRules<P> {
  route(check: Observed, topology: Topology): Route;

  /** Those that all its probes have, besides their family's and their protocol's. */
  traits?: Traits;
  /** What else must work for a secondary check to tell anything. */
  prerequisites?(check: Observed, topology: Topology): Route;
  /** Failures that mean, on this path, that packets were lost. */
  silentReasons?: Reason[];
  /**
   * When it fails, diagnosis takes in the peers' checks of the same `kind`, which by default is the path. It takes a
   * second choice only where that fails by itself, as UDP behind a firewall does. Undefined needs no peer.
   */
  comparedWith?(check: Observed): { kind: string; secondChoice?: boolean } | undefined;
  /** Groups a secondary path's checks so that a success in a group speaks against a failure in it. */
  comparable?(checks: Observed[]): Observed[][];
  /** Whether a secondary check's failure follows from those of the path's other checks. */
  followsFrom?(check: Observed, others: Observed[]): boolean;
  /** Whether a secondary check's flow had been answered before it failed for this reason. */
  failedOnOpenFlow?(reason: Reason, evidence: Evidence): boolean;
  /** The least loss on its route explains all its failures. */
  spoiltByAnyLoss?: true;
  /** It has no cheaper probe than a request, so diagnosis waits for that. */
  onlyRequests?: true;
  /** Its extra probes come as rarely as requests do; or, though it is secondary, as often as echoes do. */
  costly?: true;
  cheap?: true;
  /** A command that sends the same, where the one for its protocol will not do. */
  retest?(check: Observed, evidence: Evidence): Step | undefined;
  /** What its results show of where kubectl can still run a command. */
  isApiDown?(evidence: Evidence): boolean;
  isKubeletAway?(node: string, evidence: Evidence): boolean;
}

export const ownObservations = ({ observations, inventory }: Evidence): Observed[] =>
  observations.filter(({ source }) => source === inventory.node);

export const without = (evidence: Evidence, checks: Set<Observed>): Evidence =>
  checks.size === 0 ? evidence : { ...evidence, observations: evidence.observations.filter((one) => !checks.has(one)) };

/** The user's checks and Services that do not page. */
export const warningTargets = ({
  settings,
  inventory,
}: {
  settings: { custom: CustomCheckFacts[] };
  inventory: Pick<Inventory, 'services'>;
}): Set<string> =>
  new Set([
    ...settings.custom.filter(({ severity }) => severity === 'warning').map(({ name }) => name),
    ...inventory.services.filter(({ severity }) => severity === 'warning').map(serviceLabel),
  ]);

export const isScarce = ({ scarceBudgets }: Evidence, { budget }: Observed): boolean =>
  budget !== undefined && scarceBudgets.includes(budget);

export const routeTo = ({ facts }: Evidence, address: string): RouteFacts | undefined =>
  facts?.routes.find((route) => route.address === address);

export const platformIn = ({ inventory, facts }: Evidence): Platform => platformOf(inventory, facts);

export function zonesOf({ inventory, others }: Evidence): Map<string, string> {
  return new Map([[inventory.node, inventory.zone], ...others.map(({ name, zone }) => [name, zone] as const)]);
}
