import { familyOf } from '../../model/address.ts';
import type { Check } from '../../model/check.ts';
import type { AgentInfo, Inventory } from '../../model/inventory.ts';
import type { Settings } from '../../config/schema.ts';
import { isSecondary, type Family, type Variant } from '../../model/terms.ts';
import { distinct } from '../../util/groups.ts';
import { hash32 } from '../../util/hash.ts';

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
  /** Silent node addresses, where one connect tells a firewall from a dead node. */
  kubelets: { node: string; address: string }[];
  /** The nameserver fails and the sampled replicas do not: look at more of them. */
  moreReplicas: boolean;
  /** A UDP echo that was lost, to repeat from the same source port. */
  flow?: { address: string; sourcePort: number };
  /** The way upstream fails through the nameserver: ask each replica. */
  upstreamOfReplicas?: boolean;
  /** Connections that are idle for this many seconds die: try that with more peers. */
  idleSeconds?: number;
  /** The user's Services that fail, by label: look at more of their backends. */
  moreBackends?: string[];
}

export const NO_FURTHER_CHECKS: FurtherChecks = { watched: [], sampled: [], kubelets: [], moreReplicas: false };

export interface PlanInput {
  settings: Settings;
  inventory: Inventory;
  agents: Peer[];
  further: FurtherChecks;
  /** What `hairpin: auto` has found. */
  hairpinApplies: boolean;
  /** A REDIRECT drops what comes from a device with no address, as a pod's does where there is no bridge. */
  podMayMissRedirect?: boolean;
  /** The API server on this node has a tunnel, so a direct connect does not show what it reaches. */
  apiTunnel?: boolean;
  /** The addresses whose MTU is tested over TCP, since UDP does not reach them. */
  mtuOverTcp?: string[] | 'all';
  families: Family[];
  icmpFamilies: Family[];
  /** False for a single look, which is nobody's peer and stands behind no Service. */
  resident: boolean;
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

/** A healthy server answers in milliseconds, and one that has lost etcd takes two seconds to say so. */
const SLOW_READYZ_MS = 1200;

/** Fills in what follows from the other fields. A host name needs its `family` given. */
export function makeCheck(
  fields: Omit<Check, 'id' | 'family' | 'use'> & Partial<Pick<Check, 'family' | 'use'>>,
): Check {
  const family = fields.family ?? familyOf(fields.address);
  const id = [fields.path, fields.target, fields.protocol, fields.address, fields.port, fields.instance ?? ''].join(
    '|',
  );
  const slowAfterMs = fields.probe.kind === 'readyz' && fields.use !== 'optional' ? SLOW_READYZ_MS : undefined;
  const heavy = fields.protocol === 'https';
  const derived = { id, heavy, slowAfterMs, firstAddressOnly: fields.path !== 'custom' };
  return { use: 'ratio', ...fields, family, ...derived, awaitsLateAnswer: awaitsLateAnswer(fields) };
}

/** The user's own checks and names are held to their deadline. A Service is not: a slow way is no fault of its pods. */
function awaitsLateAnswer({ path, role, use }: Pick<Check, 'path' | 'role'> & Partial<Pick<Check, 'use'>>): boolean {
  if (role === 'user') return path === 'service' || path === 'service_backend';
  return !isSecondary(path) && path !== 'mtu' && role !== 'kubelet' && use !== 'optional';
}

/** Cheap probes of a VIP run this much more often, to see one bad backend in three. */
export const VIP_SPEEDUP = 5;
/** TLS and full-size packets cost more, and run this much less often. */
export const COSTLY_SLOWDOWN = 2;
/** What changes slowly, or leaves a line in somebody's log at each probe, runs this much less often. */
export const RARE_SLOWDOWN = 3;
