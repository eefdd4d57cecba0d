import { describe, expect, test } from 'vitest';
import { think } from '../../src/engine/think.ts';
import { REGISTRY } from '../../src/registry.ts';
import { evidenceOf, meshFrom, NOW } from './builders.ts';
import {
  ALLOWED,
  cart,
  DATABASE,
  DEAD,
  decisionOn,
  DEPARTED,
  failing,
  findingsIn,
  flow,
  NOBODY,
  pod,
  policies,
  toOutside,
  tried,
  verdictOn,
  WELL,
  WELL_AT_SERVER,
  WORKED,
} from './flows.ts';

const PROXY = ['service_proxy_broken w1 critical'];
const ROUTING = ['pod_routing_broken w1 critical'];
const EGRESS = ['pod_egress_broken w1 critical'];
const ELSEWHERE = [{ node: 'w2', ...WELL }];
const NEIGHBOUR = flow({ client: '10.2.4.2' });

const stale = (more = {}) => failing({ names: { server: DEPARTED, service: cart({ backend: 'absent' }) }, ...more });
const untranslated = ({ service = cart(), policy = ALLOWED, ...more } = {}) =>
  failing({ backend: undefined, ...more, names: { server: undefined, service, policy } });
const toLocalPod = ({ names = {}, ...more } = {}) =>
  failing({
    origin: 'network',
    client: '10.2.5.3',
    destination: { address: '10.2.4.7', port: 8080 },
    backend: undefined,
    reached: 'node',
    ...more,
    names: { client: pod('web', 'w2'), server: pod('cart-2'), service: undefined, ...names },
  });

describe("a node's rules", () => {
  test('a stale backend names the Service and the address, and keeps the client from the public', () => {
    const [finding] = findingsIn(stale());
    expect(finding).toMatchObject({ cause: 'service_proxy_broken', subject: 'w1', severity: 'critical' });
    expect(finding.summary).toMatch(/shop\/cart:80 still leads to 10\.2\.5\.9/);
    const lines = [finding.summary, ...finding.evidence, ...finding.next];
    const ofClient = lines.filter((line) => /shop\/web|10\.2\.4\.9/.test(line));
    expect(ofClient).not.toEqual([]);
    expect(finding.restricted).toEqual(expect.arrayContaining(ofClient));
  });

  test('old failures keep a finding, and raise none', () => {
    const old = { failed: DEAD.failed.map((age) => age + 25_000), failingMs: 55_500 };
    expect(verdictOn(stale(old))).toEqual([]);
    expect(verdictOn(stale({ ...old, wasReported: true }), { standing: ['service_proxy_broken'] })).toEqual(PROXY);
  });

  test("an answer from the old address's new owner is a failure, until that is an endpoint", () => {
    expect(findingsIn(stale({ outcome: 'misdirected' }))[0].evidence.join()).toContain('whoever now has that address');
    expect(verdictOn(failing({ outcome: 'misdirected', atServer: WELL_AT_SERVER }))).toEqual([]);
  });

  test('a proxy that may only lag is nothing yet', () => expect(verdictOn(stale({ isSettled: false }))).toEqual([]));

  test('a DNS client on one socket is told how to get off a departed replica', () =>
    expect(findingsIn(stale({ protocol: 'udp', isOneSocket: true }))[0].next.join()).toContain('conntrack -D'));

  test('a Service with endpoints and no rule', () => expect(verdictOn(untranslated())).toEqual(PROXY));

  test('where policies cannot be read, a request that stops on the node may be denied', () => {
    const stopped = (policy) => findingsIn(untranslated({ reached: 'node', worked: WORKED, policy }))[0];
    expect(stopped(ALLOWED)).toMatchObject({ severity: 'critical', summary: expect.not.stringContaining('policy') });
    expect(stopped({ ...ALLOWED, hasOtherKinds: true })).toMatchObject({
      severity: 'warning',
      summary: expect.stringContaining('or a policy drops them'),
    });
  });

  test('a dead node does not account for requests that leave untranslated', () =>
    expect(verdictOn(untranslated(), { probes: meshFrom('w1', ['w2']) })).toContain(PROXY[0]));

  test('a Service with no endpoints is not the proxy', () =>
    expect(verdictOn(untranslated({ service: cart({ usable: 0 }), reached: 'node', outcome: 'refused' }))).toEqual([]));

  test('a Service that other nodes refuse now and then too has endpoints that come and go', () => {
    const refused = { reached: 'node', outcome: 'refused' };
    expect(verdictOn(untranslated(refused))).toEqual(PROXY);
    expect(verdictOn(untranslated({ ...refused, elsewhere: [{ node: 'w2', ...tried('xxxx...xxxxxxx') }] }))).toEqual(
      [],
    );
  });

  test('a NodePort counts only once it has worked', () => {
    const visit = { origin: 'network', reached: 'node', outcome: 'refused', service: cart({ via: 'node_port' }) };
    expect(verdictOn(untranslated(visit))).toEqual([]);
    expect(verdictOn(untranslated({ ...visit, worked: WORKED }))).toEqual(PROXY);
  });
});

