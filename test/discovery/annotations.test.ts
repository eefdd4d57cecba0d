import { expect, test, vi } from 'vitest';
import { isInPool, knowsApplications } from '../../src/discovery/cluster-wide/pool.ts';
import { Complaints } from '../../src/notify/complaints.ts';
import { StatusError } from '../../src/discovery/api/errors.ts';
import { cluster, requestsFor } from './harness.ts';
import { httpRoute, ingress, namespace, PROBE, serviceOf, shop, workload } from './shop.ts';

const ours = (values) => Object.fromEntries(Object.entries(values).map(([key, one]) => [`pathprobe.io/${key}`, one]));
const annotated = (name, values = {}, { namespace = 'shop', year } = {}) =>
  serviceOf(namespace, name, { annotations: { ...PROBE, ...ours(values) }, year });

test('an annotation starts a watch, and its removal ends it quietly', async () => {
  const { api, until, pass, applications, subjects, source } = await shop([serviceOf('shop', 'web')]);
  await pass(2);
  const inventory = source.current();
  expect(subjects()).toEqual([]);
  api.put(
    annotated('web', { probe: ' True ', labels: 'team = payments, tier=web,', severity: 'Warning', port: 'http' }),
  );
  await until(() => expect(subjects()).toEqual(['shop/service/web']), 2);
  const all = applications.all();
  expect(all[0]).toMatchObject({
    uid: 'uid-web',
    labels: { team: 'payments', tier: 'web' },
    severity: 'warning',
    port: 'http',
  });
  api.put(serviceOf('shop', 'other'));
  await pass(1);
  expect(applications.all()).toBe(all);
  api.put(serviceOf('shop', 'web'));
  await until(() => expect(subjects()).toEqual([]), 2);
  expect(applications.complaints()).toEqual([]);
  expect(source.current()).toBe(inventory);
});

test('a Namespace gives defaults, and opts nothing in', async () => {
  const { until, named, subjects, messages } = await shop([
    namespace(
      'shop',
      ours({ probe: 'true', labels: 'team=a,tier=b', severity: 'warning', path: '/healthz', port: '81' }),
    ),
    annotated('web', { labels: 'team=c', path: '/up' }),
    serviceOf('shop', 'plain'),
    ingress('shop', 'api', [['shop.example', '/api', 'web']]),
  ]);
  await until(() => expect(subjects()).toEqual(['shop/ingress/api', 'shop/service/web']));
  expect(named('shop/service/web')).toMatchObject({
    labels: { team: 'c', tier: 'b' },
    severity: 'warning',
    path: '/up',
    port: 81,
  });
  expect(named('shop/ingress/api').path).toBeUndefined();
  expect(messages()).toEqual([expect.stringContaining('ignored on a Namespace')]);
});

test.each([
  [{ probe: 'maybe' }, false, 'use true or false'],
  [{ port: '99999' }, false, 'The object is not watched'],
  [{ lables: 'team=a' }, true, 'did you mean pathprobe.io/labels?'],
  [{ labels: 'namespace=other' }, true, 'pathprobe or Prometheus sets this label'],
  [{ labels: '__proto__=x' }, true, 'cannot be used'],
  [{ labels: 'payments' }, true, 'use name=value'],
  [{ severity: '\u001b[2Jloud' }, true, '"?[2Jloud" is not allowed'],
  ...['healthz', '//other.example/', '/a/../b', '/%61dmin', '/a b', '/a\r\nHost: x'].map((path) => [
    { path },
    true,
    'a plain path',
  ]),
])('%j is one complaint, and harms nothing else', async (values, isWatched, words) => {
  const { until, subjects, applications } = await shop([annotated('good'), annotated('web', values)]);
  await until(() => expect(subjects()).toEqual(['shop/service/good', ...(isWatched ? ['shop/service/web'] : [])]));
  expect(applications.all().at(-1)).toMatchObject({ labels: {}, severity: 'critical' });
  expect(applications.all().at(-1).path).toBeUndefined();
  expect(applications.complaints()).toEqual([
    {
      object: { kind: 'Service', namespace: 'shop', name: 'web', uid: 'uid-web' },
      about: 'annotation',
      message: expect.stringContaining(words),
    },
  ]);
});

