import { expect, test } from 'vitest';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Results } from '../../src/engine/results/results.ts';
import { ratioMetrics } from '../../src/engine/results/ratio-metrics.ts';
import { checkReports, linksOf } from '../../src/engine/results/tables.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { REGISTRY } from '../../src/registry.ts';

function setUp(variant = 'host') {
  const { checks } = makePlan(planInput(inventoryOf(4, 'n3')), REGISTRY);
  const results = new Results({ node: 'n3', variant, windowMs: 60_000 }, REGISTRY);
  results.apply(checks);
  const record = (wanted, failure, at = 1000, scheduled = true) => {
    const check = [...results.series.values()]
      .map((series) => series.check)
      .find((each) => Object.entries(wanted).every(([key, value]) => each[key] === value));
    results.record(
      {
        check,
        scheduled,
        startedAt: at,
        outcome: failure ? { ok: false, reason: 'timeout', message: 'lost', ...failure } : { ok: true, durationMs: 2 },
      },
      at,
    );
  };
  const ratio = (path, now = 2000) => ratioMetrics(results, now).paths.find((row) => row.path === path)?.ratio;
  return { checks, results, record, ratio };
}
const tcp = { path: 'node_ip', target: 'n0', protocol: 'tcp' };

test('extra probes and ICMP stay out of the path ratio', () => {
  const { record, ratio, results } = setUp();
  record(tcp);
  record(tcp, {});
  record(tcp, {}, 1000, false);
  record({ ...tcp, protocol: 'icmp', target: 'n1' });
  record({ ...tcp, protocol: 'icmp' }, {});
  expect(ratio('node_ip')).toBe(0.5);
  expect(ratioMetrics(results, 2000).targets).toContainEqual({ ...tcp, protocol: 'icmp', family: 'ipv4', ratio: 0 });
  expect(ratioMetrics(results, 2000).errors).toEqual([{ path: 'node_ip', reason: 'timeout', count: 1 }]);
});

test('a failure leaves the ratio with the window, and stays in the report', () => {
  const { record, ratio, results } = setUp();
  record(tcp, {});
  record(tcp, undefined, 80_000);
  expect(ratio('node_ip', 80_000)).toBe(1);
  expect(checkReports(results, 80_000)).toMatchObject([{ sent: 1, recent: 'x.', lastFailure: { message: 'lost' } }]);
});

test('results stop being current when a whole window of samples is discarded', () => {
  const { record, results } = setUp();
  record(tcp);
  record(tcp, { discard: 'resources' }, 59_000);
  expect([results.areCurrent(59_000), results.areCurrent(62_000)]).toEqual([true, false]);
  record(tcp, {}, 63_000);
  expect(results.areCurrent(63_000)).toBe(true);
});

test('UDP and mtu count only once UDP has reached another node', () => {
  const { record, ratio } = setUp();
  record(tcp);
  record({ ...tcp, protocol: 'udp', target: 'n3' });
  record({ ...tcp, protocol: 'udp' }, {});
  record({ target: 'node/n0' }, {});
  expect([ratio('node_ip'), ratio('mtu')]).toEqual([1, undefined]);
  record({ ...tcp, protocol: 'udp', target: 'n1' });
  record({ target: 'node/n0' }, {});
  expect(ratio('mtu')).toBe(0);
});

test('a grace ends at the first success, or when its time is up', () => {
  const [early, late] = [setUp(), setUp()];
  early.record({ path: 'service' }, {});
  expect(early.ratio('service')).toBeUndefined();
  early.record({ path: 'service' });
  early.record({ path: 'service' }, {});
  expect(early.ratio('service')).toBe(0.5);
  late.record({ path: 'service' }, {}, 61_000);
  expect(late.ratio('service', 61_000)).toBe(0);
});

