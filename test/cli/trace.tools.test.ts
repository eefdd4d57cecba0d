// The bundle and the real kubectl against a real API server, with its admission and RBAC, in a sealed namespace.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import { startApiServer } from '../manifests/api-server.ts';

const RESTRICTED = { allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: { drop: ['ALL'] } };
const AGENT_LABELS = { 'app.kubernetes.io/name': 'pathprobe', 'app.kubernetes.io/component': 'pod' };
const folder = mkdtempSync(join(tmpdir(), 'trace-'));
let server;

function kubectl(args, input = undefined) {
  const { status, stdout, stderr } = server.run(['kubectl', ...args], JSON.stringify(input));
  if (status !== 0) throw new Error(stderr);
  return stdout;
}
const apply = (...items) => kubectl(['apply', '-f', '-'], { apiVersion: 'v1', kind: 'List', items });
const object = (kind, path, rest = {}, labels = {}) => {
  const [name, namespace] = path.split('/').reverse();
  return { apiVersion: 'v1', kind, metadata: { namespace, name, labels }, ...rest };
};
const pod = (path, image, labels, securityContext = {}) =>
  object(
    'Pod',
    path,
    {
      spec: {
        nodeName: 'w1',
        securityContext: { seccompProfile: { type: 'RuntimeDefault' }, ...securityContext },
        containers: [{ name: 'app', image, securityContext: RESTRICTED, ports: [{ name: 'http', containerPort: 1 }] }],
      },
    },
    labels,
  );
const setRunning = (namespace, name, podIP) => {
  const patch = JSON.stringify({ status: { phase: 'Running', podIP } });
  kubectl(['-n', namespace, 'patch', 'pod', name, '--subresource=status', '--type=merge', '-p', patch]);
};

beforeAll(async () => {
  server = await startApiServer();
  server.run(['sh', '-c', 'ip address add 10.244.0.1/24 dev lo; ip address add 10.96.0.80/32 dev lo']);
  await vi.waitFor(
    () =>
      apply(
        object('Node', 'w1', { status: { addresses: [{ type: 'InternalIP', address: '127.0.0.1' }] } }),
        object('Namespace', 'shop', {}, { 'pod-security.kubernetes.io/enforce': 'restricted' }),
        object('Namespace', 'pathprobe'),
        object('ServiceAccount', 'shop/default'),
        object('ServiceAccount', 'pathprobe/default'),
        pod('shop/web', 'web:1', {}),
        pod('pathprobe/agent', 'agents:7', AGENT_LABELS),
        object('Service', 'shop/cart', { spec: { clusterIP: '10.96.0.80', ports: [{ port: 80, targetPort: 8080 }] } }),
        {
          ...object('EndpointSlice', 'shop/cart', {}, { 'kubernetes.io/service-name': 'cart' }),
          apiVersion: 'discovery.k8s.io/v1',
          addressType: 'IPv4',
          ports: [{ name: '', port: 8080 }],
          endpoints: [2, 3].map((n) => ({ addresses: [`10.244.0.${n}`], targetRef: { name: `cart-${n}` } })),
        },
      ),
    { timeout: 60_000, interval: 1000 },
  );
  setRunning('shop', 'web', '10.244.0.1');
  setRunning('pathprobe', 'agent', '10.244.0.9');
}, 200_000);

afterAll(async () => {
  await server?.stop();
  rmSync(folder, { recursive: true });
});

function trace(...args) {
  const certificate = JSON.stringify(selfSignedCertificate({ names: ['w1'] }));
  const kubelet = [process.execPath, 'test/cli/trace-kubelet.js', 'dist/pathprobe.cjs', certificate];
  const { stdout, stderr } = server.run([...kubelet, 'trace', ...args]);
  if (!stdout) throw new Error(stderr);
  return JSON.parse(stdout);
}
const containers = () =>
  JSON.parse(kubectl(['-n', 'shop', 'get', 'pod', 'web', '-o', 'json'])).spec.ephemeralContainers ?? [];

/** A kubeconfig for someone with these rights in the namespace shop, and no others. */
function userWith(name, rules) {
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1' };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name };
  apply(
    { ...object('Role', `shop/${name}`, { rules: rules.map((rule) => ({ apiGroups: [''], ...rule })) }), ...rbac },
    { ...object('RoleBinding', `shop/${name}`, { roleRef, subjects: [{ kind: 'User', name }] }), ...rbac },
  );
  const config = JSON.parse(kubectl(['config', 'view', '--raw', '-o', 'json']));
  config.users[0].user.as = name;
  writeFileSync(join(folder, name), JSON.stringify(config));
  return `--kubeconfig=${join(folder, name)}`;
}
const gets = (...resources) => ({ resources, verbs: ['get'] });
const DEBUGS = { resources: ['pods/ephemeralcontainers'], verbs: ['patch'] };

test("it adds a restricted container of the agents' image, and names the bad backend", () => {
  const { code, stdout, stderr } = trace('shop/web', 'http://10.96.0.80/');
  expect(stdout, stderr).toMatch(/FAILING +Backend cart-3 \(10\.244\.0\.3:8080\) of Service shop\/cart fails/);
  expect(code).toBe(1);
  const [added] = containers();
  expect(added).toMatchObject({ image: 'agents:7', securityContext: RESTRICTED });
  expect([added.command, added.args[0]]).toEqual([undefined, 'trace']);
});

