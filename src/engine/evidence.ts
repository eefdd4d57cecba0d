import type { Budget } from '../model/check.ts';
import type { DiagnosisSettings } from '../model/diagnosis-settings.ts';
import { platformOf, type Facts, type RouteFacts } from '../model/facts.ts';
import type { Inventory } from '../model/inventory.ts';
import type { NetworkState } from '../model/network-state.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { Claim, Observation } from '../model/observation.ts';
import type { Platform } from '../model/platform.ts';
import type { Variant } from '../model/terms.ts';
import type { Trace } from '../model/trace.ts';

/** All that one agent knows at one moment. Plain JSON with no secrets, since recordings hold it. */
export interface Evidence {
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
  /** Observations that did not fit into other agents' messages. */
  omitted: number;
  /** The budgets that afford less than one extra probe a second. */
  scarceBudgets: Budget[];
  /** This node's pod agent has answered before, so the node is not merely new. */
  hadPodNetwork: boolean;
  /** From this node's host agent. */
  facts?: Facts;
  /** What this node's agents do not check, as far as that deserves a warning. */
  warnedOf?: NotChecked[];
  /** Of the nodes that an earlier decision asked for. `at` is on the monotonic clock. */
  states: { node: string; at: number; state: NetworkState }[];
  traces: Trace[];
}

export const ownObservations = ({ observations, inventory }: Evidence): Observation[] =>
  observations.filter(({ source }) => source === inventory.node);

export const isScarce = ({ scarceBudgets }: Evidence, { budget }: Observation): boolean =>
  budget !== undefined && scarceBudgets.includes(budget);

export const routeTo = ({ facts }: Evidence, address: string): RouteFacts | undefined =>
  facts?.routes.find((route) => route.address === address);

export const platformIn = ({ inventory, facts }: Evidence): Platform => platformOf(inventory, facts);

export function zonesOf({ inventory, others }: Evidence): Map<string, string> {
  return new Map([[inventory.node, inventory.zone], ...others.map(({ name, zone }) => [name, zone] as const)]);
}
