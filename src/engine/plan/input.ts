import type { Settings } from '../../config/schema.ts';
import type { AgentInfo, Freshness, Inventory } from '../../model/inventory.ts';
import type { Family, Variant } from '../../model/terms.ts';
import { distinct } from '../../util/groups.ts';
import { hash32 } from '../../util/hash.ts';
import type { CheckSpec } from '../check.ts';

/** An agent that is to be probed. Times are on the monotonic clock. */
export interface Peer extends AgentInfo {
  graceUntil: number;
  /** When it was first seen, or last became ready. */
  since: number;
}

/** The checks that diagnosis adds to the plan. They are in no ratio. */
export interface FurtherChecks {
  /** Nodes outside the ring that get every check, and those that get one echo for each address. */
  watched: string[];
  sampled: string[];
  /** A UDP echo that was lost, to repeat from the same source port. */
  flow?: { address: string; sourcePort: number };
  /** By path: what its `expand` asks of its `plan`. */
  expansions: Record<string, unknown>;
}

export const NO_FURTHER_CHECKS: FurtherChecks = { watched: [], sampled: [], expansions: {} };

export interface PlanInput {
  settings: Settings;
  inventory: Inventory;
  /** Where the inventory is from. Absent means the API. */
  origin?: Freshness['source'];
  agents: Peer[];
  further: FurtherChecks;
  /** The user's targets that fail on this node, which it probes whoever their probers are. See `nameInLine`. */
  failingTargets?: Set<string>;
  /** What `hairpin: auto` has found. */
  hairpinApplies: boolean;
  /** It has applied at some time. */
  hadRedirect?: boolean;
  /** A REDIRECT drops what comes from a device with no address, as a pod's does where there is no bridge. */
  podMayMissRedirect?: boolean;
  /** The API server on this node has a tunnel, so a direct connect does not show what it reaches. */
  apiTunnel?: boolean;
  /** The addresses whose MTU is tested over TCP, since UDP does not reach them. */
  mtuOverTcp?: string[] | 'all';
  /** Whether the agent watches the workloads' handshakes, or a sentence that says why it cannot. */
  handshakes?: true | string;
  families: Family[];
  icmpFamilies: Family[];
  /** False for a one-shot run, which is nobody's peer and stands behind no Service. */
  resident: boolean;
}

export interface PathInput extends PlanInput {
  /** The nodes that this agent probes all the time. */
  peers: string[];
}

export const agentOn = <T extends AgentInfo>(agents: T[], node: string, variant: Variant): T | undefined =>
  agents.find((agent) => agent.node === node && agent.variant === variant);

export const isControlPlane = (inventory: Inventory): boolean =>
  inventory.controlPlane.some(({ name }) => name === inventory.node);

/** Where one agent of a node is enough: whether this is it. The other one does the job if `preferred` is not installed. */
export const isChosenVariant = ({ settings, agents }: PlanInput, preferred: Variant): boolean =>
  settings.variant === preferred || !agents.some(({ variant }) => variant === preferred);

/** Each node ranks things in its own way, so that together the nodes' samples cover them all. */
export const inOwnOrder = (node: string, names: string[]): string[] =>
  distinct(names)
    .map((name) => ({ name, rank: hash32(`${node}/${name}`) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ name }) => name);

/** The same order, with those first that a traffic policy sends this node to. */
export const usedFirst = (node: string, used: string[], all: string[]): string[] =>
  distinct([...inOwnOrder(node, used), ...inOwnOrder(node, all)]);

/** It is there because something looks wrong, so it has no calm speed. */
export const asEvidence = <T extends CheckSpec>(check: T): T => ({
  ...check,
  use: 'evidence',
  calmIntervalMs: undefined,
});

/** TLS and full-size packets cost more, and run this much less often. */
export const COSTLY_SLOWDOWN = 2;
/** What changes slowly, or leaves a line in somebody's log at each probe, runs this much less often. */
export const RARE_SLOWDOWN = 3;
