import { expect, test } from 'vitest';
import { SHARED_CAUSES } from '../../src/causes/index.ts';
import { RANKING } from '../../src/causes/ranking.ts';
import { Registry } from '../../src/engine/path-registry.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Results } from '../../src/engine/results/results.ts';
import { decodeNote, encodeNote } from '../../src/peers/note.ts';
import { DNS_PAIR } from '../../src/paths/dns-pair/index.ts';
import { PATHS } from '../../src/paths/index.ts';
import { REGISTRY } from '../../src/registry.ts';
import { apiVip, decisionAfter, DOWN, evidenceOf, namesOf } from '../diagnosis/builders.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

const withPaths = (...more) => new Registry([...PATHS, ...more], SHARED_CAUSES, [...RANKING, 'zzz', 'aaa']);
const newPath = (wireId: number, more = {}) => ({ ...DNS_PAIR, name: `new_${wireId}`, wireId, causes: [], ...more });
const newCause = (name: string) => ({
  name,
  layer: 'other',

  traceSymptoms: [],
  explain: () => ({ subject: 'cluster', subjectKind: 'cluster', summary: 'It fails.', next: [] }),
});

// Agents of one protocol version must agree on these.
test('no wire id changes', () => {
  const names = `service_vip api_endpoint hairpin node_ip pod dns dns_endpoint service service_hairpin mtu custom
    service_backend dns_pair dns_upstream dns_fresh bulk idle kubelet webhook aggregated_api node_port new_pods
    dns_search`;
  names.split(/\s+/).forEach((name, index) => expect(REGISTRY.path(name).wireId).toBe(index + 1));
});

test('peers hear that a path has worked, up to the last wire id', () => {
  const added = Array.from({ length: 200 }, (_, index) => newPath(56 + index));
  const registry = withPaths(...added);
  const { checks } = makePlan(planInput(inventoryOf(4, 'n3'), { variant: 'pod' }), registry);
  const [sender, peer] = [1, 2].map(() => new Results({ node: 'n3', variant: 'pod', windowMs: 60_000 }, registry));
  const counted = (results, some, outcome) =>
    some.filter((check) => results.record({ check, outcome, startedAt: 1000, scheduled: true }, 1000));
  for (const results of [sender, peer]) results.apply(checks);
  const ofNewPaths = checks.filter(({ path }) => path.startsWith('new_'));
  const working = ofNewPaths.filter((_, index) => index % 2 === 1);
  counted(sender, working, { ok: true, durationMs: 1 });

  const worked = sender.coverage.successes.encode();
  peer.coverage.hear(decodeNote(encodeNote({ redirectWorks: false, causeCode: 0, reach: [], worked })).worked);
  expect(working.at(-1).path).toBe('new_255');
  expect(counted(peer, ofNewPaths, { ok: false, reason: 'timeout', message: 'lost' })).toEqual(working);
});

test("a new path's own budget and column need no other change", () => {
  const pool = { ...DNS_PAIR.budget[0].pool, name: 'new', perSecond: () => 10 };
  const registry = withPaths(newPath(255, { group: 'New', budget: [{ pool }] }));
  const { checks } = makePlan(planInput(inventoryOf(12, 'n5', { nodeCount: 5000 }), { variant: 'pod' }), registry);
  expect((10_000 * 1000) / checks.find(({ path }) => path === 'new_255').intervalMs).toBeLessThanOrEqual(10);
  expect(registry.sharedGroups).toEqual(['API', 'DNS', 'Services', 'Checks', 'New']);
});

test('of two causes that fit a fault, the lower rank is named, whatever the alphabet says', () => {
  const registry = withPaths(newPath(255, { causes: [newCause('aaa'), newCause('zzz')] }));
  const evidence = evidenceOf([apiVip(DOWN, { path: 'new_255' })]);
  expect(namesOf(decisionAfter(10, evidence, registry))).toEqual(['zzz cluster']);
});

test('the ranking lists each cause once', () => expect(RANKING).toEqual(REGISTRY.causes.map(({ name }) => name)));

test.each([
  ['a fact on the node, before a pattern of failures', 'conntrack_full', 'api_server_unreachable'],
  ['what has never worked, before what has broken', 'path_not_checked', 'pod_routing_broken'],
  ['a bad answer, before silence', 'dns_wrong_answer', 'dns_down'],
  ['a lower layer, before what depends on it', 'node_unreachable', 'api_server_unreachable'],
  ['a wider place, before a narrower one', 'zone_partition', 'link_broken'],
  ['harm to workloads, before a blind spot', 'pod_routing_broken', 'port_filtered'],
  ['any cause, before none', 'agent_unresponsive', 'unexplained'],
])('the ranking puts %s', (_, first, second) => {
  const path = newPath(255, { causes: [newCause(second), newCause(first)] });
  const evidence = evidenceOf([apiVip(DOWN, { path: 'new_255' })]);
  expect(namesOf(decisionAfter(10, evidence, new Registry([path], [], RANKING)))).toEqual([`${first} cluster`]);
});

test.each([
  [newPath(13), 'dns_pair and new_13 have the same wire id'],
  [newPath(256), 'the wire id of new_256 is not from 1 to 255'],
  [newPath(99, { name: 'pod' }), 'have the same path name'],
  [newPath(99, { causes: [newCause('bbb')] }), 'bbb has no place in the ranking'],
])('a clash is refused: %#', (path, message) => expect(() => withPaths(path)).toThrow(message));

test('paths name only paths that exist', () => {
  const named = PATHS.flatMap(({ backendPath, sameWayAs }) => [backendPath, sameWayAs]);
  expect(named.filter((name) => name && !REGISTRY.path(name))).toEqual([]);
});
