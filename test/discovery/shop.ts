import { assert, expect } from 'vitest';
import { service, slice } from '../support/fake-api-objects.ts';
import { cluster } from './harness.ts';

// Discovery dials none of these addresses.

export const PROBE = { 'pathprobe.io/probe': 'true' };
const MANAGED = { 'endpointslice.kubernetes.io/managed-by': 'endpointslice-controller.k8s.io' };

const metadataOf = (namespace, name, { annotations, year = 2024, labels }) => ({
  namespace,
  name,
  uid: `uid-${name}`,
  creationTimestamp: `${year}-01-01T00:00:00Z`,
  annotations,
  labels,
});

export const namespace = (name, annotations?) => ({
  kind: 'Namespace',
  metadata: { name, uid: `uid-${name}`, annotations, labels: { 'kubernetes.io/metadata.name': name } },
});

export function serviceOf(namespace, name, { spec = {}, balancers, ...more } = {}) {
  const ports = [{ name: 'http', port: 80, targetPort: 8080 }];
  const plain = service(namespace, name, ['10.96.0.10'], ports);
  return {
    ...plain,
    metadata: metadataOf(namespace, name, more),
    spec: { ...plain.spec, selector: { app: name }, ...spec },
    status: { loadBalancer: { ingress: balancers } },
  };
}

export const pod = (namespace, name, address, { app = name.split('-')[0], hostNetwork, phase = 'Running' } = {}) => ({
  kind: 'Pod',
  metadata: { namespace, name, labels: { app } },
  spec: { nodeName: 'n2', hostNetwork, containers: [{ ports: [{ name: 'web', containerPort: 8080 }] }] },
  status: { phase, podIP: address, podIPs: [{ ip: address }] },
});

export const sliceOf = (namespace, name, endpoints, { managed = true, suffix = '1', ports } = {}) =>
  slice(namespace, `${name}-${suffix}`, {
    service: name,
    labels: managed ? MANAGED : {},
    ports: ports ?? [{ name: 'http', port: 8080 }],
    endpoints,
  });

/** A Service with one ready pod. */
export const workload = (namespace, name, address, more = {}) => [
  serviceOf(namespace, name, more),
  pod(namespace, `${name}-a`, address, { app: name, hostNetwork: more.hostNetwork }),
  sliceOf(namespace, name, [{ address, pod: `${name}-a`, node: 'n2' }], { ports: more.slicePorts }),
];

export const BALANCER = '192.0.2.10';

export const controller = (namespace = 'edge', more = {}) =>
  workload(namespace, 'nginx', '10.1.9.1', {
    balancers: [{ ip: BALANCER }],
    slicePorts: [
      { name: 'http', port: 8080 },
      { name: 'https', port: 8443 },
    ],
    spec: {
      clusterIP: '10.96.0.80',
      clusterIPs: ['10.96.0.80'],
      externalTrafficPolicy: 'Local',
      healthCheckNodePort: 30999,
      ports: [
        { name: 'http', port: 80, nodePort: 30080 },
        { name: 'https', port: 443, nodePort: 30443 },
      ],
    },
    ...more,
  });

/** Each rule is `[host, path, service, port?, pathType?]`. */
export const ingress = (namespace, name, rules, { tls, address = BALANCER, className = 'nginx', ...more } = {}) => ({
  kind: 'Ingress',
  metadata: metadataOf(namespace, name, { annotations: PROBE, ...more }),
  spec: {
    ingressClassName: className,
    tls: tls && [{ hosts: tls }],
    rules: rules.map(([host, path, name, number = 80, pathType = 'Prefix']) => ({
      host,
      http: { paths: [{ path, pathType, backend: { service: { name, port: { number } } } }] },
    })),
  },
  status: { loadBalancer: { ingress: address ? [{ ip: address }] : [] } },
});

export const gateway = (namespace, { address = BALANCER, addresses } = {}) => ({
  kind: 'Gateway',
  metadata: { namespace, name: 'public' },
  spec: {
    addresses,
    listeners: [
      {
        name: 'https',
        port: 443,
        protocol: 'HTTPS',
        hostname: '*.example',
        allowedRoutes: { namespaces: { from: 'All' } },
      },
    ],
  },
  status: { addresses: [{ type: 'IPAddress', value: address }] },
});

export function httpRoute(namespace, name, rules, { parent = 'edge', accepted = 'True', ...more } = {}) {
  const parentRef = { namespace: parent, name: 'public' };
  return {
    kind: 'HTTPRoute',
    metadata: metadataOf(namespace, name, { annotations: PROBE, ...more }),
    spec: { parentRefs: [parentRef], hostnames: ['shop.example'], rules },
    status: { parents: [{ parentRef, conditions: [{ type: 'Accepted', status: accepted }] }] },
  };
}

/** A cluster with these objects, and a resident pod agent that follows all that it knows. */
export async function shop(objects, { intercept, nodes, ...settings } = {}) {
  const world = await cluster({ nodes });
  world.api.put(objects);
  world.api.intercept = intercept;
  const source = await world.started({ variant: 'pod', mayWatchCluster: true, ...settings });
  const { applications } = source;
  const named = (subject) =>
    applications.all().find((one) => one.subject === subject) ?? assert.fail(`${subject} is not watched`);
  return {
    ...world,
    source,
    applications,
    named,
    subjects: () => applications.all().map(({ subject }) => subject),
    messages: () => applications.complaints().map(({ message }) => message),
    /** Waits for ways that pass `check`. */
    ways: (subject, check = () => {}) =>
      world.until(() => {
        applications.follow(applications.all());
        const ways = applications.waysOf(named(subject));
        expect(ways).toBeDefined();
        check(ways);
        return ways;
      }),
    async inspect(subject, withReasons) {
      let result;
      await world.until(() => named(subject));
      void applications.inspect(named(subject), withReasons).then((ways) => (result = { ways }));
      return (await world.until(() => result ?? assert.fail('the inspection has not ended'))).ways;
    },
  };
}
