import { NOWHERE } from '../network.ts';
import { troubleAt } from '../programs.ts';
import { BALANCER, PORTS } from '../world.ts';
import { asWorkload } from './timers.ts';

// What the packet filter of each node on a flow's way makes of it.

/** Where a stale rule of the cluster's own Services leads: to a node that has gone, or to one of its pods. */
const DEPARTED = { node: '10.10.99.9', pod: '10.199.0.9' };
const REJECTIONS = { refused: 'refused', reset: 'refused', unreachable: 'unreachable' };
/** An answer is known to have arrived once the client has not asked again. */
const KNOWN_AFTER_MS = {
  tcp: { answered: 1300, refused: 1300, unreachable: 3300, lost: 3300, answer_lost: 1600 },
  udp: { answered: 1, refused: 1, unreachable: 3300, lost: 5000, answer_lost: 5000 },
};

export const addressIn = ({ addresses }, family) => addresses[family === 'ipv6' ? 1 : 0];

/** The `HandshakeSource` of a host agent, or why it has none. */
export function startCapture(world, pod) {
  const { shape } = world.workloads;
  if (shape.share === 0) return 'The agent lacks NET_RAW.';
  let isClose = false;
  pod.capture = {
    onHandshake() {},
    share: () => Math.min(1, (pod.node.captureShare ?? shape.share) * (isClose ? 2 : 1)),
    listenClosely: (isWanted) => (isClose = isWanted),
    stop: () => (pod.capture = undefined),
  };
  return pod.capture;
}

/** What a node sees of one try. Undefined if it never gets there. */
function seeTry(node, { client, server, balanced }, loss, answer) {
  if (!server) return { reached: 'node', outcome: 'refused' };
  const isServers = node === server.node && !balanced;
  const reached = !isServers ? 'network' : server.net === 'pod' ? 'pod' : 'node';
  if (!loss) return { reached, outcome: answer };
  if (loss.isReply) {
    if (loss.lostIn === node) return { reached, outcome: answer === 'answered' ? 'answer_lost' : answer };
    return { reached, outcome: isServers ? answer : 'lost' };
  }
  if (node !== client.node && loss.lostIn !== node && loss.lostIn !== server) return undefined;
  return { reached: loss.lostIn === node ? 'node' : reached, outcome: REJECTIONS[loss.fate] ?? 'lost' };
}

/** Where the flow goes once the client's node has translated it. */
function targetOf({ server, service, balanced, address, port, askedPort, family }) {
  if (!service || !server) return { address, port: askedPort };
  if (server === NOWHERE)
    return service === 'api' ? { address: DEPARTED.node, port: PORTS.api } : { address: DEPARTED.pod, port };
  return { address: balanced ? BALANCER : addressIn(server, family), port };
}

/** A pod's packets keep their source only on the way to other pods. A NodePort's never do. */
function isMasqueraded(world, flow) {
  const { client, server, service, crosses, visitor } = flow;
  if (visitor) return service !== undefined;
  const isToPod = server?.net === 'pod' || (server === NOWHERE && service && service !== 'api');
  return client.net === 'pod' && crosses && !isToPod && !world.faults.some((fault) => fault.unmasks?.(flow));
}

/** The fields that say who asked for what, as `node` first sees them. */
function endsAt(world, node, flow, reached) {
  const { client, family, visitor } = flow;
  const target = targetOf(flow);
  if (node !== client.node) {
    const source = isMasqueraded(world, flow) ? client.node.host : client;
    return { origin: 'network', client: addressIn(source, family), destination: target, masqueraded: false };
  }
  // The node translates its own packets before they reach any device.
  if (client.net === 'host' && !visitor)
    return { origin: 'node', client: addressIn(client, family), destination: target, masqueraded: false };
  const destination = visitor?.destination ?? { address: flow.address, port: flow.askedPort };
  const wentOn = reached !== 'node';
  // A bridge translates a packet before it hands it to the node to route.
  const wasHandedUp = world.workloads.shape.hasBridge && !visitor && flow.crosses;
  const isShown = (wentOn || wasHandedUp) && target.address !== destination.address;
  return {
    origin: visitor ? 'network' : 'pod',
    client: visitor?.address ?? addressIn(client, family),
    destination,
    ...(isShown && { backend: target }),
    masqueraded: wentOn && isMasqueraded(world, flow),
  };
}

function report(world, node, flow, losses, answer) {
  const agent = node?.agents.host;
  if (agent?.state !== 'running' || !agent.capture || !world.random.chance(agent.capture.share())) return;
  const tries = losses.flatMap((loss) => seeTry(node, flow, loss, answer) ?? []);
  if (tries.length === 0) return;
  const { reached } = tries.at(-1);
  const ends = endsAt(world, node, flow, reached);
  // What a node sends to itself, or drops before it leaves, is on no device.
  if (ends.origin === 'node' && reached === 'node') return;
  const wasAskedAgain =
    ends.origin !== 'network' && tries.slice(0, -1).some(({ outcome }) => outcome.startsWith('answer'));
  const outcome = wasAskedAgain ? 'answer_lost' : tries.at(-1).outcome;
  const handshake = {
    at: world.clock.now,
    protocol: flow.protocol,
    clientPort: flow.sourcePort,
    ...ends,
    reached,
    ...(reached === 'network' && { device: 'eth0' }),
    outcome,
    repeated: tries.length > 1,
  };
  world.clock.after(KNOWN_AFTER_MS[flow.protocol][outcome], () => agent.capture?.onHandshake(handshake), agent);
}

/** `losses` has the `openingLoss` of each try. With `isIgnored`, a DNS server gets the query and gives no answer. */
export function capture(world, flow, losses, isIgnored = false) {
  const trouble = troubleAt(world, flow);
  const isSilent = flow.protocol === 'udp' && (isIgnored || trouble === 'silent');
  const answer = trouble === 'closed' ? 'refused' : isSilent ? 'lost' : 'answered';
  report(world, flow.client.node, flow, losses, answer);
  if (flow.crosses && !flow.balanced) report(world, flow.server?.node, flow, losses, answer);
}

/** An agent's probe is one try. Echoes and pings do not pass the filter. */
export function captureProbe(world, flow) {
  if (flow.protocol === 'icmp' || flow.askedPort === PORTS.echo) return;
  asWorkload(world, () => capture(world, flow, [flow.openingLoss]));
}
