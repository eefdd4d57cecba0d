import { ownObservations, type Evidence, type Observed } from '../../engine/evidence.ts';
import type { Fault } from '../../engine/fault.ts';
import { triedSince } from '../../engine/observations.ts';
import { FURTHER } from '../../engine/thresholds.ts';
import { distinct } from '../../util/groups.ts';

// A request that hangs after its connect may have met a sick server, or lost its large packets on the way to it.

const nodesOfHungRequests = ({ failing }: Fault): string[] =>
  failing.flatMap(({ protocol, failure, node }) =>
    protocol === 'https' && failure?.reason === 'no_reply' && node ? node : [],
  );

/** The nodes that need a full-size probe to tell the two apart, though they may be outside the ring. */
export function nodesToSize(faults: Fault[]): string[] | undefined {
  const nodes = distinct(faults.flatMap(nodesOfHungRequests));
  return nodes.length > 0 ? nodes.sort().slice(0, FURTHER.mostNodes) : undefined;
}

/** Those probes, until one of them has a result. */
export function untriedSizes(fault: Fault, evidence: Evidence): Observed[] {
  const nodes = nodesOfHungRequests(fault);
  const probes = ownObservations(evidence).filter(
    ({ path, node = '', toPod, family }) =>
      path === 'mtu' && !toPod && nodes.includes(node) && family === fault.failing[0].family,
  );
  return probes.some((check) => triedSince(check, fault.since)) ? [] : probes;
}
