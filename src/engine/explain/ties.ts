// Is a fault certain enough to name? If not, which probes would settle it?
import { groupBy } from '../../util/groups.ts';
import { isScarce, type Evidence, type Observed } from '../evidence.ts';
import type { Fault } from '../fault.ts';
import { triedSince } from '../observations.ts';
import { LIKELIHOOD } from '../thresholds.ts';

export interface Tie {
  rival: Fault;
  /** The checks, of any node, that one of the two stops and the other does not. */
  deciding: Observed[];
}

export function tieBetween(fault: Fault, rival: Fault): Tie {
  // An outage is not held up for a check that it takes dozens of probes to read.
  const margin = fault.partial
    ? LIKELIHOOD.tellsApart * Math.max(fault.rate, rival.rate)
    : LIKELIHOOD.tellsOutagesApart;
  const stopsMore = (one: Fault, other: Fault, check: Observed): boolean =>
    (one.exposed.get(check) ?? 0) * one.rate - (other.perhapsExposed.get(check) ?? 0) * other.rate >= margin;
  const differs = (check: Observed): boolean => stopsMore(fault, rival, check) || stopsMore(rival, fault, check);
  // More of an unreliable check tells no more than its first result did.
  const canTell = (check: Observed): boolean =>
    check.canRaiseFinding || (fault.symptom === 'down' && !triedSince(check, fault.since));
  const checks = new Set([...fault.exposed.keys(), ...rival.exposed.keys()]);
  return { rival, deciding: [...checks].filter((check) => differs(check) && canTell(check)) };
}

/** What a fault could be too wide in. Each value of each must have been tried since the fault began. */
const FACETS: ((check: Observed) => string)[] = [
  (check) => check.node ?? check.target,
  (check) => check.variant,
  (check) => check.family,
  (check) => check.protocol,
  (check) => check.path,
];

/**
 * The checks that could still disprove an outage. Five failures that are all in one zone say nothing of the zone's
 * other nodes, until one of those has been tried.
 */
export function untested(fault: Fault, evidence: Evidence): Observed[] {
  if (fault.partial) return [];
  const self = evidence.inventory.node;
  const stopped = [...fault.exposed]
    .filter(([check, share]) => share >= LIKELIHOOD.whole && check.canRaiseFinding && !isScarce(evidence, check))
    .map(([check]) => check);
  const untried = (checks: Observed[], facet: (check: Observed) => string): Observed[][] =>
    groupBy(checks, facet).filter((group) => !group.some((check) => triedSince(check, fault.since)));

  // A request that hangs takes seconds to fail, so one is awaited only where no other probe can tell.
  const isOfRequests = fault.scope.includes('request');
  const own = stopped.filter(
    (check) => check.source === self && (isOfRequests || check.protocol !== 'https' || check.definition.onlyRequests),
  );
  const ownGaps = FACETS.slice(0, isOfRequests ? 1 : undefined)
    .flatMap((facet) => untried(own, facet))
    .flatMap((group) =>
      // One from each agent, since each can only probe its own.
      groupBy(group, ({ variant }) => variant).map(([check]) => check),
    );

  // Peers cannot be hurried, so half of them are enough.
  const reported = stopped.filter(({ source }) => source !== self);
  const silentPeers = untried(reported, ({ source }) => source);
  const isMajority = 2 * silentPeers.length > new Set(reported.map(({ source }) => source)).size;
  return [...ownGaps, ...(isMajority ? silentPeers.flat() : [])];
}
