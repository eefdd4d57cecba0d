// One scenario for each rule that corrects the plain likelihood. Each fails without its rule. The other rules have
// theirs in this folder's localise, one-finding, tight-budget, think, tracker and merge, in each cause's own test, and
// in the recording bridge-hairpin-off (a partial fault has one episode).
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { localise } from '../../src/engine/localise/localise.ts';
import { Samples } from '../../src/engine/localise/samples.ts';
import { think } from '../../src/engine/think.ts';
import { REGISTRY } from '../../src/registry.ts';
import { randomFrom } from '../simulation/random.ts';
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
  nodeIp,
  NODES,
  NOW,
  OTHERS,
  podEcho,
  probes,
  replica,
  REPLICAS,
  UP,
} from './builders.ts';

const UDP = { protocol: 'udp' };
const TLS = { protocol: 'https' };
const POD = { variant: 'pod' };
const PING = { protocol: 'icmp', canRaiseFinding: false };
/** It last ran, and passed, well before the fault. */
const UNTRIED = { attempts: [{ at: NOW - 20_000 }] };

/** One probe in `period` fails. */
const oneIn = (period, offset = 0, reason = 'timeout', length = 25) =>
  probes(Array.from({ length }, (_, index) => ((index + offset) % period ? '.' : 'x')).join(''), reason);
const withLoss = (checks, period) => checks.map((one, index) => ({ ...one, ...oneIn(period, index) }));
const meshOf = (sources, silent = [], results = DOWN) => sources.flatMap((source) => meshFrom(source, silent, results));
const custom = (...more) => check({ path: 'custom', target: 'db', address: '192.0.2.1', port: 5432 }, ...more);
const stream = (path, target, results) => nodeEcho('w2', { path, target }, results);

const faultsIn = (observations, more = {}) =>
  localise(observations, REGISTRY.faults, evidenceOf(observations, more), NOW).map(({ fault }) => fault);
const placesIn = (observations, more = {}) =>
  faultsIn(observations, more)
    .map(({ component, symptom, ongoing }) => `${component.id.trim()}: ${symptom}${ongoing ? '' : ', ended'}`)
    .sort();
const namedAfter = (seconds, observations, more = {}) =>
  namesOf(decisionAfter(seconds, evidenceOf(observations, more)));
const suspectedIn = ({ memory }) => memory.tracked.map(({ conclusion }) => conclusion.cause);

describe('choosing faults', () => {
  test('a VIP that fails one probe in three does not convict a backend that nobody tried', () =>
    expect(placesIn([...meshFrom('w1'), apiVip(probes('.x..x..x..x..x..x'))])).toEqual(['all_api_servers: loss']));

  test('late replies from every agent, with no lost handshake, are no loss in the network', () =>
    expect(placesIn(meshFrom('w1').map((echo, index) => ({ ...echo, ...oneIn(6, index, 'no_reply') })))).toEqual([]));
});

describe('routes', () => {
  test('a cut-off node that still reaches its own, departed API server has one fault', () => {
    const CUT = probes('..xxxxxxxxxxxxxxxxxxxx');
    const endpoints = ['cp2', 'cp3'].map((node) => ({ node, address: nodeIp(node), port: 6443 }));
    const ofOthers = ['w1', 'w2', 'w3'].flatMap((source) => meshFrom(source, ['cp1'], CUT));
    const vips = [
      apiVip(probes('..x..x....x..........')),
      apiVip(POD, { source: 'cp1' }, probes('..xx.xxx.xxx.xxxxx.xx')),
    ];
    const inventory = { api: { vip: { address: '10.3.0.1', port: 443 }, endpoints } };
    expect(faultsIn([...ofOthers, ...vips], { inventory })).toMatchObject([
      { component: { kind: 'node', name: 'cp1' }, episodes: [{}] },
    ]);
  });
});

