import { describe, expect, test } from 'vitest';
import { isWatcher } from '../../src/discovery/cluster-wide/watchers.ts';
import { service } from '../support/fake-api-objects.ts';
import { agentsOf } from '../support/plan-input.ts';
import { cluster, requestsFor } from './harness.ts';

/** In a cluster of three nodes, every host agent is a watcher. */
async function watching(objects = [], overrides = {}) {
  const world = await cluster();
  world.api.put(objects);
  const source = await world.started({ mayWatchCluster: true, ...overrides });
  return { ...world, source, seen: () => source.current().clusterWide };
}

const isWatching = (api, resource) => [...api.watches].some(({ request }) => request.resource === resource);

describe('who watches the whole cluster', () => {
  const watchersAmong = (agents, variant, more = {}) =>
    agents
      .filter((agent) => agent.variant === variant)
      .filter(({ node }) => isWatcher({ node, agents, nodeCount: agents.length / 2, ...more }, variant))
      .map(({ node }) => node);

  test('three host agents do, and the next one stands in for one that is not ready', () => {
    const agents = agentsOf(40);
    const watchers = watchersAmong(agents, 'host');
    expect(watchers).toHaveLength(3);
    expect(watchersAmong(agents, 'pod')).toEqual([]);
    const oneDown = agents.map((agent) => ({ ...agent, ready: agent.node !== watchers[0] }));
    expect(watchersAmong(oneDown, 'host').filter((node) => node !== watchers[0])).toHaveLength(3);
  });

  test('pod agents do where there are no others', () => {
    expect(
      watchersAmong(
        agentsOf(40).filter(({ variant }) => variant === 'pod'),
        'pod',
      ),
    ).toHaveLength(3);
  });

  test.each([500, 5000])('a few do among %i nodes, where none sees them all', (nodeCount) => {
    const groups = { own: [], next: [] };
    const { length } = Array.from({ length: nodeCount }, (_, index) => `n${index}`).filter((node) =>
      isWatcher({ node, agents: [], groups, nodeCount }, 'host'),
    );
    expect(length).toBeGreaterThan(1);
    expect(length).toBeLessThan(20);
  });
});

