// Is a fault certain enough to name? If not, which probes would settle it?
import type { Observation } from '../../model/observation.ts';
import { groupBy } from '../../util/groups.ts';
import { isScarce, ownObservations, type Evidence } from '../evidence.ts';
import { isAt, type Fault } from '../fault.ts';
import { triedSince, worksSince } from '../observations.ts';
import { LIKELIHOOD, RAISE } from '../thresholds.ts';

export interface Tie {
  rival: Fault;
  /** The checks, of any node, that one of the two stops and the other does not. */
  deciding: Observation[];
}

export function tieBetween(fault: Fault, rival: Fault): Tie {
  // An outage is not held up for a check that it takes dozens of probes to read.
  const margin = fault.partial
    ? LIKELIHOOD.tellsApart * Math.max(fault.rate, rival.rate)
    : LIKELIHOOD.tellsOutagesApart;
  const stopsMore = (one: Fault, other: Fault, check: Observation): boolean =>
    (one.exposed.get(check) ?? 0) * one.rate - (other.perhapsExposed.get(check) ?? 0) * other.rate >= margin;
  const differs = (check: Observation): boolean => stopsMore(fault, rival, check) || stopsMore(rival, fault, check);
  // More of an unreliable check tells no more than its first result did.
  const canTell = (check: Observation): boolean =>
    check.canRaiseFinding || (fault.symptom === 'down' && !triedSince(check, fault.since));
  const checks = new Set([...fault.exposed.keys(), ...rival.exposed.keys()]);
  return { rival, deciding: [...checks].filter((check) => differs(check) && canTell(check)) };
}

/** What a fault could be too wide in. Each value of each must have been tried since the fault began. */
const FACETS: ((check: Observation) => string)[] = [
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
export function untested(fault: Fault, evidence: Evidence): Observation[] {
  if (fault.partial) return [];
  const self = evidence.inventory.node;
  const stopped = [...fault.exposed]
    .filter(([check, share]) => share >= LIKELIHOOD.whole && check.canRaiseFinding && !isScarce(evidence, check))
    .map(([check]) => check);
  const untried = (checks: Observation[], facet: (check: Observation) => string): Observation[][] =>
    groupBy(checks, facet).filter((group) => !group.some((check) => triedSince(check, fault.since)));

  // A request that hangs takes seconds to fail, so one is awaited only where no other probe can tell.
  const isOfRequests = fault.scope.includes('request');
  const own = stopped.filter(
    (check) => check.source === self && (isOfRequests || check.protocol !== 'https' || check.path === 'hairpin'),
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

/**
 * The checks of the other DNS replicas, unless one has answered well into this replica's outage. All replicas seldom
 * fail in the same instant, and packet loss can be taken for the reason why the others are silent.
 */
export function unprovenReplicas(fault: Fault, evidence: Evidence): Observation[] {
  if (!isAt(fault, 'dns_replica') || fault.partial) return [];
  const [{ path, protocol, family }] = fault.failing;
  if (path !== 'dns_endpoint') return [];
  const others = ownObservations(evidence).filter(
    (check) =>
      check.path === path && check.protocol === protocol && check.family === family && !fault.perhapsExposed.has(check),
  );
  if (others.some((check) => worksSince(check, fault.since + RAISE.outageSpanMs))) return [];
  return others.filter((check) => !isScarce(evidence, check));
}