describe('fault modes', () => {
  test('an agent that loses datagrams and stalls as many connections is starved, since loss seldom stalls one', () => {
    const starved = [nodeEcho('w2', oneIn(2, 0, 'no_reply', 12)), nodeEcho('w2', UDP, oneIn(2, 1, 'timeout', 12))];
    const others = meshFrom('w1').filter(({ node }) => node !== 'w2');
    expect(placesIn([...others, ...starved, podEcho('w2', probes('.'))])).toEqual(['agent w2 host: loss']);
  });

  test('pings that pass do not dilute a loss of flows', () => {
    const pings = [nodeEcho, podEcho].map((echo) => echo('w2', PING, probes('.'.repeat(25))));
    expect(faultsIn([...meshFrom('w1', ['w2'], oneIn(3)), ...pings])).toMatchObject([{ symptom: 'loss', rate: 0.3 }]);
  });

  test("the user's own ping check can show loss", () =>
    expect(placesIn([...meshFrom('w1'), custom({ protocol: 'icmp' }, oneIn(3))])).toEqual(['user_target db: loss']));

  test('a request that passes does not clear a node whose full-size packets vanish', () => {
    const full = OTHERS.map((node) =>
      nodeEcho(node, UDP, { path: 'mtu', target: `node/${node}` }, failingWith('too_big')),
    );
    expect(placesIn([...meshFrom('w1'), ...full, apiServer('cp1', TLS)])).toEqual(['node w1: size']);
  });

  test('a node whose API server says that it is not ready is not down', () =>
    expect(placesIn([...meshFrom('w1', ['cp1']), apiServer('cp1', TLS, failingWith('not_ready'))])).toEqual([
      'api_server cp1: down',
      'firewall cp1: down',
    ]));
});

describe('fitting', () => {
  test('light loss does not take the credit for a check that fails far more often', () => {
    const light = meshFrom('w1').map((echo, index) => {
      const random = randomFrom(`a${index}`);
      return { ...echo, ...probes(Array.from({ length: 25 }, () => (random.chance(1 / 12) ? 'x' : '.')).join('')) };
    });
    expect(placesIn([...light, custom(oneIn(2))])).toEqual(['node w1: loss', 'user_target db: loss']);
  });

  test('loss has not ended because the latest probes passed, while their failed fellows are still out', () => {
    const justNow = [{ at: NOW - 800 }, { at: NOW - 400 }];
    const echoes = withLoss(meshFrom('w1'), 3).map((echo) => ({ ...echo, attempts: [...echo.attempts, ...justNow] }));
    expect(placesIn(echoes)).toEqual(['node w1: loss']);
  });
});

describe('bounding the search', () => {
  const scattered = (period) =>
    meshOf(['w1', 'w3', 'cp1']).map((echo, index) => {
      const isLost = (at) => ((31 * index + 7 * at * at + 13 * at * index) % 97) % period === 0;
      return { ...echo, ...probes(Array.from({ length: 25 }, (_, at) => (isLost(at) ? 'x' : '.')).join('')) };
    });

  test('heavy loss everywhere is one fault, with no outage or further loss beside it', () =>
    expect(placesIn(scattered(3))).toEqual(['network: loss']));

  test('loss everywhere takes a few fits, and not one for each component', () => {
    const fits = vi.spyOn(Samples.prototype, 'through');
    onTestFinished(() => fits.mockRestore());
    expect(placesIn(scattered(5))).toEqual(['network: loss']);
    expect(fits.mock.calls.length).toBeLessThan(15);
  });

  test('loss does not hide a proxy that fails for one backend of two', () => {
    const dns = dnsWith([{ ...REPLICAS[0], node: 'w1' }, REPLICAS[1]]);
    const lookups = [nameserver(POD, oneIn(2)), nameserver(POD, { protocol: 'tcp' }, oneIn(2, 1))];
    const others = [nameserver(), apiVip(POD), replica(0, POD, { node: 'w1' }), replica(1, POD)];
    const lossy = withLoss([...meshOf(['w1', 'w3', 'cp1']), ...others], 12);
    expect(placesIn([...lossy, ...lookups], { inventory: { dns } })).toEqual(['network: loss', 'proxy w1: down']);
  });
});

