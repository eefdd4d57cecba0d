// What the causes about bulk transfers and idle connections share.
import type { Evidence } from '../../../engine/evidence.ts';
import { onNode, subjectOf, WHOLE_CLUSTER, type Explanation, type Subject } from '../../../engine/explain/cause.ts';
import { isAt, nodesOf, type Fault } from '../../../engine/fault.ts';
import { nameCode } from '../../../peers/note.ts';
import { distinct } from '../../../util/groups.ts';

/** So many other nodes with the same fault make it the cluster's. */
const SHARING_NODES = 2;

/**
 * These probes are too rare to be in peers' reports. So a node that fails with several peers claims the cause, and the
 * claims say whose fault it is: a peer's, or with several of them the cluster's.
 */
export function whoseStreams(
  fault: Fault,
  evidence: Evidence,
  cause: string,
  holdMs: { own: number; link: number; peer?: number },
): Subject & Pick<Explanation, 'holdMs'> {
  const self = evidence.inventory.node;
  const claims = evidence.claims.filter(({ node, causeCode }) => node !== self && causeCode === nameCode(cause));
  const claimants = distinct(claims.map(({ node }) => node));
  if (claimants.length >= SHARING_NODES) return WHOLE_CLUSTER;
  const peer = nodesOf(fault).find((node) => claimants.includes(node));
  if (peer) return { ...onNode(peer), holdMs: holdMs.peer };
  return { ...subjectOf(fault, evidence), holdMs: isAt(fault, 'link') ? holdMs.link : holdMs.own };
}
