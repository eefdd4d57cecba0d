// In a large cluster an agent cannot afford to probe every backend of a shared target when it fails.
import { expect, test } from 'vitest';
import { castsDoubtOnInventory, diagnose } from '../../src/diagnosis/diagnose.ts';
import { NEVER } from '../../src/model/observation.ts';
import { inventoryOf } from '../support/plan-input.ts';
import { settingsWith } from '../support/settings.ts';

const FRESH = { state: 'up', streak: 0, okAge: 300, troubleAge: NEVER, tried: 1, lost: 0 };
const STALE = { ...FRESH, okAge: 100_000, tried: 0 };
const FAILED_ONCE = {
  state: 'suspect',
  streak: 1,
  okAge: 100_000,
  troubleAge: 9000,
  tried: 1,
  lost: 1,
  reason: 'timeout',
  message: 'no answer',
};
const DOWN = { ...FAILED_ONCE, state: 'down', streak: 3, troubleAge: 12_000, tried: 0, lost: 0 };
const NOT_READY = { ...DOWN, protocol: 'https', reason: 'not_ready', detail: 'etcd' };

const check =
  (fields) =>
  (health, variant = 'host') => {
    const all = { variant, family: 'ipv4', matters: true, ...fields, ...health };
    return { key: `${variant}|${all.target}|${all.protocol}`, ...all };
  };
const apiVip = check({
  path: 'service_vip',
  target: 'default/kubernetes:443',
  address: '10.3.0.1',
  port: 443,
  protocol: 'tcp',
});
const server = (n) =>
  check({
    path: 'api_endpoint',
    target: `n${n}:6443`,
    node: `n${n}`,
    role: 'in_service',
    address: `10.1.0.${n}`,
    port: 6443,
    protocol: 'tcp',
  });
const dnsVip = check({
  path: 'dns',
  target: 'kubernetes.default.svc.cluster.local.@10.3.0.10',
  address: '10.3.0.10',
  port: 53,
  protocol: 'udp',
});
const replica = (n) =>
  check({ path: 'dns_endpoint', target: `dns-${n}`, address: `10.4.0.${n}`, port: 53, protocol: 'udp' });

const diagnosisOf = (observations) =>
  diagnose({
    inventory: inventoryOf(10, 'n7'),
    settings: settingsWith({}),
    observations,
    facts: {},
    notes: new Map(),
    zones: new Map(),
    wallClock: 0,
    hadPodNetwork: true,
  });
const conclusionsOf = (observations) => diagnosisOf(observations).conclusions;
const named = (observations) => conclusionsOf(observations).map(({ cause, subject }) => `${cause} ${subject}`);

test.each([
  [
    'the VIP says that etcd failed',
    [apiVip(NOT_READY), apiVip(FRESH), server(0)(FRESH)],
    'api_server_not_ready cluster',
  ],
  [
    'it says so, though one server is ready',
    [apiVip(NOT_READY), server(0)({ ...FRESH, protocol: 'https' })],
    'api_server_not_ready cluster',
  ],
  [
    'the VIP has a bad certificate',
    [apiVip({ ...NOT_READY, reason: 'tls' }), server(0)(FRESH)],
    'api_certificate_invalid cluster',
  ],
  [
    'the VIP is silent',
    [apiVip(DOWN), apiVip(DOWN, 'pod'), server(0)(FAILED_ONCE), server(1)(STALE)],
    'api_server_unreachable cluster',
  ],
  [
    'only the pod agent has tried the silent VIP',
    [apiVip(STALE), apiVip(DOWN, 'pod'), server(0)(STALE)],
    'api_server_unreachable cluster',
  ],
  [
    'only the pod agent has tried a silent server',
    [server(0)(STALE), server(0)(DOWN, 'pod'), server(1)(FRESH)],
    'api_server_unreachable n0',
  ],
  ['DNS is silent', [dnsVip(DOWN), replica(0)(STALE)], 'dns_down cluster'],
  [
    'DNS gives a wrong answer',
    [dnsVip({ ...DOWN, reason: 'wrong_answer' }), replica(0)(STALE)],
    'dns_wrong_answer cluster',
  ],
  ['a replica is silent', [dnsVip(STALE), replica(0)(DOWN), replica(1)(STALE)], 'dns_replica_failing dns-0'],
])('the target is named, and not the node that sees it, when %s', (_, observations, expected) => {
  expect(named(observations)).toEqual([expected]);
});

test('a contrast is first given time to come', () => {
  expect(conclusionsOf([dnsVip({ ...DOWN, troubleAge: 4000 }), replica(0)(STALE)])).toMatchObject([
    { cause: 'unexplained', holdMs: 11_000 },
  ]);
});

test('a target that works from the other agent is not blamed', () => {
  expect(named([apiVip(FRESH), apiVip(DOWN, 'pod'), server(0)(STALE)])).toEqual(['unexplained n7']);
});

test('only a server that is itself seen not to be ready makes the agent list anew', () => {
  expect(castsDoubtOnInventory(diagnosisOf([apiVip(NOT_READY), server(0)(FRESH)]))).toBe(false);
  expect(castsDoubtOnInventory(diagnosisOf([server(0)(NOT_READY), server(1)(FRESH)]))).toBe(true);
});

test('replicas that were not tried are not said to be unready', () => {
  expect(conclusionsOf([dnsVip(DOWN)])[0].summary).toMatch(/no replica has been tried directly/);
});

test.each(['host', 'pod'])('the proxy is not blamed while a backend has failed from the %s agent', (variant) => {
  const observations = [apiVip(DOWN), ...[0, 1].map((n) => server(n)(FRESH))];
  expect(named([...observations, server(2)(STALE, variant)])).toEqual(['service_proxy_broken n7']);
  expect(named([...observations, server(2)({ ...FAILED_ONCE, lost: 0, tried: 0 }, variant)])).not.toContain(
    'service_proxy_broken n7',
  );
});

test.each([
  ['with', 8000],
  ['before', 9000],
])(
  'a replica that answered after the outage began, %s a lone failure over TCP, shows the proxy to be broken',
  (_, okAge) => {
    const overTcp = dnsVip({ ...FAILED_ONCE, protocol: 'tcp', troubleAge: 8000 });
    expect(named([dnsVip(DOWN), overTcp, replica(0)({ ...FRESH, okAge }), replica(1)(STALE)])).toEqual([
      'service_proxy_broken n7',
    ]);
  },
);

test('one that last answered before the outage does not', () => {
  const overTcp = dnsVip({ ...FAILED_ONCE, protocol: 'tcp', troubleAge: 14_000 });
  expect(named([dnsVip(DOWN), overTcp, replica(0)({ ...FRESH, okAge: 13_000 }), replica(1)(STALE)])).toEqual([
    'dns_down cluster',
  ]);
});