describe('sandbox failures', () => {
  const NO_ADDRESS = 'plugin type="bridge" failed (add): no IP addresses available in range set';
  const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
  let made = 0;
  const event = (pod, more = {}) => ({
    kind: 'Event',
    metadata: { namespace: 'shop', name: `event-${made++}` },
    involvedObject: { kind: 'Pod', namespace: 'shop', name: pod, uid: `uid-${pod}` },
    source: { host: 'n2' },
    reason: 'FailedCreatePodSandBox',
    lastTimestamp: ago(0),
    message: `Failed to create pod sandbox: rpc error: code = Unknown desc = failed to setup network for sandbox "ab12": ${NO_ADDRESS}`,
    ...more,
  });

  async function ready() {
    const world = await watching();
    await world.until(() => expect(isWatching(world.api, 'events')).toBe(true));
    return world;
  }

  test("that repeat name the node and the plugin's error, and end when the failures do", async () => {
    const { api, seen, pass, until } = await ready();
    for (let failures = 0; failures < 4; failures++) {
      api.put(event('web-1'));
      await pass(13);
    }
    const [failure] = seen().sandboxFailures;
    expect(failure).toMatchObject({ node: 'n2', pods: ['shop/web-1'], failures: 4, message: NO_ADDRESS });
    expect(failure.spanMs).toBeGreaterThan(35_000);
    await until(() => expect(seen().sandboxFailures).toEqual([]), 45);
  });

  test('are nothing if a retry cures each pod, or if they are not about the network', async () => {
    const { api, seen, pass } = await ready();
    for (let round = 0; round < 4; round++) {
      api.put(event(`job-${round}`), event('web-1', { message: 'failed to get sandbox image "pause"' }));
      await pass(13, () => expect(seen().sandboxFailures).toEqual([]));
    }
  });

  test('are watched from a recent version at each renewal, however long none has come', async () => {
    const { api, until } = await ready();
    const watches = () => requestsFor(api, 'watch', 'events');
    api.put(event('web-1', { reason: 'Pulled' }));
    const { version } = api.store.history.at(-1);
    await until(() => expect(watches()).toHaveLength(2), 200);
    expect(Number(watches()[1].params.resourceVersion)).toBeGreaterThanOrEqual(version);
  });

  test.each([
    ['its first Event', (stuck) => [event('web-1', { lastTimestamp: ago(900) }), stuck], NO_ADDRESS],
    ['its retries alone', (stuck) => [stuck], ''],
  ])('of a stuck pod are known to a new watcher from %s, and outlast the API', async (_, events, message) => {
    const stuck = () =>
      event('web-1', { reason: 'SandboxChanged', count: 60, firstTimestamp: ago(890), lastTimestamp: ago(100) });
    const cured = () => [event('web-2', { count: 5, firstTimestamp: ago(60) }), event('web-2', { reason: 'Pulled' })];
    const { api, seen, pass, until } = await watching([...events(stuck()), ...cured()]);
    const failing = [{ pods: ['shop/web-1'], message }];
    await until(() => expect(seen().sandboxFailures).toMatchObject(failing), 10);
    api.intercept = ({ resource }) => resource === 'events' && 503;
    await pass(300);
    expect(seen().sandboxFailures).toMatchObject(failing);
  });

  test("are a pod's own once another workload's pod gets a network on its node, but not a system pod", async () => {
    const { api, seen, pass, until } = await ready();
    const fail = async () => {
      api.put(event('web-1', { message: 'failed to setup network for sandbox "ab12": no such VLAN' }));
      await pass(13);
    };
    const start = (namespace) => {
      const involvedObject = { kind: 'Pod', namespace, name: 'db-0', uid: `uid-${namespace}` };
      api.put(event('db-0', { reason: 'Started', metadata: { namespace, name: 'started' }, involvedObject }));
    };
    await fail();
    start('kube-system');
    await fail();
    expect(seen().sandboxFailures.map(({ isOwnFault }) => isOwnFault)).toEqual([undefined]);
    start('blog');
    await fail();
    expect(seen().sandboxFailures).toMatchObject([{ isOwnFault: true, contrast: 'blog/db-0' }]);
    await until(() => expect([...api.watches].filter(({ request }) => request.resource === 'events')).toHaveLength(1));
  });

  test('of several pods do not add up', async () => {
    const { api, seen, pass } = await ready();
    for (const pod of ['a', 'a', 'b', 'b']) {
      api.put(event(pod));
      await pass(12);
    }
    expect(seen().sandboxFailures[0].spanMs).toBeLessThan(20_000);
  });

  test("are nothing if a pull says network, or if the pod's name could pass for an option", async () => {
    const { api, seen, pass } = await ready();
    const message = 'failed to get sandbox image "pause": connect: network is unreachable';
    for (let round = 0; round < 4; round++) {
      api.put(event('--server=elsewhere'), event('web-1', { message }));
      await pass(13, () => expect(seen().sandboxFailures).toEqual([]));
    }
  });

  test('outlast the silence of a kubelet that throttles its Events, until the pod starts', async () => {
    const { api, seen, pass, until } = await ready();
    api.put(event('web-1', { count: 26, firstTimestamp: ago(600) }));
    await pass(200);
    expect(seen().sandboxFailures).toMatchObject([{ node: 'n2', failures: 26, spanMs: 600_000 }]);
    api.put(event('web-1', { reason: 'Started', lastTimestamp: new Date().toISOString() }));
    await until(() => expect(seen().sandboxFailures).toEqual([]), 45);
  });
});

test('the newest Service is one that has had time to settle, has an address, and still exists', async () => {
  const old = service('shop', 'old', ['127.3.0.5'], [{ port: 80 }]);
  old.metadata.creationTimestamp = '2020-01-01T00:00:00Z';
  const { api, seen, pass, until } = await watching([old]);
  await until(() => expect(seen().newService).toMatchObject({ name: 'old', address: '127.3.0.5' }));
  const fresh = service('shop', 'fresh', ['127.3.0.6'], [{ port: 80 }]);
  api.put(fresh, service('shop', 'headless', ['None'], [{ port: 80 }]));
  await pass(30, () => expect(seen().newService.name).toBe('old'));
  await until(() => expect(seen().newService).toMatchObject({ name: 'fresh', address: '127.3.0.6' }), 20);
  api.remove(fresh);
  await until(() => expect(seen().newService.name).toBe('old'), 3);
});

