import { describe, expect, it } from 'vitest';
import { MOST_BACKENDS, MOST_PROBED_BACKENDS } from '../../src/model/service.ts';
import { envelope } from '../../src/peers/protocol.ts';
import { service } from '../support/fake-api-objects.ts';
import { cluster, NO_QUESTIONS } from './harness.ts';

const WEB = { namespace: 'shop', name: 'web', port: 80 };
const HTTP = { name: 'http', port: 8080 };

const pod = (number, more = {}) => ({ addresses: [`127.4.0.${number}`], nodeName: `n${number}`, ...more });
const backend = (number) => ({ address: `127.4.0.${number}`, port: 8080, node: `n${number}` });
const pods = (count) => Array.from({ length: count }, (_, index) => pod(index + 1));

const slice = (endpoints, { name = 'web-1', owner = 'web', ports = [HTTP], addressType = 'IPv4' } = {}) => ({
  kind: 'EndpointSlice',
  metadata: { namespace: 'shop', name, labels: { 'kubernetes.io/service-name': owner } },
  addressType,
  ports,
  endpoints,
});

const backendsOf = (source) => source.current().services[0].backends;
const isRead = ({ resource, namespace }) => resource === 'endpointslices' && namespace === 'shop';

async function shop(slices, { ports = [{ name: 'http', port: 80 }], nodes = 3 } = {}) {
  const world = await cluster({ nodes });
  world.api.put(service('shop', 'web', ['127.3.0.6'], ports), slices);
  const source = await world.started({ services: [WEB] });
  return { ...world, source, reads: () => world.api.requests.filter(isRead) };
}

describe("a named Service's backends", () => {
  it('are not read again while this agent only visits it, and at once when it stays', async () => {
    const { source, api, reads, pass, until } = await shop([slice(pods(1))]);
    const visiting = { ...NO_QUESTIONS, visitedServices: ['shop/web'] };
    source.want(visiting);
    await pass(70);
    const before = reads().length;
    api.put(slice(pods(2)));
    source.want({ ...visiting, suspects: ['n1'] });
    await pass(200);
    expect(reads()).toHaveLength(before);
    source.want(NO_QUESTIONS);
    await until(() => expect(backendsOf(source)).toHaveLength(2), 5);
  });

  it('are the ready endpoints of its TCP port, once each and in both families', async () => {
    const quic = { name: 'quic', port: 8443, protocol: 'UDP' };
    const { source } = await shop(
      [
        slice([pod(2), pod(1), pod(3, { conditions: { ready: false } })], { ports: [quic, HTTP] }),
        slice([pod(2)], { name: 'web-2' }),
        slice([pod(4)], { name: 'web-3', ports: [quic] }),
        slice([{ addresses: ['2001:db8::1'] }], { name: 'web-6', addressType: 'IPv6' }),
        slice([pod(5)], { name: 'cart-1', owner: 'cart' }),
      ],
      {
        ports: [
          { ...quic, port: 80 },
          { name: 'http', port: 80, protocol: 'TCP' },
        ],
      },
    );
    expect(backendsOf(source)).toEqual([backend(1), backend(2), { address: '2001:db8::1', port: 8080 }]);
  });

  it('are found behind a port with no name, and are empty once none is ready', async () => {
    const ports = [{ name: '', port: 8080 }];
    const { api, source, until } = await shop(slice([pod(1)], { ports }), { ports: [{ port: 80 }] });
    expect(backendsOf(source)).toEqual([backend(1)]);
    api.put(slice([pod(1, { conditions: { ready: false } })], { ports }));
    await until(() => expect(backendsOf(source)).toEqual([]), 70);
  });

  it('are read again, once, after a check of the Service has begun to fail', async () => {
    const { source, reads, until, pass } = await shop(slice([pod(1)]));
    await pass(12);
    const since = Date.now();
    source.want({ ...NO_QUESTIONS, failingServices: [{ label: 'shop/web:80', since }] });
    await until(() => expect(source.current().services[0].listedAt).toBeGreaterThanOrEqual(since), 5);
    await pass(30);
    expect(reads()).toHaveLength(2);
  });

  it('are only a sample above the bound, and then read rarely', async () => {
    const { api, source, reads, until, pass } = await shop(slice(pods(MOST_BACKENDS + 1)));
    expect(backendsOf(source)).toBeUndefined();
    expect(source.current().services[0].someBackends).toHaveLength(MOST_PROBED_BACKENDS);
    source.want({ ...NO_QUESTIONS, suspects: ['n2'] });
    await pass(300);
    expect(reads()).toHaveLength(1);
    api.put(slice(pods(MOST_BACKENDS)));
    await until(() => expect(backendsOf(source)).toHaveLength(MOST_BACKENDS), 320);
  });

  it('stay through an outage, and go with the permission', async () => {
    const { api, source, until } = await shop(slice([pod(1)]));
    api.intercept = (request) => isRead(request) && 500;
    await until(() => expect(source.freshness().problems.join()).toContain('Service shop/web'), 90);
    expect(backendsOf(source)).toEqual([backend(1)]);
    api.intercept = (request) => isRead(request) && 403;
    await until(() => expect(backendsOf(source)).toBeUndefined());
    expect(source.freshness().problems.join()).toContain('endpointslices.discovery.k8s.io in namespace shop');
    api.intercept = undefined;
    await until(() => expect(backendsOf(source)).toEqual([backend(1)]));
  });

  it('change the inventory about once a minute at most, however busy the Service is', async () => {
    const { api, source, reads, pass } = await shop(slice([pod(1)]));
    const inventories = new Set();
    let changes = 0;
    await pass(120, () => {
      api.put(slice([pod((changes++ % 250) + 1)]));
      inventories.add(source.current());
    });
    expect(inventories.size).toBeGreaterThan(1);
    expect(inventories.size).toBeLessThanOrEqual(4);
    for (const read of reads()) expect(read).toMatchObject({ verb: 'list', params: { resourceVersion: '0' } });
  });

  it('are read early when a node begins to fail, and not again for that node', async () => {
    const { api, source, reads, until, pass } = await shop(slice([pod(1)]));
    api.put(slice([pod(2)]));
    source.want({ ...NO_QUESTIONS, suspects: ['n2'] });
    await until(() => expect(backendsOf(source)).toEqual([backend(2)]), 15);
    await pass(30);
    expect(reads()).toHaveLength(2);
  });

  it('are read less often in a large cluster', async () => {
    const { reads, pass } = await shop(slice([pod(1)]), { nodes: 1500 });
    await pass(280);
    expect(reads().length).toBeLessThanOrEqual(3);
  });

  it('reach the pod agent through the host agent', async () => {
    const { source, addServer, started } = await shop(slice([pod(1)]));
    const forPods = await addServer();
    await forPods.down();
    const shared = JSON.parse(JSON.stringify({ inventory: source.current(), freshness: source.freshness() }));
    // Or the pod agent would learn a way to the API.
    shared.inventory.api = { endpoints: [] };
    const borrower = await started({
      variant: 'pod',
      apiServer: forPods.endpoint,
      fromHostAgent: async () => envelope(shared.inventory, shared),
    });
    expect(borrower.freshness().source).toBe('host-agent');
    expect(backendsOf(borrower)).toEqual([backend(1)]);
  });
});
