// What diagnosis makes of the causes that nodes claim for themselves.
import { ownObservations, type Evidence, type Observed } from '../evidence.ts';
import { isTcpEcho, worksSince } from '../observations.ts';
import { RAISE } from '../thresholds.ts';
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
 * A node may know a better cause than its peers can, and claims it a moment after it has seen the fault itself. These
 * are the checks of the named nodes whose last report is too early to tell, or the echoes that can bring their first.
 */
export function awaitedClaims(fault: Fault, explained: Explained, causes: Cause[], evidence: Evidence): Observed[] {
  const mayBeClaimed = causes.some((cause) => cause.claim && accountsFor(cause, explained.cause.name));
  if (fault.topic || !mayBeClaimed) return [];
  const timesOf = (checks: Observed[]): number[] =>
    checks.flatMap(({ attempts }) => attempts.map(({ at }) => at)).filter((at) => at >= fault.since);
  return nodesNamed(explained)
    .filter((node) => node !== evidence.inventory.node && !evidence.claims.some((claim) => claim.node === node))
    .flatMap((node) => {
      const reported = evidence.observations.filter(({ source }) => source === node);
      if (reported.length === 0) return waysToAsk(node, fault, evidence);
      const exposed = reported.filter((check) => fault.exposed.has(check));
      const sawItAt = exposed.length > 0 ? Math.min(...timesOf(exposed)) : fault.since;
      const reportedAt = Math.max(...timesOf(reported));
      return reportedAt - sawItAt < RAISE.claimMs ? reported : [];
    });
}

/** An agent of another version answers echoes and sends no report, so it gets no more time than a claim takes. */
function waysToAsk(node: string, { since, lastFailureAt }: Fault, evidence: Evidence): Observed[] {
  if (lastFailureAt - since >= RAISE.claimMs) return [];
  return ownObservations(evidence).filter(
    (check) => isTcpEcho(check) && check.node === node && worksSince(check, since),
  );
}
