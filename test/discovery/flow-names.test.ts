import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ApiClient } from '../../src/discovery/api/client.ts';
import { Servers } from '../../src/discovery/api/servers.ts';
import { fileCredentials } from '../../src/discovery/credentials.ts';
import { RequestBudget } from '../../src/discovery/flow-names/budget.ts';
import { ExpiringCache } from '../../src/discovery/flow-names/cache.ts';
import { flowNamer } from '../../src/discovery/flow-names/index.ts';
import { KnownAddresses } from '../../src/discovery/flow-names/ranges.ts';
import { flowNamesSchema } from '../../src/model/flow-names.ts';
import { read } from '../../src/model/schema-parts.ts';
import { service, slice } from '../support/fake-api-objects.ts';
import { startFakeApi } from '../support/fake-api.ts';
import { flowTo, inventoryOfThree, workloadPod as pod, workloadPolicy as policy } from '../support/workload-objects.ts';

const [VIP, WEB] = ['10.96.0.20:80', '10.244.2.7:8080'];
const FROM_OUTSIDE = { origin: 'network', client: '203.0.113.9' };
const LARGE = { nodeCount: 5000, groups: { own: [], next: [] } };
const app = (name) => ({ podSelector: { matchLabels: { app: name } } });
const ipAddress = (name, namespace, parent) => ({
  kind: 'IPAddress',
  metadata: { name },
  spec: { parentRef: { namespace, name: parent } },
});

function web(spec = {}, more = {}) {
  const plain = service('shop', 'web', ['10.96.0.20', 'fd00:96::20'], [{ port: 80, nodePort: 30080 }]);
  return { ...plain, spec: { ...plain.spec, ...spec }, ...more };
}

function fakeClock(toFake = ['Date']) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

/** By default a server of 1.31, which selects by `spec.clusterIP` and has no IPAddresses. */
async function shop(objects = [], inventory = {}) {
  fakeClock();
  const api = await startFakeApi();
  const [caFile, tokenFile] = ['ca.crt', 'token'].map((name) => join(api.serviceAccountDir, name));
  const client = new ApiClient(new Servers(api.endpoint, () => []), fileCredentials({ caFile, tokenFile }));
  onTestFinished(() => api.stop());
  api.put(
    { kind: 'Namespace', metadata: { name: 'shop', labels: { team: 'shop' } } },
    pod('front-0', 'n1', ['10.244.1.5', 'fd00:244:0:1::5']),
    pod('web-0', 'n2', ['10.244.2.7', 'fd00:244:0:2::7']),
    pod('web-1', 'n3', ['10.244.3.7']),
    web(),
    slice('shop', 'web-4', {
      service: 'web',
      ports: [{ port: 8080 }],
      endpoints: [
        { address: '10.244.2.7', pod: 'web-0', node: 'n2' },
        { address: '10.244.3.7', pod: 'web-1', node: 'n3', ready: false },
      ],
    }),
    objects,
  );
  const nameFlows = flowNamer({ client, inventory: () => inventoryOfThree(inventory), ownAddresses: () => [] });
  async function askAll(questions) {
    vi.advanceTimersByTime(10_000);
    api.requests.length = 0;
    return nameFlows(questions.map((one) => ({ ...one, notBefore: Date.now() })));
  }
  const ask = async (...flow) => (await askAll([flowTo(...flow)]))[0];
  const searches = () => api.requests.filter(({ params }) => params.limit);
  const scans = () => api.requests.filter(({ params }) => /podIP|clusterIP/.test(params.fieldSelector));
  return { api, nameFlows, ask, askAll, searches, scans };
}

