import { expect, test } from 'vitest';
import { attemptsOf, FlowTable } from '../../src/traffic/flow-table.ts';
import { questionAbout, ServerWords, tcpServerCode } from '../../src/traffic/server-words.ts';
import { hasEnded, lastWorked, suspectsAmong } from '../../src/traffic/suspects.ts';
import { HandshakeTotals } from '../../src/traffic/totals.ts';

const START = 70_000;
const backend = (last: number) => ({ address: `10.2.5.${last}`, port: 8080 });
const handshake = (second: number, more = {}) => ({
  at: START + second * 1000,
  protocol: 'tcp',
  origin: 'pod',
  client: '10.2.4.9',
  clientPort: 40_000 + Math.floor(second),
  destination: { address: '10.3.7.7', port: 80 },
  backend: backend(1),
  reached: 'network',
  masqueraded: false,
  outcome: 'answered',
  repeated: false,
  ...more,
});
const LOST = { outcome: 'lost', repeated: true };
const seconds = (from: number, to: number, more = {}) =>
  Array.from({ length: to - from }, (_, at) => handshake(from + at, more));

function tableOf(...handshakes) {
  const table = new FlowTable();
  for (const one of handshakes.flat()) table.add(one);
  const all = [...table.flows.values()];
  return { table, all, failing: all.filter(({ failure }) => failure) };
}

test('a scan pushes out only its own flows, and makes no suspect', () => {
  const scan = Array.from({ length: 20_000 }, (_, port) =>
    handshake(10 + port / 1000, {
      ...LOST,
      client: '10.2.4.66',
      backend: undefined,
      destination: { address: '10.2.5.1', port },
    }),
  );
  const { all, failing } = tableOf(handshake(0), scan);
  expect(all.length).toBeLessThanOrEqual(2000);
  expect(all.filter(({ latest }) => latest.client === '10.2.4.9')).toHaveLength(1);
  expect(suspectsAmong(failing, START + 30_000)).toEqual([]);
});

test('a burst is one attempt, and late failures do not crowd out the successes', () => {
  const burst = Array.from({ length: 500 }, (_, at) => handshake(at / 1000, LOST));
  expect(tableOf(burst).all[0].times).toHaveLength(1);
  const many = Array.from({ length: 2000 }, (_, at) => handshake(at / 100, at % 23 === 5 ? LOST : {}));
  const { all } = tableOf(many.toSorted((a, b) => a.at - b.at + 4000 * (a.repeated - b.repeated)));
  const { passed, failed } = attemptsOf(all[0].times, START + 20_000);
  expect(failed.length / passed.length).toBeLessThan(0.15);
});

test("failures whose backend is not seen are weighed against the client's successes at any backend", () => {
  const unseen = { ...LOST, backend: undefined, reached: 'node' };
  const { failing } = tableOf(
    seconds(0, 12).map((one, at) => ({ ...one, ...(at % 3 === 0 ? unseen : { backend: backend(at % 3) }) })),
  );
  const { passed, failed } = attemptsOf(failing[0].times, START + 12_000);
  expect([passed.length, failed.length]).toEqual([8, 4]);
});

test('the late SYNs of old connects do not keep a departed backend failing', () => {
  const { failing } = tableOf(seconds(0, 4, LOST), seconds(15, 40, { outcome: 'lost' }));
  expect(failing[0].times).toHaveLength(4);
});

test('a flow has ended once its client is answered by another backend, and not for silence alone', () => {
  const silent = tableOf(seconds(0, 5), seconds(5, 15, { ...LOST, backend: backend(2) }));
  expect(lastWorked(silent.failing[0], silent.all)?.at).toBe(START + 4000);
  expect(hasEnded(silent.failing[0], silent.all, START + 120_000)).toBe(false);
  const mended = tableOf(seconds(5, 15, { ...LOST, backend: backend(2) }), seconds(15, 30));
  expect(hasEnded(mended.failing[0], mended.all, START + 30_000)).toBe(true);
});

test("a server's node tells each client of its own failures alone", () => {
  const incoming = { origin: 'network', destination: backend(1), backend: undefined, reached: 'pod' };
  const { table } = tableOf(
    seconds(0, 6, incoming),
    seconds(6, 10, { ...incoming, ...LOST, client: '10.2.1.5', reached: 'node' }),
  );
  const questions = ['10.2.1.5', '10.2.4.9'].map((client) => questionAbout(handshake(0, { client })));
  expect(questions.join()).not.toMatch(/10\.2/);
  expect(new ServerWords(table, () => false).of(questions, START + 10_000).map(({ incoming }) => incoming)).toEqual([
    { answered: 6, silent: 0, dropped: 4 },
    { answered: 6, silent: 0, dropped: 0 },
  ]);
});

test('a flow has worked though its answer began after its first failure, and was known sooner', () => {
  const { all, failing } = tableOf(seconds(0, 5), handshake(6), handshake(5, LOST));
  expect(lastWorked(failing[0], all)?.at).toBe(START + 6000);
});

test('a node tells when a server last answered its pods, for as long as it fails', () => {
  const outageIn = (...handshakes) =>
    new ServerWords(tableOf(...handshakes).table, () => false).of([questionAbout(handshake(0))], START + 200_000)[0]
      .outage;
  expect(outageIn(seconds(0, 10), seconds(10, 200, { outcome: 'unreachable' }))).toEqual({
    workedMs: 191_000,
    failingMs: 190_000,
  });
  expect(outageIn(seconds(10, 200, { outcome: 'unreachable' }))).toBeUndefined();
  expect(outageIn(seconds(0, 190, { outcome: 'unreachable' }), seconds(190, 200))).toBeUndefined();
});

test('a node tells when a workload that had answers gets none', () => {
  const cuts = (isProbe, ...handshakes) =>
    new ServerWords(tableOf(...handshakes).table, () => isProbe).of([tcpServerCode(backend(1))], START + 20_000)[0]
      .cutsWorkloads;
  const stopped = [seconds(0, 10), seconds(10, 20, LOST)];
  expect(cuts(false, ...stopped)).toBe(true);
  expect(cuts(true, ...stopped)).toBeUndefined();
  expect(cuts(false, seconds(10, 20, LOST))).toBeUndefined();
  expect(cuts(false, seconds(0, 18), seconds(18, 20, LOST))).toBeUndefined();
});

test('the ratio covers the window, and the counters all time', () => {
  const totals = new HandshakeTotals(60_000);
  for (const one of [seconds(0, 10, LOST), seconds(100, 103), seconds(103, 104, { outcome: 'refused' })].flat())
    totals.add(one);
  expect(totals.ratios(START + 105_000)).toEqual([{ family: 'ipv4', ratio: 0.75 }]);
  expect(totals.byResult().map(({ result, count }) => `${result} ${count}`)).toEqual([
    'lost 10',
    'answered 3',
    'refused 1',
  ]);
});

test('in a sample, two failures make a suspect', () => {
  const { all } = tableOf(handshake(0), handshake(5, LOST), handshake(10, LOST));
  expect([1, 0.25].map((share) => suspectsAmong(all, START + 14_000, share).length)).toEqual([0, 1]);
});

test('a reported backend that misses a few turns has not left its rule', () => {
  const hasEndedAfter = (answers: number) => {
    const others = seconds(10, 10 + answers).map((one, at) => ({ ...one, backend: backend(2 + (at % 2)) }));
    const { all } = tableOf(seconds(0, 3, LOST), others);
    return hasEnded(all[0], all, START + (11 + answers) * 1000, true);
  };
  expect([14, 23].map(hasEndedAfter)).toEqual([false, true]);
});
