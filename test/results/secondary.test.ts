import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Results } from '../../src/engine/results/results.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { REGISTRY } from '../../src/registry.ts';

const PASS = { ok: true, durationMs: 1 };
const failure = (reason = 'timeout', more = {}) => ({ ok: false, reason, message: reason, ...more });
const web = (listedAt) => ({
  namespace: 'shop',
  name: 'web',
  port: 80,
  clusterIps: ['10.3.0.80'],
  backends: [1, 2].map((number) => ({ address: `10.5.0.${number}`, port: 8080 })),
  listedAt,
});

function setUp(overrides = {}) {
  const results = new Results({ node: 'n3', variant: 'pod', windowMs: 60_000 }, REGISTRY);
  const plan = (more) =>
    results.apply(makePlan(planInput(inventoryOf(4, 'n3', more), { variant: 'pod' }), REGISTRY).checks);
  plan(overrides);
  let at = 1000;
  const find = (wanted) =>
    [...results.series.values()].find(({ check }) =>
      Object.entries(wanted).every(([key, value]) => check[key] === value),
    );
  const sample = (wanted, outcome) => ({ check: find(wanted).check, outcome, startedAt: at++, scheduled: true });
  const counts = (wanted, outcome) => results.record(sample(wanted, outcome), at);
  return { results, plan, find, sample, counts };
}

describe('the way upstream', () => {
  const upstream = { path: 'dns_upstream' };

  test('counts only once it has worked, for this agent or a peer', () => {
    const [first, second] = [setUp(), setUp()];
    expect([
      first.counts(upstream, failure()),
      first.counts(upstream, PASS),
      first.counts(upstream, failure()),
    ]).toEqual([false, true, true]);
    second.results.coverage.hear(first.results.coverage.successes.encode());
    expect(second.counts(upstream, failure())).toBe(true);
  });

  test('still counts when new replicas wait for it in vain, but not when they have none', () => {
    const { counts, plan } = setUp();
    counts(upstream, PASS);
    expect(counts(upstream, failure('dns_rcode'))).toBe(true);
    const { dns } = inventoryOf(4, 'n3');
    plan({ dns: { ...dns, replicas: dns.replicas.map((replica) => ({ ...replica, pod: `new-${replica.pod}` })) } });
    expect([counts(upstream, failure()), counts(upstream, failure('dns_rcode'))]).toEqual([true, false]);
  });
});

test('a backend fails only once the API has listed it again', () => {
  const { counts, plan } = setUp({ services: [web(Date.now() - 30_000)] });
  const backend = { path: 'service_backend', address: '10.5.0.1' };
  counts(backend, PASS);
  expect(counts(backend, failure())).toBe(false);
  expect(counts({ path: 'service', role: 'user' }, failure())).toBe(true);
  plan({ services: [web(Date.now() + 1)] });
  expect(counts(backend, failure())).toBe(true);
});

