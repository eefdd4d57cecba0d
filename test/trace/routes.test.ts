// An HTTPRoute can use any port, so real servers stand for the balancer, the controllers and the backends.
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { selfSignedCertificate } from '../../src/demo/certificate.ts';
import { readPlan } from '../../src/trace/walk-format.ts';
import { traceText } from '../../src/views/trace-text.ts';
import { blackHole, closedPort, listen } from '../support/listeners.ts';
import { pod, policy, traced } from './world.ts';

const DAY_MS = 86_400_000;
const ROUTE = 'httproute/storefront';
const rows = ({ steps }) => steps.map(({ kind, result }) => `${kind} ${result}`);

async function serve(address, { status = 200, certificate, port = 0, seen } = {}) {
  const answer = (request, response) => {
    seen?.add(request.headers.host + request.url);
    response.writeHead(status).end();
  };
  const server = certificate ? createTlsServer(certificate, answer) : createServer(answer);
  onTestFinished(() => server.closeAllConnections());
  return listen(server, address, port);
}

const slices = (service, endpoints) =>
  endpoints.map(({ address, port }, index) => ({
    metadata: { namespace: 'any', name: `${service}-${index}` },
    addressType: 'IPv4',
    ports: [{ name: 'http', port }],
    endpoints: [{ addresses: [address], nodeName: `w${index + 2}`, targetRef: { name: `${service}-${index}` } }],
  }));

const pods = (namespace, app, endpoints, ports = []) =>
  endpoints.map(({ address }, index) =>
    pod(namespace, `${app}-${index}`, { app }, address, { containers: [{ name: 'app', ports }] }),
  );

/** front/storefront, through the Gateway edge/public, to the Service front/shop. */
async function shop(given = {}) {
  const { certificate, seen, ipMode = 'Proxy' } = given;
  const clusterIp = await serve('127.0.1.2', { certificate });
  const { port } = clusterIp;
  if (given.balancer !== 'down') await serve('127.0.1.1', { port, certificate, seen, status: given.balancer });
  const controllers = given.controllers ?? [
    await serve('127.0.2.1', { certificate }),
    await serve('127.0.2.2', { certificate }),
  ];
  const backends = given.backends ?? [await serve('127.0.3.1'), await serve('127.0.3.2')];
  const [vip, nodePort] = [given.vip ?? (await serve('127.0.1.3')), await serve('127.0.4.2', { certificate })];
  const health = await serve('127.0.4.2', { status: given.health });
  const parentRef = { namespace: 'edge', name: 'public' };
  const route = {
    metadata: { namespace: 'front', name: 'storefront' },
    spec: {
      parentRefs: [parentRef],
      hostnames: ['shop.example'],
      rules: [{ backendRefs: [{ name: 'shop', port: vip.port }] }],
    },
    status: { parents: [{ parentRef, conditions: [{ type: 'Accepted', status: 'True' }] }] },
  };
  const listener = {
    name: 'web',
    port,
    protocol: certificate ? 'HTTPS' : 'HTTP',
    allowedRoutes: { namespaces: { from: 'All' } },
  };
  const controller = {
    metadata: { namespace: 'edge', name: 'proxy' },
    spec: {
      clusterIP: clusterIp.address,
      selector: { app: 'proxy' },
      externalTrafficPolicy: 'Local',
      healthCheckNodePort: health.port,
      ports: [{ name: 'http', port, nodePort: nodePort.port }],
    },
    status: { loadBalancer: { ingress: [{ ip: '127.0.1.1', ipMode }] } },
  };
  const named = [...pods('edge', 'proxy', controllers), ...pods('front', 'shop', backends, [{ containerPort: 8080 }])];
  const objects = {
    ...Object.fromEntries(named.map((one) => [`/namespaces/${one.metadata.namespace}/pods/${one.metadata.name}`, one])),
    '/httproutes': [route],
    '/namespaces/front/httproutes': [route],
    '/namespaces/front/httproutes/storefront': route,
    '/namespaces/edge/gateways/public': {
      metadata: parentRef,
      spec: { listeners: [listener] },
      status: { addresses: [{ value: '127.0.1.1' }] },
    },
    '/services': [controller],
    '/namespaces/edge/endpointslices': slices('proxy', controllers),
    '/namespaces/edge/pods': named.slice(0, controllers.length),
    '/nodes/w2': { metadata: { name: 'w2' }, status: { addresses: [{ type: 'InternalIP', address: '127.0.4.2' }] } },
    '/nodes/w3': { metadata: { name: 'w3' } },
    '/namespaces/front/services/shop': {
      metadata: { namespace: 'front', name: 'shop' },
      spec: { clusterIP: vip.address, selector: { app: 'shop' }, ports: [{ name: 'http', port: vip.port }] },
    },
    '/namespaces/front/endpointslices': slices('shop', backends),
    '/namespaces/front/pods': named.slice(controllers.length),
  };
  return { objects, port };
}

