import { expect, test } from 'vitest';
import { controller, gateway, httpRoute, ingress, pod, PROBE, serviceOf, shop, sliceOf, workload } from './shop.ts';

const [WEB, FRONT, ROUTE] = ['shop/service/web', 'shop/ingress/front', 'shop/httproute/x'];
const web = () => workload('shop', 'web', '10.1.0.1', { annotations: PROBE });
const front = (more?) => ingress('shop', 'front', [['shop.example', '/', 'web']], more);
const refused = (words) => (found) => expect(found).toEqual({ ways: [], skipped: [expect.stringContaining(words)] });
const extra = (endpoint, more = {}) => sliceOf('shop', 'web', [endpoint], { managed: false, suffix: '2', ...more });
const VICTIM = pod('bank', 'db-a', '10.1.7.7');
const FOREIGN = 'not a pod of namespace shop';

function changed(object, change) {
  change(object);
  return object;
}

const many = Array.from({ length: 60 }, (_, index) => ({ address: `10.1.1.${index}`, pod: `web-${index}` }));

test.each([
  ["another namespace's pod", extra({ address: '10.1.7.7' }), FOREIGN],
  ['a forged targetRef and label', extra({ address: '10.1.7.7', pod: 'web-a' }, { managed: true }), FOREIGN],
  [
    'a targetRef into another namespace',
    changed(extra({ address: '10.1.7.7', pod: 'db-a' }), (one) => (one.endpoints[0].targetRef.namespace = 'bank')),
    FOREIGN,
  ],
  ['an endpoint that is not ready', extra({ address: '10.1.7.7', terminating: true }), FOREIGN],
  [
    'a second address',
    changed(extra({ address: '10.1.0.1', pod: 'web-a' }), (one) => one.endpoints[0].addresses.push('10.1.7.7')),
    FOREIGN,
  ],
  ['an impossible port', extra({ address: '10.1.7.7' }, { ports: [{ name: 'http', port: 70_000 }] }), FOREIGN],
  [
    'the address that a finished pod had',
    [pod('shop', 'job-a', '10.1.7.7', { phase: 'Succeeded' }), extra({ address: '10.1.7.7', pod: 'job-a' })],
    FOREIGN,
  ],
  [
    'one endpoint after sixty good ones',
    [
      many.map((one) => pod('shop', one.pod, one.address)),
      sliceOf('shop', 'web', [...many, { address: '10.1.7.7', pod: 'web-0' }]),
    ],
    FOREIGN,
  ],
  [
    'a pod on its node’s network',
    [pod('shop', 'web-h', '10.0.0.2', { hostNetwork: true }), extra({ address: '10.0.0.2', pod: 'web-h' })],
    "a node's address",
  ],
  ['a link-local address', extra({ address: '169.254.7.7' }), 'link-local'],
  ['a mapped loopback address', extra({ address: '::ffff:127.0.0.1' }), 'loopback'],
  ['a name', { ...extra({ address: 'db.bank.example' }), addressType: 'FQDN' }, 'is a name'],
  [
    'an ExternalName',
    serviceOf('shop', 'web', { annotations: PROBE, spec: { type: 'ExternalName', externalName: 'db.bank.example' } }),
    'ExternalName',
  ],
])('%s removes the way of a Service and of its Ingress', async (_, objects, words) => {
  const { api, ways, inspect, applications } = await shop([web(), controller(), front(), VICTIM]);
  await ways(FRONT, ({ ways }) => expect(ways).toHaveLength(1));
  api.put(objects);
  for (const subject of [WEB, FRONT])
    await ways(subject, (found) => {
      if (JSON.stringify(found.ways).includes('10.1.7.7')) expect.soft(found.ways).toEqual([]);
      refused(words)(found);
    });
  expect((await inspect(WEB, false))?.ways ?? []).toEqual([]);
  expect(applications.complaints()).toMatchObject([{ about: 'target' }, { about: 'target' }]);
});

test('a way is withdrawn while a new endpoint is being verified', async () => {
  const { api, ways, until, applications, named } = await shop(web());
  await ways(WEB);
  api.intercept = ({ resource }) => (resource === 'pods' ? 'hang' : undefined);
  api.put(extra({ address: '10.1.7.7' }));
  await until(() => expect(applications.waysOf(named(WEB))).toBeUndefined(), 1);
});

test('a hand-written endpoint is good for as long as its pod has the address', async () => {
  const own = pod('shop', 'own-a', '10.1.7.7');
  const { api, ways } = await shop([web(), own, extra({ address: '10.1.7.7' })]);
  expect((await ways(WEB)).ways[0].services[0].backends).toHaveLength(2);
  api.remove(own);
  api.put(VICTIM);
  await ways(WEB, refused(FOREIGN));
});

