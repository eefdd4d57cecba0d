import { EPOCH } from '../clock.ts';
import { LONG_AGO, PORTS, UPSTREAM } from '../world.ts';
import { HABITS } from './habits.ts';
import {
  addOutsideServer,
  addService,
  deletePod,
  podsOf,
  replacePod,
  schedulable,
  startPod,
  updateEndpoints,
} from './objects.ts';
import { asWorkload, later, repeat } from './timers.ts';
import { call, NAMESERVER, visit } from './traffic.ts';

// Which clusters have applications, and the well-behaved ones that all of those have.

/** Of the trials that do not ask for workloads, this share of the smaller ones get them. */
const UNASKED = { share: 0.3, mostNodes: 9 };
const CLIENTS = { onEachNode: 2, everyMs: 600 };
const NODE_PORT = 30443;
const RESOLVER = { addresses: [UPSTREAM], port: PORTS.dns, protocol: 'udp' };

function drawWorkloads(random, fixed) {
  return {
    /** Of the handshakes, what the agents see. */
    share: random.pick([1, 1, 1, 1, 1, 0.25, 0.25, fixed ? 1 : 0]),
    readsPods: random.chance(0.85),
    /** How many of the bad habits its applications have. */
    habits: random.pick([0, 3]),
    reusesAddresses: random.chance(0.5),
    /** Else each pod has a route of its own, and the node's other pod addresses a blackhole route. */
    hasBridge: random.chance(0.5),
    ...fixed,
  };
}

/** A pod that calls the usual targets in turn. */
export function startFrontend(world, node, app = 'frontend') {
  const { shop, cart, outside, random } = world.workloads;
  const targets = [NAMESERVER, shop, outside[0], NAMESERVER, cart, outside[1], shop, outside[2]];
  const pod = startPod(world, app, node);
  let turn = random.between(0, targets.length);
  repeat(
    world,
    CLIENTS.everyMs,
    () => call(world, pod, targets[turn++ % targets.length]),
    () => !pod.isDeleted,
  );
  return pod;
}

function fillNode(world, node) {
  const present = podsOf(world, 'frontend').filter((pod) => pod.node === node).length;
  for (let count = present; count < CLIENTS.onEachNode; count++) startFrontend(world, node);
}

/** As the controllers do: they drain a node that leaves, give pods to one that has joined, and list the endpoints. */
function reconcile(world) {
  const { pods, services } = world.workloads;
  if (world.policy) world.workloads.agentPolicyAt ??= EPOCH + (world.clock.now > 2000 ? world.clock.now : LONG_AGO);
  if (!world.servers.some(({ working }) => working)) return;
  const served = new Set(services.values());
  for (const pod of pods.filter(({ node, terminating }) => node.leaving && !terminating)) {
    if ([...served].some(({ name }) => name === pod.app)) replacePod(world, pod);
    else deletePod(world, pod);
  }
  for (const node of schedulable(world)) if (node.agents.pod?.ready) fillNode(world, node);
  for (const service of served) updateEndpoints(world, service);
}

function startUsual(world) {
  const { workloads, random } = world;
  const spread = (count) => random.shuffled(world.nodes).slice(0, count);
  workloads.shop = addService(world, 'shop', spread(3), { isProbed: true, nodePort: NODE_PORT });
  workloads.cart = addService(world, 'cart', spread(2));
  workloads.outside = [443, 5432, 443].map((port) => addOutsideServer(world, { port, listensOn: port }));
  for (const node of world.nodes) fillNode(world, node);
  repeat(world, 1000, () => reconcile(world));
  repeat(world, 700, () => visit(world, random.pick(world.nodes), NODE_PORT, workloads.shop));
  repeat(world, 700, () => {
    const replica = random.pick(world.replicas);
    if (replica) call(world, replica, RESOLVER, { isIgnored: world.shape.airGapped });
  });
}

/** Sets the scenes of these habits, and gives what makes each go wrong within `withinMs`. */
export function takeUpHabits(world, names, withinMs) {
  const turns = asWorkload(world, () => names.map((name) => HABITS[name](world)));
  return () => turns.forEach((turn) => later(world, world.workloads.random.between(1, withinMs), turn));
}

/** With `fixed`, the cluster has workloads for certain, and these fields in their shape. */
export function addWorkloads(world, fixed) {
  const random = world.random.fork('workloads');
  const { nodes, claimedNodes } = world.shape;
  if (!fixed && (claimedNodes || nodes > UNASKED.mostNodes || !random.chance(UNASKED.share))) return;
  const shape = (world.shape.workloads = drawWorkloads(random, fixed));
  world.workloads = {
    shape,
    random,
    pods: [],
    /** By address. */
    services: new Map(),
    policies: [],
    proxyLagMs: () => 0,
    addressesMade: 0,
    deletions: 0,
  };
  asWorkload(world, () => startUsual(world));
  takeUpHabits(world, random.shuffled(Object.keys(HABITS)).slice(0, shape.habits), 60_000)();
}
