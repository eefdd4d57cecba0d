// What a real API server makes of the chart. It has no SCC admission and none of Autopilot's rules.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApiServer } from './api-server.ts';
import { AUTOPILOT, chartObjects, inRepo, OPENSHIFT } from './helm.ts';

let api;
beforeAll(async () => {
  api = await startApiServer();
}, 120_000);
afterAll(() => api?.stop());

const list = (items: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const dryRun = (items: object[]) => api.run(['kubectl', 'create', '--dry-run=server', '-f', '-'], list(items));
const ACCEPTED = { status: 0, stderr: '' };

/** With the service account, which a pod needs even in a dry run. */
function createNamespace(name: string, level: string) {
  const labels = { 'pod-security.kubernetes.io/enforce': level };
  const items = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'agents', namespace: name } },
  ];
  expect(api.run(['kubectl', 'create', '-f', '-'], list(items))).toMatchObject(ACCEPTED);
}

const render = (namespace: string, ...flags: string[]) =>
  chartObjects(
    {
      serviceAccount: { create: false, name: 'agents' },
      networkPolicy: { enabled: true },
      settings: { services: ['shop/cart:80'] },
    },
    `--namespace=${namespace}`,
    ...flags,
  );

/** Pod Security is enforced on pods, not on their DaemonSet. */
function podOf(objects, variant: string) {
  const { metadata, spec } = objects[`DaemonSet/pathprobe-${variant}`];
  const { name, namespace } = metadata;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...spec.template.metadata, name, namespace },
    spec: spec.template.spec,
  };
}

test('the Autopilot form is accepted under `restricted`, and the default form is not', () => {
  createNamespace('autopilot', 'restricted');
  const objects = render('autopilot', AUTOPILOT);
  expect(dryRun([...Object.values(objects), podOf(objects, 'pod')])).toMatchObject(ACCEPTED);
  expect(dryRun([podOf(render('autopilot'), 'pod')]).stderr).toContain('violates PodSecurity');
});

test("the OpenShift form is accepted under `restricted`, but for the host's network and ports", () => {
  createNamespace('shift', 'restricted');
  const objects = render('shift', OPENSHIFT);
  const builtIn = Object.values(objects).filter(({ kind }) => kind !== 'SecurityContextConstraints');
  // The host DaemonSet is accepted with a warning.
  expect(dryRun(builtIn)).toMatchObject({ status: 0 });
  expect(dryRun([podOf(objects, 'pod')])).toMatchObject(ACCEPTED);
  expect(dryRun([podOf(objects, 'host')]).stderr.trim()).toMatch(
    /"restricted:latest": host namespaces \(hostNetwork=true\), hostPort \([^()]*\)$/,
  );
});

test('helm recognises OpenShift by its API, and the agents get just the permissions they need', () => {
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'securitycontextconstraints.security.openshift.io' },
    spec: {
      group: 'security.openshift.io',
      scope: 'Cluster',
      names: { kind: 'SecurityContextConstraints', plural: 'securitycontextconstraints' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  };
  expect(api.run(['kubectl', 'create', '-f', '-'], list([definition]))).toMatchObject(ACCEPTED);
  api.run(['kubectl', 'wait', '--for=condition=Established', `crd/${definition.metadata.name}`]);
  createNamespace('pathprobe', 'privileged');
  const install = api.run(['helm', 'install', 'pathprobe', inRepo('manifests/chart'), '--namespace=pathprobe']);
  expect(install.stdout, install.stderr).toContain('On OpenShift');
  expect(api.run(['kubectl', 'get', 'securitycontextconstraints', 'pathprobe-host'])).toMatchObject(ACCEPTED);

  const agentMay = (request: string) =>
    api.run(['kubectl', 'auth', 'can-i', '--as=system:serviceaccount:pathprobe:pathprobe', ...request.split(' ')])
      .status === 0;
  const expected = {
    'list services --all-namespaces': true,
    'list networkpolicies -n pathprobe': true,
    'list networkpolicies -n default': true,
    'watch networkpolicies -n default': false,
    'create events -n default': true,
    'create events -n pathprobe': true,
    // An application's Events are on its own object.
    'create events -n kube-public': true,
    'delete events -n kube-public': false,
    'use securitycontextconstraints/pathprobe-host -n pathprobe': true,
    'use securitycontextconstraints/privileged -n pathprobe': false,
  };
  expect(Object.fromEntries(Object.keys(expected).map((request) => [request, agentMay(request)]))).toEqual(expected);
});

