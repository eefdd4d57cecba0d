import { API_FAULTS } from './api.ts';
import { DNS_FAULTS } from './dns.ts';
import { FIREWALL_FAULTS } from './firewalls.ts';
import { NON_INCIDENTS } from './healthy.ts';
import { NODE_FAULTS } from './nodes.ts';
import { PLATFORM_FAULTS } from './platforms.ts';
import { POD_FAULTS } from './pods.ts';
import { SERVICE_FAULTS } from './services.ts';

/**
 * A kind of fault has:
 *   needs        the smallest cluster in which the evidence can tell; see `drawShape`
 *   layer, hides what it breaks, and the layers in which it leaves nothing else to be seen
 *   alone        it is never one of a pair
 *   lasting      it cannot be mended
 *   share        of the usual number of trials, for the costly ones
 *   deadlineMs, watchMs, steadyMs   the longest and shortest trial, and how long the verdict must be right to end it
 *   stage(world) runs before the agents start, and gives the fault itself
 *
 * The fault has `expected`, its findings, and any of these, which are in force from its start until it is mended:
 *   drops(packet)           true, or the reason that a rejection gives
 *   answers(flow, program)  see `troubleAt`
 *   proxy(flow)             `nowhere` to send a Service's flow to a backend that is gone
 *   node, facts(facts)      changes what that node reads in /proc
 *   stopsServer             an API server that no longer serves or renews its lease
 *   fromStart               it is there before the agents are
 *   start(), mend()
 *   home                    the node to ask for the verdict
 *   allowsWarnings
 *   neverPages              no agent may raise a critical finding, however briefly
 */
export const FAULTS = {
  ...NODE_FAULTS,
  ...FIREWALL_FAULTS,
  ...POD_FAULTS,
  ...SERVICE_FAULTS,
  ...API_FAULTS,
  ...DNS_FAULTS,
  ...PLATFORM_FAULTS,
};
export const KINDS = { ...FAULTS, ...NON_INCIDENTS };

/** Whether each can be seen beside the other. Staging then puts them on different nodes. */
export function canPair(a, b) {
  return !a.alone && !b.alone && !a.hides?.includes(b.layer) && !b.hides?.includes(a.layer);
}