test('stalls are discarded and counted; a large packet that is lost with no word is forgiven once', () => {
  const { record, ratio, results } = setUp();
  record({ ...tcp, protocol: 'udp' });
  record(tcp, { discard: 'stall' });
  record({ target: 'node/n0' }, { discard: 'path_mtu' });
  expect([ratio('node_ip'), ratio('mtu')]).toEqual([1, undefined]);
  record({ target: 'node/n0' }, { discard: 'path_mtu' });
  expect([ratio('mtu'), results.discarded]).toEqual([0, { stall: 1, resources: 0, path_mtu: 1, inconclusive: 0 }]);
});

test('a check that leaves the plan leaves no series', () => {
  const { checks, record, results } = setUp();
  record({ path: 'dns' }, {});
  results.apply(checks.filter(({ path }) => path !== 'dns'));
  expect(ratioMetrics(results, 2000)).toEqual({ paths: [], targets: [], errors: [] });
});

test('one stray timeout does not change what a check is failing of', () => {
  const { record, results } = setUp();
  for (const reason of ['wrong_answer', 'wrong_answer', 'wrong_answer', 'timeout']) record({ path: 'dns' }, { reason });
  expect(results.observations().flatMap(({ failure }) => failure?.reason ?? [])).toEqual(['wrong_answer']);
});

test('a link that is dead in one family is dead, not lossy', () => {
  const check = (family, protocol, ok) => ({
    path: 'pod',
    target: 'n1',
    counted: true,
    family,
    protocol,
    sent: 12,
    ok,
  });
  expect(
    linksOf('pod', [check('ipv4', 'tcp', 0), check('ipv4', 'udp', 0), check('ipv6', 'tcp', 12)], REGISTRY),
  ).toEqual([{ variant: 'pod', path: 'pod', target: 'n1', ratio: 0 }]);
  expect(linksOf('pod', [check('ipv4', 'tcp', 12), check('ipv4', 'udp', 6)], REGISTRY)).toMatchObject([
    { ratio: 0.75 },
  ]);
});

test("a new agent's grace ends for all its checks once it has answered one", () => {
  const { record, results } = setUp();
  const large = { path: 'mtu', target: 'pod/n0' };
  const series = [...results.series.values()].find(({ check }) => check.target === large.target);
  series.check.graceUntil = 60_000;
  record({ path: 'pod', target: 'n1', protocol: 'udp' });
  record(large, { reason: 'too_big' }, 3000);
  expect(series.excused).toBe(true);
  record({ path: 'pod', target: 'n0', protocol: 'tcp' }, undefined, 4000);
  record(large, { reason: 'too_big' }, 5000);
  expect(series.excused).toBe(false);
});

test("on a new node a VIP's failure is excused with a backend's, and not with a guessed port's", () => {
  const countsBeside = (graceUntil) => {
    const { record, results } = setUp('pod');
    results.circumstances.podNetworkGraceUntil = 120_000;
    const seriesOf = (path) => [...results.series.values()].find(({ check }) => check.path === path);
    seriesOf('api_endpoint').check.graceUntil = graceUntil;
    record({ path: 'service_vip' });
    record({ path: 'api_endpoint' }, {}, 3000);
    record({ path: 'service_vip' }, {}, 4000);
    return !seriesOf('service_vip').excused;
  };
  expect([countsBeside(undefined), countsBeside(Infinity)]).toEqual([false, true]);
});

test("on a new node, a pod agent's answer ends the grace of the backends beside it, and not of a guessed port", () => {
  const isExcused = (answering, graceUntil) => {
    const { record, results } = setUp('pod');
    results.circumstances.podNetworkGraceUntil = 120_000;
    const series = [...results.series.values()].find(
      ({ check }) => check.path === 'api_endpoint' && check.protocol === 'tcp' && check.node === 'n0',
    );
    series.check.graceUntil = graceUntil;
    record({ path: 'pod', target: answering, protocol: 'tcp' }, undefined, 3000);
    record({ id: series.check.id }, {}, 4000);
    return series.excused;
  };
  expect([isExcused('n1'), isExcused('n0'), isExcused('n0', Infinity)]).toEqual([true, false, true]);
});