describe('Services', () => {
  test('a translated flow has all its names, in the form of the schema', async () => {
    const { ask, api } = await shop();
    const names = await ask(VIP, WEB);
    expect(names).toMatchObject({
      readAt: Date.now(),
      client: { kind: 'pod', namespace: 'shop', name: 'front-0', node: 'n1', ready: true, hasOtherWays: false },
      server: { kind: 'pod', name: 'web-0', node: 'n2' },
      service: { name: 'web', port: 80, via: 'cluster_ip', usable: 1, backend: 'ready', mayRefuse: false },
      policy: { verdict: 'allowed', egress: [], ingress: [], hasOtherKinds: false },
    });
    expect(read(flowNamesSchema, names)).toEqual(names);
    expect(api.requests.filter(({ params }) => params.resourceVersion !== '0')).toEqual([]);
  });

  test.each([
    ['10.244.3.7:8080', 'not_ready', { kind: 'pod' }],
    ['10.244.2.7:9090', 'absent', { kind: 'pod' }],
    ['10.244.2.99:8080', 'absent', { kind: 'none', isInPodRange: true }],
  ])('the backend %s is %s', async (backend, state, server) => {
    const { ask } = await shop();
    expect(await ask(VIP, backend)).toMatchObject({ service: { backend: state }, server });
  });

  test('its address has no server until it is translated, and another port or protocol has no Service', async () => {
    const { ask } = await shop();
    expect(await ask(VIP)).toMatchObject({ server: undefined, service: { usable: 1, backend: undefined } });
    const nothing = { server: undefined, service: undefined, policy: undefined };
    expect(await ask('10.96.0.20:81')).toMatchObject(nothing);
    expect(await ask(VIP, undefined, { protocol: 'udp' })).toMatchObject(nothing);
  });

  const balancer = (ipMode) => ({ status: { loadBalancer: { ingress: [{ ip: '198.51.100.1', ipMode }] } } });
  const LOCAL = { externalTrafficPolicy: 'Local' };
  test.each([
    ['a NodePort', web(), '192.0.2.1:30080', FROM_OUTSIDE, { via: 'node_port', port: 80, usable: 1 }],
    ["another node's NodePort", web(), '192.0.2.2:30080', {}, { via: 'node_port', usable: 0 }],
    ['a local NodePort', web(LOCAL), '192.0.2.1:30080', FROM_OUTSIDE, { usable: 0 }],
    ['a local balancer, from a pod', web(LOCAL, balancer()), '198.51.100.1:80', {}, { via: 'external', usable: 1 }],
    ['a balancer that proxies', web({}, balancer('Proxy')), '198.51.100.1:80', {}, { usable: 0 }],
    ['an external address', web({ externalIPs: ['198.51.100.2'] }), '198.51.100.2:80', {}, { via: 'external' }],
    [
      'source ranges',
      web({ loadBalancerSourceRanges: ['10.0.0.0/8'] }, balancer()),
      '198.51.100.1:80',
      {},
      { mayRefuse: true },
    ],
    ['a local ClusterIP', web({ internalTrafficPolicy: 'Local' }), VIP, {}, { usable: 0 }],
    ['the second family', web(), '[fd00:96::20]:80', {}, { via: 'cluster_ip', usable: 0 }],
  ])('%s', async (_, object, destination, more, expected) => {
    const { ask } = await shop([object]);
    expect((await ask(destination, undefined, more)).service).toMatchObject(expected);
  });

  test('IPAddresses spare every scan and search', async () => {
    const { ask, scans, searches } = await shop([
      ipAddress('10.96.0.1', 'default', 'kubernetes'),
      ipAddress('fd00:96::20', 'shop', 'web'),
    ]);
    expect((await ask('[fd00:96::20]:80')).service.name).toBe('web');
    expect([...scans(), ...searches()]).toEqual([]);
  });

  test('an old server is searched once for all questions, and what was found is only confirmed', async () => {
    const others = Array.from({ length: 300 }, (_, n) => service('a', `s${n}`, [`10.97.${n >> 8}.${n & 255}`], []));
    const { api, askAll, ask, scans, searches } = await shop(others);
    api.intercept = ({ params }) => /clusterIP/.test(params.fieldSelector) && 400;
    const questions = [flowTo(VIP), flowTo('192.0.2.1:30080'), flowTo('198.51.100.7:443')];
    const found = async () => (await askAll(questions)).map(({ service, server }) => service?.name ?? server);
    const expected = ['web', 'web', { kind: 'none', isInPodRange: false }];
    expect(await found()).toEqual(expected);
    expect(searches()).toHaveLength(2);
    expect(await found()).toEqual(expected);
    expect([...scans(), ...searches()]).toEqual([]);
    api.remove(web());
    expect((await ask(VIP)).service).toBeUndefined();
  });

  test('a NodePort that is opened after a miss is found once it is translated', async () => {
    const { api, ask } = await shop();
    expect((await ask('192.0.2.1:30081')).service).toBeUndefined();
    api.put(web({ ports: [{ port: 80, nodePort: 30081 }] }));
    expect((await ask('192.0.2.1:30081', WEB)).service.via).toBe('node_port');
  });
});

