import { EPOCH } from './clock.ts';
import { canConnect } from './network.ts';
import { PORTS } from './world.ts';

// What Kubernetes knows, and when each node hears of it.

const TICK_MS = 1000;
const NOT_READY_MS = 45_000;
/** An API server that cannot renew its lease in etcd drops out of the `kubernetes` Service. */
const SERVER_LEASE_MS = 20_000;

const agentInfo = ({ node, variant, instance, place, ready, terminating }) => ({
  node: node.name,
  zone: node.zone,
  variant,
  instance,
  addresses: place.addresses,
  echoPort: PORTS.echo,
  httpPort: PORTS.http,
  ready: ready && node.ready && !terminating,
  terminating,
});

const statusOf = (node) => ({
  name: node.name,
  deleted: false,
  createdAt: new Date(EPOCH + node.createdAt).toISOString(),
  ready: node.ready && (!node.networkProblem || node.kubeletHasNetwork === true),
  ...(!node.ready && {
    notReady: { message: node.kubelet?.says ?? 'Kubelet stopped posting node status.', isSilent: !node.kubelet?.says },
  }),
  networkProblem: node.networkProblem,
  kubeletHasNetwork: node.kubeletHasNetwork,
  leaving: node.leaving,
  taints: node.taints,
  kubeletPort: PORTS.kubelet,
});

/** Call it after any change to what the API holds. Nodes hear of it within a second. */
export function publish(world) {
  const onReadyNode = ({ node }) => node.ready;
  world.published = {
    agents: world.nodes.flatMap(({ agents }) => [agents.host, agents.pod].filter(Boolean).map(agentInfo)),
    statuses: new Map(world.nodes.map((node) => [node.name, statusOf(node)])),
    policy: world.policy,
    serviceIsMissing: world.serviceIsMissing,
    extensions: world.extensions,
    sandboxFailures: world.sandboxFailures,
    backends: {
      api: world.servers.filter(({ inService }) => inService).map(({ place }) => place),
      dns: world.replicas.filter(onReadyNode),
      user: world.backends.filter(onReadyNode),
    },
  };
}

function hasQuorum(world, { place }) {
  if (!place.node) return true;
  const members = world.servers.filter((other) => canConnect(world, place, other.place.addresses[0], PORTS.etcd));
  return members.length > world.servers.length / 2;
}

function followServers(world) {
  const { clock, servers } = world;
  for (const server of servers) {
    server.working = !world.faults.some((fault) => fault.stopsServer === server.place) && hasQuorum(world, server);
    if (server.working) server.workedAt = clock.now;
  }
  // With no server at work, nothing is written.
  if (servers.some(({ working }) => working)) {
    for (const server of servers) {
      const inService = clock.now - server.workedAt < SERVER_LEASE_MS;
      if (inService === server.inService) continue;
      server.inService = inService;
      publish(world);
    }
  }
  clock.after(TICK_MS, () => followServers(world));
}

export function reachesApi(world, node) {
  if (node.off) return false;
  if (world.faults.length === 0) return true;
  return world.servers.some(
    ({ place, working }) => working && canConnect(world, node.host, place.addresses[0], PORTS.api),
  );
}

function followNode(world, node) {
  const { clock } = world;
  if (!world.published.statuses.has(node.name)) return;
  if (reachesApi(world, node)) {
    node.heardAt = clock.now;
    node.view = world.published;
    for (const agent of Object.values(node.agents)) agent?.source?.refresh();
  }
  const ready = !node.kubelet?.says && clock.now - (node.kubelet?.since ?? node.heardAt) < NOT_READY_MS;
  if (ready !== node.ready && world.servers.some(({ working }) => working)) {
    node.ready = ready;
    publish(world);
  }
  clock.after(TICK_MS, () => followNode(world, node));
}

export function registerNode(world, node) {
  node.view = world.published;
  node.heardAt = world.clock.now;
  world.clock.after(world.random.next() * TICK_MS, () => followNode(world, node));
}

export function startControlPlane(world) {
  publish(world);
  followServers(world);
  for (const node of world.nodes) registerNode(world, node);
}
