import * as v from 'valibot';
import { expect, test } from 'vitest';
import { inventoryMessage } from '../../src/peers/inventory.ts';
import { service } from '../support/fake-api-objects.ts';
import { cluster, NO_QUESTIONS } from './harness.ts';

const PORTS = [
  { name: 'http', port: 80, protocol: 'TCP' },
  { name: 'dns', port: 53, protocol: 'UDP' },
];
const web = (ports = PORTS) => service('shop', 'web', ['127.3.0.6'], ports);
const wanted = (port, more = {}) => ({ namespace: 'shop', name: 'web', port, ...more });

async function shop(...services) {
  const world = await cluster();
  world.api.put(web());
  return { ...world, source: await world.started({ services }) };
}

test('a port is found by its name, and followed to its new number once its check fails', async () => {
  const { source, api, until } = await shop(wanted('http', { severity: 'warning' }));
  expect(source.current().services).toMatchObject([{ port: 80, severity: 'warning', clusterIps: ['127.3.0.6'] }]);
  expect(source.current().unusableServices).toBeUndefined();
  api.put(web([{ name: 'http', port: 81 }]));
  source.want({ ...NO_QUESTIONS, failingServices: [{ label: 'shop/web:80', since: Date.now() + 1 }] });
  await until(() => expect(source.current().services).toMatchObject([{ port: 81 }]), 10);
});

test.each([8080, 'https', 53])('port %s is not probed while the Service lacks it over TCP', async (port) => {
  const { source, api, until } = await shop(wanted(port));
  expect(source.current()).toMatchObject({
    services: [],
    unusableServices: [{ ...wanted(port), reason: 'no_such_port', ports: ['80 (http)', '53/UDP (dns)'] }],
  });
  api.put(web([{ name: 'https', port: port === 'https' ? 443 : port }]));
  await until(() => expect(source.current().services).toHaveLength(1), 20);
  expect(source.current().unusableServices).toBeUndefined();
});

test('what is wrong with a Service, and its severity, reach a pod agent that borrows the inventory', async () => {
  const { source, api, until } = await shop(
    wanted(80, { severity: 'warning' }),
    wanted('http', { name: 'wbe' }),
    wanted(80, { name: 'outside' }),
  );
  api.put({ ...service('shop', 'outside', [], []), spec: { type: 'ExternalName' } });
  await until(() =>
    expect(source.current().unusableServices).toMatchObject([
      { name: 'wbe', port: 'http', reason: 'no_such_service' },
      { name: 'outside', reason: 'external_name' },
    ]),
  );
  const sent = JSON.parse(JSON.stringify({ inventory: source.current(), freshness: source.freshness() }));
  const { inventory } = v.parse(inventoryMessage, sent);
  expect(inventory.unusableServices).toEqual(source.current().unusableServices);
  expect(inventory.services[0].severity).toBe('warning');
});

test('a changed setting starts and stops reads, and keeps what is known', async () => {
  const { source, api, until, pass } = await shop(wanted(80));
  api.put(service('shop', 'cart', ['127.3.0.7'], PORTS));
  source.changeSettings({ services: [wanted(80, { severity: 'warning' }), wanted(80, { name: 'cart' })] });
  expect(source.current().services).toMatchObject([{ name: 'web', severity: 'warning' }]);
  await until(() => expect(source.current().services.map(({ name }) => name)).toEqual(['web', 'cart']));

  source.changeSettings({ services: [] });
  expect(source.current().services).toEqual([]);
  await pass(2);
  const reads = () => api.requests.filter(({ namespace }) => namespace === 'shop').length;
  const before = reads();
  await pass(70);
  expect(reads()).toBe(before);
});

test("a Service has the user's labels, and the Node those that a check selects by", async () => {
  const world = await cluster();
  world.api.put(web());
  const custom = [{ name: 'db', nodeSelector: { 'topology.kubernetes.io/zone': 'any', absent: 'x' } }];
  const source = await world.started({ services: [wanted(80, { labels: { team: 'a' } })], custom });
  const { services, nodeLabels, zone } = source.current();
  expect(services[0].labels).toEqual({ team: 'a' });
  expect(nodeLabels).toEqual({ 'topology.kubernetes.io/zone': zone });
});