describe('owners', () => {
  const deleted = { metadata: { deletionTimestamp: '2024-01-01T00:00:00Z' } };
  test.each([
    ['a finished pod', [pod('job-0', 'n2', ['10.244.2.9'], { status: { phase: 'Succeeded' } })], { kind: 'none' }],
    [
      "a pod on its node's network",
      [pod('a-0', 'n9', ['10.244.2.9'], { spec: { hostNetwork: true } })],
      { kind: 'node', node: 'n9' },
    ],
    [
      'an ending pod and a live one',
      [pod('a-0', 'n2', ['10.244.2.9'], deleted), pod('b-0', 'n2', ['10.244.2.9'])],
      { name: 'b-0' },
    ],
    ["a pod in another node's block", [pod('a-0', 'n3', ['10.244.2.9'])], { name: 'a-0' }],
    [
      'a pod with a second network',
      [pod('a-0', 'n2', ['10.244.2.9'], { metadata: { annotations: { 'k8s.v1.cni.cncf.io/networks': 'x' } } })],
      { hasOtherWays: true },
    ],
  ])('the address of %s', async (_, objects, expected) => {
    const { ask } = await shop(objects);
    expect((await ask('10.244.2.9:80')).server).toMatchObject(expected);
  });

  test('a second address is found through its node', async () => {
    const { ask } = await shop();
    expect((await ask('[fd00:244:0:2::7]:80')).server.name).toBe('web-0');
    expect((await ask('[fd00:244:0:2::8]:80')).server).toEqual({ kind: 'none', isInPodRange: true });
  });

  test("the Nodes' ranges spare the scan for a departed pod", async () => {
    const node = (n) => ({
      kind: 'Node',
      metadata: { name: `n${n}` },
      spec: { podCIDRs: [`10.244.${n}.0/24`, `fd00:244:0:${n}::/64`] },
    });
    const { ask, api } = await shop([node(1), node(2)]);
    expect((await ask(VIP, '10.244.2.99:8080')).server).toEqual({ kind: 'none', isInPodRange: true });
    expect(api.requests.filter(({ params }) => /podIP/.test(params.fieldSelector))).toEqual([]);
  });

  test.each([
    ['a removed node', ['10.244.1.2', '10.244.2.2'], '10.244.77.3', true],
    ["a Service's address", ['10.244.1.2', '10.244.2.2'], '10.96.0.99', false],
    ['scattered blocks', ['10.130.7.2', '10.128.2.2'], '10.129.9.9', true],
    ["the nodes' own network", ['192.0.7.2', '192.0.9.2'], '192.0.200.1', false],
    ["a pod's subnet of that network", ['192.0.7.2', '192.0.9.2'], '192.0.9.77', true],
  ])("the pods' range, for %s", (_, pods, address, expected) => {
    const agents = pods.map((one) => ({ node: 'n2', variant: 'pod', addresses: [one] }));
    expect(new KnownAddresses(inventoryOfThree({ agents }), []).isInPodRange(address)).toBe(expected);
  });

  test('a host port has its pod, whose policies count before a translation shows', async () => {
    const gate = pod('gate-0', 'n1', ['10.244.1.8'], { ports: [{ containerPort: 80, hostPort: 8000 }] });
    const { api, ask } = await shop([gate]);
    const to = (backend) => ask('192.0.2.1:8000', backend, FROM_OUTSIDE);
    expect((await to('10.244.1.8:80')).hostPort).toMatchObject({ pod: { name: 'gate-0' }, isBackend: true });
    expect(await to('10.244.1.7:80')).toMatchObject({ hostPort: { isBackend: false }, server: { kind: 'none' } });
    expect(await to()).toMatchObject({ server: { kind: 'node' }, policy: { verdict: 'allowed' } });
    api.put(policy('guard', 'gate', { ingress: [{ from: [app('front')] }] }));
    expect((await to()).policy.verdict).toBe('denied');
    expect((await ask('192.0.2.2:8000')).hostPort).toBeUndefined();
  });
});