test("an agent may label its Service and evict itself, and may touch neither the Service's spec nor another pod", async () => {
  createNamespace('narrow', 'privileged');
  const objects = render('narrow');
  const pods = ['host', 'pod'].map((variant) => podOf(objects, variant));
  expect(api.run(['kubectl', 'create', '-f', '-'], list([...Object.values(objects), ...pods]))).toMatchObject(ACCEPTED);
  const kubectl = (...args: string[]) => api.run(['kubectl', '-n', 'narrow', ...args]);
  const token = kubectl('create', 'token', 'agents', '--bound-object-kind=Pod', '--bound-object-name=pathprobe-pod');
  const asAgent = `--token=${token.stdout.trim()}`;

  const labels = { 'service.kubernetes.io/service-proxy-name': 'none' };
  const body = JSON.stringify({ metadata: { labels }, spec: { externalIPs: ['192.0.2.9'] } });
  const headers = [
    `authorization: Bearer ${token.stdout.trim()}`,
    'content-type: application/strategic-merge-patch+json',
  ];
  // kubectl would first read the subresource, which the agent neither does nor may.
  const curl = [
    'curl',
    '-ks',
    '--noproxy',
    '*',
    '-X',
    'PATCH',
    '-d',
    body,
    ...headers.flatMap((header) => ['-H', header]),
  ];
  const patch = (what: string) =>
    JSON.parse(api.run([...curl, `https://127.0.0.1:6443/api/v1/namespaces/narrow/services/${what}`]).stdout);
  expect(patch('pathprobe/status').kind).toBe('Service');
  const { metadata, spec } = JSON.parse(kubectl('get', 'service', 'pathprobe', '-o', 'json').stdout);
  expect([metadata.labels, spec.externalIPs]).toEqual([expect.objectContaining(labels), undefined]);
  expect(patch('pathprobe').code).toBe(403);
  expect(patch('pathprobe-pod/status').code).toBe(403);

  const evict = (name: string, query: string, ...flags: string[]) =>
    api.run(
      ['kubectl', ...flags, 'create', '--raw', `/api/v1/namespaces/narrow/pods/${name}/eviction${query}`, '-f', '-'],
      JSON.stringify({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace: 'narrow', name } }),
    );
  await expect
    .poll(() => evict('pathprobe-host', '?dryRun=All', asAgent).stderr, { timeout: 20_000 })
    .toContain('may evict only itself');
  expect(evict('pathprobe-host', '')).toMatchObject(ACCEPTED);
  expect(evict('pathprobe-pod', '', asAgent)).toMatchObject(ACCEPTED);
});

test('the agents can make their own Lease, only one of them at a time, and no other Lease', () => {
  createNamespace('leases', 'privileged');
  const objects = Object.values(render('leases', '--set=settings.nodeCondition=true'));
  const roles = objects.filter(({ kind }) => kind.includes('Role'));
  expect(api.run(['kubectl', 'create', '-f', '-'], list(roles))).toMatchObject(ACCEPTED);
  const put = (name: string) => {
    const path = `/apis/coordination.k8s.io/v1/namespaces/leases/leases/${name}`;
    const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name } };
    const flags = ['--as=system:serviceaccount:leases:agents', '--validate=false', '--raw', path, '-f', '-'];
    return api.run(['kubectl', 'replace', ...flags], JSON.stringify(lease));
  };
  expect(put('another').stderr).toContain('Forbidden');
  expect(put('pathprobe-node-condition')).toMatchObject(ACCEPTED);
  expect(put('pathprobe-node-condition').stderr).toContain('resourceVersion');
});