describe('pods that are cut off', () => {
  const lost = failing({ atServer: WELL_AT_SERVER });

  test("a client whose neighbour reaches the same server is its node's fault", () =>
    expect(verdictOn(lost, { working: [NEIGHBOUR] })).toEqual(ROUTING));

  test("a server that a working client cannot reach is the fault of the server's node", () =>
    expect(verdictOn(lost, { working: [flow({ backend: { address: '10.2.6.9', port: 8080 } })] })).toEqual([
      'pod_routing_broken w2 critical',
    ]));

  test("answers that get to the client's node and no further are that node's fault", () =>
    expect(verdictOn(failing({ atServer: WELL_AT_SERVER, outcome: 'answer_lost' }))).toEqual(ROUTING));

  test('with nothing to place it, both nodes are named', () =>
    expect(verdictOn(lost)).toEqual(['pod_routing_broken w1,w2 critical']));

  test.each([
    ['is silent by itself', { atServer: { ...WELL_AT_SERVER, silent: 9 } }],
    ['is on a node that drops the packets, and will say so', { atServer: { ...WELL_AT_SERVER, dropped: 9 } }],
    ['is on a node that gave no word', { atServer: undefined }],
    ['is on a node that samples too little', { atServer: { ...WELL_AT_SERVER, sees: 0.05 } }],
    [
      'is called too rarely for its node to remember',
      { atServer: WELL_AT_SERVER, failed: [241, 181, 121, 61, 1].map((s) => s * 1000), failingMs: 241_000 },
    ],
    ['refuses', { atServer: WELL_AT_SERVER, outcome: 'refused' }],
    ['is terminating', { atServer: WELL_AT_SERVER, names: { server: pod('cart-1', 'w2', { terminating: true }) } }],
    ["fails for the agents' probes too", { atServer: WELL_AT_SERVER, probesFailToo: true }],
  ])('a server that %s is nothing here', (_, more) => expect(verdictOn(failing(more))).toEqual([]));

  test("a dead node's pods are left to that node's finding", () =>
    expect(findingsIn(lost, { probes: meshFrom('w1', ['w2']) }).map(({ cause }) => cause)).not.toContain(
      'pod_routing_broken',
    ));

  test('what the policies allow and the node drops names the policy', () => {
    const [finding] = findingsIn(toLocalPod({ names: { policy: policies('allowed', 'ingress', 'shop/clients') } }));
    expect(finding).toMatchObject({
      cause: 'pod_routing_broken',
      severity: 'critical',
      summary: expect.stringContaining('NetworkPolicies allow'),
    });
    expect(finding.evidence).toContain('NetworkPolicy shop/clients allows it');
  });

  test("beside a plugin's own kinds of policy, a drop is a warning if it worked, and else nothing", () => {
    const names = { policy: { ...ALLOWED, hasOtherKinds: true } };
    expect(verdictOn(toLocalPod({ names }))).toEqual([]);
    expect(verdictOn(toLocalPod({ names, worked: WORKED }))).toEqual(['pod_routing_broken w1 warning']);
  });

  test('a stranger who has never got in is nothing', () =>
    expect(verdictOn(toLocalPod({ names: { client: NOBODY } }))).toEqual([]));

  test('pods that have never worked are new pods, if they started after the agent', () => {
    const probed = (ageMs) =>
      toLocalPod({
        origin: 'node',
        reached: 'pod',
        outcome: 'answer_lost',
        names: { server: pod('cart-2', 'w1', { ready: false, createdAt: pod('').createdAt + 86_400_000 - ageMs }) },
      });
    expect(verdictOn(probed(40_000))).toEqual(['new_pods_get_no_network w1 critical']);
    expect(verdictOn(probed(3_600_000))).toEqual(ROUTING);
    const evidenceOn = (one) => findingsIn(one)[0].evidence.join();
    expect(evidenceOn(probed(3_600_000))).toContain('If they never did');
    expect(evidenceOn({ ...probed(3_600_000), worked: { ...WORKED, ageMs: 60_000 } })).not.toContain('never did');
    expect(verdictOn({ ...probed(90_000), worked: { ...WORKED, ageMs: 60_000 } })).toEqual(ROUTING);
  });
});

