// The chart's roles for teams, with the bundle and the real kubectl, against a real API server's RBAC and proxies.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import { startApiServer } from '../manifests/api-server.ts';
import { chartObjects } from '../manifests/helm.ts';

const AGENT = '10.244.0.9';
const folder = mkdtempSync(join(tmpdir(), 'teams-'));
let server, agentPid;

function kubectl(words, input = undefined) {
  const { status, stdout, stderr } = server.run(['kubectl', ...words.split(' ')], JSON.stringify(input));
  if (status !== 0) throw new Error(stderr);
  return stdout;
}
const apply = (...items) => kubectl('apply -f -', { apiVersion: 'v1', kind: 'List', items });

function runPod(metadata, spec, podIP) {
  apply({ apiVersion: 'v1', kind: 'Pod', metadata, spec: { ...spec, nodeName: 'w1' } });
  const status = JSON.stringify({ status: { phase: 'Running', podIP } });
  kubectl(`-n ${metadata.namespace} patch pod ${metadata.name} --subresource=status --type=merge -p ${status}`);
}

/** There are no controllers, so this also does their work for one pod agent. */
function install(namespace, name) {
  kubectl(`create namespace ${namespace}`);
  const objects = chartObjects({ name }, `--namespace=${namespace}`, '--skip-tests');
  apply(...Object.values(objects));
  const { metadata, spec } = JSON.parse(kubectl(`-n ${namespace} get daemonset ${name}-pod -o json`));
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: metadata.name, uid: metadata.uid }];
  runPod({ ...spec.template.metadata, namespace, name: 'agent', ownerReferences }, spec.template.spec, AGENT);
  const targetRef = { kind: 'Pod', namespace, name: 'agent' };
  const ports = [{ name: 'http', port: 9473 }];
  const own = { namespace, name: metadata.name, labels: { 'kubernetes.io/service-name': metadata.name } };
  apply(
    { apiVersion: 'v1', kind: 'Endpoints', metadata: own, subsets: [{ addresses: [{ ip: AGENT, targetRef }], ports }] },
    {
      apiVersion: 'discovery.k8s.io/v1',
      kind: 'EndpointSlice',
      metadata: own,
      addressType: 'IPv4',
      ports,
      endpoints: [{ addresses: [AGENT], conditions: { ready: true }, targetRef }],
    },
  );
}

/** The administrator, who acts as another user. */
function kubeconfigOf(user) {
  const config = JSON.parse(kubectl('config view --raw -o json'));
  if (user !== 'admin') config.users[0].user.as = user;
  writeFileSync(join(folder, user), JSON.stringify(config));
  return `--kubeconfig=${join(folder, user)}`;
}

function as(user, words) {
  const result = server.run([process.execPath, 'dist/pathprobe.cjs', ...words.split(' '), kubeconfigOf(user)]);
  if (process.env.SHOW_OUTPUT) console.log(`${user}$ pathprobe ${words}\n${result.stdout}${result.stderr}`);
  return result;
}
const answer = (status, pattern) => ({ status, stdout: expect.stringMatching(pattern) });
const refusal = (pattern) => ({ status: 2, stdout: '', stderr: expect.stringMatching(pattern) });
const doAsTold = ({ stderr }) => kubectl(/binds with: kubectl (.*)/.exec(stderr)[1]);

beforeAll(async () => {
  server = await startApiServer();
  for (const address of ['10.244.0.1/24', '10.96.0.80/32']) server.run(['ip', 'address', 'add', address, 'dev', 'lo']);
  const start = `"$0" --import tsx test/cli/teams-agent.ts ${AGENT} key >/dev/null 2>&1 & echo $!`;
  agentPid = Number(server.run(['sh', '-c', start, process.execPath]).stdout);
  const status = { addresses: [{ type: 'InternalIP', address: '127.0.0.1' }] };
  apply({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'w1' }, status });
  for (const namespace of ['shop', 'bank', 'blog']) kubectl(`create namespace ${namespace}`);
  kubectl('-n shop create serviceaccount default');
  runPod({ namespace: 'shop', name: 'web' }, { containers: [{ name: 'app', image: 'web:1' }] }, '10.244.0.1');
  install('net', 'probe');
  const health = 'get --raw /api/v1/namespaces/net/services/probe-pod:http/proxy/healthz';
  await vi.waitFor(() => kubectl(health), { timeout: 100_000, interval: 1000 });
}, 300_000);

afterAll(async () => {
  if (agentPid) process.kill(agentPid);
  await server?.stop();
  rmSync(folder, { recursive: true });
});

