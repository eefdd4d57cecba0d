import { describe, expect, test } from 'vitest';
import { notChecked } from '../../src/agent/not-checked.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { closedToUdp } from '../../src/paths/mesh/closed-udp.ts';
import { Results } from '../../src/engine/results/results.ts';
import { ratioMetrics } from '../../src/engine/results/ratio-metrics.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { REGISTRY } from '../../src/registry.ts';

const PASSED = { ok: true, durationMs: 1 };
const LOST = { ok: false, reason: 'timeout', message: 'lost' };

/** The agent of n3. `run(fails)` is three rounds of its probes, long after every grace. */
function agent({ settings = {}, inventory = {}, platform = {}, ...more } = {}) {
  const input = planInput(inventoryOf(4, 'n3', inventory), { variant: 'pod', ...settings }, more);
  const results = new Results(
    { node: 'n3', variant: input.settings.variant, windowMs: 60_000 },
    REGISTRY,
    input.settings.acknowledge,
  );
  const { checks, unplanned } = makePlan(input, REGISTRY);
  results.apply(checks);
  let now = 100_000;
  return {
    results,
    checks,
    run(fails, outcome = LOST) {
      for (let round = 0; round < 3; round++, now += 5000)
        for (const check of checks)
          results.record({ check, scheduled: true, startedAt: now, outcome: fails(check) ? outcome : PASSED }, now);
    },
    closeFailing: () =>
      results.close(
        results
          .observations()
          .filter((one) => one.mayBeClosed)
          .map(({ key }) => key),
      ),
    lowRatios: () =>
      [
        ...new Set(
          ratioMetrics(results, now)
            .targets.filter(({ ratio }) => ratio < 1)
            .map(({ path, protocol }) => `${path}/${protocol}`),
        ),
      ].sort(),
    lines: (filtered = undefined) =>
      notChecked({
        filtered,
        prober: { results, unplanned, refusedEntries: [] },
        inventory: input.inventory,
        settings: input.settings,
        families: input.families,
        platform,
      }),
  };
}

const namesOf = (lines) =>
  [...new Set(lines.map(({ path, protocol, warns }) => `${path}/${protocol}${warns ? '!' : ''}`))].sort();
const isMesh = ({ path, node }) => ['node_ip', 'pod', 'mtu'].includes(path) && node !== 'n3';
const securityGroups = (check) => isMesh(check) && check.protocol !== 'tcp';
const toNodes = ({ path, target }) => path === 'node_ip' || target.startsWith('node/');

describe('what has never worked', () => {
  test('UDP and ICMP are lines with the port to open, in no ratio and with no warning', () => {
    const { run, lowRatios, lines, results } = agent();
    run(securityGroups);
    expect(lowRatios()).toEqual([]);
    expect(namesOf(lines())).toEqual(['mtu/udp', 'node_ip/icmp', 'node_ip/udp', 'pod/icmp', 'pod/udp']);
    expect(lines().find(({ protocol }) => protocol === 'udp').message).toContain('UDP port 9474');
    expect(results.hasTrouble(120_000)).toBe(false);
  });

  test('the MTU is then tested over TCP, until UDP passes', () => {
    const { run, results } = agent();
    run(securityGroups);
    const mtuOverTcp = closedToUdp(results.series.values(), []);
    const protocols = agent({ mtuOverTcp })
      .checks.filter(({ path }) => path === 'mtu')
      .map(({ protocol }) => protocol);
    expect(protocols).toEqual(Array(6).fill('tcp'));
    run(isMesh);
    expect(closedToUdp(results.series.values(), mtuOverTcp)).toEqual(mtuOverTcp);
    run(() => false);
    expect(closedToUdp(results.series.values(), mtuOverTcp)).toEqual([]);
  });

  test('it counts from its first success, with none of the old failures', () => {
    const { run, lowRatios, lines } = agent();
    run(securityGroups);
    run(() => false);
    expect([lowRatios(), lines()]).toEqual([[], []]);
    run(securityGroups);
    expect(lowRatios()).toContain('pod/udp');
  });

  test('it counts once a peer says that it works, unless it is acknowledged', () => {
    const peer = agent();
    peer.run(() => false);
    const [plain, acknowledging] = [agent(), agent({ settings: { acknowledge: [{ path: 'service_hairpin' }] } })];
    for (const { results, run } of [plain, acknowledging]) {
      results.coverage.hear(peer.results.coverage.successes.encode());
      run(({ path }) => path === 'service_hairpin');
    }
    expect([plain.lowRatios(), plain.lines()]).toEqual([['service_hairpin/tcp'], []]);
    expect([acknowledging.lowRatios(), namesOf(acknowledging.lines())]).toEqual([[], ['service_hairpin/tcp']]);
  });

  test('TCP counts until diagnosis finds a firewall, and then warns', () => {
    const { run, lowRatios, lines, closeFailing } = agent();
    run(toNodes);
    expect(lowRatios()).toEqual(['node_ip/tcp']);
    closeFailing();
    expect([lowRatios(), namesOf(lines())]).toEqual([[], ['node_ip/tcp!']]);
    expect(lines()[0].message).toContain('Open TCP ports 9473 and 9474 from pods to nodes.');
  });

  test("one node's acknowledged firewall leaves the other nodes checked", () => {
    const { run, lowRatios, lines, closeFailing } = agent({ settings: { acknowledge: [{ path: 'node_ip' }] } });
    run((check) => toNodes(check) && check.node === 'n1');
    closeFailing();
    expect([lowRatios(), lines().filter(({ warns }) => warns)]).toEqual([[], []]);
    expect(lines()[0].message).toContain('from pods to n1.');
    run(toNodes);
    expect(lowRatios()).toContain('node_ip/tcp');
  });

  test('a hairpin warns, except where the plugin is known to lack it', () => {
    const dualStack = {
      families: ['ipv4', 'ipv6'],
      inventory: {
        agents: inventoryOf(4, 'n3').agents.map((one, index) => ({
          ...one,
          addresses: [...one.addresses, `fd00::${index + 1}`],
        })),
        ownService: { namespace: 'pathprobe', name: 'pathprobe', port: 9474, clusterIps: ['10.3.0.7', 'fd03::7'] },
      },
    };
    for (const [plugin, expected] of [
      ['cilium', 'service_hairpin/tcp'],
      ['calico', 'service_hairpin/tcp!'],
    ]) {
      const { run, lines, lowRatios } = agent({ ...dualStack, platform: { plugin } });
      run(({ path, family }) => path === 'service_hairpin' && family === 'ipv6');
      expect([lowRatios(), namesOf(lines())]).toEqual([[], [expected]]);
    }
  });

  test('a pod agent that has only ever reached DNS blames nothing', () => {
    const { run, results, lines } = agent();
    results.coverage.mayBeIsolated = true;
    run(({ path }) => path !== 'dns');
    expect(results.hasTrouble(120_000)).toBe(false);
    expect(new Set(lines().map(({ reason }) => reason))).toEqual(new Set(['isolated']));
  });
});

