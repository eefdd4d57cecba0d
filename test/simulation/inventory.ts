import { isWatcher } from './agents.ts';
import { API_VIP, BALANCER, DNS_VIP, OWN_VIPS, PORTS, SERVICE_VIP } from './world.ts';

export const USER_SERVICE = { namespace: 'shop', name: 'web', port: 8080 };
/** The endpoints in one EndpointSlice. */
const GROUP_SIZE = 100;
/** A watch that has gone silent takes a while to be noticed. */
const STALE_MS = 20_000;

function groupsOf(node, view, watcher) {
  const names = [...view.statuses.keys()];
  const count = Math.ceil(names.length / GROUP_SIZE);
  const group = (number) => names.slice(number * GROUP_SIZE, (number + 1) * GROUP_SIZE);
  const own = Math.floor(names.indexOf(node.name) / GROUP_SIZE);
  return {
    own: group(own),
    next: count > 1 ? group((own + 1) % count) : [],
    ...(watcher && { sureProbers: [watcher.name] }),
  };
}

function agentsIn(view, groups, questions) {
  if (!groups) return view.agents;
  const known = new Set([...groups.own, ...groups.next, ...questions.suspects]);
  return view.agents.filter(({ node }) => known.has(node));
}

const endpointOf = ({ addresses, node }, port) => ({ address: addresses[0], port, node: node?.name });

const hintsOf = ({ node }, policy) => ({
  ...(policy?.startsWith('Prefer') && { forZones: [node.zone] }),
  ...(policy === 'PreferSameNode' && { forNodes: [node.name] }),
});

const backendsOf = (places, port, policy) => ({
  backends: places.map((place) => ({ ...endpointOf(place, port), ...hintsOf(place, policy), pod: place.name })),
  ...(policy === 'Local' && { internalLocal: true }),
  listedAt: Date.now(),
});

function servicesOf(world, view) {
  if (!world.settings.services) return [];
  if (view.serviceIsMissing) return [{ ...USER_SERVICE, clusterIps: [], missing: true }];
  const nodePort = world.hasNodePort ? PORTS.nodePort : undefined;
  return [
    {
      ...USER_SERVICE,
      clusterIps: [SERVICE_VIP],
      nodePort,
      ...backendsOf(view.backends.user, USER_SERVICE.port, world.trafficPolicies.user),
    },
  ];
}

function targetPoliciesOf(world, { variant }) {
  const { namespace, name, port } = USER_SERVICE;
  const targets = [variant === 'host' && 'cluster DNS', world.settings.services && `${namespace}/${name}:${port}`];
  return targets.filter(Boolean).map((target) => {
    const { from = [], ...lockout } = world.lockouts[target] ?? {};
    const kinds = world.hasOtherKinds && target !== 'cluster DNS' && { hasOtherKinds: true };
    return { target, readAt: Date.now(), ...kinds, ...Object.fromEntries(from.map((one) => [one, lockout])) };
  });
}

function clusterWideOf(world, inventory, view, { variant }) {
  const watches = isWatcher(inventory, variant);
  const isBesideApi = variant === 'host' && inventory.controlPlane.some(({ name }) => name === inventory.node);
  if (!watches && !isBesideApi) return undefined;
  const extensions = isBesideApi || world.shape.managed ? view.extensions : [];
  return {
    apiExtensions: extensions.map(({ pods, ...extension }) => ({ ...extension, ...backendsOf(pods, 8443) })),
    sandboxFailures: watches ? view.sandboxFailures : [],
    newService: watches ? { namespace: 'shop', name: 'new', address: SERVICE_VIP, listedAt: Date.now() } : undefined,
    blindSpots: [],
  };
}

function inventoryOf(world, node, settings, questions) {
  const { view } = node;
  const nodeCount = world.shape.claimedNodes ?? view.statuses.size;
  const groups = nodeCount > settings.watchAllUpTo ? groupsOf(node, view, world.sureWatcher) : undefined;
  const statusOf = (name) => view.statuses.get(name) ?? { name, deleted: true, leaving: false, taints: [] };
  return {
    node: node.name,
    zone: node.zone,
    nodeAddresses: node.host.addresses,
    agents: agentsIn(view, groups, questions),
    groups,
    nodeCount,
    api: {
      vip: { address: API_VIP, port: 443 },
      endpoints: world.balanced
        ? [{ address: BALANCER, port: PORTS.api }]
        : view.backends.api.map((place) => endpointOf(place, PORTS.api)),
    },
    controlPlane: world.controlPlane.map(({ name, host }) => ({ name, addresses: host.addresses })),
    dns: {
      nameservers: [{ address: DNS_VIP, port: PORTS.dns }],
      clusterDomain: 'cluster.local',
      search: ['pathprobe.svc.cluster.local', 'svc.cluster.local', 'cluster.local', ...node.searchDomains],
      ndots: 5,
      ...(world.trafficPolicies.dns === 'Local' && {
        service: { namespace: 'kube-system', name: 'kube-dns', internalLocal: true },
      }),
      replicas: world.replicas.map((place) => ({
        ...endpointOf(place, PORTS.dns),
        ...hintsOf(place, world.trafficPolicies.dns),
        pod: place.name,
        ready: view.backends.dns.includes(place),
        terminating: false,
      })),
    },
    ownService: {
      namespace: 'pathprobe',
      name: 'pathprobe',
      port: PORTS.echo,
      clusterIps: OWN_VIPS.slice(0, world.families.length),
    },
    services: servicesOf(world, view),
    ...(view.serviceIsMissing && { unusableServices: [{ ...USER_SERVICE, reason: 'no_such_service', ports: [] }] }),
    nodes: [node.name, ...questions.suspects.filter((name) => name !== node.name).sort()].map(statusOf),
    policy: view.policy,
    targetPolicies: targetPoliciesOf(world, settings),
    untoleratingDaemonSets: questions.podNetwork ? ['kube-system/network-plugin'] : undefined,
  };
}

/** An agent's `InventorySource`. The control plane calls `refresh` whenever the node reaches the API. */
export function sourceFor(world, node, settings) {
  let questions = { suspects: [], podNetwork: false };
  let inventory, shownView, shownInterest;
  const refresh = () => {
    const wanted = `${questions.podNetwork} ${questions.suspects.toSorted()} ${[questions.failingServices, questions.failingTargets].flat().map((one) => one?.since)}`;
    if (node.view === shownView && wanted === shownInterest) return;
    [shownView, shownInterest] = [node.view, wanted];
    inventory = inventoryOf(world, node, settings, questions);
    inventory.clusterWide = clusterWideOf(world, inventory, node.view, settings);
  };
  refresh();
  return {
    refresh,
    current: () => inventory,
    freshness() {
      const ageMs = world.clock.now - node.heardAt;
      if (ageMs < STALE_MS) return { source: 'api', ageSeconds: 0, stale: false, problems: [] };
      return { source: 'api', ageSeconds: ageMs / 1000, stale: true, problems: ['The API does not answer.'] };
    },
    want(latest) {
      questions = latest;
    },
    // The probers that a simulated part has are known to all of it.
    readLastGroup: async () => node.view.agents.filter((agent) => agent.node === world.sureWatcher?.name),
    firstAttempt: Promise.resolve(),
    stop() {},
  };
}