describe('an answer that comes late', () => {
  const SLOW_ECHO = { connectMs: 1200, durationMs: 2410 };
  function answerLate({ results, sample }, wanted, answer, now = 3000) {
    const taken = sample(wanted, failure('timeout', { late: Promise.resolve() }));
    results.record(taken, 2000);
    results.recordLate(taken, answer && { ok: true, ...answer }, { connectTimeout: 900, usualMs: 1 }, now);
  }
  function attemptsAfter(wanted, answer) {
    const { results, sample, find } = setUp();
    results.record(sample(wanted, PASS), 1000);
    answerLate({ results, sample }, wanted, answer);
    const series = find(wanted);
    expect(series.window(3000)).toMatchObject({ sent: 2, ok: 1 });
    return series.attempts.slice(1).map(({ reason, slow }) => reason ?? (slow && 'slow'));
  }
  const echo = (protocol) => ({ path: 'pod', target: 'n0', protocol });

  test('is slowness when both of its round trips were slow', () =>
    expect(attemptsAfter(echo('tcp'), { connectMs: 1200, durationMs: 2410 })).toEqual(['slow']));

  test('is loss when only a repeated SYN got through', () =>
    expect(attemptsAfter(echo('tcp'), { connectMs: 1020, durationMs: 1021 })).toEqual(['timeout']));

  test('is no loss when a busy agent adds to one of two slow round trips', () => {
    expect(attemptsAfter(echo('tcp'), { connectMs: 1200, durationMs: 2900 })).toEqual([]);
    expect(attemptsAfter(echo('tcp'), { connectMs: 1600, durationMs: 2800, untimed: true })).toEqual([]);
    expect(attemptsAfter(echo('udp'), { durationMs: 1500, untimed: true })).toEqual([]);
  });

  test("is no fault of a Service's pod while the network is that slow", () => {
    const { results, sample, find } = setUp({ services: [web(undefined)] });
    const backend = { path: 'service_backend' };
    expect(find(backend).check.awaitsLateAnswer).toBe(true);
    results.record(sample(backend, PASS), 1000);
    answerLate({ results, sample }, echo('tcp'), SLOW_ECHO);
    answerLate({ results, sample }, backend, { durationMs: 1200 });
    expect(find(backend).attempts.slice(1)).toEqual([{ at: expect.any(Number), slow: true }]);
  });

  test('to a bare connect is loss only until an echo shows that the network is that slow', () => {
    const { results, sample, find } = setUp();
    const connect = { path: 'service_vip', protocol: 'tcp' };
    const failures = () => results.observe(find(connect)).attempts.filter(({ reason }) => reason);
    const clock = vi.spyOn(performance, 'now').mockReturnValue(4000);
    onTestFinished(() => clock.mockRestore());

    answerLate({ results, sample }, connect, { durationMs: 1200 }, 2200);
    expect(failures()).toHaveLength(1);
    answerLate({ results, sample }, echo('tcp'), SLOW_ECHO, 3400);
    expect(failures()).toEqual([]);
  });

  test('is no loss over UDP, and no slowness either, since the responder may be starved', () =>
    expect(attemptsAfter(echo('udp'), { durationMs: 1500 })).toEqual([]));

  test('is neither when the handshake was in time, since the responder is only busy', () =>
    expect(attemptsAfter(echo('tcp'), { connectMs: 1, durationMs: 1800 })).toEqual([]));

  test('or never leaves the failure', () => expect(attemptsAfter(echo('udp'), undefined)).toEqual(['timeout']));

  test.each([
    ['a full-size packet', { path: 'mtu' }, {}],
    ['an echo with no socket left to wait on', echo('udp'), { gaveUpEarly: true }],
  ])('excuses the timeout of %s, also once the slowness is over', (_, wanted, more) => {
    const { results, sample, find } = setUp();
    results.record(sample(wanted, PASS), 1000);
    results.record(sample(wanted, failure('timeout', more)), 2000);
    answerLate({ results, sample }, echo('tcp'), SLOW_ECHO);
    results.record({ ...sample(wanted, failure('timeout', more)), startedAt: 20_000 }, 21_000);

    const clock = vi.spyOn(performance, 'now').mockReturnValue(25_000);
    onTestFinished(() => clock.mockRestore());
    const { attempts } = results.observe(find(wanted));
    expect(attempts.filter(({ reason }) => reason)).toEqual([{ at: 20_000, reason: 'timeout' }]);
  });
});

test('a NodePort that works on one node may be closed on another', () => {
  const results = new Results({ node: 'n3', variant: 'host', windowMs: 60_000 }, REGISTRY);
  const services = [{ ...web(undefined), nodePort: 30080 }];
  const { checks } = makePlan(planInput(inventoryOf(4, 'n3', { services }), { variant: 'host' }), REGISTRY);
  results.apply(checks);
  const [open, closed] = checks.filter(({ path }) => path === 'node_port');
  const counts = (check, outcome, at) => results.record({ check, outcome, startedAt: at, scheduled: true }, at);
  counts(open, PASS, 1000);
  expect([counts(closed, failure(), 2000), counts(open, failure(), 3000)]).toEqual([false, true]);
});
