// What diagnosis makes of the causes that nodes claim for themselves.
import { ownObservations, type Evidence, type Observed } from '../evidence.ts';
import { goesToPod, isEcho, isTcpEcho, triedSince, worksSince } from '../observations.ts';
import {
  accountsFor,
  nodesNamed,
  onNode,
  subjectOf,
  WHOLE_CLUSTER,
  type Cause,
  type Explanation,
  type Subject,
} from './cause.ts';
import type { Explained } from './explain.ts';
import { isAt, nodesOf, type Fault } from '../fault.ts';
import { VARIANTS } from '../../model/terms.ts';
import { nameCode } from '../../peers/note.ts';
import { distinct } from '../../util/groups.ts';

/** So many other nodes with the same fault make it the cluster's. */
const SHARING_NODES = 2;

/**
 * One node cannot tell its own fault from everyone's. So a node that fails with several peers claims the cause, and the
 * claims say whose fault it is: a peer's, or with several of them the cluster's.
 */
export function whoseByClaims(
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

/**
 * A node may know a better cause than its peers can. It is awaited until it has claimed one, or says that both its agents
 * have looked since the fault began, or cannot be asked. These are the checks that stand for the nodes still awaited.
 */
export function awaitedClaims(fault: Fault, explained: Explained, causes: Cause[], evidence: Evidence): Observed[] {
  const { name } = explained.cause;
  if (fault.topic || !causes.some((cause) => cause.claim && accountsFor(cause, name))) return [];
  return nodesNamed(explained).flatMap((node) => {
    if (hasSpoken(node, name, fault.since, evidence)) return [];
    const way = wayToAsk(node, fault.since, evidence);
    if (!way) return [];
    const reported = evidence.observations.filter(
      ({ source }) => source === node && source !== evidence.inventory.node,
    );
    return reported.length > 0 ? reported : [way];
  });
}

function hasSpoken(node: string, cause: string, since: number, evidence: Evidence): boolean {
  const { inventory, variant, claims, looks } = evidence;
  // The node's other agent has half of what names a cause: the facts, or the pods' failures.
  if (node === inventory.node)
    return ownObservations(evidence).some((check) => check.variant !== variant && triedSince(check, since));
  if (!looks || claims.some((claim) => claim.node === node && claim.causeCode === nameCode(cause))) return true;
  return VARIANTS.every((one) => looks.some((look) => look.node === node && look.variant === one && look.at >= since));
}

/** An agent that is short of CPU answers late or not at all, but its kernel still takes the connect. */
function wayToAsk(node: string, since: number, evidence: Evidence): Observed | undefined {
  const isAlive = (check: Observed): boolean =>
    worksSince(check, since) ||
    (isTcpEcho(check) && triedSince(check, since) && check.attempts.at(-1)?.reason === 'no_reply');
  const isToItself = (check: Observed): boolean =>
    node === evidence.inventory.node && goesToPod(check) === (evidence.variant === 'pod');
  return ownObservations(evidence).find(
    (check) => isEcho(check) && check.node === node && !isToItself(check) && isAlive(check),
  );
}
