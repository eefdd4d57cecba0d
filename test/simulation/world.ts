// What exists in a simulated cluster. A place is somewhere that packets start or end: `{ node, net, addresses }`,
// where `net` is `host`, `pod` or `outside`.

export const API_VIP = '172.20.0.1';
export const DNS_VIP = '172.20.0.10';
export const OWN_VIPS = ['172.20.7.7', 'fd00:20::7'];
export const SERVICE_VIP = '172.20.9.9';
export const BALANCER = '192.0.2.50';
export const DATABASE = '192.0.2.99';
export const UPSTREAM = '192.0.2.53';
export const PORTS = {
  nodePort: 30080,
  api: 6443,
  redirect: 4443,
  dns: 53,
  http: 9473,
  echo: 9474,
  kubelet: 10250,
  etcd: 2380,
};
export const LONG_AGO = -30 * 86_400_000;
const noTraffic = () => ({ apiTls: 0, apiConnect: 0, dns: 0, service: 0, database: 0 });

export function addPlace(world, fields) {
  const place = { node: undefined, net: 'outside', program: undefined, name: undefined, agent: undefined, ...fields };
  for (const address of place.addresses) world.places.set(address, place);
  return place;
}

export function podAddresses(world, { index }, number) {
  const addresses = [`10.${100 + (index >> 8)}.${index & 255}.${number}`];
  if (world.shape.dualStack) addresses.push(`fd00:100:${index + 1}::${number}`);
  return addresses;
}

/** A pod with the node's next free address. `program` is what listens in it. */
export function addPod(world, node, program, name) {
  const addresses = podAddresses(world, node, 2 + (node.podsMade++ % 250));
  return addPlace(world, { node, net: 'pod', program, name, addresses, createdAt: world.clock.now || LONG_AGO });
}

export function addNode(world, zone, createdAt = LONG_AGO) {
  const index = world.nodesMade++;
  const addresses = [`10.10.${index >> 7}.${10 + (index & 127)}`];
  if (world.shape.dualStack) addresses.push(`fd00:10::${index + 1}`);
  const node = {
    // The letters move the node round the hash ring from one trial to the next.
    name: `n${index}-${world.random.between(36 ** 2, 36 ** 3 - 1).toString(36)}`,
    index,
    zone,
    createdAt,
    podsMade: 0,
    mtu: 1500,
    /** The agents' pods, by variant. */
    agents: {},
    /** Switched off. */
    off: false,
    /** Has a DNS cache that holds the nameserver's address. */
    cache: false,
    /** What its resolv.conf adds to its pods' search list. */
    searchDomains: [],
    /** Redirects port 4443 to the API server. */
    redirects: false,
    /** See kube-proxy.ts. */
    kubeProxy: undefined,
    /** A kubelet that has not reported `since` some time, or that `says` why it is not ready. */
    kubelet: undefined,
    // What the API says of it.
    ready: true,
    leaving: false,
    taints: [],
    networkProblem: undefined,
    // What it has heard from the API, and when.
    view: undefined,
    heardAt: 0,
  };
  node.host = addPlace(world, { node, net: 'host', addresses });
  world.nodes.push(node);
  return node;
}

function addServers(world) {
  const { nodes, managed } = world.shape;
  const places = managed
    ? ['192.0.2.11', '192.0.2.12'].map((address) => addPlace(world, { addresses: [address] }))
    : world.nodes.slice(0, nodes >= 4 ? 3 : 1).map(({ host }) => host);
  for (const place of places) place.program = 'api';
  world.servers = places.map((place) => ({ place, inService: true, working: true, workedAt: 0 }));
  world.controlPlane = places.flatMap(({ node }) => node ?? []);
  world.workers = world.nodes.filter((node) => !world.controlPlane.includes(node));
}

export function makeWorld(shape, random, clock) {
  const world = {
    shape,
    random,
    clock,
    families: shape.dualStack ? ['ipv4', 'ipv6'] : ['ipv4'],
    places: new Map(),
    nodes: [],
    nodesMade: 0,
    /** Settings that differ from the defaults. */
    settings: {},
    /** The agents serve metrics, which trials have no use for. */
    hasMetrics: false,
    /** The API is behind a balancer. */
    balanced: false,
    /** The pods behind the Service that the user named, if any. */
    backends: [],
    /** That Service has a NodePort. */
    hasNodePort: false,
    /** For `dns` and `user`: `PreferSameNode`, `PreferSameZone` or `Local`. */
    trafficPolicies: {},
    /** By target: `{ policies, since, from }`, where `from` lists the variants that its NetworkPolicies keep out. */
    lockouts: {},
    /** Of a large cluster: the node that watches whatever its hash, if it is among the simulated ones. */
    sureWatcher: undefined,
    /** The Services that the API servers call, each with its `pods`. */
    extensions: [],
    /** As the agents that watch the whole cluster would sum up the kubelets' Events. */
    sandboxFailures: [],
    /** The API servers reach the kubelets through a tunnel. */
    apiTunnel: false,
    /** The applications, if the cluster has any: see `workloads/`. */
    workloads: undefined,
    /** The faults in force. `faults/index.ts` lists what one may have. */
    faults: [],
    /** Nodes that a fault has a part for. Other faults and the churn leave them alone. */
    taken: new Set(),
    /** Nodes that are being removed on purpose. */
    removed: new Set(),
    /** Probes of the shared targets, by the kind of node that sent them. */
    traffic: { controlPlane: noTraffic(), workers: noTraffic() },
    probes: 0,
  };
  for (let index = 0; index < shape.nodes; index++) addNode(world, `zone-${'abcd'[index % shape.zones]}`);
  addServers(world);
  const hosts = random.shuffled(world.nodes);
  world.replicas = Array.from({ length: shape.replicas }, (_, index) =>
    addPod(world, hosts[index % hosts.length], 'dns', `dns-${index}`),
  );
  addPlace(world, { program: 'database', addresses: [DATABASE] });
  addPlace(world, { program: 'resolver', addresses: [UPSTREAM] });
  return world;
}
