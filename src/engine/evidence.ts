import type { Budget } from '../model/check.ts';
import type { Facts, RouteFacts } from '../model/facts.ts';
import type { Inventory } from '../model/inventory.ts';
import type { NetworkState } from '../model/network-state.ts';
import type { NotChecked } from '../model/not-checked.ts';
import type { Claim, Observation } from '../model/observation.ts';
import { platformOf, type Platform } from '../model/platform.ts';
import type { CustomCheck } from '../config/custom-checks.ts';
import type { Settings } from '../config/schema.ts';
import type { Variant } from '../model/terms.ts';
import type { Trace } from '../model/trace.ts';

/** Enough of a custom check to try it by hand. */
export interface CustomCheckFacts extends Pick<CustomCheck, 'name' | 'severity'> {
  timeout?: number;
  query?: string;
  recordType?: string;
  url?: string;
  method?: string;
  readsBody?: boolean;
  /** The parts of its request that are not here, as `header Authorization`. */
  leftOut?: string[];
}

/** All that one agent knows at one moment. Plain JSON with no secrets, since recordings hold it. */
export interface Evidence {
  variant: Variant;
  /** Epoch milliseconds, to compare with the API's timestamps. */
  wallClock: number;
  settings: Pick<
    Settings,
    'namespace' | 'dnsNamespace' | 'dnsSelector' | 'httpPort' | 'echoPort' | 'hairpin' | 'replyTimeout'
  > &
    // Older recordings lack these.
    Partial<Pick<Settings, 'commands' | 'debugImage'>> & {
      custom: CustomCheckFacts[];
      /** The name of this node's pod agent. */
      podAgent?: string;
    };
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