test('the oldest come first, and what is over a namespace’s limit takes no place from others', async () => {
  const { until, subjects, messages } = await shop(
    [
      [2013, 2012, 2011, 2010].map((year) => annotated(`s${year}`, {}, { namespace: 'greedy', year })),
      annotated('web', {}, { year: 2020 }),
      annotated('late', {}, { year: 2021 }),
      annotated('web', {}, { namespace: 'barred', year: 2000 }),
    ],
    { annotationsPerNamespace: 2, annotationsInCluster: 3, annotationNamespaces: ['greedy', 'shop'] },
  );
  await until(() => expect(subjects()).toEqual(['greedy/service/s2010', 'greedy/service/s2011', 'shop/service/web']));
  expect(messages().map((message) => /annotation\w+/.exec(message)[0])).toEqual([
    'annotationNamespaces',
    'annotationsPerNamespace',
    'annotationsPerNamespace',
    'annotationsInCluster',
  ]);
});

test('at the cluster’s limit, older objects take no place from a namespace that has fewer', async () => {
  const old = (year) => annotated(`s${year}`, {}, { namespace: 'greedy', year });
  const { api, until, subjects, messages } = await shop([old(2012), annotated('web')], { annotationsInCluster: 2 });
  await until(() => expect(subjects()).toHaveLength(2));
  api.put(old(2010));
  await until(() => expect(messages()).toHaveLength(1));
  expect(subjects()).toEqual(['greedy/service/s2010', 'shop/service/web']);
});

test('it awaits the API until that has listed the annotations', async () => {
  const { api, started, until } = await cluster();
  await api.down();
  const { applications } = await started({ variant: 'pod', mayWatchCluster: true });
  expect(applications.awaitsApi()).toBe(true);
  await api.up();
  await until(() => expect(applications.awaitsApi()).toBe(false));
});

test('the settings win over an annotation, and `disable` ends both', async () => {
  const services = [{ namespace: 'shop', name: 'web', port: 'http', labels: { team: 'ops' } }];
  const { until, named, subjects, source, api } = await shop(
    [annotated('web', { labels: 'team=a' }), annotated('cart')],
    { services },
  );
  await until(() => expect(subjects()).toEqual(['shop/web:80', 'shop/service/cart']));
  expect(named('shop/web:80')).toMatchObject({ isInSettings: true, labels: { team: 'ops' } });
  source.changeSettings({ disable: [{ path: 'application' }] });
  expect(subjects()).toEqual([]);
  await until(() => expect([...api.watches].filter(({ request }) => request.metadataOnly)).toEqual([]));
});

test('with annotations off, the Services of the settings are still followed', async () => {
  const services = [{ namespace: 'shop', name: 'web', port: 80 }];
  const { api, ways, subjects } = await shop([workload('shop', 'web', '10.1.0.1'), annotated('cart')], {
    services,
    annotations: false,
  });
  await ways('shop/web:80');
  api.remove(serviceOf('shop', 'web'));
  await ways('shop/web:80', ({ ways }) => expect(ways[0].services[0].problem).toBe('no_such_service'));
  expect(subjects()).toEqual(['shop/web:80']);
  expect(requestsFor(api, 'list', 'ingresses')).toEqual([]);
});

test('a label that the operator has reserved is a complaint', async () => {
  const { until, messages } = await shop([annotated('web', { labels: 'site=b' })], { reservedLabels: ['site'] });
  await until(() => expect(messages()).toEqual([expect.stringContaining('reservedLabels')]));
});

test('very large objects do not hide the others', async () => {
  const annotations = { note: 'x'.repeat(250_000) };
  const large = Array.from({ length: 80 }, (_, index) => serviceOf('large', `s${index}`, { annotations }));
  const { until, subjects } = await shop([large, annotated('web')]);
  await until(() => expect(subjects()).toEqual(['shop/service/web']), 200);
});