test('a healthy route has a row for each hop', async () => {
  const result = await traced(ROUTE, (await shop()).objects);
  expect(result).toMatchObject({
    ending: 'reached',
    summary: 'front/web-0 reaches shop.example through HTTPRoute front/storefront.',
    notChecked: [],
  });
  expect(rows(result).join()).toBe(
    'route ok,balancer ok,node_port ok,health_port ok,vip ok,controller ok,controller ok,vip ok,backend ok,backend ok',
  );
  expect(traceText(result)).toMatch(/\nhealth_port +127\.0\.4\.2:\d+ +ok /);
});

test.each([
  [
    'a controller pod',
    async () => ({ balancer: 502, controllers: [await serve('127.0.2.1'), closedPort('127.0.2.2')] }),
    'ingress_controller',
    /^Half of the requests to shop\.example fail, all of them through the controller pod proxy-1 on w3/,
  ],
  [
    'the balancer',
    () => ({ balancer: 'down' }),
    'load_balancer',
    /the balancer at 127\.0\.1\.1:\d+ fails \(connection refused\)/,
  ],
  [
    'a targetPort',
    () => ({ balancer: 502, backends: [closedPort('127.0.3.1')] }),
    'bad_backend',
    /has a wrong targetPort: .* port 4, and declare 8080/,
  ],
  ['an empty Service', () => ({ balancer: 503, backends: [] }), 'no_endpoints', /its selector app=shop matches no pod/],
  ['a health port, while requests pass', () => ({ health: 503 }), 'reached_in_part', /the health port \d+ on w2 fails/],
])('it names %s', async (_, fault, ending, words) => {
  const result = await traced(ROUTE, (await shop(await fault())).objects);
  expect(result).toMatchObject({ ending, summary: expect.stringMatching(words) });
});

test("it asks for the annotation's path, as the agents do", async () => {
  const seen = new Set();
  const { objects } = await shop({ seen });
  objects['/httproutes'][0].metadata.annotations = { 'pathprobe.io/path': '/healthz' };
  await traced(ROUTE, objects);
  expect([...seen]).toEqual(['shop.example/healthz']);
});

test('it reads the certificate', async () => {
  const ending = async (names, days) => {
    const [notBefore, notAfter] = [-87, days].map((offset) => new Date(Date.now() + offset * DAY_MS));
    const certificate = selfSignedCertificate({ names, notBefore, notAfter });
    const result = await traced(ROUTE, (await shop({ certificate })).objects);
    return [result.ending, rows(result).at(-1)];
  };
  expect(await ending(['shop.example'], 3)).toEqual(['certificate_expiring', 'tls ok']);
  expect(await ending(['other.example'], 90)).toEqual(['tls', 'tls failed']);
});

test('a host or a URL finds the route, whether or not the name resolves', async () => {
  const seen = new Set();
  const { objects, port } = await shop({ seen });
  const url = `http://shop.example:${port}/cart?id=1`;
  expect(await traced(url, objects)).toMatchObject({
    status: 'warning',
    summary: expect.stringMatching(/through HTTPRoute front\/storefront; the name shop\.example does not resolve from/),
  });
  expect([...seen]).toEqual(['shop.example/cart?id=1']);
  await traced(url, objects, { source: { label: 'other/web-0', namespace: 'other', inPod: true } });
  expect([...seen].at(-1), 'another namespace gets no query').toBe('shop.example/cart');
  const resolved = await traced('shop.example', objects, { records: { 'shop.example': ['127.0.1.1'] } });
  expect(resolved.ending).toBe('reached');
  expect(rows(resolved)).toEqual(expect.arrayContaining(['name ok', 'address ok', 'controller ok']));
  expect((await traced('shop.example:4', objects)).ending).toBe('name_not_found');
});

test('a broken route that the name does not lead to is a warning', async () => {
  const { objects, port } = await shop({ balancer: 'down' });
  await serve('127.0.5.1', { port });
  const result = await traced(`http://shop.example:${port}/`, objects, { records: { 'shop.example': ['127.0.5.1'] } });
  expect(result).toMatchObject({ status: 'warning', summary: expect.stringMatching(/no address of HTTPRoute/) });
});

test('a short-circuited address is not checked from a pod, and is all that a laptop asks', async () => {
  const { objects } = await shop({ ipMode: 'VIP' });
  const inside = await traced(ROUTE, objects);
  expect(inside).toMatchObject({ ending: 'reached', notChecked: [expect.stringMatching(/short-circuits/)] });
  expect(rows(inside)).not.toContain('balancer ok');
  const outside = await traced(ROUTE, objects, { source: { label: 'this machine', namespace: 'front', inPod: false } });
  expect(rows(outside)).toEqual(['route ok', 'balancer ok']);
  expect(outside.notChecked).toContainEqual(expect.stringMatching(/give a POD/));
});

