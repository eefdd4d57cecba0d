import { connect, failed, inconclusive, latencyOf, overTcp, overUdp, passed } from './exchanges.ts';
import { canConnect, openFlow, roundTrip, transferMs } from './network.ts';
import { troubleAt } from './programs.ts';
import { PORTS, UPSTREAM } from './world.ts';

// The probes of the secondary paths, on the model network.

const QUERY_SIZE = 120;
const SMALL = { requestSize: 448, deadline: 1000 };
const SEGMENT_SIZE = 1500;
/** A transfer is this many bursts each way, and a burst that is lost costs a timeout. */
const BULK = { bursts: 10, retryMs: 200, deadlineMs: 1500 };

const query = (world, flow, settings) => overUdp(world, flow, settings, QUERY_SIZE, false);

function pair(world, flow, settings) {
  const first = query(world, flow, settings);
  flow.isSecondQuery = true;
  const second = query(world, flow, settings);
  if (first.outcome.ok === second.outcome.ok) return first.outcome.ok ? first : inconclusive(first);
  const reason = first.outcome.ok ? 'no_reply' : 'timeout';
  return failed(settings.replyTimeout, reason, 'of two queries sent together, one got no answer');
}

const anew = (world, { client, address, port }) => openFlow(world, client, 'udp', address, port);

function upstream(world, flow, settings, { ownName } = {}) {
  const first = forwarded(world, flow, 'usual', { ...settings, replyTimeout: 4000 });
  if (first.outcome.ok) return first;
  const isAnswered = () => query(world, anew(world, flow), settings).outcome.ok;
  if (ownName && !Array.from({ length: 10 }).every(isAnswered)) return inconclusive(first);
  const [repeat, other] = ['usual', 'other'].map((question) =>
    forwarded(world, anew(world, flow), question, { ...settings, replyTimeout: 2000 }),
  );
  const { outcome } = !repeat.outcome.ok && other.outcome.ok ? other : first;
  return { ms: first.ms + Math.max(repeat.ms, other.ms), outcome };
}

function forwarded(world, flow, question, settings) {
  const result = query(world, flow, settings);
  if (!result.outcome.ok) return result;
  if (world.shape.airGapped) return failed(1, 'dns_rcode', 'the server answered SERVFAIL', { rcode: 'SERVFAIL' });
  const isFiltered = world.faults.some(
    (fault) => fault.filtersQuestion === question || fault.losesForwarded?.(flow.server),
  );
  if (!isFiltered && canConnect(world, flow.server, UPSTREAM, PORTS.dns)) return result;
  return failed(2000, 'timeout', 'the server answered SERVFAIL after 2000 ms');
}

const SEARCH_FAILURES = {
  wildcard: [1, 'wrong_answer'],
  empty: [1, 'dns_rcode', 'NOERROR'],
  error: [1, 'dns_rcode', 'SERVFAIL'],
  silent: [3000, 'timeout'],
};

/** A domain outside the cluster does what a fault says, or else is as good as the way upstream. */
function search(world, flow, settings, { hasUpstream }) {
  const absolute = query(world, flow, settings);
  if (!absolute.outcome.ok) return inconclusive(absolute);
  for (const searchDomain of flow.client.node.searchDomains) {
    const ask = () => {
      const next = anew(world, flow);
      const staged = world.faults.map((fault) => fault.searched?.(searchDomain, next.server)).find(Boolean);
      return staged ?? (forwarded(world, next, 'search', settings).outcome.ok ? undefined : 'silent');
    };
    const effect = ask();
    if (!effect) continue;
    const [ms, reason, rcode] = SEARCH_FAILURES[effect];
    const result = failed(ms, reason, `${searchDomain} is ${effect}`, { searchDomain, rcode });
    if (effect === 'wildcard' || effect === 'empty') return result;
    if (!hasUpstream) continue;
    const othersPass = () => upstream(world, anew(world, flow), settings).outcome.ok;
    return othersPass() && ask() && othersPass() ? { ...result, ms: 2 * ms } : inconclusive(result);
  }
  return absolute;
}

function fresh(world, flow, settings) {
  flow.isForNewName = true;
  const result = query(world, flow, settings);
  return result.outcome.ok || ['wrong_answer', 'dns_rcode'].includes(result.outcome.reason)
    ? result
    : inconclusive(result);
}

const freshFlowPasses = (world, { client, server, family, port }) => {
  const flow = openFlow(world, client, 'tcp', server.addresses[family === 'ipv6' ? 1 : 0], port);
  return !roundTrip(world, flow) && !troubleAt(world, flow);
};

function bulk(world, flow, settings, { burstFirst }) {
  const opened = overTcp(world, flow, settings, SMALL);
  if (!opened.outcome.ok) return inconclusive(opened);
  const roundTripMs = latencyOf(world, flow);
  flow.isBurst = true;
  if (burstFirst && !roundTrip(world, flow, SEGMENT_SIZE)) return passed(opened.ms);
  let lostMs = 0;
  for (let burst = 0; burst < BULK.bursts; burst++) if (roundTrip(world, flow, SEGMENT_SIZE)) lostMs += BULK.retryMs;
  if (lostMs < BULK.deadlineMs) return passed(opened.ms + lostMs + 8 * roundTripMs);
  const stalled = failed(BULK.deadlineMs, 'no_reply', 'a small echo passed, but time ran out in sending 128 KiB');
  return freshFlowPasses(world, flow) ? stalled : inconclusive(stalled);
}

function idle(world, flow, settings, { seconds }) {
  const opened = overTcp(world, flow, settings, SMALL);
  if (!opened.outcome.ok) return inconclusive(opened);
  const { agent } = flow.server;
  const finish = () => {
    flow.idleMs = seconds * 1000;
    const ms = transferMs(world, flow);
    if (ms < Infinity && agent.state === 'running') return passed(ms + 1);
    const hung = failed(5000, 'no_reply', `no answer on its first use after ${seconds} s of silence`);
    return flow.server.agent === agent && freshFlowPasses(world, flow) ? hung : inconclusive(hung);
  };
  return { ms: seconds * 1000, finish };
}

function readLog(world, flow, settings, node) {
  flow.isRequest = true;
  const result = overTcp(world, flow, settings, { requestSize: SEGMENT_SIZE, deadline: settings.httpTimeout });
  if (!result.outcome.ok && result.outcome.reason !== 'no_reply') return inconclusive(result);
  if (!result.outcome.ok || world.apiTunnel || canConnect(world, flow.server, node.host.addresses[0], PORTS.kubelet))
    return result;
  return failed(settings.httpTimeout, 'no_reply', 'a read of a log through the API got no answer');
}

function kubelet(world, flow, settings, { apiServer }) {
  if (!apiServer) return readLog(world, flow, settings, flow.client.node);
  const direct = connect(world, flow, settings);
  if (direct.outcome.ok || !flow.server.node) return direct;
  const toApi = openFlow(world, flow.client, 'tcp', apiServer.address, apiServer.port);
  const throughApi = readLog(world, toApi, settings, flow.server.node);
  const { outcome } = throughApi.outcome.ok || throughApi.outcome.discard ? throughApi : direct;
  return { ms: direct.ms + throughApi.ms, outcome };
}

export const SECONDARY_PROBES = {
  dns_pair: pair,
  dns_upstream: upstream,
  dns_search: search,
  dns_fresh: fresh,
  bulk,
  idle,
  kubelet,
};
