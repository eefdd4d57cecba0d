import { openFlow, roundTrip, transferMs } from './network.ts';
import { troubleAt } from './programs.ts';
import { PORTS } from './world.ts';

// Each probe as packets on the model network. It gives `{ outcome, ms }`, with the reason and the duration that the
// real probe would.

const ECHO_SIZE = 448;
const QUERY_SIZE = 120;
const CLIENT_HELLO_SIZE = 570;
/** A certificate fills a segment. */
const SERVER_HELLO_SIZE = 1500;
const TLS_MS = 6;
const SIZE_SEARCH_MS = { found: 500, silent: 330 };
const MESSAGES = {
  refused: 'connection refused',
  reset: 'connection reset',
  unreachable: 'no route to host',
  blocked: 'blocked by the local kernel (a firewall rule, or a full conntrack table)',
};

const passed = (ms) => ({ ms, outcome: { ok: true, durationMs: ms } });
const failed = (ms, reason, message = MESSAGES[reason], details) => ({
  ms,
  outcome: details ? { ok: false, reason, message, details } : { ok: false, reason, message },
});
const noReply = (ms) => failed(ms, 'no_reply', `connected, but no reply within ${ms} ms`);

function latencyOf(world, { client, server, crosses }) {
  const jitter = 0.2 * world.random.next();
  if (!crosses) return 0.1 + jitter;
  return (client.node.zone === server?.node?.zone ? 0.4 : 1.2) + jitter;
}

function answer(trouble, ms) {
  return trouble ? failed(trouble.afterMs ?? ms, trouble.reason, trouble.message, trouble.details) : passed(ms);
}

/** The failure of a TCP handshake, if it fails. */
function handshake(world, flow, trouble, { connectTimeout }) {
  const lost = roundTrip(world, flow);
  if (lost === 'timeout') return failed(connectTimeout, lost, `no answer to the connect within ${connectTimeout} ms`);
  if (lost || trouble === 'closed') return failed(latencyOf(world, flow), lost ?? 'refused');
  return undefined;
}

function connect(world, flow, settings) {
  return handshake(world, flow, troubleAt(world, flow), settings) ?? passed(latencyOf(world, flow));
}

function overTcp(world, flow, settings, requestSize, replySize, deadline) {
  const trouble = troubleAt(world, flow);
  const failure = handshake(world, flow, trouble, settings);
  if (failure) return failure;
  const ms = transferMs(world, flow, requestSize, replySize);
  if (trouble === 'silent' || ms > deadline) return noReply(deadline);
  return answer(trouble, ms + 2 * latencyOf(world, flow));
}

/** Only a connected socket hears of ICMP errors, and the DNS probe's is not connected. */
function overUdp(world, flow, { replyTimeout }, size, connected) {
  const trouble = troubleAt(world, flow);
  const lost = roundTrip(world, flow, size) ?? (trouble === 'closed' ? 'refused' : undefined);
  if (!lost && trouble !== 'silent') return answer(trouble, latencyOf(world, flow));
  if (lost === 'blocked' || (connected && lost && lost !== 'timeout')) return failed(latencyOf(world, flow), lost);
  if (!connected) return failed(replyTimeout, 'timeout', `no answer within ${replyTimeout} ms`);
  return failed(replyTimeout, 'timeout', `no reply within ${replyTimeout} ms`, { sourcePort: flow.sourcePort });
}

function ping(world, flow, { replyTimeout }) {
  const lost = roundTrip(world, flow);
  if (lost === 'timeout') return failed(replyTimeout, lost, `no reply within ${replyTimeout} ms`);
  return lost ? failed(latencyOf(world, flow), lost) : passed(latencyOf(world, flow));
}

function echo(world, flow, settings, probe, size = ECHO_SIZE) {
  const result =
    flow.protocol === 'udp'
      ? overUdp(world, flow, settings, size, true)
      : overTcp(world, flow, settings, size, size, settings.replyTimeout);
  if (!result.outcome.ok) return result;
  const { node, variant, news } = flow.server.agent;
  if (node.name !== probe.expect.node || variant !== probe.expect.variant)
    return failed(result.ms, 'wrong_peer', `answered by the ${variant} agent of ${node.name}`);
  result.outcome.echo = news(probe);
  return result;
}

function fullSizeEcho(world, flow, settings, probe) {
  const full = flow.client.net === 'host' ? flow.client.node.mtu : 1500;
  const first = echo(world, flow, settings, probe, full);
  if (first.outcome.ok || first.outcome.reason === 'wrong_peer') return first;

  // The search repeats each size. Over TCP it needs new connections.
  const search = flow.protocol === 'udp' ? flow : { ...flow, sourcePort: world.random.between(32768, 60999) };
  const passes = (size) => [1, 2, 3, 4].some(() => !roundTrip(world, search, size));
  if (troubleAt(world, flow) || !passes(ECHO_SIZE)) return { ...first, ms: first.ms + SIZE_SEARCH_MS.silent };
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
  const result = overTcp(world, flow, settings, CLIENT_HELLO_SIZE, SERVER_HELLO_SIZE, settings.httpTimeout);
  return result.outcome.ok ? passed(result.ms + TLS_MS) : result;
}

function query(world, flow, settings) {
  if (flow.protocol === 'udp') return overUdp(world, flow, settings, QUERY_SIZE, false);
  return overTcp(world, flow, settings, QUERY_SIZE, QUERY_SIZE, settings.replyTimeout);
}

const PROBES = { connect, echo, mtu: fullSizeEcho, icmp: ping, readyz: request, http: request, dns: query };

function countTraffic(world, flow, { kind }) {
  const isApi = flow.port === PORTS.api || flow.port === PORTS.redirect;
  if (!isApi && kind !== 'dns') return;
  const counts = world.traffic[flow.client.node.host.program === 'api' ? 'controlPlane' : 'workers'];
  counts[isApi ? 'apiConnect' : 'dns']++;
  if (kind === 'readyz') counts.apiTls++;
}

export function runProbe(world, client, settings, { address, port, protocol, probe }) {
  const transport = protocol === 'udp' || protocol === 'icmp' ? protocol : 'tcp';
  const flow = openFlow(world, client, transport, address, port, probe.sourcePort);
  world.probes++;
  countTraffic(world, flow, probe);
  return PROBES[probe.kind](world, flow, settings, probe);
}
