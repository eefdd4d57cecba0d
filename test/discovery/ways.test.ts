import { expect, test } from 'vitest';
import { StatusError } from '../../src/discovery/api/errors.ts';
import { buildWays, objectsFrom } from '../../src/discovery/applications/ways.ts';
import { requestsFor } from './harness.ts';
import { BALANCER, controller, gateway, httpRoute, ingress, namespace, pod, PROBE } from './shop.ts';
import { serviceOf, shop, sliceOf, workload } from './shop.ts';

const [WEB, FRONT] = ['shop/service/web', 'shop/ingress/front'];
const web = (more = {}) => workload('shop', 'web', '10.1.0.1', { annotations: PROBE, ...more });
const front = (rules = [['shop.example', '/', 'web']], more?) => ingress('shop', 'front', rules, more);
const withPath = (path) => ({ annotations: { ...PROBE, 'pathprobe.io/path': path } });
const addressesIn = ({ ways }) => ways[0].services[0].backends.map(({ address }) => address);

test('a Service has one way, with the balancers of its status alone', async () => {
  const balancers = [{ ip: '192.0.2.1' }, { ip: '192.0.2.2', ipMode: 'Proxy' }, { hostname: 'lb.example' }];
  const { ways } = await shop(web({ ...withPath('/up'), balancers, spec: { externalIPs: ['192.0.2.99'] } }));
  expect(await ways(WEB)).toMatchObject({
    skipped: [],
    ways: [
      {
        request: { host: 'web.shop.svc', path: '/up', tls: false, isStrict: true },
        balancers: [
          { address: '192.0.2.1', port: 80, isShortCircuited: true },
          { address: '192.0.2.2', isShortCircuited: false },
          { address: 'lb.example', isShortCircuited: false },
        ],
        services: [{ port: 80, clusterIps: ['10.96.0.10'], backends: [{ address: '10.1.0.1', port: 8080 }] }],
      },
    ],
  });
});

test('a rollout and a change of the Service are seen at once', async () => {
  const { api, ways, applications } = await shop(web());
  await ways(WEB);
  const began = performance.now();
  const [old, next] = [
    { address: '10.1.0.1', pod: 'web-a', terminating: true },
    { address: '10.1.0.2', pod: 'web-b' },
  ];
  api.remove(pod('shop', 'web-a'));
  api.put(pod('shop', 'web-b', '10.1.0.2'), sliceOf('shop', 'web', [old, next]));
  const after = await ways(WEB, (now) => expect(addressesIn(now)).toEqual(['10.1.0.2']));
  expect(after.ways[0].services[0]).toMatchObject({ notReady: 0, changedAt: expect.any(Number) });
  api.put(serviceOf('shop', 'web', { annotations: PROBE, spec: { internalTrafficPolicy: 'Local' } }));
  await ways(WEB, ({ ways }) => expect(ways[0].services[0].internalLocal).toBe(true));
  expect(performance.now() - began).toBeLessThan(2000);
  expect(applications.complaints()).toEqual([]);
});

test('an Ingress has a way for each host and backend, through the Service that has its address', async () => {
  const rules = [
    ['shop.example', '/', 'web'],
    ['shop.example', '/also', 'web'],
    ['plain.example', '/cart', 'cart'],
    ['*.example', '/', 'gone'],
    ['shop.example', '/v[0-9]+', 'cart', 81, 'ImplementationSpecific'],
  ];
  const impostor = serviceOf('aaa', 'impostor', {
    year: 2000,
    spec: { externalIPs: [BALANCER], loadBalancerIP: BALANCER },
  });
  const { ways } = await shop([
    [web(), workload('shop', 'cart', '10.1.0.2'), controller(), impostor],
    front(rules, { tls: ['shop.example'], ...withPath('/also/up') }),
  ]);
  expect(await ways(FRONT)).toMatchObject({
    ways: [
      {
        request: { host: 'shop.example', path: '/also/up', tls: true, isStrict: true },
        balancers: [{ address: BALANCER, port: 443, isShortCircuited: true }],
        controller: { namespace: 'edge', nodePort: 30443, healthCheckNodePort: 30999, backends: [{ port: 8443 }] },
        services: [{ name: 'web' }],
      },
      { request: { host: 'plain.example', path: '/cart', tls: false, isStrict: false }, controller: { port: 80 } },
      { balancers: [], services: [{ name: 'gone', problem: 'no_such_service' }] },
      { balancers: [], services: [{ name: 'cart', problem: 'no_such_port', ports: ['80 (http)'] }] },
    ],
    skipped: [expect.stringContaining('wildcard'), expect.stringContaining('pattern')],
  });
});

