import { isWatcher } from './agents.ts';
import { connect, failed, overTcp, overUdp, ping } from './exchanges.ts';
import { openFlow, roundTrip } from './network.ts';
import { troubleAt } from './programs.ts';
import { SECONDARY_PROBES } from './secondary-probes.ts';
import { captureProbe } from './workloads/capture.ts';
import { DATABASE, PORTS } from './world.ts';

// Each probe as packets on the model network.

const ECHO_SIZE = 448;
const QUERY_SIZE = 120;
const CLIENT_HELLO_SIZE = 570;
/** A certificate fills a segment. */
const SERVER_HELLO_SIZE = 1500;
const SIZE_SEARCH_MS = { found: 500, silent: 330 };

function echo(world, flow, settings, probe, size = ECHO_SIZE) {
  const result =
    flow.protocol === 'udp'
      ? overUdp(world, flow, settings, size, true)
      : overTcp(world, flow, settings, { requestSize: size, deadline: settings.replyTimeout });
  const { outcome } = result.late ?? result;
  if (!outcome.ok) return result;
  const { node, variant, payload } = flow.server.agent;
  if (node.name !== probe.expect.node || variant !== probe.expect.variant)
    return failed(result.ms, 'wrong_peer', `answered by the ${variant} agent of ${node.name}`);
  outcome.echo = payload(probe);
  return result;
}

function fullSizeEcho(world, flow, settings, probe) {
  const full = flow.client.net === 'host' ? flow.client.node.mtu : 1500;
  const first = echo(world, flow, settings, probe, full);
  if (first.outcome.ok || first.outcome.reason === 'wrong_peer') return first;

  // The search repeats each size. Over TCP it needs new connections.
  const search = flow.protocol === 'udp' ? flow : { ...flow, sourcePort: world.random.between(32768, 60999) };
  const passes = (size) => [1, 2, 3, 4].some(() => !roundTrip(world, search, size));
  if (first.late?.outcome.ok || troubleAt(world, flow) || !passes(ECHO_SIZE))
    return { ...first, ms: first.ms + SIZE_SEARCH_MS.silent };
  if (passes(full)) {
    const message = `a packet of ${full} bytes was lost, but a repeat passed`;
    return { ms: first.ms + 60, outcome: { ok: false, reason: 'timeout', message, discard: 'path_mtu' } };
  }
  let [largestPacket, lost] = [ECHO_SIZE, full];
  while (lost - largestPacket > 1) {
    const size = (largestPacket + lost) >> 1;
    if (passes(size)) largestPacket = size;
    else lost = size;
  }
  const message = `packets of ${full} bytes are lost; the largest that passes is ${largestPacket}`;
  return failed(first.ms + SIZE_SEARCH_MS.found, 'too_big', message, { largestPacket });
}

function request(world, flow, settings) {
  flow.isRequest = true;
  const sizes = { requestSize: CLIENT_HELLO_SIZE, replySize: SERVER_HELLO_SIZE };
  return overTcp(world, flow, settings, { ...sizes, deadline: settings.httpTimeout, roundTrips: 2 });
}

function query(world, flow, settings) {
  if (flow.protocol === 'udp') return overUdp(world, flow, settings, QUERY_SIZE, false);
  return overTcp(world, flow, settings, { requestSize: QUERY_SIZE, deadline: settings.replyTimeout });
}

const PROBES = {
  connect,
  echo,
  mtu: fullSizeEcho,
  icmp: ping,
  readyz: request,
  http: request,
  dns: query,
  ...SECONDARY_PROBES,
};

function countTraffic(world, flow, { kind }) {
  const { node } = flow.client;
  const usersTarget = flow.service === 'user' ? 'service' : flow.server?.addresses[0] === DATABASE && 'database';
  // A cluster has only a few nodes of these kinds, however large it is.
  const { claimedNodes: nodeCount, managed } = world.shape;
  const isBesideApi = node.host.program === 'api';
  const watches =
    node === world.sureWatcher || (nodeCount && isWatcher({ node: node.name, groups: {}, nodeCount }, 'host'));
  if (usersTarget) world.traffic[isBesideApi || watches || node.isProber ? 'controlPlane' : 'workers'][usersTarget]++;
  const isApi = flow.port === PORTS.api || flow.port === PORTS.redirect;
  if (!isApi && !kind.startsWith('dns')) return;
  const isBesideReplica = !isApi && flow.client.net === 'pod' && world.replicas.some((one) => one.node === node);
  const counts = world.traffic[isBesideApi || isBesideReplica || (managed && watches) ? 'controlPlane' : 'workers'];
  counts[isApi ? 'apiConnect' : 'dns'] += kind === 'dns_pair' ? 2 : 1;
  if (kind === 'readyz' || kind === 'kubelet') counts.apiTls++;
}

export function runProbe(world, client, settings, { address, port, protocol, probe, awaitsLateAnswer }) {
  const transport = protocol === 'udp' || protocol === 'icmp' ? protocol : 'tcp';
  const flow = openFlow(world, client, transport, address, port, probe.sourcePort);
  world.probes++;
  countTraffic(world, flow, probe);
  const result = PROBES[probe.kind](world, flow, settings, probe);
  if (world.workloads) captureProbe(world, flow);
  if (!awaitsLateAnswer) result.late = undefined;
  return result;
}