describe('the way out', () => {
  const WAS_MASQUERADED = { ...WORKED, masqueraded: true };

  test("fails here and works for another node's pods", () =>
    expect(verdictOn(toOutside({ elsewhere: ELSEWHERE }))).toEqual(EGRESS));

  test('a server that has never answered this node may admit only others, which pages nobody', () => {
    const stranger = (more = {}) => toOutside({ elsewhere: ELSEWHERE, isNewToNode: true, ...more });
    const doubt = { cause: 'pod_egress_broken', severity: 'warning' };
    expect(findingsIn(stranger())).toMatchObject([{ ...doubt, summary: expect.stringContaining('may mean that') }]);
    const reported = stranger({ wasReported: true, elsewhere: [] });
    expect(findingsIn(reported, { standing: [doubt.cause] })).toMatchObject([doubt]);
    const working = [flow({ client: '10.2.4.2', masqueraded: true })];
    expect(verdictOn(stranger({ masqueraded: false }), { working })).toEqual(EGRESS);
  });

  test('half of it fails here, and none there', () =>
    expect(verdictOn(toOutside({ ...tried('x.xx..x.x..xx.x..x.xx..x.x.x.x'), elsewhere: ELSEWHERE }))).toEqual(EGRESS));

  test('a run of luck does not end a finding about loss, while one about an outage ends at once', () => {
    const causesAfterQuiet = (marks, seconds) => {
      const { memory } = decisionOn(toOutside({ ...tried(marks), elsewhere: ELSEWHERE }));
      const { findings } = think(evidenceOf(meshFrom('w1')), memory, NOW + (12 + seconds) * 1000, REGISTRY);
      return findings.map(({ cause }) => cause);
    };
    const lossy = 'x.xx..x.x..xx.x..x.xx..x.x.x.x';
    expect(causesAfterQuiet(lossy, 20)).toEqual(['pod_egress_broken']);
    expect(causesAfterQuiet(lossy, 31)).toEqual([]);
    expect(causesAfterQuiet('x'.repeat(30), 9)).toEqual([]);
  });

  test('a gateway rejects what has worked, and other nodes get through', () => {
    const refused = { outcome: 'refused', elsewhere: ELSEWHERE };
    expect(verdictOn(toOutside({ ...refused, worked: WAS_MASQUERADED }))).toEqual(EGRESS);
    expect(verdictOn(toOutside(refused))).toEqual([]);
  });

  test('its masquerading has gone', () =>
    expect(findingsIn(toOutside({ masqueraded: false, worked: WAS_MASQUERADED }))[0].summary).toContain(
      'no longer masqueraded',
    ));

  test.each([
    ['a retired address', {}],
    ['a server that has stopped', { worked: WAS_MASQUERADED }],
    ['a server that has stopped for everyone', { worked: WAS_MASQUERADED, elsewhere: [{ node: 'w2', ...DEAD }] }],
    [
      'a server that is flaky for everyone',
      { ...tried('x.xx..x.x..xx.x..x.xx..x.x.x.x'), elsewhere: [{ node: 'w2', ...tried('.x..xx.x.x..x.xx..x.x.x.') }] },
    ],
    [
      'a flaky server with which another node has had a run of luck',
      { ...tried('x..x..x...x..x..x...x..x..x..x'), elsewhere: ELSEWHERE },
    ],
    ['a deleted Service', { worked: { ...WORKED, wasTranslated: true } }],
    [
      'a link-local service that only other nodes allow',
      { destination: { address: '169.254.170.2', port: 80 }, elsewhere: ELSEWHERE },
    ],
  ])('%s is nothing', (_, more) => expect(verdictOn(toOutside(more))).toEqual([]));

  test('a server that admits one pod and not another is nothing', () => {
    const working = [flow({ client: '10.2.4.2', destination: DATABASE, backend: undefined })];
    expect(verdictOn(toOutside({ elsewhere: ELSEWHERE }), { working })).toEqual([]);
  });

  test("unrelated servers that stop together are the way out, and what may be one provider's addresses never page", () => {
    const stopped = (...targets) =>
      targets.map(([address, port]) => toOutside({ destination: { address, port }, worked: WAS_MASQUERADED }));
    expect(verdictOn(stopped(['198.51.100.10', 5432], ['203.0.113.5', 443]))).toEqual(EGRESS);
    expect(verdictOn(stopped(['198.51.100.10', 443], ['203.0.113.5', 443], ['192.0.2.7', 443]))).toEqual([
      'pod_egress_broken w1 warning',
    ]);
    expect(verdictOn(stopped(['198.51.100.10', 443], ['203.0.113.5', 443]))).toEqual([]);
  });

  test('servers that stop minutes apart are not the way out', () => {
    const long = toOutside({ failingMs: 600_000, worked: { ...WAS_MASQUERADED, ageMs: 601_000 } });
    const just = (address, port) => toOutside({ destination: { address, port }, worked: WAS_MASQUERADED });
    expect(verdictOn([long, just('203.0.113.5', 443)])).toEqual([]);
    expect(verdictOn([long, just('203.0.113.5', 443), just('192.0.2.7', 25)])).toEqual(EGRESS);
  });

  test("an agent that has never seen them work goes by other nodes' word that they stopped together", () => {
    const stopped = (workedMs, more = {}) =>
      [DATABASE, { address: '203.0.113.5', port: 443 }].map((destination, at) => {
        const outage = { workedMs: workedMs[at], failingMs: workedMs[at] - 1000 };
        return toOutside({ destination, elsewhere: [{ node: 'w2', ...DEAD, outage }], ...more });
      });
    expect(verdictOn(stopped([600_000, 601_000]))).toEqual(EGRESS);
    expect(verdictOn(stopped([600_000, 60_000]))).toEqual([]);
    const denied = { names: { policy: policies('denied', 'egress', 'shop/sandbox') } };
    expect(verdictOn(stopped([600_000, 601_000], denied))).toEqual([]);
  });

  test('a finding outlasts its contrast, and lends it to no other', () => {
    const reported = toOutside({ wasReported: true });
    expect(verdictOn(reported, { standing: ['pod_egress_broken'] })).toEqual(EGRESS);
    expect(verdictOn(reported, { standing: ['pod_routing_broken'] })).toEqual([]);
  });
});

