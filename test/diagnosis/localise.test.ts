import { expect, test } from 'vitest';
import { localise } from '../../src/engine/localise/localise.ts';
import {
  apiServer,
  apiVip,
  CONTROL_PLANE,
  dnsWith,
  DOWN,
  evidenceOf,
  meshFrom,
  nameserver,
  nodeEcho,
  nodeStatus,
  NOW,
  OTHERS,
  podEcho,
  probes,
  replica,
  REPLICAS,
} from './builders.ts';
import { REGISTRY } from '../../src/registry.ts';

const localised = (observations, more = {}) =>
  localise(observations, REGISTRY.faults, evidenceOf(observations, more), NOW);
const faultsIn = (observations, more = {}) => localised(observations, more).map(({ fault }) => fault);
const placesIn = (observations, more = {}) =>
  faultsIn(observations, more)
    .map(({ component, symptom }) => `${component.id.trim()}: ${symptom}`)
    .sort();

test('one lost probe is no fault', () => {
  expect(placesIn([...meshFrom('w1'), apiVip(probes('.....x'))])).toEqual([]);
});

test('a node that peers cannot reach either is down', () => {
  const observations = ['w1', 'w3', 'cp1'].flatMap((source) => meshFrom(source, ['w2']));
  expect(faultsIn(observations)).toMatchObject([
    { component: { kind: 'node', name: 'w2' }, ongoing: true, since: NOW - 6000, confirmedBy: ['cp1', 'w3'] },
  ]);
});

test('where peers reach it, the link is down', () => {
  expect(placesIn([...meshFrom('w1', ['w2']), ...meshFrom('w3'), ...meshFrom('cp1')])).toEqual(['link w1 w2: down']);
});

test('without a word from peers, the link is a rival of the node', () => {
  const [{ fault, rivals }] = localised(meshFrom('w1', ['w2']));
  const places = [fault, ...rivals].map(({ component }) => component.id.trim());
  expect(places).toEqual(expect.arrayContaining(['node w2', 'link w1 w2']));
});

test("a success at the node's address clears the node, and leaves its pod network", () => {
  const observations = ['w1', 'w3', 'cp1'].flatMap((source) => [
    ...meshFrom(source).filter(({ node }) => node !== 'w2'),
    nodeEcho('w2', { source }),
    podEcho('w2', { source }, DOWN),
  ]);
  expect(placesIn(observations)).toEqual(['pod_network w2: down']);
});

test('backends that answer leave the proxy to blame for a VIP, and backends that fail clear it', () => {
  const withServers = (results = {}) => [
    ...meshFrom('w1'),
    apiVip(DOWN),
    ...CONTROL_PLANE.map((node) => apiServer(node, results)),
  ];
  expect(placesIn(withServers())).toEqual(['proxy w1: down']);
  expect(placesIn(withServers(DOWN))).toEqual([expect.stringMatching(/^(all_api_servers|api_access w1): down/)]);
});

test('two dead nodes are two faults', () => {
  const observations = ['w1', 'cp1', 'cp2'].flatMap((source) => meshFrom(source, ['w2', 'w3']));
  expect(placesIn(observations)).toEqual(['node w2: down', 'node w3: down']);
});

test('loss everywhere does not hide an outage of DNS', () => {
  const everyFifth = (offset) => Array.from({ length: 25 }, (_, index) => ((index + offset) % 5 ? '.' : 'x')).join('');
  const lossy = ['w1', 'w3', 'cp1']
    .flatMap((source) => meshFrom(source))
    .map((echo, index) => ({ ...echo, ...probes(everyFifth(index + Math.floor(index / 10))) }));
  const dead = probes('...xxxxxxxxxx');
  const dns = ['w1', 'w3', 'cp1'].flatMap((source) => [
    nameserver(dead, { source }),
    replica(0, dead, { source }),
    replica(1, dead, { source }),
  ]);
  expect(placesIn([...lossy, ...dns])).toEqual(['all_dns_replicas: down', 'network: loss']);
});

test("a pod's probe of another node's redirect may end at its own node's API server", () => {
  const notReady = probes('....xxxxxx', 'not_ready');
  const request = (source, node, more = {}) => apiServer(node, { source, protocol: 'https' }, more);
  const redirect = (source, node, more = {}) =>
    request(source, node, { variant: 'pod', role: 'redirect', target: `${node}:4443`, ...more });
  const direct = (source) => CONTROL_PLANE.map((node) => request(source, node, node === 'cp3' ? notReady : {}));
  const from = (node, more) => placesIn([...direct(node), more], { inventory: { node } });
  expect(from('cp1', redirect('cp1', 'cp3'))).toEqual(['api_server cp3: down']);
  expect(from('cp3', redirect('cp3', 'cp1', notReady))).toEqual(['api_server cp3: down']);
});