test('in a large cluster, a node outside the pool reads the annotations only in its turn', async () => {
  const layoutOf = (node) => ({ node, groups: {}, nodeCount: 400 });
  const nodeName = ['n1', 'n2', 'n3', 'n4'].find((node) => !isInPool(layoutOf(node)));
  const { until, pass, subjects, api } = await shop([annotated('web')], { nodes: 400, nodeName });
  const turnClockUntil = (isItsTurn) => {
    const isSo = (ms) => knowsApplications(layoutOf(nodeName), Date.now() + ms) === isItsTurn;
    while (!isSo(0) || !isSo(300_000)) vi.setSystemTime(Date.now() + 60_000);
  };
  await pass(2);
  turnClockUntil(true);
  await until(() => expect(subjects()).toEqual(['shop/service/web']));
  turnClockUntil(false);
  await until(() => expect([...api.watches].filter(({ request }) => request.metadataOnly)).toEqual([]));
  expect(subjects()).toEqual([]);
});

test('a host agent and a single look have no applications', async () => {
  const { started } = await cluster();
  expect((await started({ mayWatchCluster: true })).applications).toBeUndefined();
  expect((await started({ variant: 'pod' })).applications).toBeUndefined();
});

test('HTTPRoutes are watched once their CRD is there, and its absence is no problem', async () => {
  const { api, pass, until, subjects, applications } = await shop([annotated('web'), httpRoute('shop', 'x', [])], {
    intercept: ({ resource }) => (resource === 'httproutes' ? 404 : undefined),
  });
  await pass(5);
  expect([subjects(), applications.blindSpots()]).toEqual([['shop/service/web'], []]);
  api.intercept = undefined;
  await until(() => expect(subjects()).toContain('shop/httproute/x'), 21);
});

test('a missing right is a blind spot, and an outage keeps what is known', async () => {
  const { api, pass, until, subjects, applications, source } = await shop([annotated('web')], {
    intercept: ({ resource }) => (resource === 'ingresses' ? 403 : undefined),
  });
  await until(() => expect(subjects()).toEqual(['shop/service/web']));
  expect(applications.blindSpots()).toEqual([
    { reason: 'forbidden', message: expect.stringContaining('list and watch on ingresses.networking.k8s.io') },
  ]);
  expect(source.freshness()).toMatchObject({ stale: false, problems: [] });
  await api.down();
  await pass(20);
  expect(subjects()).toEqual(['shop/service/web']);
  api.remove(annotated('web'));
  api.intercept = undefined;
  await api.up();
  await until(() => expect([subjects(), applications.blindSpots()]).toEqual([[], []]));
});

test('a complaint is one Event, from a few agents, whatever another namespace refuses', async () => {
  const complaintIn = (namespace) => ({
    object: { kind: 'Ingress', namespace, name: 'web', uid: 'u1' },
    about: 'annotation',
    message: 'It is wrong.',
  });
  const agents = Array.from({ length: 30 }, (_, index) => ({
    node: `n${index}`,
    zone: '',
    variant: 'pod',
    ready: true,
  }));
  const events = new Map();
  let tries = 0;
  async function write({ body }) {
    if (body.metadata.namespace === 'full') throw new StatusError(403);
    tries++;
    if (events.has(body.metadata.name)) throw new StatusError(409);
    events.set(body.metadata.name, body);
  }
  for (const { node } of agents) {
    const inventory = () => ({ node, zone: '', agents, nodeCount: 30 });
    const witness = { settings: { name: 'pathprobe' }, client: { write }, log() {}, inventory };
    const job = new Complaints(witness, () => ['full', 'shop'].map(complaintIn));
    await job.step(new AbortController().signal);
    expect(await job.step(new AbortController().signal)).toBe(false);
  }
  expect(tries).toBe(6);
  expect([...events.values()]).toMatchObject([
    {
      type: 'Warning',
      reason: 'InvalidAnnotation',
      message: 'It is wrong.',
      involvedObject: {
        apiVersion: 'networking.k8s.io/v1',
        kind: 'Ingress',
        namespace: 'shop',
        name: 'web',
        uid: 'u1',
      },
    },
  ]);
});