describe('where eBPF or IPsec hides where requests go', () => {
  const vanishing = (...mayHaveReached) => ({
    reached: 'node',
    isNewToNode: mayHaveReached.length > 0,
    mayHaveReached,
  });

  test.each([
    ['a Service', (more) => untranslated(more), 'network', PROXY],
    ['a pod of the node', (more) => toLocalPod(more), 'pod', ROUTING],
    ['an outside server', (more) => toOutside({ elsewhere: ELSEWHERE, ...more }), 'network', EGRESS],
  ])('silence from %s neither pages nor blames the node', (_, flowTo, place, inPlainSight) => {
    expect(verdictOn(flowTo(vanishing()))).toEqual(inPlainSight);
    const [finding, ...others] = findingsIn(flowTo(vanishing(place)));
    expect(others).toEqual([]);
    expect(finding).toMatchObject({
      severity: 'warning',
      summary: expect.stringContaining('or their server is silent'),
    });
    expect(finding.evidence.join()).not.toContain('stop on w1');
  });

  test("a hidden way to the network says nothing of the way to the node's own pods", () =>
    expect(verdictOn(toLocalPod(vanishing('network')))).toEqual(ROUTING));

  test('a server that has answered has shown the way to it', () =>
    expect(verdictOn(toLocalPod({ ...vanishing('pod'), isNewToNode: false }))).toEqual(ROUTING));

  test('one outside server that has never answered the node may be behind a tunnel of its own', () =>
    expect(verdictOn(toOutside({ elsewhere: ELSEWHERE, isNewToNode: true, reached: 'node' }))).toEqual([
      'pod_egress_broken w1 warning',
    ]));
});
