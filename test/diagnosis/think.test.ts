import { expect, test } from 'vitest';
import { RANKING } from '../../src/causes/ranking.ts';
import { Registry } from '../../src/engine/path-registry.ts';
import { EMPTY_MEMORY, think } from '../../src/engine/think.ts';
import { nameCode } from '../../src/peers/note.ts';
import { REGISTRY } from '../../src/registry.ts';
import {
  apiServer,
  decisionAfter,
  dnsWith,
  DOWN,
  evidenceOf,
  meshFrom,
  nameserver,
  namesOf,
  nodeEcho,
  nodeStatus,
  NOW,
  OTHERS,
  probes,
  replica,
  UP,
} from './builders.ts';

function deepFrozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(deepFrozen);
  return Object.freeze(value);
}

const deadNode = () => ['w1', 'w3', 'cp1'].flatMap((source) => meshFrom(source, ['w2']));
const brokenLink = () => [...meshFrom('w1', ['w2']), ...meshFrom('w3'), ...meshFrom('cp1')];

test('a healthy cluster needs no finding and no extra probe', () => {
  expect(decisionAfter(2, evidenceOf(meshFrom('w1')))).toMatchObject({
    findings: [],
    undecided: false,
    probes: new Map(),
  });
});

test('a new fault is first looked into', () => {
  const decision = think(evidenceOf(deadNode()), EMPTY_MEMORY, NOW, REGISTRY);
  expect(decision).toMatchObject({ findings: [], undecided: true, askApi: { suspects: ['w2'] } });
  expect([...decision.probes.keys()]).toContain('w1|host|node_ip|w2|tcp|ipv4');
  expect(decision.askForReports.size).toBeGreaterThan(0);
});

test('think changes neither evidence nor memory, and decides the same twice', () => {
  const evidence = deepFrozen(evidenceOf([...deadNode(), nameserver(DOWN), replica(0, DOWN), replica(1, DOWN)]));
  let memory = EMPTY_MEMORY;
  const findings = new Set<string>();
  for (let now = NOW; now < NOW + 12_000; now += 1000) {
    const decision = think(evidence, deepFrozen(memory), now, REGISTRY);
    // A cause that writes to frozen evidence would only show here.
    expect(decision.errors).toEqual([]);
    expect(think(evidence, memory, now, REGISTRY)).toEqual(decision);
    for (const name of namesOf(decision)) findings.add(name);
    memory = decision.memory;
  }
  expect([...findings]).toContain('node_unreachable w2');
});

test('a cause that throws is reported once, and its fault still gets a finding', () => {
  const error = new Error('a bug');
  const withThrowing = (name: string) =>
    new Registry(
      REGISTRY.paths.map((path) => ({ ...path, causes: [] })),
      REGISTRY.causes.map((cause) =>
        cause.name === name
          ? {
              ...cause,
              explain() {
                throw error;
              },
            }
          : cause,
      ),
      RANKING,
    );
  const unrelated = decisionAfter(10, evidenceOf(deadNode()), withThrowing('dns_down'));
  expect(unrelated.errors).toEqual([{ cause: 'dns_down', error }]);
  expect(namesOf(unrelated)).toEqual(['node_unreachable w2']);
  const itsOwn = decisionAfter(20, evidenceOf(deadNode()), withThrowing('node_unreachable'));
  expect(itsOwn.errors).toEqual([{ cause: 'node_unreachable', error }]);
  expect(namesOf(itsOwn)).toEqual(['unexplained w1']);
});

test('a node that is being removed is a warning', () => {
  const inventory = { nodes: [nodeStatus('w2', { leaving: true })] };
  expect(decisionAfter(10, evidenceOf(deadNode(), { inventory })).findings).toMatchObject([
    { subject: 'w2', severity: 'warning' },
  ]);
});

test("a node's own claim explains a link that ends there, and no other", () => {
  const claimedBy = (node: string) =>
    namesOf(decisionAfter(12, evidenceOf(brokenLink(), { claims: [{ node, causeCode: nameCode('route_conflict') }] })));
  expect(claimedBy('w2')).toEqual(['route_conflict w2']);
  expect(claimedBy('w3')).toEqual(['link_broken w1,w2']);
});

test('a stray loss does not move a finding to a rival that no probe has told from it', () => {
  const outside = { node: undefined, target: '192.0.2.1:443', address: '192.0.2.1', port: 443 };
  const partition = (apiResults) =>
    evidenceOf([...meshFrom('w1', ['w2', 'w3']), apiServer('cp1', outside, apiResults)], {
      inventory: { controlPlane: [] },
      others: [...OTHERS.map((name) => ({ name, zone: name.startsWith('w') ? 'b' : 'a' })), { name: 'x', zone: 'c' }],
    });
  // The API is outside the cluster, so its one lost probe speaks for this node's own zone.
  const stray = partition(probes('.........x'));
  expect(namesOf(decisionAfter(10, stray))).toEqual(['zone_partition a']);

  const { memory } = decisionAfter(10, partition(UP));
  const { tracked } = think(stray, memory, NOW, REGISTRY).memory;
  expect(tracked.map(({ conclusion }) => conclusion.subject)).toEqual(['b']);
});

test.each([
  ['2026-01-01T11:55:00Z', 'warning'],
  ['2025-06-01T00:00:00Z', 'critical'],
])('pods that have never answered on a node of %s with a start-up taint are a %s', (createdAt, severity) => {
  const nodes = [nodeStatus('w2', { createdAt, taints: ['node.cilium.io/agent-not-ready=true:NoSchedule'] })];
  const observations = ['w1', 'w3'].flatMap((source) =>
    meshFrom(source).map((one) =>
      one.path === 'pod' && one.node === 'w2' ? { ...one, ...DOWN, neverPassed: true } : one,
    ),
  );
  const { findings } = decisionAfter(12, evidenceOf(observations, { inventory: { nodes } }));
  expect(findings).toMatchObject([{ cause: 'pod_routing_broken', subject: 'w2', severity }]);
});

test('one DNS replica is blamed only when another has answered during its outage', () => {
  const beside = (other) => evidenceOf([...meshFrom('w1'), replica(0, DOWN), other], { inventory: { dns: dnsWith() } });
  expect(namesOf(decisionAfter(3, beside(replica(1))))).toEqual(['dns_replica_failing dns-0']);

  // It answered just after the first one fell silent, and has not been heard since.
  const unheard = replica(1, { attempts: UP.attempts.filter(({ at }) => at <= NOW - 5000) });
  const waiting = decisionAfter(3, beside(unheard));
  expect(namesOf(waiting)).toEqual([]);
  expect([...waiting.probes.keys()]).toContain(unheard.key);
  expect(namesOf(decisionAfter(9, beside(unheard)))).toEqual(['dns_replica_failing dns-0']);
});

test('the other end of a link that drops only TCP is asked for its report over UDP', () => {
  const overUdp = nodeEcho('w2', { protocol: 'udp' });
  const { askForReports } = decisionAfter(1, evidenceOf([...brokenLink(), overUdp]));
  expect(askForReports).toContain(overUdp.key);
});
