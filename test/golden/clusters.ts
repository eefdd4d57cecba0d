// The clusters whose plans and routes are pinned. Nodes n0 to n2 are the control plane, unless it is managed.

const DUAL_STACK = ['ipv4', 'ipv6'];
const range = (count) => Array.from({ length: count }, (_, index) => index);

function inventoryOf(size, own, { zones = 2, families = ['ipv4'], ...fields } = {}) {
  const addresses = (net, index) =>
    families.map((family) => (family === 'ipv4' ? `10.${net}.0.${index}` : `fd00:${net}::${index + 1}`));
  const zoneOf = (index) => (zones > 1 ? `z${index % zones}` : '');
  const controlPlane = range(Math.min(size, 3)).map((index) => ({ name: `n${index}`, addresses: addresses(1, index) }));
  const state = { ready: true, terminating: false };
  return {
    node: `n${own}`,
    zone: zoneOf(own),
    nodeAddresses: addresses(1, own),
    nodeCount: size,
    agents: range(size).flatMap((index) =>
      ['host', 'pod'].map((variant) => ({
        node: `n${index}`,
        zone: zoneOf(index),
        variant,
        instance: `${variant}-${index}`,
        addresses: addresses(variant === 'host' ? 1 : 2, index),
        echoPort: 9474,
        httpPort: 9473,
        graceUntil: 0,
        since: 0,
        ...state,
      })),
    ),
    controlPlane,
    api: {
      vip: { address: addresses(3, 1)[0], port: 443 },
      endpoints: controlPlane.map(({ name, addresses }) => ({ node: name, address: addresses[0], port: 6443 })),
    },
    dns: {
      nameservers: [{ address: addresses(3, 10)[0], port: 53 }],
      clusterDomain: 'cluster.local',
      search: ['pathprobe.svc.cluster.local', 'svc.cluster.local', 'cluster.local', 'corp.test'],
      ndots: 5,
      replicas: range(Math.ceil(size / 2)).map((index) => ({
        pod: `dns-${index}`,
        node: `n${size - 1 - index}`,
        address: addresses(4, index)[0],
        port: 53,
        ...state,
      })),
    },
    ownService: { namespace: 'pathprobe', name: 'pathprobe', port: 9474, clusterIps: addresses(3, 7) },
    services: [],
    nodes: [{ name: `n${own}`, deleted: false, leaving: false, taints: [], kubeletPort: 10250 }],
    ...fields,
  };
}

const serviceOf = (name, number, backends) => ({
  namespace: 'shop',
  name,
  port: 8080,
  clusterIps: [`10.3.0.${number}`],
  listedAt: 1000,
  backends: range(backends).map((index) => ({
    address: `10.5.${number}.${index}`,
    port: 8443,
    node: `n${index % 4}`,
    pod: `${name}-${index}`,
  })),
});
const WEB = { ...serviceOf('web', 80, 5), nodePort: 30080 };
const LOCAL = { ...serviceOf('local', 81, 1), nodePort: 30081, internalLocal: true, externalLocal: true };
const CLUSTER_WIDE = {
  apiExtensions: [
    { ...serviceOf('hook', 82, 2), path: 'webhook', usedBy: ['validatingwebhookconfiguration/hook'] },
    { ...serviceOf('metrics', 83, 1), path: 'aggregated_api', usedBy: ['v1beta1.metrics.k8s.io'] },
  ],
  sandboxFailures: [],
  newService: { namespace: 'shop', name: 'new', address: '10.3.0.84', listedAt: 1000 },
  blindSpots: [],
};
const apiAt = (...addresses) => ({
  vip: { address: '10.3.0.1', port: 443 },
  endpoints: addresses.map((address) => ({ address, port: 6443 })),
});
const withDns = (inventory, change) => ({ ...inventory, dns: { ...inventory.dns, ...change(inventory.dns) } });
const LARGE = {
  nodeCount: 5000,
  zones: 3,
  services: [WEB],
  groups: { own: range(6).map((index) => `n${index}`), next: range(6).map((index) => `n${index + 6}`) },
};
const ONE_PEER = { peers: 1 };

