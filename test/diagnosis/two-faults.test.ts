// One fault must not borrow another's failures, nor be named before the probe that places it.
import { expect, test } from 'vitest';
import { nameCode } from '../../src/peers/note.ts';
import {
  apiServer,
  apiVip,
  check,
  decisionAfter,
  dnsWith,
  DOWN,
  evidenceOf,
  failingWith,
  meshFrom,
  nameserver,
  namesOf,
  nodeEcho,
  NOW,
  probes,
  replica,
  REPLICAS,
  UP,
} from './builders.ts';

const POD = { variant: 'pod' };
const UNTRIED = { attempts: [{ at: NOW - 20_000 }] };
const namedAfter = (seconds, observations, more = {}) =>
  namesOf(decisionAfter(seconds, evidenceOf(observations, more)));
const mtu = (source, node, results) =>
  nodeEcho(node, { source, path: 'mtu', target: `node/${node}`, protocol: 'udp' }, results);
const TOO_BIG = failingWith('too_big', { largestPacket: 1400 });

test("two nodes' failures at a Service address are not every proxy's, while other nodes have none", () => {
  const halves = (source) => [apiVip({ source }, probes('x.xx..x.x.')), apiVip(POD, { source }, probes('.x.x.xx..x'))];
  const servers = ['cp1', 'cp2', 'cp3'].flatMap((node) => [apiServer(node), apiServer(node, POD)]);
  const both = [...meshFrom('w1'), ...servers, ...halves('w1'), ...halves('w2')];
  expect(
    namedAfter(35, [
      ...both,
      apiVip({ source: 'w3' }, probes('.'.repeat(16))),
      apiVip(POD, { source: 'w3' }, probes('...')),
    ]),
  ).toEqual(['service_proxy_broken w1']);
  expect(namedAfter(10, [...both, apiVip({ source: 'w3' }, probes('..'))])).toEqual([]);
  expect(namedAfter(10, [...both, ...halves('w3')])).toEqual(['service_proxy_broken cluster']);
});

test('a replica that lies and a bridge that skips netfilter each keep their own failures', () => {
  const replicas = [{ ...REPLICAS[0], node: 'w1' }, REPLICAS[1], { ...REPLICAS[1], pod: 'dns-2', address: '10.4.0.3' }];
  const reasons = [undefined, 'wrong_answer', 'wrong_peer'];
  const lookups = (protocol) =>
    nameserver(POD, {
      protocol,
      attempts: Array.from({ length: 75 }, (_, index) => ({
        at: NOW - 29_000 + 370 * index,
        reason: reasons[index % 3],
      })),
      failure: { reason: 'wrong_peer', message: 'from another address' },
    });
  const direct = [
    replica(0, POD, { node: 'w1' }, probes('.'.repeat(30))),
    replica(1, POD, probes('x'.repeat(30), 'wrong_answer')),
    replica(1, POD, { target: 'dns-2', address: '10.4.0.3' }, probes('.'.repeat(30))),
  ];
  const more = { inventory: { dns: dnsWith(replicas) }, facts: { bridgeNetfilter: { ipv4: false } } };
  expect(namedAfter(35, [...meshFrom('w1'), ...direct, lookups('udp'), lookups('tcp')], more)).toEqual([
    'bridge_netfilter_off w1',
    'dns_wrong_answer dns-1',
  ]);
});

test("a check that only this node's pods fail waits for the node's own probe", () => {
  const db = (...more) =>
    check({ path: 'custom', role: 'user', target: 'db', address: '10.9.0.1', port: 5432 }, ...more);
  const withHost = (results) =>
    namedAfter(4, [...meshFrom('w1'), db(POD, DOWN), db(POD, { source: 'w2' }), db(results)]);
  expect(withHost(UNTRIED)).toEqual([]);
  expect(withHost(UP)).toEqual(['pod_egress_broken w1']);
});

test('a request that hangs waits for a full-size probe of its node, which is asked for', () => {
  const requests = ['w1', 'w2'].map((source) =>
    apiServer('cp1', { source, protocol: 'https' }, failingWith('no_reply')),
  );
  const checks = [...meshFrom('w1'), ...requests, apiServer('cp1'), apiServer('cp2', { protocol: 'https' })];
  expect(decisionAfter(0, evidenceOf(checks)).furtherChecks.expansions.mtu).toEqual(['cp1']);
  expect(namedAfter(4, [...checks, mtu('w1', 'cp1', UNTRIED)])).toEqual([]);
  expect(namedAfter(4, [...checks, mtu('w1', 'cp1', UP)])).toEqual(['api_server_not_ready cp1']);
  const lost = ['w1', 'w2'].map((source) => mtu(source, 'cp1', TOO_BIG));
  expect(namedAfter(10, [...checks, ...lost])).toEqual(['mtu_black_hole cp1']);
});

test("a peer that sends smaller packets does not turn a node's black hole into its links'", () => {
  const others = [mtu('w3', 'w2', UP), mtu('w2', 'w3', UP), mtu('w1', 'w3', UP), mtu('w1', 'cp1', UP)];
  const link = [...meshFrom('w1'), ...others, mtu('w1', 'w2', TOO_BIG), mtu('w2', 'w1', TOO_BIG)];
  expect(namedAfter(10, link)).toEqual(['mtu_black_hole w1,w2']);
  expect(namedAfter(10, [...link, mtu('cp1', 'w2', TOO_BIG)])).toEqual(['mtu_black_hole w2']);
});

test('a slow replica on a node that says its network is slow is that warning', () => {
  const attempts = Array.from({ length: 25 }, (_, index) => ({ at: NOW - 25_000 + 1000 * index, slow: true }));
  const checks = [replica(0, { attempts, slowness: { worstMs: 150, usualMs: 3 } }), replica(1)];
  expect(namedAfter(35, checks)).toEqual(['dns_slow dns-0']);
  const claims = [{ node: 'w2', causeCode: nameCode('network_slow') }];
  expect(decisionAfter(35, evidenceOf(checks, { claims })).findings).toMatchObject([
    { cause: 'network_slow', subject: 'w2', severity: 'warning' },
  ]);
});
