import type { Facts } from '../model/facts.ts';
import type { Inventory } from '../model/inventory.ts';
import type { Observation } from '../model/observation.ts';
import type { Finding } from '../model/report.ts';
import type { Settings } from '../model/settings.ts';
import type { Cause, Variant } from '../model/terms.ts';
import type { Note } from './note.ts';

/** All that one node knows. */
export interface Evidence {
  inventory: Inventory;
  settings: Pick<
    Settings,
    'namespace' | 'dnsNamespace' | 'dnsSelector' | 'httpPort' | 'echoPort' | 'hairpin' | 'custom'
  >;
  /** From both variants, when they can reach each other. */
  observations: Observation[];
  facts: Partial<Record<Variant, Facts>>;
  /** What peers said in their recent echoes, by node. */
  notes: Map<string, Note>;
  zones: Map<string, string>;
  /** Epoch milliseconds, to compare with the API's timestamps. */
  wallClock: number;
  /** This node's pod agent has answered before, so the node is not merely new. */
  hadPodNetwork: boolean;
}

/** What a rule concludes at one moment. It becomes a finding when it lasts. */
export interface Verdict extends Omit<Finding, 'since' | 'cause'> {
  cause: Cause;
  /** The symptoms, which later rules no longer see. */
  explains: (observation: Observation) => boolean;
  /** How long it must last, where the usual is too short. */
  holdMs?: number;
  /** A warning turns critical after this long. */
  escalateAfterMs?: number;
}

/** Keeps symptoms from later rules without naming a cause. */
export interface Reservation {
  cause?: undefined;
  explains: (observation: Observation) => boolean;
  /** They are no fault at all. Otherwise the rule only needs more samples. */
  harmless?: boolean;
}

/** `open` is what earlier rules left unexplained, together with all that works. */
export type Rule = (evidence: Evidence, open: Observation[]) => (Verdict | Reservation)[];

/** For a verdict that rests on scattered failures. */
export const PARTIAL_HOLD_MS = 5000;
/** For a verdict that rests on what peers say, which lags by a few seconds. */
export const HEARSAY_HOLD_MS = 3500;
/** An agent that is seen starting has this long before its failures count. */
export const NEW_AGENT_GRACE_MS = 60_000;
/** A new node has this long to get its pod network. */
export const NEW_NODE_GRACE_MS = 120_000;