test('the least rights are enough, and each that is missing is a line', () => {
  const user = userWith('least', [gets('pods', 'pods/log'), DEBUGS]);
  expect(trace('shop/web', '10.96.0.80:80', user)).toMatchObject({ code: 2, stderr: expect.stringMatching(/--image/) });
  const { code, stdout, stderr } = trace('shop/web', '10.96.0.80:80', user, '--image=agents:7', '--json');
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).notChecked).toContainEqual(expect.stringMatching(/you may not list services/));
});

test("the chart's role in one namespace is enough for a Deployment's pod and an Ingress", () => {
  const role = parseAllDocuments(readFileSync('manifests/pathprobe.yaml', 'utf8'))
    .map((one) => one.toJS())
    .find(({ metadata }) => metadata.name === 'pathprobe-trace');
  const user = userWith('team', role.rules);
  const labels = { app: 'web' };
  const { spec } = pod('shop/web', 'web:1', labels);
  const backend = { service: { name: 'cart', port: { number: 80 } } };
  const rules = [{ host: 'shop.example', http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }];
  apply(
    {
      ...object('Deployment', 'shop/web', {
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
      }),
      apiVersion: 'apps/v1',
    },
    { ...object('Ingress', 'shop/storefront', { spec: { rules } }), apiVersion: 'networking.k8s.io/v1' },
  );
  const setStatus = (what, status) =>
    kubectl(['-n', 'shop', 'patch', what, '--subresource=status', '--type=merge', '-p', JSON.stringify({ status })]);
  kubectl(['-n', 'shop', 'label', 'pod/web', 'app=web']);
  setStatus('pod/web', { conditions: [{ type: 'Ready', status: 'True' }] });
  setStatus('ingress/storefront', { loadBalancer: { ingress: [{ ip: '10.96.0.80' }] } });

  const { stdout, stderr } = trace('-n', 'shop', 'deploy/web', 'ingress/storefront', user, '--image=agents:7');
  expect(stderr).toMatch(/^Chose the pod web of Deployment shop\/web/);
  expect(stdout, stderr).toMatch(/\ncontroller +10\.244\.0\.3:8080 +FAILED/);
  expect(stdout).toMatch(/NOT CHECKED[^]*The active findings: you may not/);

  kubectl([user, 'config', 'set-context', '--current', '--namespace=shop']);
  expect(trace('pod/web', 'ing/gone', user)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Ingress shop\/gone does not/),
  });
  expect(trace('ing/storefront', user)).toMatchObject({ stdout: expect.stringMatching(/give a POD/) });
  expect(trace('-n', 'pathprobe', 'agent', 'svc/cart', user).stderr).toMatch(/You need the role pathprobe-trace/);
});

test('no container is added where it would be of no use', () => {
  const before = containers().length;
  const as = (name, rules) => trace('shop/web', '10.96.0.80:80', '--image=agents:7', userWith(name, rules));
  expect(as('blind', [gets('pods'), DEBUGS]).stderr).toMatch(/you may not get pods\/log in shop/);
  expect(as('reader', [gets('pods', 'pods/log')]).stderr).toMatch(/you may not patch pods\/ephemeralcontainers/);
  expect(trace('shop/web', 'svc/crat')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Service shop\/crat does not exist/),
  });
  expect(trace('shop/wbe', 'svc/cart')).toMatchObject({ code: 2, stderr: expect.stringMatching(/no pod wbe/) });
  expect(containers().length).toBe(before);
});

test('an image that cannot be pulled is said at once', () => {
  expect(trace('shop/web', 'svc/cart', '--image=missing:1')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/cannot start \(ErrImagePull: not found\).*--image/),
  });
});

test('no container is added to a pod that lacks the memory or the pull secret, unless it is forced', () => {
  const replace = (namespace, name, json, address) => {
    kubectl(['-n', namespace, 'delete', 'pod', name, '--force']);
    apply(json);
    setRunning(namespace, name, address);
  };
  const small = pod('shop/web', 'web:1', {});
  small.spec.containers[0].resources = { limits: { memory: '48Mi' } };
  replace('shop', 'web', small, '10.244.0.1');
  expect(trace('shop/web', '10.244.0.2:8080')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/memory limit of 48 MiB.*--force/),
  });
  expect(containers()).toEqual([]);
  expect(trace('shop/web', '10.244.0.2:8080', '--force').code).toBe(0);

  const agent = pod('pathprobe/agent', 'agents:7', AGENT_LABELS);
  replace(
    'pathprobe',
    'agent',
    { ...agent, spec: { ...agent.spec, imagePullSecrets: [{ name: 'ours' }] } },
    '10.244.0.9',
  );
  replace('shop', 'web', pod('shop/web', 'web:1', {}), '10.244.0.1');
  const status = JSON.stringify({ status: { nodeInfo: { kubeletVersion: 'v1.35.0' } } });
  kubectl(['patch', 'node', 'w1', '--subresource=status', '--type=merge', '-p', status]);
  expect(trace('shop/web', '10.244.0.2:8080')).toMatchObject({ code: 2, stderr: expect.stringMatching(/secret ours/) });
  expect(containers()).toEqual([]);
  replace('pathprobe', 'agent', agent, '10.244.0.9');
});

test('in a pod that runs as root, the container does not', () => {
  kubectl(['label', 'namespace', 'shop', 'pod-security.kubernetes.io/enforce-']);
  kubectl(['-n', 'shop', 'delete', 'pod', 'web', '--force']);
  apply(pod('shop/web', 'web:1', {}, { runAsUser: 0 }));
  setRunning('shop', 'web', '10.244.0.1');
  const { code, stderr } = trace('shop/web', '10.244.0.2:8080');
  expect(code, stderr).toBe(0);
  expect(containers()[0].securityContext).toMatchObject({ ...RESTRICTED, runAsUser: 65532 });
});