describe('policies', () => {
  const admitting = (...from) => policy('guard', 'web', { ingress: [{ from }] });
  const sendingTo = (...to) => policy('out', 'front', { egress: [{ to }] });
  const ANYWHERE = { ipBlock: { cidr: '0.0.0.0/0' } };
  const team = (name) => ({ namespaceSelector: { matchLabels: { team: name } } });
  test.each([
    ['its client', admitting(app('front')), [VIP, WEB], 'allowed'],
    ['another client', admitting(app('other')), [VIP, WEB], 'denied'],
    ['another client, with no backend seen', admitting(app('other')), [VIP], 'denied'],
    ['its namespace', admitting(team('shop')), [VIP, WEB], 'allowed'],
    ['another namespace', admitting(team('bank')), [VIP, WEB], 'denied'],
    ['a pod by a block', admitting(ANYWHERE), [VIP, WEB], undefined],
    ['an outside address by a block', sendingTo(ANYWHERE), ['198.51.100.7:443'], 'allowed'],
    ['no outside address', sendingTo(app('web')), ['198.51.100.7:443'], 'denied'],
    ['its client, which a NodePort masquerades', admitting(app('front')), ['192.0.2.1:30080', WEB], undefined],
    ['its client, which was masqueraded', admitting(app('front')), [VIP, WEB, { masqueraded: true }], undefined],
    ['everyone, through a NodePort', admitting(), ['192.0.2.1:30080', WEB, FROM_OUTSIDE], 'allowed'],
    ["everyone, behind another node's NodePort", admitting(), ['192.0.2.2:30080'], undefined],
    ['everyone, from a pod that is not known', admitting(), [VIP, WEB, { client: '10.244.1.99' }], undefined],
    [
      'nobody, from its own node',
      policy('guard', 'front', { ingress: [] }),
      ['10.244.1.5:80', undefined, { origin: 'node', client: '192.0.2.1' }],
      'allowed',
    ],
  ])('a policy that allows %s', async (_, object, flow, verdict) => {
    const { ask } = await shop([object]);
    expect((await ask(...flow)).policy?.verdict).toBe(verdict);
  });

  test('those that deny are named, the newest first', async () => {
    const written = (name, year) =>
      policy(name, 'front', { egress: [] }, { creationTimestamp: `${year}-01-01T00:00:00Z` });
    const { ask } = await shop([written('a', 2020), written('b', 2024), admitting(app('front'))]);
    expect((await ask(VIP, WEB)).policy).toMatchObject({
      egress: [{ name: 'shop/b', changedAt: Date.UTC(2024, 0) }, { name: 'shop/a' }],
      ingress: [],
    });
  });

  test.each(['169.254.20.10', '10.96.0.10'])('a DNS cache at %s is the node', async (address) => {
    const cache = pod('cache-0', 'n1', ['192.0.2.1'], {
      metadata: { labels: { 'k8s-app': 'node-local-dns' } },
      spec: { hostNetwork: true },
    });
    const { ask } = await shop([cache, sendingTo(app('dns'))], { dns: { nameservers: [{ address }], replicas: [] } });
    expect(await ask(`${address}:53`, undefined, { protocol: 'udp' })).toMatchObject({
      server: { kind: 'node', node: 'n1' },
      service: undefined,
      policy: { verdict: 'denied' },
    });
  });

  test.each([
    ['crd.projectcalico.org', 'GlobalNetworkPolicy', true],
    ['policy.networking.k8s.io', 'AdminNetworkPolicy', true],
    ['k8s.ovn.org', 'EgressFirewall', true],
    ['networking.gke.io', 'GCPBackendPolicy', false],
    ['networking.k8s.io', 'NetworkPolicy', false],
  ])('%s with %s has other kinds: %s', async (name, kind, expected) => {
    const { api, ask } = await shop();
    const groupVersion = `${name}/v1alpha1`;
    const bodies = {
      apis: { groups: [{ name, versions: [{ groupVersion }] }] },
      [`apis/${groupVersion}`]: { resources: [{ kind }] },
    };
    api.intercept = ({ resource }) => bodies[resource] && { body: bodies[resource] };
    expect((await ask(VIP, WEB)).policy.hasOtherKinds).toBe(expected);
  });

  test('policies that cannot be read allow nothing', async () => {
    const { api, ask } = await shop();
    api.intercept = ({ resource }) => resource === 'networkpolicies' && 403;
    expect(await ask(VIP, WEB)).toMatchObject({ server: { name: 'web-0' }, policy: undefined });
  });
});

