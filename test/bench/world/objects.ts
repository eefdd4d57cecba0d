import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { ROOT } from '../../cluster/lab.ts';
import { API_ENDPOINTS, DNS_REPLICAS } from './addresses.ts';
import type { ApiServer, Json } from './api-server.ts';

/** Old enough that no node is in its grace. */
export const LONG_AGO = new Date(Date.now() - 86_400_000).toISOString().replace(/\.\d+/, '');

const MANIFEST = parseAllDocuments(readFileSync(join(ROOT, 'manifests/pathprobe.yaml'), 'utf8')).map(
  (document) => document.toJS() as Json,
);

/** An object of the shipped manifest. */
export const shipped = (kind: string, name: string): Json =>
  structuredClone(MANIFEST.find((object) => object?.kind === kind && object.metadata.name === name)!);

/** In MiB. */
export const memoryLimit = (): number =>
  parseInt(shipped('DaemonSet', 'pathprobe-host').spec.template.spec.containers[0].resources.limits.memory);

export const nodeObject = (name: string, address: string, zone: string, labels: Json = {}): Json => ({
  apiVersion: 'v1',
  kind: 'Node',
  spec: {},
  metadata: {
    name,
    uid: randomUUID(),
    creationTimestamp: LONG_AGO,
    labels: { 'kubernetes.io/hostname': name, 'topology.kubernetes.io/zone': zone, ...labels },
  },
  status: {
    addresses: [{ type: 'InternalIP', address }],
    daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
    conditions: [
      {
        type: 'Ready',
        status: 'True',
        reason: 'KubeletReady',
        lastHeartbeatTime: LONG_AGO,
        lastTransitionTime: LONG_AGO,
      },
    ],
  },
});

export const sliceObject = (
  namespace: string,
  service: string,
  labels: Json,
  ports: Json[],
  endpoints: Json[],
): Json => ({
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  addressType: 'IPv4',
  ports,
  endpoints,
  metadata: { namespace, generateName: `${service}-`, labels: { ...labels, 'kubernetes.io/service-name': service } },
});

/** What all installations share: three control-plane nodes, three DNS replicas, and the chart's rights. */
export async function createCommonObjects(api: ApiServer): Promise<void> {
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'pathprobe' } };
  await api.create({
    ...rbac,
    kind: 'ClusterRole',
    rules: [...shipped('ClusterRole', 'pathprobe').rules, ...shipped('Role', 'pathprobe').rules],
  });
  await api.create({
    ...rbac,
    kind: 'ClusterRoleBinding',
    roleRef: { kind: 'ClusterRole', name: 'pathprobe' },
    subjects: [{ kind: 'User', name: 'pathprobe' }],
  });
  await api.store(
    API_ENDPOINTS.map((address, index) =>
      nodeObject(`cp${index + 1}`, address, 'zone-a', { 'node-role.kubernetes.io/control-plane': '' }),
    ),
  );
  await api.create(
    sliceObject(
      'default',
      'kubernetes',
      {},
      [{ name: 'https', port: 443 }],
      API_ENDPOINTS.map((address) => ({ addresses: [address] })),
    ),
  );
  await api.create(
    sliceObject(
      'kube-system',
      'kube-dns',
      { 'k8s-app': 'kube-dns' },
      [
        { name: 'dns', port: 53, protocol: 'UDP' },
        { name: 'dns-tcp', port: 53 },
      ],
      DNS_REPLICAS.map((address, index) => ({
        addresses: [address],
        targetRef: { kind: 'Pod', name: `coredns-${index + 1}` },
      })),
    ),
  );
}