test('a pod that has gone before its endpoint is no complaint', async () => {
  const gone = extra({ address: '10.1.0.9', pod: 'web-z', terminating: true }, { managed: true });
  const { api, ways, pass, applications } = await shop([web(), gone]);
  await pass(5, () => {
    applications.follow(applications.all());
    expect(applications.complaints()).toEqual([]);
  });
  api.remove(gone);
  expect((await ways(WEB)).ways).toHaveLength(1);
});

test('without the right to read Pods, nothing is probed and a blind spot says so', async () => {
  const intercept = ({ resource, namespace }) => (resource === 'pods' && namespace === 'shop' ? 403 : undefined);
  const { ways, applications } = await shop(web(), { intercept });
  await ways(WEB, refused('may not read'));
  expect(applications.blindSpots()).toMatchObject([{ reason: 'forbidden' }]);
});

test('a Service of the settings may lead anywhere', async () => {
  const services = [{ namespace: 'shop', name: 'web', port: 80 }];
  const { ways } = await shop([web(), extra({ address: '10.1.7.7' })], { services });
  expect((await ways('shop/web:80')).ways[0].services[0].backends).toHaveLength(2);
});

const toBank = { namespace: 'bank', name: 'db', port: 80 };
const toWeb = { backendRefs: [{ name: 'web', port: 80 }] };

test.each([
  ['a backend', [{ backendRefs: [...toWeb.backendRefs, toBank] }]],
  ['a mirror', [{ ...toWeb, filters: [{ requestMirror: { backendRef: toBank } }] }]],
  ['a rule for a header', [toWeb, { matches: [{ headers: [{ name: 'user-agent' }] }], backendRefs: [toBank] }]],
])('%s in another namespace removes a route’s way', async (_, rules) => {
  const { ways } = await shop([web(), controller(), gateway('edge'), httpRoute('shop', 'x', rules)]);
  const found = await ways(ROUTE);
  expect(found.ways).toEqual([]);
  expect(found.skipped[0]).toContain('in another namespace');
});

test('a Gateway cannot choose another’s address', async () => {
  const own = gateway('shop', { addresses: [{ value: '192.0.2.10' }] });
  const { ways } = await shop([web(), controller(), own, httpRoute('shop', 'x', [toWeb], { parent: 'shop' })]);
  expect((await ways(ROUTE)).ways).toEqual([{ balancers: [], services: [expect.anything()] }]);
});

test.each([
  ['edge', true],
  ['shop', false],
])('a controller on the nodes’ network in namespace %s is allowed: %s', async (namespace, isAllowed) => {
  const { ways } = await shop([web(), controller(namespace, { hostNetwork: true }), front()]);
  const [way] = (await ways(FRONT)).ways;
  expect([way.controller !== undefined, way.balancers.length > 0]).toEqual([isAllowed, isAllowed]);
});

test('a link-local address in a status is no balancer', async () => {
  const { ways } = await shop([web(), front({ address: '169.254.7.7' })]);
  expect((await ways(FRONT)).ways[0].balancers).toEqual([]);
});

test.each([
  ['an older rule for the same path', 2020, ['shop.example', '/'], {}, 'nothing'],
  ['an older pattern', 2020, ['shop.example', '/(admin|api)'], {}, 'nothing'],
  ['a newer rule for the very path', 2025, ['shop.example', '/admin'], {}, 'backends'],
  ['a newer rule for the same path', 2025, ['shop.example', '/'], {}, 'request'],
  ['an older rule for another path', 2020, ['shop.example', '/blog'], {}, 'request'],
  ['an older wildcard', 2020, ['*.example', '/admin'], {}, 'request'],
  ['a rule of another controller', 2020, ['shop.example', '/'], { className: 'inner', address: '' }, 'request'],
])('%s in another namespace leaves the right part of the way', async (_, year, rule, more, left) => {
  const annotations = { ...PROBE, 'pathprobe.io/path': '/admin/reset' };
  const { api, ways, pass } = await shop([web(), controller(), front({ annotations })]);
  await ways(FRONT);
  api.put(ingress('bank', 'theirs', [[...rule, 'db']], { annotations: {}, year, ...more }));
  await pass(1);
  const [way] = (await ways(FRONT)).ways;
  expect(way ? (way.request ? 'request' : 'backends') : 'nothing').toBe(left);
});

test('a backend’s name cannot spoil the watch that all share', async () => {
  const odd = ingress('shop', 'front', [['shop.example', '/', 'a),b in (c']]);
  const { api, ways } = await shop([web(), controller(), odd]);
  expect((await ways(FRONT)).ways[0].services[0].problem).toBe('no_such_service');
  expect(api.requests.filter((one) => JSON.stringify(one).includes('b in'))).toEqual([]);
});