describe('the load', () => {
  test('questions share their reads, which are repeated only for a later notBefore', async () => {
    const { api, askAll, ask, nameFlows } = await shop();
    await askAll(Array.from({ length: 24 }, () => flowTo(VIP, WEB)));
    const readAt = Date.now();
    expect(api.requests.length).toBeLessThanOrEqual(8);
    api.put(policy('guard', 'web', { ingress: [] }));
    vi.advanceTimersByTime(5000);
    const [old] = await nameFlows([flowTo(VIP, WEB, { notBefore: readAt })]);
    expect(old).toMatchObject({ readAt, policy: { verdict: 'allowed' } });
    expect((await ask(VIP, WEB)).policy.verdict).toBe('denied');
  });

  test('without the right, Services and nodes keep their names, and pods are not asked for again', async () => {
    const { api, ask } = await shop();
    api.intercept = ({ resource }) => ['pods', 'networkpolicies'].includes(resource) && 403;
    const expected = { client: undefined, server: undefined, policy: undefined, service: { backend: 'ready' } };
    expect(await ask(VIP, WEB)).toMatchObject(expected);
    expect(await ask(VIP, WEB)).toMatchObject(expected);
    expect(api.requests.map(({ resource }) => resource)).toEqual(['services', 'endpointslices']);
    expect((await ask('192.0.2.2:22')).server).toEqual({ kind: 'node', node: 'n2' });
    expect((await ask('198.51.100.7:443')).server).toEqual({ kind: 'none', isInPodRange: false });
    api.intercept = undefined;
    vi.advanceTimersByTime(300_000);
    expect((await ask(VIP, WEB)).client.name).toBe('front-0');
  });

  test('a failing API gives no answer, and is asked once', async () => {
    const { api, askAll } = await shop();
    api.intercept = () => 500;
    expect(await askAll([flowTo(VIP), flowTo(WEB), flowTo(VIP, WEB)])).toEqual([undefined, undefined, undefined]);
    expect(api.requests).toHaveLength(1);
  });

  test('at 5,000 nodes the questions take turns within the budget', async () => {
    const numbers = Array.from({ length: 24 }, (_, n) => n + 100);
    const { api, askAll } = await shop(
      [
        ipAddress('10.96.0.1', 'default', 'kubernetes'),
        numbers.map((n) => [
          service('shop', `s${n}`, [`10.96.1.${n}`], [{ port: 80 }]),
          ipAddress(`10.96.1.${n}`, 'shop', `s${n}`),
        ]),
      ],
      LARGE,
    );
    // Keeps the wait before each round short.
    const random = vi.spyOn(Math, 'random').mockReturnValue(0);
    onTestFinished(() => random.mockRestore());
    const named = new Set();
    let requests = 0;
    for (let round = 0; round < 60; round++) {
      const answers = await askAll(numbers.map((n) => flowTo(`10.96.1.${n}:80`)));
      for (const names of answers) if (names) named.add(names.service.name);
      requests += api.requests.length;
    }
    expect(named.size).toBe(24);
    expect(requests).toBeLessThan(20 + 600 / 5 + 10);
  });

  test('of 5,000 agents that want a scan of all Pods in the same moment, few make one', () => {
    const scans = Array.from({ length: 5000 }, () => new RequestBudget('podScan', () => 5000).take()).filter(Boolean);
    expect(scans.length).toBeGreaterThan(100);
    expect(scans.length).toBeLessThan(270);
  });

  test('the cache is bounded, and empties by itself', () => {
    fakeClock(['Date', 'setTimeout']);
    const cache = new ExpiringCache();
    cache.set('small', 1, 60_000);
    for (let n = 0; n < 10; n++) cache.set(`large ${n}`, n, 60_000, 400_000);
    cache.sweep();
    expect([cache.size, cache.get('small')]).toEqual([3, 1]);
    vi.advanceTimersByTime(90_000);
    expect([cache.size, vi.getTimerCount()]).toEqual([0, 0]);
  });
});
