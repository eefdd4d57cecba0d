import { backendsAt, obstacleTo } from './workloads/rules.ts';
import { API_VIP, BALANCER, DNS_VIP, OWN_VIPS, PORTS, SERVICE_VIP } from './world.ts';

// Where packets go, and whether they arrive. It shares no code with the product's idea of a route.

export const NOWHERE = { node: undefined, net: 'outside', program: undefined, addresses: [] };
const HEADERS = 60;
/** When TCP sends a lost segment again, from the first try. */
const RETRANSMITS_MS = [0, 200, 600, 1400, 3000];

function serviceAt(world, address) {
  if (address === API_VIP) return 'api';
  if (address === DNS_VIP) return 'dns';
  if (address === SERVICE_VIP) return 'user';
  return OWN_VIPS.includes(address) ? 'own' : world.workloads?.services.get(address);
}

/** The proxy picks from the backends that its node last heard of. */
function throughProxy(world, flow) {
  const { node } = flow.client;
  const { targetPort } = flow.service;
  if (targetPort) flow.port = targetPort;
  for (const fault of world.faults) {
    const wrong = fault.proxy?.(flow);
    if (wrong === 'no rule') flow.service = undefined;
    if (wrong) return wrong.addresses ? wrong : NOWHERE;
  }
  if (targetPort) return world.places.get(world.random.pick(backendsAt(world, node, flow.service)));
  if (flow.service === 'own') return node.agents.pod?.ready ? node.agents.pod.place : undefined;
  if (flow.service === 'api') flow.port = PORTS.api;
  if (flow.service === 'api' && world.balanced) return throughBalancer(world, flow);
  return world.random.pick(nearest(node, node.view.backends[flow.service], world.trafficPolicies[flow.service]));
}

function nearest(node, backends, policy) {
  if (!policy) return backends;
  const onNode = backends.filter((place) => place.node === node);
  if (policy === 'Local' || (policy === 'PreferSameNode' && onNode.length > 0)) return onNode;
  const inZone = backends.filter((place) => place.node.zone === node.zone);
  return inZone.length > 0 ? inZone : backends;
}

function throughBalancer(world, flow) {
  flow.balanced = true;
  return world.random.pick(world.servers).place;
}

function destination(world, flow, address) {
  if (address === BALANCER) return throughBalancer(world, flow);
  if (address === DNS_VIP && flow.client.node.cache) return flow.client.node.host;
  flow.service = serviceAt(world, address);
  if (flow.service) return throughProxy(world, flow);
  return world.places.get(address) ?? NOWHERE;
}

/**
 * A new flow. The same object stands for each of its packets in turn: `from`, `to`, `size`, `reply` and `opens` are
 * the packet's. It has no `server` when a Service has no backends.
 */
export function openFlow(world, client, protocol, address, port, sourcePort = world.random.between(32768, 60999)) {
  const flow = {
    client,
    server: undefined,
    address,
    protocol,
    family: address.includes(':') ? 'ipv6' : 'ipv4',
    port,
    /** Before any translation. */
    askedPort: port,
    sourcePort,
    service: undefined,
    balanced: false,
    crosses: false,
    from: client,
    to: client,
    size: 0,
    reply: false,
    opens: true,
    /** The node or pod in which the last packet was lost. Undefined if that was between nodes. */
    lostIn: undefined,
    /** `{ fate, isReply, lostIn }`, if the packet that opens it, or the answer to that, did not arrive. */
    openingLoss: undefined,
    // What some probes do with it, and some faults care about.
    isRequest: false,
    isSecondQuery: false,
    isForNewName: false,
    isBurst: false,
    idleMs: 0,
  };
  flow.server = destination(world, flow, address);
  flow.crosses = client.node !== flow.server?.node;
  return flow;
}

/** Nothing if the packet arrives; else `timeout`, or the reason that a rejection gives. */
function send(world, packet, reply, size) {
  packet.from = reply ? packet.server : packet.client;
  packet.to = reply ? packet.client : packet.server;
  packet.reply = reply;
  packet.size = size;
  packet.lostIn = undefined;
  if (packet.to === NOWHERE || packet.to.node?.off) return 'timeout';
  if (packet.crosses) {
    const { loss, icmpBlocked } = world.shape;
    if (icmpBlocked && packet.protocol === 'icmp') return 'timeout';
    if (loss > 0 && world.random.next() < loss / 2) return 'timeout';
  }
  for (const fault of world.faults) {
    const fate = fault.drops?.(packet);
    if (!fate) continue;
    packet.lostIn = fault.dropsIn?.(packet) ?? (packet.crosses ? undefined : packet.from.node);
    // A rejected reply is reported to the server, and the client hears nothing.
    return fate === true || reply ? 'timeout' : fate;
  }
  const obstacle = world.workloads && packet.opens ? obstacleTo(world, packet) : undefined;
  packet.lostIn = obstacle?.lostIn;
  return obstacle?.fate;
}

/** One packet each way. Nothing if both arrive. */
export function roundTrip(world, flow, requestSize = HEADERS, replySize = requestSize) {
  if (!flow.server) return 'refused';
  const { opens } = flow;
  const lost = send(world, flow, false, requestSize);
  flow.opens = false;
  const fate = lost ?? send(world, flow, true, replySize);
  if (opens) flow.openingLoss = fate && { fate, isReply: !lost, lostIn: flow.lostIn };
  return fate;
}

/** How long data takes to get there and back on an open connection; Infinity if it never does. */
export function transferMs(world, flow, requestSize, replySize) {
  for (const ms of RETRANSMITS_MS) if (!roundTrip(world, flow, requestSize, replySize)) return ms;
  return Infinity;
}

/** Whether a client that keeps trying gets through: scattered loss does not stop it. */
export function canConnect(world, client, address, port) {
  for (let tries = 0; tries < 8; tries++)
    if (!roundTrip(world, openFlow(world, client, 'tcp', address, port))) return true;
  return false;
}
