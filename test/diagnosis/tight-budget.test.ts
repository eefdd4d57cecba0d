// In a large cluster an agent cannot afford to probe every backend of a shared target when it fails.
import { expect, test } from 'vitest';
import { EMPTY_MEMORY, think } from '../../src/engine/think.ts';
import {
  apiServer,
  apiVip,
  decisionAfter,
  evidenceOf,
  meshFrom,
  nameserver,
  namesOf,
  NOW,
  replica,
} from './builders.ts';
import { REGISTRY } from '../../src/registry.ts';

/** A success `okAge` ago, and a failure at each of the other ages. */
const results = (okAge, failureAges = [], reason = 'timeout', details = undefined) => ({
  attempts: [{ at: NOW - okAge }, ...failureAges.map((age) => ({ at: NOW - age, reason }))],
  failure: failureAges.length > 0 ? { reason, message: 'no answer', details } : undefined,
});
const downWith = (reason, details?) => results(100_000, [12_000, 6000, 1500], reason, details);
const FRESH = results(300);
const STALE = results(100_000);
const FAILED_ONCE = results(100_000, [9000]);
const DOWN = downWith('timeout');
const TLS = { protocol: 'https' };
const NOT_READY = { ...downWith('not_ready', { failedChecks: ['etcd'] }), ...TLS };
const POD = { variant: 'pod' };

function budgetOf({ path, protocol }) {
  if (path.startsWith('dns')) return 'dns';
  return protocol === 'https' ? 'apiTls' : 'apiConnect';
}

const scarce = (observations, inventory = {}) =>
  evidenceOf([...meshFrom('w1'), ...observations.map((check) => ({ ...check, budget: budgetOf(check) }))], {
    scarceBudgets: ['apiTls', 'apiConnect', 'dns'],
    inventory,
  });
const named = (observations, seconds = 45) => namesOf(decisionAfter(seconds, scarce(observations)));

test.each([
  ['DNS is silent', [nameserver(DOWN), replica(0, STALE)], 'dns_down cluster'],
  ['DNS gives a wrong answer', [nameserver(downWith('wrong_answer')), replica(0, STALE)], 'dns_wrong_answer cluster'],
  ['a replica is silent', [nameserver(STALE), replica(0, DOWN), replica(1, STALE)], 'dns_replica_failing dns-0'],
])('the target is named, and not the node that sees it, when %s', (_name, observations, expected) => {
  expect(named(observations)).toEqual([expected]);
});

test.each([
  [
    'the VIP says that etcd failed',
    [apiVip(NOT_READY), apiVip(FRESH), apiServer('cp1', FRESH)],
    'api_server_not_ready cluster',
  ],
  [
    'it says so, though one server is ready',
    [apiVip(NOT_READY), apiServer('cp1', FRESH, TLS)],
    'api_server_not_ready cluster',
  ],
  [
    'the VIP has a bad certificate',
    [apiVip(downWith('tls'), TLS), apiServer('cp1', FRESH)],
    'api_certificate_invalid cluster',
  ],
  [
    'only the pod agent has tried a silent server',
    [apiServer('cp1', STALE), apiServer('cp1', DOWN, POD), apiServer('cp2', FRESH)],
    'api_server_unreachable cp1',
  ],
])('a worker leaves the page to the control-plane nodes, and later warns, when %s', (_name, observations, expected) => {
  expect(named(observations)).toEqual([]);
  const late = decisionAfter(185, scarce(observations));
  expect(namesOf(late)).toEqual([expected]);
  expect(late.findings).toMatchObject([{ severity: 'warning', summary: expect.stringContaining('too few probes') }]);
});

test("a peer's probe of a silent server says whose fault it is", () => {
  const own = [apiServer('cp1', DOWN), apiServer('cp2', FRESH)];
  expect(named([...own, apiServer('cp1', FAILED_ONCE, { source: 'w2' })])).toEqual(['api_server_unreachable cp1']);
  expect(named([...own, apiServer('cp1', results(8000), { source: 'w2' })])).toEqual(['api_server_unreachable w1']);
});

const ONE_SERVER = {
  controlPlane: [{ name: 'cp1', addresses: [apiServer('cp1').address] }],
  api: {
    vip: { address: '10.3.0.1', port: 443 },
    endpoints: [{ address: apiServer('cp1').address, port: 6443, node: 'cp1' }],
  },
};

test.each([
  [
    'the VIP is silent',
    [apiVip(DOWN), apiVip(DOWN, POD), apiServer('cp1', FAILED_ONCE), apiServer('cp2', STALE)],
    {},
    'cluster',
  ],
  ['only the pod agent has tried it', [apiVip(STALE), apiVip(DOWN, POD), apiServer('cp1', STALE)], {}, 'cluster'],
  ['the only server is silent', [apiVip(DOWN), apiVip(DOWN, POD), apiServer('cp1', DOWN)], ONE_SERVER, 'cp1'],
])("the API is blamed only on a peer's word when %s", (_name, own, inventory, subject) => {
  const after = (seconds, ...ofPeer) => namesOf(decisionAfter(seconds, scarce([...own, ...ofPeer], inventory)));
  expect(after(170)).toEqual([]);
  expect(after(185)).toEqual(['api_server_unreachable w1']);
  expect(after(45, apiVip(FAILED_ONCE, { source: 'w2' }))).toEqual([`api_server_unreachable ${subject}`]);
});

