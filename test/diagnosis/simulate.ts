import { diagnose } from '../../src/diagnosis/diagnose.ts';
import { furtherChecks } from '../../src/diagnosis/focus.ts';
import { mergeFindings } from '../../src/diagnosis/merge.ts';
import { decodeNote, encodeNote } from '../../src/diagnosis/note.ts';
import { reachOf } from '../../src/diagnosis/witnesses.ts';
import { NO_FOCUS } from '../../src/plan/input.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { successors } from '../../src/plan/ring.ts';
import { Results } from '../../src/results/results.ts';
import { settingsWith } from '../support/settings.ts';
import { API_VIP, BALANCER, DNS_VIP, OWN_VIP, probe } from './world.ts';

// Runs the real plan, results, notes, rules and merge on samples drawn from the model.

const FAULT_AT = 100_000;
const NOW = FAULT_AT + 28_000;
const GROUP_SIZE = 100;

function inventoryOf(world, node, agents, settings) {
  const index = world.nodes.indexOf(node);
  const groupCount = Math.ceil(world.nodes.length / GROUP_SIZE);
  const group = (number) =>
    world.nodes
      .slice((number % groupCount) * GROUP_SIZE)
      .slice(0, GROUP_SIZE)
      .map(({ name }) => name);
  const own = Math.floor(index / GROUP_SIZE);
  return {
    node: node.name,
    zone: node.zone,
    nodeAddresses: node.host,
    agents,
    nodeCount: world.nodes.length,
    groups: world.nodes.length > settings.watchAllUpTo ? { own: group(own), next: group(own + 1) } : undefined,
    api: {
      vip: { address: API_VIP, port: 443 },
      endpoints: world.balancer
        ? [{ address: BALANCER, port: 6443 }]
        : world.controlPlane.map(({ name, host }) => ({ address: host[0], port: 6443, node: name })),
    },
    controlPlane: world.controlPlane.map(({ name, host }) => ({ name, addresses: host })),
    dns: {
      nameservers: [{ address: DNS_VIP, port: 53 }],
      clusterDomain: 'cluster.local',
      replicas: world.replicas.map(({ pod, node: host, address }) => ({
        pod,
        node: host.name,
        address,
        port: 53,
        ready: true,
        terminating: false,
      })),
    },
    ownService: { namespace: 'pathprobe', name: 'pathprobe', port: 9474, clusterIps: [OWN_VIP] },
    services: [],
    nodes: [{ name: node.name, deleted: false, leaving: false, taints: [], ...world.status(node) }],
  };
}

/** One probe before the fault; then slowly, and fast once it has failed. */
function sample(world, from, results, check) {
  let gap = 3000;
  for (let at = FAULT_AT - 5000; at < NOW; at = at < FAULT_AT ? FAULT_AT + world.random() * 2000 : at + gap) {
    const failure = probe(world, from, check, at >= FAULT_AT);
    results.record(
      {
        check,
        outcome: failure ? { ok: false, message: failure.reason, ...failure } : { ok: true, durationMs: 1 },
        startedAt: at,
        scheduled: false,
      },
      at,
    );
    if (failure) gap = 500;
  }
}

