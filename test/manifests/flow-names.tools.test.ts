// The reads that name a flow, against a real API server and with the rights that the chart gives.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { StatusError } from '../../src/discovery/api/errors.ts';
import { flowNamer } from '../../src/discovery/flow-names/index.ts';
import { slice } from '../support/fake-api-objects.ts';
import { flowTo, inventoryOfThree, workloadPod, workloadPolicy } from '../support/workload-objects.ts';
import { startApiServer } from './api-server.ts';
import { chartObjects } from './helm.ts';

const STATUSES = { BadRequest: 400, Forbidden: 403, NotFound: 404 };
const PODS = [
  workloadPod('front-0', 'n1', ['10.244.1.5']),
  workloadPod('web-0', 'n2', ['10.244.2.7']),
  workloadPod('stray-0', 'n3', ['10.244.2.9']),
];
let api;

function kubectl(args: string[], items: object[]) {
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  expect(api.run(['kubectl', ...args, '--validate=false', '-f', '-'], list)).toMatchObject({ status: 0 });
}

function grant(values = {}) {
  const isRights = ({ kind }) => kind.startsWith('ClusterRole');
  kubectl(['apply'], Object.values(chartObjects(values)).filter(isRights));
}

/** The server is in a network namespace of its own, which only kubectl enters. */
function asAgent(refused = /^$/) {
  async function get({ path, params = {} }) {
    if (refused.test(path)) throw new StatusError(404);
    const query = new URLSearchParams(Object.entries(params).filter(([, value]) => value !== undefined));
    const account = '--as=system:serviceaccount:pathprobe:pathprobe';
    const { status, stdout, stderr } = api.run(['kubectl', account, 'get', '--raw', `${path}?${query}`]);
    if (status !== 0) throw new StatusError(STATUSES[/\((\w+)\)/.exec(stderr)?.[1]] ?? 500);
    return JSON.parse(stdout);
  }
  const nameFlows = flowNamer({ client: { get }, inventory: inventoryOfThree, ownAddresses: () => [] });
  return async (...flow) => (await nameFlows([{ ...flowTo(...flow), notBefore: 0 }]))[0];
}

beforeAll(async () => {
  api = await startApiServer();
  const endpoints = [{ address: '10.244.2.7', pod: 'web-0', node: 'n2' }];
  kubectl(
    ['create'],
    [
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } },
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace: 'shop', name: 'default' } },
      ...PODS,
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { namespace: 'shop', name: 'web' },
        spec: { type: 'NodePort', clusterIP: '10.96.0.20', ports: [{ port: 80, nodePort: 30080 }] },
      },
      {
        apiVersion: 'discovery.k8s.io/v1',
        ...slice('shop', 'web-1', { service: 'web', ports: [{ port: 8080 }], endpoints }),
      },
      workloadPolicy('guard', 'web', {
        ingress: [
          {
            from: [{ namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'shop' } } }],
            ports: [{ port: 8080 }],
          },
        ],
      }),
    ],
  );
  kubectl(['replace', '--subresource=status'], PODS);
  grant();
}, 120_000);
afterAll(() => api?.stop());

test('pods, Services and policies are named', async () => {
  const ask = asAgent();
  expect(await ask('10.96.0.20:80', '10.244.2.7:8080')).toMatchObject({
    client: { name: 'front-0' },
    server: { name: 'web-0', ready: true },
    service: { name: 'web', backend: 'ready', usable: 1 },
    policy: { verdict: 'allowed', ingress: [{ name: 'shop/guard' }], hasOtherKinds: false },
  });
  expect((await ask('10.244.2.7:22')).policy.verdict).toBe('denied');
  expect((await ask('10.244.2.9:80')).server.name).toBe('stray-0');
  expect((await ask('192.0.2.1:30080')).service.via).toBe('node_port');
  expect((await ask('198.51.100.7:443')).server).toEqual({ kind: 'none', isInPodRange: false });
}, 60_000);

test.each([
  ['its IPAddress', /^\/api\/v1\/services$/],
  ['a selector', /ipaddresses/],
])(
  'a ClusterIP is found by %s alone',
  async (_, refused) => {
    expect((await asAgent(refused)('10.96.0.20:80')).service.name).toBe('web');
  },
  60_000,
);

test('with the right withdrawn, only the Service is named', async () => {
  grant({ rbac: { readWorkloads: false } });
  expect(await asAgent()('10.96.0.20:80', '10.244.2.7:8080')).toMatchObject({
    client: undefined,
    server: undefined,
    service: { name: 'web', backend: 'ready' },
    policy: undefined,
  });
}, 60_000);