test('a port that is filtered on one node is listed, and leaves the warning to that finding', () => {
  const { run, lines, checks, results } = agent();
  const isFiltered = ({ path, node, protocol }) => path === 'node_ip' && node === 'n1' && protocol === 'tcp';
  run(isFiltered);
  expect(lines(new Set(checks.filter(isFiltered).map((check) => results.keyOf(check))))).toMatchObject([
    { reason: 'filtered', warns: false, message: expect.stringContaining('9474 from pods to n1') },
  ]);
});

test('a path is switched off by name and family', () => {
  const disable = [{ path: 'mtu' }, { path: 'dns', family: 'ipv6' }];
  const { checks, lines } = agent({ settings: { disable } });
  expect(checks.map(({ path }) => path)).not.toContain('mtu');
  expect(checks.map(({ path }) => path)).toContain('dns');
  expect(lines()).toMatchObject([{ path: 'mtu', reason: 'disabled', warns: false }]);
});

describe('a NetworkPolicy', () => {
  const denyAll = { policies: ['default-deny'], allowed: [] };
  const inventory = { policy: { ingress: denyAll, egress: denyAll } };
  const mustFail = { custom: [{ name: 'db', type: 'tcp', host: '10.9.0.1', port: 5432, mustFail: true }] };

  test('that is enforced leaves nothing to diagnose, and is named', () => {
    const { run, results, lines } = agent({ inventory });
    run(() => true);
    expect(results.observations()).toEqual([]);
    expect(lines()[0]).toMatchObject({
      warns: true,
      message: expect.stringMatching(/pathprobe\/default-deny.*networkPolicy.enabled/),
    });
  });

  test('that is not enforced excuses nothing', () => {
    const { run, lowRatios, lines } = agent({ inventory });
    run(() => false);
    run(() => true);
    expect(lines()).toEqual([]);
    expect(lowRatios()).toEqual(expect.arrayContaining(['dns/udp', 'pod/tcp', 'service_vip/tcp']));
  });

  test('once it has gone, the checks that have yet to run again give no warning', () => {
    const { run, results, lines } = agent({ inventory });
    run(() => true);
    results.apply(agent().checks);
    const left = lines().filter(({ reason }) => reason === 'policy');
    expect(left).not.toEqual([]);
    expect(left.filter(({ warns }) => warns)).toEqual([]);
  });

  test('nor does it after a change of policy, or for a new agent whose peers have seen that', () => {
    const [old, fresh] = [agent({ inventory }), agent({ inventory })];
    old.run(() => false);
    old.results.coverage.policyChanged(110_000);
    fresh.results.coverage.hear(old.results.coverage.successes.encode(), old.results.coverage.seesNoEnforcement);
    for (const { run, lowRatios } of [old, fresh]) {
      run(() => true);
      expect(lowRatios()).toContain('pod/tcp');
    }
  });

  test('denies only what none of its rules may allow, by the port behind a Service', () => {
    const allowed = [
      { parties: ['agent'] },
      { parties: ['pod'], ports: ['udp', 'tcp'].map((protocol) => ({ protocol, from: 5353, to: 5353 })) },
    ];
    const { checks } = agent({ inventory: { policy: { egress: { policies: ['own'], allowed } } } });
    const denied = checks
      .filter(({ deniedBy }) => deniedBy)
      .map(({ path, target }) => (path === 'mtu' ? target.split('/')[0] : path));
    expect(new Set(denied)).toEqual(new Set(['node_ip', 'node', 'service_vip', 'api_endpoint']));
  });

  test.each([
    ['our own policy', inventory, PASSED, /stops the agent itself/],
    ['a refusal', {}, { ...PASSED, refused: true }, /is refused/],
  ])('%s is no proof for a mustFail check, which still fails if it gets through', (_, more, outcome, words) => {
    const { run, results, lines, lowRatios } = agent({ settings: mustFail, inventory: more });
    run(({ mustFail }) => mustFail, outcome);
    expect(ratioMetrics(results, 110_000).paths.map(({ path }) => path)).not.toContain('custom');
    expect(lines()).toMatchObject([{ path: 'custom', reason: 'no_proof', message: expect.stringMatching(words) }]);
    run(({ mustFail }) => mustFail, { ...LOST, reason: 'unexpected_success' });
    expect(lowRatios()).toEqual(['custom/tcp']);
  });
});
