import { expect, test } from 'vitest';
import { traitNames } from '../../src/engine/route/components.ts';
import { routeOf } from '../../src/engine/route/route.ts';
import {
  apiServer,
  apiVip,
  check,
  CONTROL_PLANE,
  dnsWith,
  evidenceOf,
  nameserver,
  nodeEcho,
  NODES,
  podEcho,
  REPLICAS,
} from '../diagnosis/builders.ts';

/** w3 is alone in zone b. */
const route = (observation, inventory = {}, find = routeOf) =>
  find(observation, {
    inventory: evidenceOf([], { inventory }).inventory,
    zones: new Map(NODES.map((node) => [node, node === 'w3' ? 'b' : 'a'])),
    controlPlane: new Set(CONTROL_PLANE),
    own: [],
  });
const hopsAt = (hops, place) => hops.filter(({ component }) => component.id.trim() === place);
const shareOf = (hops, place) => hopsAt(hops, place).reduce((sum, { share }) => sum + share, 0);
const placesOf = (hops, ...kinds) =>
  hops
    .filter(({ component }) => kinds.includes(component.kind))
    .map(({ component }) => component.id.trim())
    .sort();

test('an echo between hosts passes both nodes, their link and the far agent, and no pod network', () => {
  expect(placesOf(route(nodeEcho('w2')), 'node', 'link', 'agent', 'pod_network', 'zone', 'proxy')).toEqual([
    'agent w2 host',
    'link w1 w2',
    'node w1',
    'node w2',
  ]);
});

test('an echo between pods also passes both pod networks, and one to another zone both borders', () => {
  expect(placesOf(route(podEcho('w3')), 'pod_network', 'zone', 'zone_link', 'agent')).toEqual([
    'agent w3 pod',
    'pod_network w1',
    'pod_network w3',
    'zone a',
    'zone b',
    'zone_link a b',
  ]);
});

test('a ping needs no agent, and a local echo no link', () => {
  expect(placesOf(route(nodeEcho('w2', { protocol: 'icmp' })), 'agent', 'link')).toEqual(['link w1 w2']);
  expect(placesOf(route(podEcho('w1')), 'node', 'link', 'network')).toEqual(['node w1']);
});

test('both ends name a link alike, in opposite directions', () => {
  const traitsAtLink = (echo) => traitNames(hopsAt(route(echo), 'link w1 w2')[0].traits);
  expect(traitsAtLink(nodeEcho('w2'))).toContain('outbound');
  expect(traitsAtLink(nodeEcho('w1', { source: 'w2' }))).toContain('inbound');
});

test("the shares of the API's VIP add up, and only the VIP passes the proxy", () => {
  const hops = route(apiVip());
  for (const node of CONTROL_PLANE) expect(shareOf(hops, `api_server ${node}`)).toBeCloseTo(1 / 3);
  for (const place of ['proxy w1', 'node w1', 'all_api_servers']) expect(shareOf(hops, place)).toBeCloseTo(1);
  expect(placesOf(route(apiServer('cp2')), 'proxy', 'api_server')).toEqual(['api_server cp2']);
});

test('a server that has left the Service may fail the VIP, and is not cleared by it', () => {
  const hops = route(apiVip(), { api: { endpoints: evidenceOf().inventory.api.endpoints.slice(0, 2) } });
  expect(hopsAt(hops, 'api_server cp3')).toMatchObject([{ certainty: 0 }]);
  expect([shareOf(hops, 'api_server cp1'), shareOf(hops, 'proxy w1')]).toEqual([0.5, 1]);
});

test('lookups are shared among the replicas that serve', () => {
  const shares = (hops) => ['dns_replica dns-0 w2', 'dns_replica dns-1 w3', 'proxy w1'].map((at) => shareOf(hops, at));
  expect(shares(route(nameserver()))).toEqual([0.5, 0.5, 1]);
  const dns = dnsWith(REPLICAS.map((one, index) => ({ ...one, ready: index === 0 })));
  expect(shares(route(nameserver(), { dns }))).toEqual([1, 0, 1]);
});

test("an answer from a node's cache clears nothing behind the cache", () => {
  const sure = route(nameserver({ address: '169.254.20.10' })).filter(({ certainty }) => certainty > 0);
  expect(placesOf(sure, 'dns_cache', 'proxy', 'dns_replica', 'all_dns_replicas')).toEqual(['dns_cache w1']);
});

test("a user's Service passes only the nodes of its backends", () => {
  const backends = ['w1', 'w3'].map((node, index) => ({ node, address: `10.5.0.${index}`, port: 80 }));
  const hops = route(check({ path: 'service', role: 'user', target: 'shop/web:80', address: '10.3.0.9' }), {
    services: [{ namespace: 'shop', name: 'web', port: 80, clusterIps: ['10.3.0.9'], backends }],
  });
  expect(['user_target shop/web:80', 'node w3', 'node w2'].map((place) => shareOf(hops, place))).toEqual([1, 0.5, 0]);
});

test("a read of another node's log needs that node to be up", () => {
  const read = apiVip(undefined, { path: 'kubelet', target: 'w3', node: 'w3', protocol: 'https', variant: 'host' });
  expect(shareOf(route(read, {}, read.definition.prerequisites), 'node w3')).toBe(1);
});
