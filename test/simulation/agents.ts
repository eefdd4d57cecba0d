import { Agent } from '../../src/agent/agent.ts';
import { agentApi } from '../../src/agent/api.ts';
import { rarePaths } from '../../src/agent/rare-paths.ts';
import { incidentReader, startWriters } from '../../src/cli/notify.ts';
import { StatusError } from '../../src/discovery/api/errors.ts';
import { mergeFindings as merge } from '../../src/engine/track/merge.ts';
import { FailingPods } from '../../src/discovery/cluster-wide/failing-pods.ts';
import { readPodEvent } from '../../src/discovery/cluster-wide/pod-events.ts';
import { isWatcher } from '../../src/discovery/cluster-wide/watchers.ts';
import { placeInLine, PROBERS, probersAmong } from '../../src/engine/plan/probers.ts';
import { choosePeers } from '../../src/engine/plan/ring.ts';
import { metricsState } from '../../src/agent/metrics-state.ts';
import { Metrics } from '../../src/views/metrics.ts';
import { settingsWith } from '../support/settings.ts';
import { askFrom, heartbeatsFrom, probeFrom } from './calls.ts';
import { eventClient } from './events.ts';
import { readFacts } from './facts.ts';
import { sourceFor } from './inventory.ts';
import { startCapture } from './workloads/capture.ts';
import { flowNamer } from './workloads/names.ts';
import { proxyPagesOf } from './kube-proxy.ts';
import { REGISTRY } from '../../src/registry.ts';

// All of the simulation's contact with the product.

/** What a request for a report leaves for it, before the node's name. */
const REPORT_ROOM = 883;

export const DEFAULTS = settingsWith();
export { FailingPods, isWatcher, readPodEvent };
export const mergeFindings = (speakers, homeZone) => merge(speakers, homeZone, Date.now(), REGISTRY);

/** As the real reader, it keeps a reading for 14 s, or for a second while something fails. */
function usageOf(world, node) {
  let [readAt, usages] = [-Infinity, []];
  return {
    read({ troubled }, now) {
      if (now - readAt < (troubled ? 1000 : 14_000)) return usages;
      readAt = now;
      return (usages = world.faults.flatMap((fault) => (fault.node === node && fault.usage?.()) || []));
    },
  };
}

/** Starts a real agent in `pod`, and gives the pod the few calls that the rest of the simulation makes. */
export function runAgent(world, pod) {
  const { node, variant, place } = pod;
  const { clock, families } = world;
  const settings = { ...DEFAULTS, ...world.settings, variant, nodeName: node.name, podIps: place.addresses };
  const source = sourceFor(world, node, settings);
  const surroundings = { notices: [], lastProbedAt: () => clock.now, renderMetrics: () => metrics.render() };
  const metrics = world.hasMetrics ? new Metrics(() => metricsState(agent, surroundings)) : undefined;
  const client = world.events && eventClient(world, node, (status) => new StatusError(status, 'refused'));
  const agent = new Agent({
    settings,
    source,
    families,
    icmpFamilies: families,
    resident: true,
    log: (level, event, fields) => world.log(pod, event, fields),
    ask: askFrom(world, place),
    probe: probeFrom(world, place, settings),
    sendHeartbeat: heartbeatsFrom(world, place),
    readOpenIncidents: client && incidentReader(settings, source, client),
    factsReader: { read: (addresses) => readFacts(world, node, addresses) },
    ...(variant === 'host' &&
      world.workloads && { handshakes: startCapture(world, pod), nameFlows: flowNamer(world, node) }),
    proxyPages: proxyPagesOf(world, node),
    usage: usageOf(world, node),
    onLatency: (path, seconds) => metrics?.observe(path, seconds),
  });
  pod.source = source;
  pod.api = agentApi(agent, surroundings);
  /** It is given the probe that asks. */
  pod.payload = ({ askForReport }) => {
    if (askForReport) clock.as(pod, () => agent.prober.speed.raise());
    return agent.payload(askForReport ? REPORT_ROOM - node.name.length : 0);
  };
  pod.news = () => agent.news();
  pod.verdict = () => ({ ...agent.verdict(), rarePaths: rarePaths(agent.prober) });
  /** A reader of its report is kept waiting meanwhile. */
  pod.isAwaited = () => agent.handover.isAwaited;
  const writers = client ? startWriters(agent, client) : [];
  // The writers' timers start promises.
  clock.alwaysHasPromises ||= writers.length > 0;
  pod.leave = () => {
    for (const writer of writers) writer.stop();
    agent.leave();
  };
  agent.start();
  clock.hasPromises = true;
}

/** The nodes that one will probe all the time, for faults that aim at exactly those. */
export function peersOf(world, node) {
  const agents = world.nodes.map(({ name, zone }) => ({ node: name, zone }));
  const names = choosePeers({ node: node.name }, agents, world.settings.peers ?? DEFAULTS.peers);
  return world.nodes.filter(({ name }) => names.includes(name));
}

/** Likewise the nodes that probe one of the user's targets, where the whole cluster is simulated. */
export function probersOf(world, target) {
  const names = probersAmong(world.nodes, target);
  return world.nodes.filter(({ name }) => names.includes(name));
}

/** Where only a part is, whether a node of this name probes all these targets. */
export function isProberAmong(nodeCount, node, targets) {
  const placeOf = placeInLine({ node, groups: {}, nodeCount }, 'pod');
  return targets.every((target) => placeOf(target) < PROBERS);
}