/** With `routes`, the routes of that cluster's checks on the listed paths are pinned too. */
export const CLUSTERS = {
  worker: { inventory: inventoryOf(4, 3), routes: 'all' },
  'single-node': { inventory: inventoryOf(1, 0, { zones: 1 }), routes: ['service_vip', 'dns', 'node_ip'] },
  'control-plane': {
    inventory: inventoryOf(4, 0, { clusterWide: CLUSTER_WIDE }),
    hairpinApplies: true,
    routes: ['hairpin', 'api_endpoint', 'kubelet', 'webhook', 'aggregated_api', 'dns_fresh'],
  },
  'redirect-in-doubt': { inventory: inventoryOf(3, 1), settings: ONE_PEER, podMayMissRedirect: true },
  'api-tunnel': {
    inventory: inventoryOf(4, 0, { clusterWide: CLUSTER_WIDE }),
    settings: { ...ONE_PEER, hairpin: 'on' },
    apiTunnel: true,
    routes: ['kubelet'],
  },
  'dual-stack': {
    inventory: inventoryOf(2, 1, { families: DUAL_STACK }),
    families: DUAL_STACK,
    routes: ['pod', 'service', 'service_hairpin'],
  },
  'ipv6-only': { inventory: inventoryOf(2, 1, { families: ['ipv6'] }), families: ['ipv6'] },
  balancer: {
    inventory: inventoryOf(4, 0, { api: apiAt('192.0.2.50') }),
    settings: { ...ONE_PEER, apiLoadBalancer: { address: 'api.example.com', port: 6443 } },
    routes: ['service_vip', 'api_endpoint'],
  },
  'api-server-out-of-service': {
    inventory: inventoryOf(4, 3, { api: { ...apiAt(), endpoints: [{ node: 'n0', address: '10.1.0.0', port: 6443 }] } }),
    settings: ONE_PEER,
    routes: ['service_vip'],
  },
  managed: {
    inventory: inventoryOf(3, 1, {
      controlPlane: [],
      api: apiAt('192.0.2.11', '192.0.2.12'),
      clusterWide: CLUSTER_WIDE,
    }),
    settings: ONE_PEER,
    routes: ['service_vip', 'api_endpoint', 'kubelet'],
  },
  'node-local-dns': {
    inventory: withDns(inventoryOf(4, 3), ({ replicas: [first, second] }) => ({
      nameservers: [{ address: '169.254.20.10', port: 53 }],
      replicas: [first, { ...second, ready: false }],
    })),
    settings: ONE_PEER,
    routes: ['dns', 'dns_pair', 'dns_upstream'],
  },
  'nothing-discovered': {
    inventory: withDns(inventoryOf(1, 0, { agents: [], controlPlane: [], api: apiAt(), nodes: [] }), () => ({
      replicas: [],
    })),
    routes: 'all',
  },
  policies: {
    inventory: inventoryOf(4, 3, {
      services: [WEB],
      policy: {
        ingress: { policies: ['deny-in'], allowed: [] },
        egress: {
          policies: ['deny-out'],
          allowed: [{ parties: ['pod'], ports: [{ protocol: 'UDP', from: 53, to: 53 }] }],
        },
      },
    }),
    settings: ONE_PEER,
    settingsFile: 'settings.yaml',
  },
  'user-checks': {
    inventory: inventoryOf(4, 3, { services: [WEB, LOCAL] }),
    settings: ONE_PEER,
    settingsFile: 'settings.yaml',
    routes: ['custom', 'service', 'service_backend', 'node_port', 'dns'],
  },
  'switched-off': {
    inventory: inventoryOf(3, 0),
    settings: { ...ONE_PEER, hairpin: 'off', ownService: false, disable: ['mtu', 'idle', 'dns_pair'] },
    noIcmp: true,
  },
  '5000-nodes-worker': { inventory: inventoryOf(12, 5, LARGE), settingsFile: 'settings.yaml' },
  '5000-nodes-control-plane': { inventory: inventoryOf(12, 0, LARGE), settings: ONE_PEER },
  'further-checks': {
    inventory: inventoryOf(12, 5, { services: [WEB] }),
    settings: { peers: 3 },
    further: {
      watched: ['n8', 'n9'],
      sampled: ['n10', 'n11'],

      flow: { address: '10.1.0.8', sourcePort: 40_000 },
      expansions: {
        node_ip: [{ node: 'n8', address: '10.1.0.8' }],
        dns_endpoint: true,
        dns_upstream: 'each replica',
        idle: 90,
        service_backend: ['shop/web:8080'],
      },
    },
    mtuOverTcp: ['10.2.0.8'],
    routes: ['dns_upstream'],
  },
  'one-shot': {
    inventory: inventoryOf(4, 3, { services: [WEB], nodeCount: 5000 }),
    settings: ONE_PEER,
    settingsFile: 'settings.yaml',
    oneShot: true,
    mtuOverTcp: 'all',
  },
};
