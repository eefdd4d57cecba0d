import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Heartbeats } from '../../src/agent/heartbeats.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { encodeNews, withLeavingAndLeads } from '../../src/peers/news.ts';
import { REGISTRY } from '../../src/registry.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

beforeEach(() => {
  vi.useFakeTimers({
    toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate', 'performance', 'Date'],
    now: 0,
  });
});
afterEach(() => {
  vi.useRealTimers();
});

const CALM = encodeNews('n1', Uint8Array.of(1), false);
const LAP_MS = 10_000;

/** Has run for long enough to know every peer. `network.reply` gives the news and the round trip, or nothing. */
async function start(reply = () => ({ news: CALM, ms: 1 })) {
  const { checks } = makePlan(planInput(inventoryOf(30, 'n5')), REGISTRY);
  const echoes = checks.filter(({ probe, node }) => probe.kind === 'echo' && node && node !== 'n5');
  const network = { reply, sent: [], prompted: [], alarms: 0 };
  const heartbeats = new Heartbeats({
    fastIntervalMs: 5000,
    send(to, onReply) {
      network.sent.push(to.address);
      const answer = network.reply(to);
      if (answer) setTimeout(() => onReply(answer.news), answer.ms);
    },
    prompt: (id) => !network.isBusy && network.prompted.push(echoes.find((check) => check.id === id)),
    onAlarm: () => network.alarms++,
  });
  heartbeats.follow(echoes);
  await vi.advanceTimersByTimeAsync(2 * LAP_MS + 100);
  Object.assign(network, { sent: [], prompted: [] });
  return { heartbeats, network, echoes, one: echoes.find(({ protocol }) => protocol === 'tcp') };
}

const only = (check, answer) => (to) => (to.address === check.address ? answer : { news: CALM, ms: 1 });

test('a calm agent sends four a second, reaches every address, and sets off nothing', async () => {
  const { heartbeats, network, echoes } = await start();
  heartbeats.follow(echoes);
  await vi.advanceTimersByTimeAsync(LAP_MS);
  expect(network.sent).toHaveLength(40);
  expect(new Set(network.sent)).toEqual(new Set(echoes.map(({ address }) => address)));
  expect([network.prompted, network.alarms]).toEqual([[], 0]);
});

test('a node that is cut off starts fresh probes within 0.7 s, and then speeds up', async () => {
  const { network } = await start();
  network.reply = () => undefined;
  await vi.advanceTimersByTimeAsync(700);
  expect(new Set(network.prompted.map(({ protocol }) => protocol))).toEqual(new Set(['tcp', 'udp']));
  await vi.advanceTimersByTimeAsync(1000);
  expect(network.alarms).toBeGreaterThan(0);
});

test('one lost heartbeat costs one look at its peer', async () => {
  const { network } = await start();
  let count = 0;
  network.reply = () => (count++ > 0 ? { news: CALM, ms: 1 } : undefined);
  await vi.advanceTimersByTimeAsync(3 * LAP_MS);
  expect(network.prompted.map(({ address }) => address)).toEqual([network.sent[0], network.sent[0]]);
  expect(network.alarms).toBe(0);
});

test.each([
  ['is leaving', { news: withLeavingAndLeads(CALM, true, []), ms: 1 }],
  ['no longer answers, as after a rollback', undefined],
])('a peer that %s gets no short echoes', async (_, answer) => {
  const { heartbeats, network, echoes, one } = await start();
  const inFull = () => echoes.filter((check) => !heartbeats.takesShortEchoes(check));
  expect(inFull()).toEqual([]);
  network.reply = only(one, answer);
  await vi.advanceTimersByTimeAsync(LAP_MS / 2);
  expect(inFull()).toEqual(echoes.filter(({ address }) => address === one.address));
  // A new plan may have other agents at the same addresses.
  heartbeats.follow(echoes);
  expect(inFull()).toEqual(echoes);
});

test('where UDP is closed nothing is set off, and the TCP echoes keep watch', async () => {
  const { heartbeats, network, echoes } = await start(() => undefined);
  await vi.advanceTimersByTimeAsync(LAP_MS);
  expect([network.prompted, network.alarms]).toEqual([[], 0]);
  for (const check of echoes) expect(heartbeats.leavesWatchTo(check)).toBe(check.protocol === 'tcp');
});

test('a flow that stays dead stops raising alarms, and its return is looked at', async () => {
  const { heartbeats, network, one } = await start();
  network.reply = only(one, undefined);
  await vi.advanceTimersByTimeAsync(3 * LAP_MS);
  expect(heartbeats.leavesWatchTo(one)).toBe(true);
  Object.assign(network, { prompted: [], alarms: 0 });
  await vi.advanceTimersByTimeAsync(3 * LAP_MS);
  expect([network.prompted, network.alarms]).toEqual([[], 0]);

  network.reply = only(one, { news: CALM, ms: 1 });
  await vi.advanceTimersByTimeAsync(LAP_MS);
  expect(network.prompted).toContain(one);
  expect(heartbeats.leavesWatchTo(one)).toBe(false);
});

test('peers that are slow all day speed the agent up only now and then', async () => {
  const { network } = await start();
  network.reply = () => ({ news: CALM, ms: 60 });
  await vi.advanceTimersByTimeAsync(120_000);
  expect(network.alarms).toBe(1);
});

test.each([
  ['a new note', encodeNews('n1', Uint8Array.of(2), false), 0],
  ['a goodbye', withLeavingAndLeads(CALM, true, []), 0],
  ['a lead', withLeavingAndLeads(CALM, false, [Infinity, 100, Infinity]), 0],
  ['a suspicion', encodeNews('n1', Uint8Array.of(1), true), 1],
])('%s is fetched with one echo', async (_name, news, alarms) => {
  const { network, one } = await start();
  network.reply = (to) => ({ news: to.node === one.node && to.toPod === one.toPod ? news : CALM, ms: 1 });
  await vi.advanceTimersByTimeAsync(3 * LAP_MS);
  expect([network.prompted.map(({ node }) => node), network.alarms]).toEqual([[one.node], alarms]);
});

test('nothing is sent after the stop', async () => {
  const { heartbeats, network } = await start();
  heartbeats.stop();
  await vi.advanceTimersByTimeAsync(LAP_MS);
  expect(network.sent).toEqual([]);
});

test('news that could not be fetched is asked for again', async () => {
  const { network, one } = await start();
  network.isBusy = true;
  network.reply = only(one, { news: withLeavingAndLeads(CALM, true, []), ms: 1 });
  await vi.advanceTimersByTimeAsync(LAP_MS);
  network.isBusy = false;
  await vi.advanceTimersByTimeAsync(LAP_MS);
  expect(network.prompted).toContain(one);
});