test('an outage that has ended is not ongoing', () => {
  const observations = ['w1', 'w3'].flatMap((source) => meshFrom(source, ['w2'], probes('..xxxxx...')));
  expect(faultsIn(observations)).toMatchObject([
    { component: { name: 'w2' }, symptom: 'down', ongoing: false, lastFailureAt: NOW - 4000 },
  ]);
});

test('a mended outage keeps its failures, though a second fault prolongs some of them', () => {
  const observations = OTHERS.flatMap((node) => [
    nodeEcho(node, probes(node === 'w2' ? '........xxxxxxxxxxxx' : '....................')),
    podEcho(node, probes(node === 'w2' ? '..xxxxxxxxxxxxxxxxxx' : '..xxxxxxxxxxxx......')),
  ]);
  expect(faultsIn(observations).filter(({ ongoing }) => ongoing)).toMatchObject([{ component: { id: 'node w2 ' } }]);
});

test.each([
  ['goes on', '', ['node']],
  ['has just been mended', '.', []],
])('a fault that has ended does not take the last failures of a later outage that %s', (_, mended, ongoing) => {
  const earlierBy = (ms, marks) => {
    const { attempts, failure } = probes(marks);
    return { attempts: attempts.map((attempt) => ({ ...attempt, at: attempt.at - ms })), failure };
  };
  // The pod network was down, and later the whole node. Its own DNS replica answers just before the last pod probes.
  const pods = '..xxxxxxxxxxxxxx........xxxx';
  const lag = 1000 * mended.length;
  const observations = [
    ...OTHERS.map((node) => podEcho(node, earlierBy(lag + 100, pods))),
    ...OTHERS.map((node) => nodeEcho(node, earlierBy(300, `........................xxxx${mended}`))),
    nameserver(earlierBy(lag + 200, '..........xx.')),
  ];
  const dns = dnsWith([{ ...REPLICAS[0], node: 'w1' }, REPLICAS[1]]);
  const faults = faultsIn(observations, { inventory: { dns } });
  expect(faults).toHaveLength(2);
  expect(faults.filter((fault) => fault.ongoing).map(({ component }) => component.kind)).toEqual(ongoing);
});

test("peers' failures alone are no fault of this node's to report", () => {
  const own = meshFrom('w1', ['cp3']).filter(({ node }) => node !== 'w2');
  const reported = ['w3', 'cp1'].flatMap((source) => meshFrom(source, ['w2', 'cp3']));
  expect(placesIn([...own, ...reported])).toEqual(['node cp3: down']);
});

test('a node that was deleted, and pings that fail, are no faults', () => {
  expect(placesIn(meshFrom('w1', ['w2']), { inventory: { nodes: [nodeStatus('w2', { deleted: true })] } })).toEqual([]);
  const pings = OTHERS.map((node) => nodeEcho(node, DOWN, { protocol: 'icmp', canRaiseFinding: false }));
  expect(placesIn([...meshFrom('w1'), ...pings])).toEqual([]);
});

test("a cluster's only zone is never the place of a fault", () => {
  const outside = { node: undefined, target: '192.0.2.1:443', address: '192.0.2.1', port: 443 };
  const inventory = { controlPlane: [], api: { vip: { address: '10.3.0.1', port: 443 }, endpoints: [outside] } };
  const halfLost = probes('.x.xx.x..xx.x.x.xx.x');
  const observations = [...meshFrom('w1'), apiVip(halfLost), apiServer('cp1', outside, halfLost)];
  const found = localised(observations, { inventory }).flatMap(({ fault, rivals }) => [fault, ...rivals]);
  expect(found).not.toEqual([]);
  expect(found.map(({ component }) => component.kind)).not.toContain('zone');
});

test('handshakes that all pass and replies that come and go are a starved agent, and no loss in the network', () => {
  const starved = probes('.x.xx.x..xx.x.xx.x.x.x.xx.x.', 'no_reply');
  const observations = meshFrom('w1', ['w2'], starved);
  expect(placesIn(observations)).toEqual(['agent w2 host: loss', 'agent w2 pod: loss']);
});