describe('secondary paths', () => {
  const idle = (seconds, results) => stream('idle', `node/w2/${seconds}s`, { params: { seconds }, ...results });

  test('packet loss accounts for any streak of failed bulk transfers', () => {
    const lossy = meshFrom('w1').map((echo, index) => (echo.node === 'w2' ? { ...echo, ...oneIn(3, index) } : echo));
    const bulk = stream('bulk', 'node/w2', probes('.xxxxxxxxxxxx'));
    expect(suspectedIn(decisionAfter(0, evidenceOf([...lossy, bulk])))).toEqual(['packet_loss']);
  });

  test('a shorter idle connection that survives does not speak against a longer one that dies', () =>
    expect(suspectedIn(decisionAfter(0, evidenceOf([idle(20, UP), idle(45, DOWN)])))).toEqual([
      'idle_connections_dropped',
    ]));

  test('once an idle timeout is mended, the longer connections that it killed are no new fault', () => {
    const before = decisionAfter(2, evidenceOf([idle(45, DOWN), idle(90, DOWN)]));
    expect(suspectedIn(before)).toEqual(['idle_connections_dropped']);
    const mended = evidenceOf([idle(45, probes('xxxx..')), idle(90, DOWN)]);
    expect(suspectedIn(think(mended, before.memory, NOW + 4000, REGISTRY))).toEqual([]);
  });

  test("one Service's open NodePort does not clear another's", () => {
    const nodePort = (target, node, results) =>
      nodeEcho(node, { path: 'node_port', target, key: target + node }, results);
    const checks = ['w2', 'w3'].flatMap((node) => [
      nodePort('shop/web:80', node, DOWN),
      nodePort('shop/cart:80', node, UP),
    ]);
    expect(namedAfter(20, checks)).toEqual(['node_port_blocked w1']);
  });
});

describe('waiting before a finding', () => {
  test('the first route to vanish is no fault of its own once all have', () => {
    const failingFor = (node) => probes('x'.repeat(node === 'w2' ? 8 : 3).padStart(14, '.'));
    const pods = ['w1', 'w3', 'cp1'].flatMap((source) =>
      NODES.filter((node) => node !== source).map((node) => podEcho(node, { source }, failingFor(node))),
    );
    expect(namedAfter(4, [...OTHERS.map((node) => nodeEcho(node)), ...pods])).toEqual(['pod_routing_broken cluster']);
  });

  test('a node whose budget affords few probes waits longer before it blames itself', () => {
    const shared = [
      apiVip(DOWN),
      apiVip(POD, UNTRIED),
      apiServer('cp1'),
      apiServer('cp2', UNTRIED),
      apiServer('cp3', UNTRIED),
    ];
    const checks = [...meshFrom('w1'), ...shared.map((one) => ({ ...one, budget: 'apiConnect' }))];
    expect(namedAfter(12, checks, { scarceBudgets: ['apiConnect'] })).toEqual([]);
    expect(namedAfter(45, checks, { scarceBudgets: ['apiConnect'] })).toEqual(['service_proxy_broken w1']);
  });

  test('a finding does not wait for more of a ping that has already failed', () =>
    expect(namedAfter(4, [...meshOf(['w1', 'w3', 'cp1'], ['w2']), nodeEcho('w2', PING, probes('xx'))])).toEqual([
      'node_unreachable w2',
    ]));

  test('a dead node is named without waiting for a request to hang', () => {
    const api = [apiServer('cp1', DOWN), apiServer('cp1', TLS, UNTRIED)];
    expect(namedAfter(4, [...meshOf(['w1', 'w3', 'cp2'], ['cp1']), ...api])).toEqual(['node_unreachable cp1']);
  });

  test("a redirect, which has only requests, is not named before the node's other agent has tried it", () => {
    const redirect = { source: 'cp1', path: 'hairpin', role: undefined, target: 'cp1', port: 4443, ...TLS };
    const withPod = (results) => {
      const checks = [
        apiServer('cp1', redirect, failingWith('refused')),
        apiServer('cp1', redirect, POD, results),
        apiServer('cp1', { source: 'cp1' }),
      ];
      return namedAfter(4, checks, { inventory: { node: 'cp1' }, settings: { hairpin: 'on' } });
    };
    expect(withPod(UNTRIED)).toEqual([]);
    expect(withPod(failingWith('refused'))).toEqual(['hairpin_redirect_missing cp1']);
  });

  test("a server that says it is not ready is named without waiting for the other agent's request", () => {
    const notReady = ['w1', 'w2'].map((source) => apiServer('cp1', TLS, { source }, failingWith('not_ready')));
    const others = [apiServer('cp1'), apiServer('cp2', TLS), apiServer('cp1', TLS, POD, UNTRIED)];
    expect(namedAfter(4, [...meshFrom('w1'), ...notReady, ...others])).toEqual(['api_server_not_ready cp1']);
  });

  test('a node is not called down at once while most peers have yet to try it', () => {
    const checks = [...meshOf(['w1', 'w3'], ['w2']), ...meshOf(['cp1', 'cp2'], ['w2'], UNTRIED)];
    expect(namedAfter(4, checks)).toEqual([]);
    expect(namedAfter(10, checks)).toEqual(['node_unreachable w2']);
  });
});