describe('what the API servers call', () => {
  const hook = (clientConfig, more = {}) => ({ clientConfig, rules: [{}], ...more });
  const toGate = { service: { namespace: 'policy', name: 'gate' } };
  const configuration = (name, ...webhooks) => ({
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name },
    webhooks,
  });
  const gate = [
    service('policy', 'gate', ['127.3.0.7'], [{ name: 'https', port: 443 }]),
    {
      kind: 'EndpointSlice',
      metadata: { namespace: 'policy', name: 'gate-1', labels: { 'kubernetes.io/service-name': 'gate' } },
      addressType: 'IPv4',
      ports: [{ name: 'https', port: 8443 }],
      endpoints: [{ addresses: ['127.4.0.1'], nodeName: 'n2', targetRef: { name: 'gate-0' } }],
    },
  ];

  test('a port that the Service lacks is noted, and an external name is not checked', async () => {
    const far = service('policy', 'far', [], []);
    far.spec.type = 'ExternalName';
    const hooks = [
      { ...toGate.service, port: 9443 },
      { namespace: 'policy', name: 'far' },
    ].map((one) => hook({ service: one }));
    const { seen, until } = await watching([gate, far, configuration('odd', ...hooks)]);
    await until(() => {
      expect(seen().apiExtensions.filter(({ lacksPort }) => lacksPort)).toMatchObject([{ name: 'gate', port: 9443 }]);
      expect(seen().blindSpots).toMatchObject([{ path: 'webhook', reason: 'outside' }]);
    });
  });

  test('a Service fails open only if all its webhooks do, and a URL is not checked', async () => {
    const strict = configuration('strict', hook(toGate), hook({ url: 'https://hooks.example' }));
    const lenient = configuration(
      'lenient',
      hook(toGate, { failurePolicy: 'Ignore' }),
      hook({ service: { namespace: 'a', name: 'unused' } }, { rules: [] }),
    );
    const { api, seen, until } = await watching([gate, strict, lenient]);
    const backends = [{ address: '127.4.0.1', port: 8443, node: 'n2', pod: 'gate-0' }];
    await until(() =>
      expect(seen().apiExtensions).toMatchObject([{ path: 'webhook', name: 'gate', failsOpen: false, backends }]),
    );
    expect(seen().blindSpots).toMatchObject([{ path: 'webhook', reason: 'outside' }]);
    api.remove(strict);
    await until(() => expect(seen()).toMatchObject({ apiExtensions: [{ failsOpen: true }], blindSpots: [] }));
  });

  test('what a webhook matches is looked into once its Service is gone', async () => {
    const leftOver = configuration('old', hook(toGate, { rules: [{ apiGroups: ['gone.test'], resources: ['*'] }] }));
    const { api, seen, until, pass } = await watching([leftOver]);
    api.intercept = ({ resource }) => resource === 'apis/gone.test' && 404;
    await until(() => expect(seen().apiExtensions).toMatchObject([{ missing: true, matchesNothing: true }]), 90);
    api.intercept = ({ resource }) => resource === 'apis/gone.test' && 503;
    await pass(65);
    expect(seen().apiExtensions).toMatchObject([{ matchesNothing: true }]);
  });

  test('an APIService says why it is unavailable, and whether it ever was available', async () => {
    const metrics = (status, more) => ({
      kind: 'APIService',
      metadata: { name: 'v1.metrics' },
      spec: toGate,
      status: { conditions: [{ type: 'Available', status, ...more }] },
    });
    const { api, seen, until } = await watching([gate, metrics('False', { reason: 'MissingEndpoints' })]);
    await until(() =>
      expect(seen().apiExtensions[0].unavailable).toMatchObject({ reason: 'MissingEndpoints', wasAvailable: false }),
    );
    api.put(metrics('True'));
    await until(() => expect(seen().apiExtensions[0].unavailable).toBeUndefined());
    api.put(metrics('False', { reason: 'FailedDiscoveryCheck' }));
    await until(() => expect(seen().apiExtensions[0].unavailable.wasAvailable).toBe(true));
  });
});

test('a missing permission is a blind spot that names it, and leaves the inventory whole', async () => {
  const { api, start, until } = await cluster();
  api.intercept = ({ resource }) => resource === 'events' && 403;
  const source = start({ mayWatchCluster: true });
  const spot = { path: 'new_pods', reason: 'forbidden', message: expect.stringContaining('list and watch on events') };
  await until(() => expect(source.current().clusterWide.blindSpots).toEqual([spot]));
  await until(() => expect(source.freshness()).toMatchObject({ stale: false, problems: [] }));
});

test('a path that is disabled is not read', async () => {
  const { api, until } = await watching([], { disable: [{ path: 'new_pods' }] });
  await until(() => expect(isWatching(api, 'apiservices') && isWatching(api, 'services')).toBe(true));
  expect(api.requests.filter(({ resource }) => resource === 'events')).toEqual([]);
});

test('a check whose nodeSelector matches no node is a blind spot, until one does', async () => {
  const inPool = (pool) => ({ kind: 'Node', metadata: { name: `${pool}-1`, labels: { pool } }, spec: {}, status: {} });
  const custom = ['egress', 'gpu'].map((pool) => ({ name: `from-${pool}`, nodeSelector: { pool } }));
  const { api, seen, until } = await watching([inPool('egress')], { custom });
  const line = { path: 'custom', reason: 'no_such_node', message: expect.stringContaining('No node runs from-gpu,') };
  await until(() => expect(seen().blindSpots).toEqual([line]));
  api.put(inPool('gpu'));
  await until(() => expect(seen().blindSpots).toEqual([]), 200);
});