test('rights in one namespace are enough, and what they hide is not blamed on the balancer', async () => {
  const { objects } = await shop({ balancer: 502 });
  const limited = { ...objects, '/httproutes': 'forbidden', '/ingresses': 'forbidden', '/services': 'forbidden' };
  const result = await traced('shop.example', limited);
  expect(result).toMatchObject({
    ending: 'http',
    summary: expect.stringMatching(/the controller behind it is not checked/),
    notChecked: [expect.stringMatching(/^The controller's pods .* you may not list services/)],
  });
  const blind = await traced(ROUTE, { ...limited, '/namespaces/edge/gateways/public': 'forbidden' });
  expect(blind).toMatchObject({
    ending: 'cannot_tell',
    notChecked: expect.arrayContaining([expect.stringMatching(/Gateway edge\/public/)]),
  });
});

test('policies that close the backends to the source are no fault, unless they close them to the controller', async () => {
  const closedTo = async (balancer, ingress) => {
    const controllers = [await serve('127.0.2.1', { status: balancer })];
    const vip = await blackHole();
    const { objects } = await shop({ balancer, controllers, vip, backends: [vip] });
    const policies = [
      policy('lock', { podSelector: { matchLabels: { app: 'shop' } }, policyTypes: ['Ingress'], ingress }),
    ];
    const labelled = { '/namespaces/front': { metadata: {} }, '/namespaces/edge': { metadata: {} } };
    return traced(
      ROUTE,
      { ...objects, ...labelled, '/namespaces/front/networkpolicies': policies },
      { timeoutMs: 600 },
    );
  };
  const fromProxy = [{ from: [{ namespaceSelector: {}, podSelector: { matchLabels: { app: 'proxy' } } }] }];
  expect((await closedTo(200, fromProxy)).ending).toBe('reached');
  expect(await closedTo(504, [])).toMatchObject({
    ending: 'network_policy',
    summary: expect.stringMatching(/front\/lock keeps the controller/),
  });
});

test("it cites the agents' finding about the route or the Service, and no other", async () => {
  const { objects } = await shop();
  const about = (kind, name) => ({
    cause: 'ingress_failing',
    subject: `front/${name}`,
    subjectKind: 'check',
    summary: '',
    evidence: [],
    owner: { namespace: 'front', object: { kind, name } },
  });
  const findings = [about('Ingress', 'storefront'), about('HTTPRoute', 'storefront'), about('Service', 'shop')];
  expect((await traced(ROUTE, objects, { findings })).finding).toBe(findings[1]);
  expect(
    (await traced('svc/shop', objects, { findings, records: { 'shop.front.svc.cluster.local': ['127.0.1.3'] } }))
      .finding,
  ).toBe(findings[2]);
  expect((await traced(ROUTE, objects, { findings: [findings[0]] })).finding).toBeUndefined();
});

test('an Ingress that is missing, or names a missing Service, needs no container', async () => {
  const backend = { service: { name: 'gone', port: { number: 80 } } };
  const ingress = {
    metadata: { namespace: 'front', name: 'old' },
    spec: { rules: [{ host: '*.example', http: { paths: [{ backend }] } }] },
  };
  const objects = { '/namespaces/front/ingresses/old': ingress };
  const options = { walk: () => Promise.reject(new Error('a container was added')) };
  expect(await traced('ing/new', objects, options)).toMatchObject({
    ending: 'no_such_route',
    summary: 'Ingress front/new does not exist.',
  });
  expect(await traced('front/ingress/old', objects, options)).toMatchObject({
    ending: 'no_such_service',
    summary: 'Service front/gone does not exist.',
  });
});

test('ingress/NAME is still a Service of the namespace ingress, if no Ingress has that name', async () => {
  const service = {
    metadata: { namespace: 'ingress', name: 'nginx' },
    spec: { clusterIP: '127.0.0.1', ports: [{ port: 4 }] },
  };
  expect((await traced('ingress/nginx', { '/namespaces/ingress/services/nginx': service })).summary).toMatch(
    /^Service ingress\/nginx has no ready/,
  );
});

test('the container refuses a malformed way', () => {
  const ways = [
    { request: { host: 'a.test', path: '/\r\nx: y', tls: false, isStrict: false }, balancers: [], services: [] },
  ];
  const plan = { version: 1, timeoutMs: 1000, route: { ways, kinds: [], node: '', nodeAddresses: {} } };
  expect(() => readPlan(JSON.stringify(plan))).toThrow('malformed at route.ways.0.request.path');
});
