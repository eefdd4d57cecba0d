import { createHash } from 'node:crypto';

// Builders of Kubernetes objects. Real agents probe the addresses in them, so give those only loopback addresses.

const CREATED = '2024-01-01T00:00:00Z';
const uidOf = (name) => createHash('md5').update(name).digest('hex');
const typeOf = (address) => (address.includes(':') ? 'IPv6' : 'IPv4');
const podNameOf = ({ pod, node, variant, name = 'pathprobe' }) => pod ?? `${name}-${variant}-${node}`;

export function node(
  name,
  {
    addresses = [],
    zone,
    labels = {},
    controlPlane = false,
    taints,
    unschedulable,
    conditions,
    createdAt = CREATED,
    deletedAt,
  } = {},
) {
  return {
    kind: 'Node',
    metadata: {
      name,
      creationTimestamp: createdAt,
      deletionTimestamp: deletedAt,
      labels: {
        ...(zone && { 'topology.kubernetes.io/zone': zone }),
        ...(controlPlane && { 'node-role.kubernetes.io/control-plane': '' }),
        ...labels,
      },
    },
    spec: { taints, unschedulable },
    status: {
      addresses: [
        ...addresses.map((address) => ({ type: 'InternalIP', address })),
        { type: 'Hostname', address: name },
      ],
      conditions: conditions ?? [{ type: 'Ready', status: 'True', reason: 'KubeletReady' }],
      daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
    },
  };
}

export function service(namespace, name, clusterIps, ports) {
  return {
    kind: 'Service',
    metadata: { namespace, name },
    spec: { clusterIP: clusterIps[0], clusterIPs: clusterIps, ports },
  };
}

/** Each endpoint is `{ address, pod?, node?, zone?, ready?, terminating? }`, all of one family. */
export function slice(namespace, name, { service, labels = {}, ports, endpoints }) {
  return {
    kind: 'EndpointSlice',
    metadata: { namespace, name, labels: { 'kubernetes.io/service-name': service, ...labels } },
    addressType: typeOf(endpoints[0]?.address ?? ''),
    ports,
    endpoints:
      endpoints.length === 0
        ? null
        : endpoints.map(({ address, pod, node, zone, terminating, ready = terminating ? false : undefined }) => ({
            addresses: [address],
            conditions: { ready, terminating },
            targetRef: pod && { kind: 'Pod', namespace, name: pod, uid: uidOf(pod) },
            nodeName: node,
            zone,
          })),
  };
}

export const apiSlice = (addresses, port) =>
  slice('default', 'kubernetes', {
    service: 'kubernetes',
    ports: [{ name: 'https', port, protocol: 'TCP' }],
    endpoints: addresses.map((address) => ({ address })),
  });

export const dnsSlice = (replicas, { port = 53, service = 'kube-dns' } = {}) =>
  slice('kube-system', `${service}-1`, {
    service,
    labels: { 'k8s-app': 'kube-dns' },
    ports: [
      { name: 'metrics', port: 9153, protocol: 'TCP' },
      { name: 'dns', port, protocol: 'UDP' },
      { name: 'dns-tcp', port, protocol: 'TCP' },
    ],
    endpoints: replicas,
  });

export function daemonSet(namespace, name, { nodes = 0, hostNetwork, tolerations } = {}) {
  return {
    kind: 'DaemonSet',
    metadata: { namespace, name },
    spec: { template: { spec: { hostNetwork, tolerations } } },
    status: { desiredNumberScheduled: nodes },
  };
}

/** An agent is `{ node, variant, addresses, pod?, zone?, ready?, terminating?, echoPort?, httpPort? }`. With no address it has no sandbox. */
export function agentPod(agent, { namespace = 'pathprobe', name = 'pathprobe' } = {}) {
  const {
    node,
    variant,
    addresses,
    terminating,
    ready = addresses.length > 0,
    echoPort = 9474,
    httpPort = 9473,
  } = agent;
  const condition = (type, holds) => ({ type, status: holds ? 'True' : 'False', lastTransitionTime: CREATED });
  return {
    kind: 'Pod',
    metadata: {
      namespace,
      name: podNameOf({ ...agent, name }),
      creationTimestamp: CREATED,
      deletionTimestamp: terminating ? CREATED : undefined,
      labels: { 'app.kubernetes.io/name': 'pathprobe', 'app.kubernetes.io/component': variant },
      ownerReferences: [{ kind: 'DaemonSet', name: `${name}-${variant}` }],
    },
    spec: {
      nodeName: node,
      containers: [
        {
          ports: [
            { name: 'echo', containerPort: echoPort },
            { name: 'http', containerPort: httpPort },
          ],
        },
      ],
    },
    status: {
      phase: addresses.length > 0 ? 'Running' : 'Pending',
      podIP: addresses[0],
      podIPs: addresses.map((ip) => ({ ip })),
      conditions: [condition('PodReadyToStartContainers', addresses.length > 0), condition('Ready', ready)],
    },
  };
}

/** As the controller cuts them: by variant, family and ports, and at most `perSlice` in each. Names sort in that order. */
export function agentSlices(agents, { namespace = 'pathprobe', name = 'pathprobe', perSlice = 100 } = {}) {
  const kinds = new Map();
  for (const agent of agents) {
    const { variant, echoPort = 9474, httpPort = 9473 } = agent;
    for (const address of agent.addresses) {
      const key = `${variant}-${typeOf(address).toLowerCase()}-${echoPort}`;
      const ports = [
        { name: 'echo', port: echoPort, protocol: 'TCP' },
        { name: 'http', port: httpPort, protocol: 'TCP' },
      ];
      if (!kinds.has(key)) kinds.set(key, { service: `${name}-${variant}`, ports, endpoints: [] });
      kinds.get(key).endpoints.push({ ...agent, address, pod: podNameOf({ ...agent, name }) });
    }
  }
  return [...kinds].flatMap(([key, { endpoints, ...rest }]) =>
    Array.from({ length: Math.ceil(endpoints.length / perSlice) }, (_, index) =>
      slice(namespace, `${name}-${key}-${String(index).padStart(3, '0')}`, {
        ...rest,
        endpoints: endpoints.slice(index * perSlice, (index + 1) * perSlice),
      }),
    ),
  );
}

/** All that the chart and the controllers make for these agents: DaemonSets, Pods and slices. */
export function installation(agents, options = {}) {
  const { namespace = 'pathprobe', name = 'pathprobe' } = options;
  const sets = [...new Set(agents.map(({ variant }) => variant))].map((variant) =>
    daemonSet(namespace, `${name}-${variant}`, { nodes: agents.filter((agent) => agent.variant === variant).length }),
  );
  return [...sets, ...agents.map((agent) => agentPod(agent, options)), ...agentSlices(agents, options)];
}