test('an action of the AWS controller is no missing Service', async () => {
  const object = front([
    ['shop.example', '/', 'web'],
    ['shop.example', '/old', 'redirect'],
  ]);
  object.spec.rules[1].http.paths[0].backend.service.port = { name: 'use-annotation' };
  const { ways } = await shop([web(), controller(), object]);
  expect((await ways(FRONT)).ways.flatMap(({ services }) => services.map(({ name }) => name))).toEqual(['web']);
});

test('at most four ways are followed, and a path outside the rules is a complaint', async () => {
  const rules = [...'abcdef'].map((host) => [`${host}.example`, '/shop', 'web']);
  const { ways, messages } = await shop([web(), controller(), front(rules, withPath('/shopping'))]);
  const found = await ways(FRONT);
  expect(found.ways.map(({ request }) => request.path)).toEqual(Array(4).fill('/shop'));
  expect(found.skipped).toEqual([expect.stringContaining('Only 4 of its 6')]);
  expect(messages()).toEqual([expect.stringContaining('falls under none')]);
});

test('a controller that gets its address later is found', async () => {
  const { api, ways } = await shop([web(), front()]);
  expect((await ways(FRONT)).ways[0]).toMatchObject({ balancers: [{ isShortCircuited: false }] });
  api.put(controller());
  await ways(FRONT, ({ ways }) => expect(ways[0].controller.name).toBe('nginx'));
});

test('a route goes through its Gateway, once that has accepted it', async () => {
  const backendRefs = [
    { name: 'web', port: 80 },
    { name: 'old', port: 80, weight: 0 },
  ];
  const route = (accepted) => httpRoute('shop', 'x', [{ backendRefs }], { accepted });
  const { api, ways } = await shop([web(), controller(), gateway('edge'), route('False')]);
  expect(await ways('shop/httproute/x')).toEqual({ ways: [], skipped: [expect.stringContaining('accepted')] });
  api.put(route('True'));
  await ways('shop/httproute/x', ({ ways }) =>
    expect(ways).toMatchObject([
      { request: { host: 'shop.example', tls: true }, controller: { port: 443 }, services: [{ name: 'web' }] },
    ]),
  );
});

test('an inspection tells a port that no pod has, pods that are gone, and the policies in the way', async () => {
  const policy = {
    kind: 'NetworkPolicy',
    metadata: { namespace: 'shop', name: 'typo' },
    spec: { podSelector: {}, policyTypes: ['Ingress'], ingress: [{ from: [{ podSelector: {} }] }] },
  };
  const { api, inspect } = await shop(
    [web(), controller(), front(), policy, namespace('edge'), namespace('pathprobe')],
    { podName: 'pathprobe-pod-n1' },
  );
  const hop = async (subject) => (await inspect(subject, true)).ways[0].services[0];
  expect(await hop(FRONT)).toMatchObject({ deniesProber: ['shop/typo'], deniesController: ['shop/typo'] });
  api.put({ ...policy, metadata: { namespace: 'edge', name: 'outside-only' } });
  expect((await inspect(FRONT, true)).ways[0].controller.deniesProber).toEqual(['edge/outside-only']);
  api.remove(policy);
  api.put(sliceOf('shop', 'web', [{ address: '10.1.0.1', pod: 'web-a' }], { ports: [] }));
  expect(await hop(WEB)).toMatchObject({ backends: [], notReady: 1, containerPorts: [{ name: 'web', port: 8080 }] });
  api.remove(pod('shop', 'web-a'));
  api.put(sliceOf('shop', 'web', []));
  expect((await hop(WEB)).hasNoPods).toBe(true);
  await api.down();
  expect(await inspect(WEB, false)).toBeUndefined();
});