test("it finds agents that are elsewhere, and their own namespace means the cluster's verdict", () => {
  for (const words of ['status', 'status -n net', 'status --agent-namespace net'])
    expect(as('admin', words)).toMatchObject(answer(1, /^FAILING +cluster of 5/));
  expect(as('admin', 'status -n bank')).toMatchObject(answer(1, /^FAILING +namespace bank/));
  expect(as('admin', 'status -n net --agent-namespace net')).toMatchObject(answer(2, /nothing in it is watched/));
  for (const command of ['status', 'history'])
    expect(as('admin', `${command} -n shpo`)).toMatchObject(refusal(/there is no namespace shpo/));
  expect(as('admin', 'status w1 -n shop')).toMatchObject(refusal(/give NODE or -n/));
});

test('who may list the agents and not ask them is told the role of that install', () => {
  kubectl('-n net create role list --verb=list --resource=pods');
  kubectl('-n net create rolebinding list --role=list --user=bob');
  const refused = as('bob', 'status -n shop --agent-namespace net');
  expect(refused).toMatchObject(refusal(/may not ask the agents.*--role=probe-view --user=bob/));
  doAsTold(refused);
  expect(as('bob', 'status -n shop --agent-namespace net').status).toBe(0);
});

test('the command in the error gives a team member status and history', () => {
  install('pathprobe', 'pathprobe');
  const refused = as('ann@example.com', 'status -n shop');
  expect(refused).toMatchObject(refusal(/You need the role pathprobe-view/));
  doAsTold(refused);

  const ann = (words) => as('ann@example.com', words);
  for (const words of ['status -nshop', 'status -n=shop', 'status --namespace=shop', '-n shop status'])
    expect(ann(words)).toMatchObject(answer(0, /^OK +namespace shop/));
  expect(JSON.parse(ann('status -n bank --json').stdout)).toMatchObject({ status: 'failing', findings: { length: 1 } });
  // She may not know that there is no such namespace.
  expect(ann('status -n shpo')).toMatchObject(answer(2, /^UNKNOWN.*nothing in it is watched/));
  expect(ann('status')).toMatchObject(answer(1, /^FAILING +cluster of 5/));
  expect(ann('status w1')).toMatchObject(answer(1, /^FAILING +node w1/));
  expect(ann('history -n shop --since 1h30m').stdout.match(/\w+\/service\/\w+(?=\n)/g)).toEqual(['shop/service/web']);
  expect(ann('record -o -').status).toBe(2);
});

test("a token goes through the Service too, and never to agents that may be a team's own", () => {
  writeFileSync(join(folder, 'token'), 'secret');
  const token = `--token-file=${join(folder, 'token')}`;
  expect(as('ann@example.com', `status w1 ${token}`)).toMatchObject(answer(1, /^FAILING +node w1/));
  expect(as('admin', `status -n net ${token}`)).toMatchObject(refusal(/Choose one with --agent-namespace/));
});

test('the view role gives nothing else', () => {
  const can = (right) =>
    server.run(['kubectl', 'auth', 'can-i', '-n', 'pathprobe', '--as=ann@example.com', ...right.split(' ')]).stdout;
  expect(can('get services/pathprobe-host:http --subresource=proxy')).toBe('yes\n');
  for (const right of [
    'get serviceaccounts/pathprobe',
    'get secrets',
    'get configmaps',
    ...['proxy', 'log'].map((part) => `get pods --subresource=${part}`),
    ...['exec', 'portforward'].map((part) => `create pods --subresource=${part}`),
    ...['pathprobe-host', 'pathprobe-host:echo'].map((name) => `get services/${name} --subresource=proxy`),
  ])
    expect(can(right), right).toBe('no\n');
});

test('with both roles a trace learns the image, and reads the findings', () => {
  doAsTold(as('ann@example.com', 'trace -n shop web 10.244.0.1:1'));
  const certificate = JSON.stringify(selfSignedCertificate({ names: ['w1'] }));
  const kubelet = [process.execPath, 'test/cli/trace-kubelet.js', 'dist/pathprobe.cjs', certificate];
  const args = ['trace', 'shop/web', '10.244.0.1:1', kubeconfigOf('ann@example.com')];
  const { stdout, stderr } = server.run([...kubelet, ...args]);
  if (process.env.SHOW_OUTPUT) console.log(stdout, stderr);
  const traced = JSON.parse(stdout);
  expect(traced.stdout).toMatch(/^FAILING/m);
  expect(traced.stdout).not.toMatch(/findings/i);
  expect(kubectl('-n shop get pod web -o jsonpath={.spec.ephemeralContainers[0].image}')).toContain('pathprobe');
  expect(as('ann@example.com', 'trace bank/api 10.244.0.1:1')).toMatchObject({ status: 2 });
});
