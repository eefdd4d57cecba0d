import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ProxyWatcher } from '../../src/facts/proxy-watcher.ts';

const START = 1_800_000_000_000;
const at = (seconds) => START + 1000 * seconds;

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: START }));
afterEach(() => void vi.useRealTimers());

const metrics = ({ queued = -100, synced = -99, ...more } = {}) => ({
  loops: [{ name: 'IPv4', queuedAt: at(queued), syncedAt: synced === null ? 0 : at(synced) }],
  startedAt: at(-1000),
  syncMs: 100,
  failedSyncs: 0,
  withoutLocalEndpoints: 0,
  apiReads: 5,
  apiErrors: {},
  ...more,
});

/** Follows a proxy that answers as `proxy(second)` says, and gives each change of its trouble, by the second. */
async function follow(seconds, proxy, { health, apiIsWell = () => true, resumes } = {}) {
  const reads = { metrics: 0, health: 0 };
  const changes = [];
  let second = 0;
  const watcher = new ProxyWatcher({
    metrics: async () => (reads.metrics++, proxy(second)),
    health: async () => {
      reads.health++;
      return health?.(second) ?? (typeof proxy(second) === 'string' ? proxy(second) : { healthy: true });
    },
  });
  if (resumes) watcher.resume(resumes, at(-50));
  for (; second <= seconds; second++) {
    vi.setSystemTime(at(second));
    watcher.poll(1000 * second, apiIsWell(second));
    await new Promise(setImmediate);
    const kind = watcher.state?.trouble?.kind;
    if (kind !== changes.at(-1)?.[0]) changes.push([kind, second]);
  }
  return { changes, reads };
}

const changesOf = async (...args) => (await follow(...args)).changes;

test('a healthy proxy is read four times a minute, though a change always waits', async () => {
  const { changes, reads } = await follow(599, (now) => metrics({ queued: now, synced: now - 1 }));
  expect([changes, reads]).toEqual([[], { metrics: 40, health: 0 }]);
});

test('a cluster with no kube-proxy is asked once a minute', async () => {
  expect(await follow(599, () => 'absent')).toEqual({ changes: [], reads: { metrics: 10, health: 10 } });
});

test('a change that is not applied is late, until a sync succeeds', async () => {
  const proxy = (now) => metrics({ queued: now < 5 ? -100 : 5, synced: now < 100 ? -99 : 100 });
  expect(await changesOf(120, proxy)).toEqual([
    ['late', 41],
    [undefined, 101],
  ]);
});

test('further changes do not hide the first', async () => {
  expect(await changesOf(120, (now) => metrics({ queued: now }))).toEqual([['late', 36]]);
});

test.each([
  ['one failed sync and its retry', (now) => metrics({ queued: 0, synced: now < 31 ? -99 : 31, failedSyncs: 1 })],
  ['syncs that always take long', (now) => metrics({ queued: 0, synced: now < 80 ? -99 : 80, syncMs: 40_000 })],
  ['a slow first sync', (now) => metrics({ queued: 0, synced: now < 80 ? null : 80 })],
  ['a restart', (now) => (now > 10 && now < 35 ? 'absent' : metrics())],
  ['one failed request', (now) => metrics({ apiErrors: { '<error>': now < 20 ? 0 : 1 } })],
])('%s is no trouble', async (_, proxy) => {
  expect(await changesOf(200, proxy)).toEqual([]);
});

test.each([
  ['silent', 'silent'],
  ['absent', 'gone'],
])('ports that are %s', async (answer, kind) => {
  expect(await changesOf(60, (now) => (now < 10 ? metrics() : answer))).toEqual([[kind, 42]]);
});

test('where the metrics are elsewhere, the health page decides', async () => {
  const health = (now) => ({ healthy: now < 20 });
  expect(await changesOf(60, () => 'absent', { health })).toEqual([['late', 30]]);
});

const barred = (now) => metrics({ apiErrors: { 401: now } });

test("requests that keep failing are the proxy's trouble only while the agent's own work", async () => {
  expect(await changesOf(60, barred)).toEqual([['no_api', 36]]);
  const apiIsWell = () => false;
  expect(await changesOf(200, barred, { apiIsWell })).toEqual([]);
  expect(await changesOf(200, () => metrics({ queued: 0, synced: null }), { apiIsWell })).toEqual([]);
  expect(await changesOf(200, (now) => (now < 10 ? metrics() : 'absent'), { apiIsWell })).toEqual([]);
});

test('a restart of a proxy that still cannot sync is no recovery', async () => {
  const restarted = (now) => (now < 65 ? 'absent' : metrics({ queued: 65, synced: null, startedAt: at(65) }));
  expect(await changesOf(200, (now) => (now < 60 ? metrics({ queued: 0 }) : restarted(now)))).toEqual([['late', 36]]);
});

test.each([
  ['late', (now) => metrics({ queued: now })],
  ['gone', () => 'absent'],
  ['silent', () => 'silent'],
  ['no_api', barred],
])('a new agent goes on with %s, and drops it for a proxy that is well', async (kind, proxy) => {
  expect(await changesOf(200, proxy, { resumes: kind })).toEqual([[kind, 0]]);
  const well = await changesOf(20, (now) => metrics({ apiReads: now }), { resumes: kind });
  expect(well.at(-1)?.[0]).toBeUndefined();
});