test('an inspection tells whether the plugin has kinds of policy of its own', async () => {
  const { api, inspect } = await shop(web());
  const groupVersion = 'cilium.io/v2';
  const bodies = {
    apis: { groups: [{ name: 'cilium.io', versions: [{ groupVersion }] }] },
    [`apis/${groupVersion}`]: { resources: [{ kind: 'CiliumNetworkPolicy' }] },
  };
  api.intercept = ({ resource }) => bodies[resource] && { body: bodies[resource] };
  expect((await inspect(WEB, true)).ways[0].hasOtherKinds).toBe(true);
});

test("a way's neighbours are the routes of the same controller, watched or not", async () => {
  const other = (name, more) =>
    ingress('blog', name, [[`${name}.example`, '/', 'posts']], { annotations: {}, ...more });
  const others = [other('beside'), other('apart', { className: 'own', address: '192.0.2.77' })];
  const { ways, applications, named } = await shop([web(), controller(), front(), ...others]);
  const [way] = (await ways(FRONT)).ways;
  expect(applications.neighboursOf(named(FRONT), way)).toMatchObject([{ namespace: 'blog', name: 'beside' }]);
});

test('the ways outlast an outage', async () => {
  const { api, ways, pass, applications, named } = await shop([web(), controller(), front()]);
  const before = await ways(FRONT);
  await api.down();
  await pass(40, () => expect(applications.waysOf(named(FRONT))).toEqual(before));
  api.put(sliceOf('shop', 'web', []));
  await api.up();
  await ways(FRONT, (now) => expect(addressesIn(now)).toEqual([]));
});

test('400 followed applications cost one watch of slices, and no reads at rest', { timeout: 120_000 }, async () => {
  const names = Array.from({ length: 400 }, (_, index) => `s${index}`);
  const { api, ways, pass, until, applications } = await shop(
    names.map((name, at) => workload(`team${at % 10}`, name, `10.1.${at >> 8}.${at & 255}`, { annotations: PROBE })),
  );
  const began = performance.now();
  await ways('team0/service/s0');
  await until(() => expect(applications.all().filter((one) => applications.waysOf(one))).toHaveLength(400), 300);
  expect(performance.now() - began).toBeGreaterThan(15_000);
  expect(requestsFor(api, 'watch', 'endpointslices').filter((one) => !one.namespace)).toHaveLength(1);
  api.requests.length = 0;
  await pass(130);
  expect(api.requests.filter((one) => one.namespace?.startsWith('team'))).toEqual([]);
});

test('a caller with rights in one namespace still gets the way to its backends', async () => {
  const [service, , slice] = web();
  async function get({ path }) {
    if (!path.includes('/namespaces/shop/')) throw new StatusError(403);
    if (path.endsWith('/endpointslices')) return { metadata: { resourceVersion: '1' }, items: [slice] };
    return path.includes('/ingresses/') ? front() : service;
  }
  const objects = objectsFrom({ get }, new AbortController().signal);
  expect(await buildWays({ kind: 'Ingress', namespace: 'shop', name: 'front' }, objects)).toMatchObject({
    ways: [{ balancers: [{ address: BALANCER }], services: [{ backends: [{ address: '10.1.0.1' }] }] }],
    skipped: [expect.stringContaining('forbidden')],
  });
});
