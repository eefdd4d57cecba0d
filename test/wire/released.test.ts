// During a rollout, agents talk to those of the first release. released/agent.json was made by that release's code:
// never regenerate it from today's.
import { expect, test } from 'vitest';
import { PeerNews } from '../../src/agent/peer-news.ts';
import { reachOf } from '../../src/agent/peer-observations.ts';
import { localise } from '../../src/engine/localise/localise.ts';
import { MODES } from '../../src/engine/localise/modes.ts';
import { decodeNote, encodeNote, nameCode } from '../../src/wire/note.ts';
import { targetCode } from '../../src/wire/peer-report.ts';
import { readSnapshot } from '../../src/wire/snapshot.ts';
import { evidenceOf, meshFrom, NODES, NOW, probes } from '../diagnosis/builders.ts';
import released from './released/agent.json' with { type: 'json' };
import { PASSED, snapshotOf, TIMEOUT } from './snapshots.ts';

const noteOf = (name: keyof typeof released.notesOfW3): Buffer => Buffer.from(released.notesOfW3[name], 'hex');

function heardFrom(nodes: string[], note: Buffer) {
  const news = new PeerNews(5000);
  for (const node of nodes) news.hear({ node, variant: 'host' }, { leaving: false, note }, NOW);
  return news.evidence({
    self: 'w1',
    nodes: new Map(NODES.map((node) => [targetCode(node), node])),
    servers: new Map(),
  });
}

test.each([
  ['reachesAll', 'link w1 w2'],
  ['missesW2', 'node w2'],
] as const)('a released note that %s tells a link from a node', (name, expected) => {
  const own = meshFrom('w1', ['w2'], probes(`...${'x'.repeat(14)}`));
  const observations = [...own, ...heardFrom(['w3'], noteOf(name)).observations];
  const localised = localise(observations, MODES, evidenceOf(observations), NOW);
  expect(localised.map(({ fault }) => fault.component.id.trim())).toEqual([expected]);
  expect(localised[0]?.fault.confirmedBy).toEqual(name === 'missesW2' ? ['w3'] : []);
});

test("a released note's cause is a claim, and every cause keeps its code", () => {
  const note = noteOf('withCauseAndRedirect');
  expect(decodeNote(note)).toMatchObject({ redirectWorks: true, reports: false, isCutShort: false, worked: 0 });
  expect(heardFrom(['w3'], note).claims).toEqual([{ node: 'w3', causeCode: nameCode('forwarding_off') }]);
  for (const [name, code] of Object.entries(released.causeCodes)) expect(nameCode(name)).toBe(code);
});

test("today's note is the released one, but for flags and last bytes that a released agent ignores", () => {
  const reach = reachOf(meshFrom('w3'));
  const note = encodeNote({ redirectWorks: true, reports: true, causeCode: nameCode('forwarding_off'), reach });
  expect([note[0]! & 1, ...note.subarray(1, -6)]).toEqual([...noteOf('withCauseAndRedirect')]);

  const failing = encodeNote({
    redirectWorks: false,
    reports: true,
    causeCode: 0,
    reach: reachOf(meshFrom('w3', ['w2'])),
  });
  expect(failing[0]! & 1).toBe(0);
  expect(new Set(decodeNote(failing).reach)).toEqual(new Set(decodeNote(noteOf('missesW2')).reach));
});

test('a released snapshot is read, with its streaks as probes and its details typed', () => {
  const read = readSnapshot(released.snapshot, NOW)!;
  const on = (path: string) => read.observations.find((check) => check.path === path);
  expect(read).toMatchObject({
    node: 'n3',
    troubled: true,
    omitted: 0,
    peerReports: [],
    facts: released.snapshot.facts,
  });
  expect(on('node_ip')?.attempts).toEqual([
    { at: NOW - 5000 },
    ...[4000, 3000, 2000, 1000].map((age) => ({ at: NOW - age, reason: 'timeout' })),
  ]);
  expect(on('pod')).toMatchObject({ source: 'n3', attempts: [{ at: NOW - 1000 }], failure: undefined });
  expect(on('api_endpoint')?.failure?.details).toEqual({ failedChecks: ['etcd', 'log'] });
  expect(on('mtu')?.failure?.details).toEqual({ largestPacket: 1400 });
});

test("today's snapshot has every field that a released agent requires", () => {
  const notReady = { ok: false, reason: 'not_ready', message: 'not ready', details: { failedChecks: ['etcd', 'log'] } };
  const outcomeOf = ({ protocol, node }) => {
    if (protocol === 'https') return notReady;
    return node === 'n0' ? TIMEOUT : PASSED;
  };
  const { json } = snapshotOf({ outcomeOf });
  expect(json).toMatchObject({ version: released.snapshot.version, node: 'n3', troubled: true });
  expect(Object.keys(json.report)).toEqual(expect.arrayContaining(Object.keys(released.snapshot.report)));
  for (const check of json.observations) {
    for (const [field, type] of Object.entries(released.requiredOfAnObservation))
      expect(check[field], field).toBeTypeOf(type);
  }
  // It leaves out those of a path that it does not know.
  const paths = new Set(json.observations.map(({ path }) => path));
  expect([...paths].filter((path) => !released.paths.includes(path))).toEqual(['bulk', 'idle']);
  expect(new Set(json.observations.map(({ state }) => state))).toEqual(new Set(['up', 'down']));
  expect(json.observations).toContainEqual(expect.objectContaining({ reason: 'not_ready', detail: 'etcd,log' }));
});

// The limits of the released agent-client, which refuses the whole answer past any of them.
const MOST_BYTES = 1 << 20;

test.each([
  ['all pass', 6, PASSED],
  ['all fail, with as many extra probes as a check keeps', 80, TIMEOUT],
])('with 256 peers a released agent accepts the snapshot when %s', (_name, count, outcome) => {
  const routes = Array.from({ length: 512 }, (_, index) => ({
    address: `10.2.${index >> 8}.${index & 255}`,
    prefix: '10.2.0.0/24',
    interface: 'eth0',
    gateway: '10.1.0.1',
  }));
  const facts = { ...released.snapshot.facts, routes };
  const { body, json } = snapshotOf({ peers: 256, count, outcomeOf: () => outcome, facts });
  expect(json.omitted).toBeGreaterThan(0);
  expect(Buffer.byteLength(body)).toBeLessThanOrEqual(MOST_BYTES);
  expect(body.match(/[{[]/g)!.length).toBeLessThanOrEqual(MOST_BYTES / 64);
  expect(body.match(/,/g)!.length).toBeLessThanOrEqual(MOST_BYTES / 12);
});