function observe(world, node, agents, zones, sweeper) {
  const base = settingsWith({ custom: world.custom });
  const inventory = inventoryOf(world, node, agents, base);
  const variants = ['host', 'pod'].filter(
    (net) =>
      !(net === 'pod' && world.withoutPodAgent.includes(node)) &&
      !(world.stopped?.node === node && world.stopped.net === net),
  );
  const sides = variants.map((variant) => ({
    variant,
    results: new Results({ node: node.name, variant, windowMs: 60_000 }),
    focus: NO_FOCUS,
    peers: [],
    swept: [],
  }));
  const all = () => sides.flatMap(({ results }) => results.observations(NOW));
  const run = (side) => {
    const focus = { ...side.focus, watched: [...side.focus.watched, ...side.swept], hairpin: world.redirect };
    const plan = makePlan({
      settings: { ...base, variant: side.variant },
      inventory,
      agents,
      focus,
      families: world.families,
      icmpFamilies: world.families,
      resident: true,
    });
    const fresh = plan.checks.filter(({ id }) => !side.results.series.has(id));
    side.results.apply(plan.checks);
    side.peers = plan.peers;
    for (const check of fresh) sample(world, { node, net: side.variant }, side.results, check);
  };
  sides.forEach(run);
  // The two agents sweep out of step, so one of them can be watching nodes that the other is not.
  for (const side of sides.filter(({ variant }) => variant === sweeper)) {
    run(
      Object.assign(side, {
        swept: successors(node.name, zones.keys())
          .filter((other) => !side.peers.includes(other))
          .slice(0, 2),
      }),
    );
  }
  // What one round of further checks shows can call for another.
  for (let round = 0; round < 4; round++) {
    const observations = all();
    if (observations.every(({ state, lost }) => state === 'up' && lost < 3)) break;
    for (const side of sides) {
      const focus = furtherChecks(
        { variant: side.variant, inventory, observations, zones },
        side.peers,
        successors(node.name, zones.keys()),
      );
      if (JSON.stringify({ ...NO_FOCUS, ...focus }) !== JSON.stringify({ ...NO_FOCUS, ...side.focus }))
        run(Object.assign(side, { focus }));
    }
  }
  const facts = {
    forwarding: {},
    bridgeNetfilter: {},
    interfaces: [],
    routes: [],
    tunnelPorts: [],
    ...world.facts(node),
  };
  return {
    node,
    inventory,
    settings: base,
    observations: all(),
    facts: variants.includes('host') ? { host: facts } : {},
    zones,
    wallClock: 0,
    hadPodNetwork: true,
    conclusions: [],
  };
}

/** Every node's own findings, and the verdict of all of them merged. */
export function simulate(world, sweeper) {
  const agents = world.nodes.flatMap((node) =>
    ['host', 'pod']
      .filter((variant) => variant === 'host' || !world.withoutPodAgent.includes(node))
      .map((variant) => ({
        node: node.name,
        zone: node.zone,
        variant,
        instance: `${variant}-${node.name}`,
        addresses: node[variant],
        echoPort: 9474,
        httpPort: 9473,
        ready: true,
        terminating: false,
        graceUntil: 0,
        since: 0,
      })),
  );
  const zones = new Map(world.nodes.map(({ name, zone }) => [name, zone]));
  const views = world.nodes.map((node) => observe(world, node, agents, zones, sweeper));

  // Notes say what a node has concluded, so conclusions and notes take turns.
  for (let round = 0; round < 2; round++) {
    const said = new Map(
      views.map(({ node, observations, conclusions }) => [
        node.name,
        decodeNote(
          encodeNote({
            redirectWorks: false,
            reach: reachOf(node.name, observations),
            ownCause: conclusions.find(({ subject }) => subject === node.name)?.cause,
          }),
        ),
      ]),
    );
    for (const view of views) {
      const heard = view.observations.filter(
        ({ path, matters, okAge }) => ['node_ip', 'pod'].includes(path) && matters && okAge < 12_000,
      );
      view.conclusions = diagnose({
        ...view,
        notes: new Map(heard.map(({ node }) => [node, said.get(node)])),
      }).conclusions;
    }
  }
  // `unexplained` is held back far longer than this simulation runs, unless something is down.
  const speakers = views.map(({ node, conclusions }) => ({
    node: node.name,
    zone: node.zone,
    settled: true,
    findings: conclusions
      .filter(({ holdMs = 0 }) => holdMs < NOW - FAULT_AT)
      .map((conclusion) => ({ ...conclusion, symptoms: undefined, since: '' })),
  }));
  return { speakers, verdict: mergeFindings(speakers, world.nodes[0].zone) };
}
