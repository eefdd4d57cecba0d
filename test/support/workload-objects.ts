// Workloads' objects that a real API server accepts too. Nothing dials their addresses.
import type { Inventory } from '../../src/model/inventory.ts';

export const workloadPod = (name, node, addresses, { metadata = {}, spec = {}, status = {}, ports = [] } = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { namespace: 'shop', name, labels: { app: name.split('-')[0] }, ...metadata },
  spec: { nodeName: node, containers: [{ name: 'app', image: 'app', ports }], ...spec },
  status: {
    phase: 'Running',
    podIP: addresses[0],
    podIPs: addresses.map((ip) => ({ ip })),
    conditions: [{ type: 'Ready', status: 'True' }],
    ...status,
  },
});

/** `rules` has `ingress`, `egress` or both. */
export const workloadPolicy = (name, app, rules, metadata = {}) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { namespace: 'shop', name, ...metadata },
  spec: {
    podSelector: { matchLabels: { app } },
    policyTypes: [...(rules.ingress ? ['Ingress'] : []), ...(rules.egress ? ['Egress'] : [])],
    ...rules,
  },
});

/** As n1 knows it. Node N is 192.0.2.N, and its pods are in 10.244.N.0/24 and fd00:244:0:N::/64. */
export const inventoryOfThree = (more = {}) =>
  ({
    node: 'n1',
    zone: 'a',
    nodeAddresses: ['192.0.2.1'],
    nodeCount: 3,
    agents: [1, 2, 3].flatMap((n) => [
      { node: `n${n}`, variant: 'host', addresses: [`192.0.2.${n}`, `2001:db8::${n}`] },
      { node: `n${n}`, variant: 'pod', addresses: [`10.244.${n}.2`, `fd00:244:0:${n}::2`] },
    ]),
    controlPlane: [],
    api: { vip: { address: '10.96.0.1', port: 443 }, endpoints: [] },
    dns: { nameservers: [{ address: '10.96.0.10', port: 53 }], replicas: [] },
    ...more,
  }) as Inventory;

const endpoint = (text) => ({
  address: text.replace(/:\d+$/, '').replace(/[[\]]/g, ''),
  port: Number(text.split(':').at(-1)),
});

/** By default from the pod 10.244.1.5. */
export const flowTo = (destination, backend = undefined, more = {}) => ({
  protocol: 'tcp',
  client: '10.244.1.5',
  origin: 'pod',
  destination: endpoint(destination),
  backend: backend && endpoint(backend),
  notBefore: Date.now(),
  ...more,
});
