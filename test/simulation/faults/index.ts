import { API_FAULTS } from './api.ts';
import { CONTROL_LOOP_FAULTS, CONTROL_LOOP_NON_INCIDENTS } from './control-loops.ts';
import { CONTROL_PLANE_FAULTS } from './control-plane.ts';
import { LOOKUP_FAULTS, LOOKUP_NON_INCIDENTS } from './lookups.ts';
import { DNS_FAULTS } from './dns.ts';
import { DISTRIBUTION_FAULTS, DISTRIBUTION_NON_INCIDENTS } from './distributions.ts';
import { FIREWALL_FAULTS } from './firewalls.ts';
import { NON_INCIDENTS } from './healthy.ts';
import { HOST_FAULTS, REBOOTS } from './hosts.ts';
import { LIMIT_FAULTS, LIMIT_NON_INCIDENTS } from './limits.ts';
import { MANY_FAULTS } from './many.ts';
import { NEW_POD_FAULTS } from './new-pods.ts';
import { NODE_FAULTS } from './nodes.ts';
import { PLATFORM_FAULTS } from './platforms.ts';
import { POD_FAULTS } from './pods.ts';
import { PROBER_FAULTS } from './probers.ts';
import { RARE_PEER_FAULTS } from './rare-peers.ts';
import { RESTART_FAULTS } from './restarts.ts';
import { SERVICE_FAULTS } from './services.ts';
import { SLOW_FAULTS } from './slow.ts';
import { STARVED_FAULTS } from './starved.ts';
import { STREAM_FAULTS } from './streams.ts';
import { THOUSANDS_FAULTS } from './thousands.ts';
import { WORKLOAD_FAULTS, WORKLOAD_NON_INCIDENTS } from './workloads.ts';

/**
 * A kind of fault has:
 *   needs        the smallest cluster in which the evidence can tell; see `drawShape`
 *   layer, hides what it breaks, and the layers in which it leaves nothing else to be seen
 *   hiddenBy     the layers that must work for it to be seen
 *   needsApi     only the API shows it, so a second fault must leave the servers their quorum
 *   alone        it is never one of a pair
 *   lasting      it cannot be mended
 *   endsWithAgent  replacing the agents mends it
 *   share        of the usual number of trials, for the costly ones
 *   warmUpMs     how long all is well before it starts
 *   withinMs     it must have been named by then
 *   endsWithinMs it is always mended, and no agent may have a finding so long after
 *   deadlineMs, watchMs, steadyMs   the longest and shortest trial, and how long the verdict must be right to end it
 *   workloads    it needs applications, and these fields of their shape; see `addWorkloads`
 *   stage(world) runs before the agents start, and gives the fault itself
 *
 * The fault has `expected`, its findings, and any of these, which are in force from its start until it is mended:
 *   drops(packet)           true, or the reason that a rejection gives
 *   dropsIn(packet)         the node or pod in which it does so, if not between nodes
 *   delays(flow), lags(flow)  milliseconds that it adds to a round trip, or to a program's answer
 *   answers(flow, program)  see `troubleAt`
 *   proxy(flow)             `nowhere` to send a Service's flow to a backend that is gone, `no rule`, or a place
 *   unmasks(flow)           true if a pod's flow leaves the cluster with the pod's own address
 *   node, facts(facts)      changes what that node reads in /proc
 *   node, usage()           how much that node uses of what it can run out of
 *   filtersQuestion         the kind of question that the upstream resolver's firewall drops
 *   losesForwarded(replica) true if this question gets no answer from upstream
 *   searched(domain, replica)  `wildcard`, `empty`, `error` or `silent`, for a name under that search domain
 *   stopsServer             an API server that no longer serves or renews its lease
 *   fromStart               it is there before the agents are
 *   start(), mend()
 *   home                    the node to ask for the verdict
 *   allowsWarnings
 *   problems()              what else has gone wrong by the end of the watch
 *   alsoTrue                findings that are true of it for a while, and so neither needed nor wrong
 *   neverRaises(finding)    true if no agent may raise it, however briefly
 */
export const FAULTS = {
  ...NODE_FAULTS,
  ...FIREWALL_FAULTS,
  ...HOST_FAULTS,
  ...POD_FAULTS,
  ...SERVICE_FAULTS,
  ...MANY_FAULTS,
  ...API_FAULTS,
  ...DNS_FAULTS,
  ...LOOKUP_FAULTS,
  ...PLATFORM_FAULTS,
  ...DISTRIBUTION_FAULTS,
  ...SLOW_FAULTS,
  ...STREAM_FAULTS,
  ...CONTROL_PLANE_FAULTS,
  ...NEW_POD_FAULTS,
  ...LIMIT_FAULTS,
  ...RESTART_FAULTS,
  ...THOUSANDS_FAULTS,
  ...CONTROL_LOOP_FAULTS,
  ...PROBER_FAULTS,
};
export const KINDS = {
  ...FAULTS,
  ...STARVED_FAULTS,
  ...NON_INCIDENTS,
  ...LOOKUP_NON_INCIDENTS,
  ...DISTRIBUTION_NON_INCIDENTS,
  ...LIMIT_NON_INCIDENTS,
  ...REBOOTS,
  ...CONTROL_LOOP_NON_INCIDENTS,
  ...WORKLOAD_FAULTS,
  ...WORKLOAD_NON_INCIDENTS,
  ...RARE_PEER_FAULTS,
};

/** Whether each can be seen beside the other. Staging then puts them on different nodes. */
export function canPair(a, b) {
  const hides = (one, other) => one.hides?.includes(other.layer) || other.hiddenBy?.includes(one.layer);
  return !a.alone && !b.alone && !hides(a, b) && !hides(b, a);
}