test('a node at the full rate waits for that word too, where its peers probe rarely', () => {
  const own = [apiVip(DOWN), apiVip(DOWN, POD), ...['cp1', 'cp2', 'cp3'].map((node) => apiServer(node, DOWN))];
  const beside = (ofPeer) => {
    const observations = [...meshFrom('w1'), ...own, apiVip(ofPeer, { source: 'w2' })];
    return namesOf(decisionAfter(45, evidenceOf(observations, { inventory: { groups: { own: [], next: [] } } })));
  };
  expect(beside(STALE)).toEqual([]);
  expect(beside(FAILED_ONCE)).toEqual(['api_server_unreachable cluster']);
});

test('a balancer that only workers may use pages once it has gone on failing', () => {
  const api = { vip: { address: '10.3.0.1', port: 443 }, endpoints: [{ address: '10.9.0.1', port: 443 }] };
  const balancer = { ...apiServer('cp1', NOT_READY), node: undefined, address: '10.9.0.1', port: 443 };
  const evidence = scarce([apiVip(NOT_READY), { ...balancer, target: '10.9.0.1:443' }], { api });
  expect(decisionAfter(45, evidence).findings).toEqual([]);
  expect(decisionAfter(185, evidence).findings).toMatchObject([{ severity: 'critical' }]);
});

test('a worker that has tried every server pages for them all', () => {
  const servers = ['cp1', 'cp2', 'cp3'].map((node) => apiServer(node, NOT_READY));
  expect(decisionAfter(10, scarce(servers)).findings).toMatchObject([{ subject: 'cluster', severity: 'critical' }]);
});

test('a worker whose host alone fails at a Service address names the likeliest fault of all proxies', () => {
  const lookups = [nameserver(DOWN), nameserver(STALE, { protocol: 'tcp' }), nameserver(results(4000), POD)];
  const replicas = [0, 1].map((index) => replica(index, results(4000)));
  expect(named([...lookups, ...replicas])).toEqual(['host_to_service_broken cluster']);
});

test('one answer among few probes does not end a finding about the proxy', () => {
  const backends = ['cp1', 'cp2', 'cp3'].map((node) => apiServer(node, FRESH));
  const lookups = [nameserver(FRESH), nameserver(FRESH, POD)];
  const raised = decisionAfter(60, scarce([apiVip(DOWN), apiVip(DOWN, POD), ...backends, ...lookups]));
  expect(namesOf(raised)).toEqual(['service_proxy_broken w1']);
  const lastSeen = raised.memory.tracked[0].lastSeen;
  const after = (ms) => namesOf(think(scarce([apiVip(FRESH)]), raised.memory, lastSeen + ms, REGISTRY));
  expect([after(45_000), after(61_000)]).toEqual([['service_proxy_broken w1'], []]);
});

test('a contrast is first asked for, and given time to come', () => {
  const decision = decisionAfter(3, scarce([nameserver(DOWN), replica(0, STALE)]));
  expect(decision).toMatchObject({ findings: [], undecided: true });
  expect([...decision.probes.keys()]).toContain(replica(0).key);
});

test('a target that works from the other agent is not said to be down', () => {
  const findings = named([apiVip(FRESH), apiVip(DOWN, POD), apiServer('cp1', STALE)]);
  expect(findings).toEqual([expect.stringMatching(/ w1$/)]);
});

test('only a server that is itself seen not to be ready makes the agent list anew', () => {
  const listsAnew = (observations) => think(scarce(observations), EMPTY_MEMORY, NOW, REGISTRY).askApi.listAnew;
  expect(listsAnew([apiVip(NOT_READY), apiServer('cp1', FRESH)])).toBe(false);
  expect(listsAnew([apiServer('cp1', NOT_READY), apiServer('cp2', FRESH)])).toBe(true);
});

test('replicas that were not tried are not said to be unready', () => {
  expect(decisionAfter(45, scarce([nameserver(DOWN)])).findings[0]?.summary).toMatch(
    /no replica has been tried directly/,
  );
});

test.each(['host', 'pod'])('the proxy is not blamed while a backend has failed from the %s agent', (variant) => {
  const observations = [apiVip(DOWN), apiServer('cp1', FRESH), apiServer('cp2', FRESH)];
  expect(named([...observations, apiServer('cp3', STALE, { variant })])).toEqual(['service_proxy_broken w1']);
  expect(named([...observations, apiServer('cp3', FAILED_ONCE, { variant })])).not.toContain('service_proxy_broken w1');
});

const overTcp = (age) => nameserver(results(100_000, [age]), { protocol: 'tcp' });

test.each([
  ['with', 8000],
  ['before', 9000],
])(
  'a replica that answered in the outage, %s a lone failure over TCP, shows the proxy to be broken',
  (_name, okAge) => {
    expect(named([nameserver(DOWN), overTcp(8000), replica(0, results(okAge)), replica(1, STALE)])).toEqual([
      'service_proxy_broken w1',
    ]);
  },
);

test('one that last answered before the outage does not', () => {
  expect(named([nameserver(DOWN), overTcp(14_000), replica(0, results(13_000)), replica(1, STALE)])).toEqual([
    'dns_down cluster',
  ]);
});
