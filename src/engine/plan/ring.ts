import { distinct } from '../../util/groups.ts';
import { hash32 } from '../../util/hash.ts';
import type { AgentInfo, Inventory } from '../../model/inventory.ts';

/** How far round the ring, in multiples of the peer count, to look for a missing zone. It bounds a small zone's load. */
const ZONE_LOOKAHEAD = 4;
/** Slots that may go to missing zones, and to the next group. */
const SPARE_SLOTS = 2;
/** Most agents of one variant that probe a node of the next group. */
const PROBERS_PER_NODE = 4;

const inRingOrder = (nodes: Iterable<string>): string[] =>
  distinct(nodes)
    .map((node) => ({ node, position: hash32(node) }))
    .sort((a, b) => a.position - b.position || (a.node < b.node ? -1 : 1))
    .map(({ node }) => node);

/** The other nodes, in ring order from this one. */
export function successors(self: string, nodes: Iterable<string>): string[] {
  const ring = inRingOrder([self, ...nodes]);
  const index = ring.indexOf(self);
  return [...ring.slice(index + 1), ...ring.slice(0, index)];
}

/**
 * The nodes that this one probes all the time. Each node takes its successors on a hash ring, so each is
 * probed by its predecessors, and one that joins or leaves changes one peer of a few others.
 */
export function choosePeers(inventory: Inventory, agents: AgentInfo[], count: number): string[] {
  const zones = new Map(agents.map(({ node, zone }) => [node, zone]));
  const { node: self, groups } = inventory;
  const own = successors(self, groups?.own.filter((node) => zones.has(node)) ?? zones.keys());
  const fromNext = groups
    ? peersInNextGroup(
        groups.next.filter((node) => zones.has(node) && node !== self),
        self,
        own,
        count,
      )
    : [];
  return distinct([...acrossZones(own, zones, count - fromNext.length), ...fromNext]);
}

function acrossZones(candidates: string[], zones: Map<string, string>, count: number): string[] {
  const peers = candidates.slice(0, Math.max(count - SPARE_SLOTS, 1));
  const nearby = candidates.slice(peers.length, count * ZONE_LOOKAHEAD);
  for (const node of nearby) {
    if (peers.length < count && !peers.some((peer) => zones.get(peer) === zones.get(node))) peers.push(node);
  }
  return [...peers, ...nearby.filter((node) => !peers.includes(node))].slice(0, count);
}

/** A group can be too small to probe itself, so each also covers the next one. */
function peersInNextGroup(nextGroup: string[], self: string, own: string[], count: number): string[] {
  const next = inRingOrder(nextGroup);
  const rank = inRingOrder([self, ...own]).indexOf(self);
  const share = rank * SPARE_SLOTS < next.length * PROBERS_PER_NODE ? Math.min(SPARE_SLOTS, count - 1) : 0;
  const wanted = Math.min(Math.max(share, count - own.length), next.length);
  const start = (rank * SPARE_SLOTS) % next.length;
  return [...next.slice(start), ...next.slice(0, start)].slice(0, wanted);
}
