import { isProberAmong } from './agents.ts';
import { CHURN, churnNodes } from './faults/healthy.ts';
import { canPair, FAULTS, KINDS } from './faults/index.ts';
import { DoesNotFit } from './faults/parts.ts';
import { SERVICE_KEY } from './faults/services.ts';
import { WORKLOAD_FAULTS } from './faults/workloads.ts';
import { drawShape } from './shape.ts';
import { addWorkloads } from './workloads/index.ts';
import { addNode, makeWorld } from './world.ts';

// From a trial's group to a cluster with its faults, ready to start.

const MOST_DRAWS = 500;
/** Enough that both faults leave healthy nodes, servers and replicas to compare with. */
const ROOM_FOR_TWO = { nodes: 6, replicas: 3, nodesInZone: 3 };
const SIMULATED_PROBERS = 6;
const LARGE_SIZES = [60, 120, 500, 250];

/** Kinds that any cluster can have, however large. */
const ANY_SIZE = Object.keys(FAULTS).filter((name) => {
  const { needs } = FAULTS[name];
  return !needs?.mostNodes && !needs?.set?.nodes;
});
/** Those that hit one node or pod. A thousand agents that all diagnose at once are too slow to simulate. */
const IN_ONE_PLACE = [
  'node-cut-off',
  'one-pod-route-missing',
  'forwarding-off',
  'mtu-black-hole',
  'lossy-node',
  'pods-cannot-reach-api',
  'api-vip-rule-missing',
];
/** Those that are seen at the API or DNS, where the budgets decide how often an agent may look. */
const ON_SHARED_TARGETS = ANY_SIZE.filter((name) => ['api', 'pod-api', 'dns', 'proxy'].includes(FAULTS[name].layer));
/** Those that leave the replacing of the agents to the trial, and are cheap enough to go on for that long. */
const OF_SHORT_TRIALS = Object.keys({ ...FAULTS, ...WORKLOAD_FAULTS }).filter((name) => {
  const { needs, share = 1, endsWithAgent } = KINDS[name];
  return share >= 1 && !needs?.set?.churn && !endsWithAgent;
});

function drawPair(random) {
  for (;;) {
    const names = [random.pick(Object.keys(FAULTS)), random.pick(Object.keys(FAULTS))];
    if (canPair(FAULTS[names[0]], FAULTS[names[1]])) return names;
  }
}

/** Groups other than a single kind. Each gives its kinds, and what more it needs. */
export const GROUPS = {
  pair: (random) => ({ names: drawPair(random), needs: ROOM_FOR_TWO }),
  large: (random, number) => ({
    names: [random.pick(IN_ONE_PLACE)],
    needs: { replicas: 3, set: { nodes: LARGE_SIZES[number % LARGE_SIZES.length], dualStack: false, churn: 'none' } },
    deadlineMs: 120_000,
  }),
  '5000-nodes': (random) => ({
    names: [random.pick(random.chance(0.75) ? ON_SHARED_TARGETS : ANY_SIZE)],
    needs: { replicas: 3, set: { nodes: random.between(12, 20), claimedNodes: 5000, churn: 'none' } },
    warmUpMs: 60_000,
    watchMs: 120_000,
    deadlineMs: 300_000,
  }),
  upgrade: (random) => ({ names: [random.pick(OF_SHORT_TRIALS)], needs: { set: { churn: 'none' } }, upgrades: true }),
  churn: (_random, number) => ({ names: ['churn'], needs: { set: { nodes: churnNodes(number) } } }),
};

function leavesContrast(world, kinds) {
  const isFree = ({ node }) => !world.taken.has(node);
  const free = world.nodes.length - world.taken.size;
  const servers = world.servers.filter(({ place }) => isFree(place)).length;
  const leastServers = kinds.some(({ needsApi }) => needsApi) ? world.servers.length >> 1 : 0;
  return free >= 3 && world.replicas.some(isFree) && servers > leastServers;
}

const hasFewProbers = ({ services, custom = [] }) => services || custom.some(({ nodes }) => nodes !== 'all');

/** By chance alone, a small part of thousands of nodes would hold none of the probers of the user's targets. */
function includeProbers(world) {
  for (const node of world.nodes.slice(-SIMULATED_PROBERS)) {
    let number = 0;
    while (!isProberAmong(world.shape.claimedNodes, `${node.name}-${number}`, [SERVICE_KEY, 'database'])) number++;
    Object.assign(node, { name: `${node.name}-${number}`, isProber: true });
  }
}

function stage(draw, random, clock) {
  const kinds = draw.names.map((name) => KINDS[name] ?? CHURN);
  const shape = drawShape(random, [...kinds.map(({ needs = {} }) => needs), draw.needs ?? {}]);
  const world = makeWorld(shape, random, clock);
  if (draw.withProbers) includeProbers(world);
  addWorkloads(world, kinds.find(({ workloads }) => workloads)?.workloads);
  const faults = kinds.map((kind) => kind.stage(world));
  if (shape.claimedNodes && !draw.withProbers && hasFewProbers(world.settings))
    return stage({ ...draw, withProbers: true }, random, clock);
  if (faults.length > 1 && !leavesContrast(world, kinds)) throw new DoesNotFit();

  const free = world.nodes.filter((node) => !world.taken.has(node));
  const home = faults[0].home ?? free.find(({ zone }) => zone === world.nodes[0].zone);
  if (!home) throw new DoesNotFit();
  const longest = (key, usual) => Math.max(usual, ...[draw, ...kinds].map((each) => each[key] ?? 0));
  const isHealthy = faults.every(({ expected }) => expected.length === 0);
  // Some trials go on until Kubernetes has reacted too, since that changes the evidence.
  const watchMs = longest('watchMs', !isHealthy && shape.nodes <= 12 && random.chance(0.1) ? 65_000 : 0);
  return {
    world,
    faults,
    home,
    names: draw.names,
    rolled: free.filter((node) => node !== home),
    spare: shape.churn === 'scale-down' ? addNode(world, home.zone) : undefined,
    warmUpMs: onceCalm(longest('warmUpMs', 12_000), faults) + random.between(0, 5000),
    watchMs,
    // The times are those of one fault, in a cluster whose budgets stretch nothing.
    withinMs: kinds.length === 1 && !shape.claimedNodes ? kinds[0].withinMs : undefined,
    steadyMs: longest('steadyMs', 10_000),
    deadlineMs: Math.max(watchMs, longest('deadlineMs', isHealthy ? 0 : 60_000)),
    upgrades: draw.upgrades,
    endsWithinMs: kinds[0].endsWithinMs,
    mends: kinds.every(({ lasting }) => !lasting) && shape.nodes <= 40 && random.chance(0.25),
  };
}

/** New agents probe fast at first, which would flatter the times. */
const onceCalm = (warmUpMs, faults) =>
  faults.some(({ fromStart }) => fromStart) ? warmUpMs : Math.max(warmUpMs, 45_000);

export function drawScenario(group, number, random, clock) {
  if (!GROUPS[group] && !KINDS[group]) throw new Error(`there is no kind of trial named ${group}`);
  for (let draws = 0; draws < MOST_DRAWS; draws++) {
    try {
      return stage(GROUPS[group]?.(random, number) ?? { names: [group] }, random, clock);
    } catch (error) {
      if (!(error instanceof DoesNotFit)) throw error;
    }
  }
  throw new Error(`no cluster fits ${group}`);
}
