import { openFlow, roundTrip } from '../network.ts';
import { troubleAt } from '../programs.ts';
import { DNS_VIP, PORTS } from '../world.ts';
import { addressIn, capture } from './capture.ts';
import { repeat } from './timers.ts';

// The connects and lookups of applications. A target is anything with `addresses` and a `port`.

/** A client gives up after its third SYN. */
const SYNS = 3;
export const NAMESERVER = { addresses: [DNS_VIP], port: PORTS.dns, protocol: 'udp' };

function attempt(world, flow, { tries = flow.protocol === 'udp' ? 1 : SYNS, isIgnored } = {}) {
  const losses = [];
  let fate;
  do {
    flow.opens = true;
    fate = roundTrip(world, flow);
    losses.push(flow.openingLoss);
  } while (fate === 'timeout' && losses.length < tries);
  capture(world, flow, losses, isIgnored);
  return !fate && troubleAt(world, flow) !== 'closed';
}

const familyFor = (world, { addresses }) => (addresses.length > 1 && world.random.chance(0.3) ? 'ipv6' : 'ipv4');

/** Whether the client gets through. `how` may have `tries`, `sourcePort` and `isIgnored`. */
export function call(world, client, target, how = {}) {
  // A node that has not yet joined runs no pod.
  if (client.node.off || !client.node.view) return false;
  const address = addressIn(target, familyFor(world, target));
  return attempt(world, openFlow(world, client, target.protocol ?? 'tcp', address, target.port, how.sourcePort), how);
}

/** For as long as the pod lives. */
export function keepCalling(world, pod, target, everyMs = 500, how = {}) {
  repeat(
    world,
    everyMs,
    () => call(world, pod, target, how),
    () => !pod.isDeleted,
  );
}

/** Someone outside connects to a port of a node, which passes that on to `target`: a Service or one of its own pods. */
export function visit(world, node, port, target, { address = `203.0.113.${world.random.between(1, 20)}`, tries } = {}) {
  const destination = { address: node.host.addresses[0], port };
  const outsider = { node: undefined, net: 'outside', addresses: [address] };
  if (roundTrip(world, openFlow(world, outsider, 'tcp', destination.address, port))) return;
  const flow = openFlow(world, node.host, 'tcp', target.addresses[0], target.port);
  flow.visitor = { address, destination };
  attempt(world, flow, { tries });
}
