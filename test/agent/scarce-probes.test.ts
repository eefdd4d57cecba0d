// Both agents of one worker among 5,000, with the real plan, scheduler and analyst. The clock and the network are simulated.
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Analyst } from '../../src/agent/analyst.ts';
import { hash32 } from '../../src/util/hash.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { Results } from '../../src/results/results.ts';
import { Scheduler } from '../../src/schedule/scheduler.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';

const TURN_MS = 250;
const inventory = inventoryOf(12, 'n5', { nodeCount: 5000 });

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setImmediate', 'clearImmediate', 'performance'] });
});
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function agent(variant, isLost, other) {
  const input = planInput(inventory, { variant });
  const { settings } = input;
  const { checks: all, allowances } = makePlan(input);
  const checks = all.filter(({ budget }) => budget);
  const results = new Results({ node: inventory.node, variant, windowMs: settings.window });
  const probe = (check) =>
    isLost(check)
      ? new Promise((resolve) =>
          setTimeout(resolve, settings.replyTimeout, { ok: false, reason: 'timeout', message: 'no answer' }),
        )
      : Promise.resolve({ ok: true, durationMs: 1 });
  const scheduler = new Scheduler({
    intervalMs: settings.interval,
    probe,
    onSample: (sample) => results.record(sample, performance.now()),
  });
  const analyst = new Analyst({
    settings,
    journal: { update() {} },
    factsReader: { read() {} },
    prober: {
      inventory,
      results,
      zones: new Map(),
      notes: () => new Map(),
      peers: [],
      others: [],
      roster: { setSilent() {}, retained: () => [] },
      sweep: { watched: () => [] },
    },
    sibling: {
      variant: variant === 'host' ? 'pod' : 'host',
      latest: (now) => ({ snapshot: { observations: other().results.observations(now) }, ageMs: 0 }),
    },
  });
  results.apply(checks);
  scheduler.apply({ checks, allowances });
  return { results, scheduler, analyst };
}

/** The first finding after `isLost` begins to hold, and how long it took. */
async function firstFinding(seed, isLost) {
  let draws = 0;
  vi.spyOn(Math, 'random').mockImplementation(() => hash32(`${seed}/${draws++}`) / 2 ** 32);
  let broken = false;
  const pair = ['host', 'pod'].map((variant, index) =>
    agent(
      variant,
      (check) => broken && isLost(check),
      () => pair[1 - index],
    ),
  );
  await vi.advanceTimersByTimeAsync(40_000 + Math.random() * 300_000);
  broken = true;
  let [finding, ms] = [undefined, 0];
  for (; !finding && ms < 120_000; ms += TURN_MS) {
    await vi.advanceTimersByTimeAsync(TURN_MS);
    if (!pair.some(({ results }) => results.hasTrouble(performance.now()))) continue;
    for (const { analyst, scheduler } of pair) {
      analyst.think(true, performance.now());
      scheduler.runExtras(analyst.urgeOf);
    }
    [finding] = pair.flatMap(({ analyst }) => analyst.tracker.findings());
  }
  for (const { scheduler } of pair) scheduler.stop();
  return { seed, named: `${finding?.cause} ${finding?.subject}`, ms };
}

async function trials(count, paths) {
  const results = [];
  for (let seed = 0; seed < count; seed++) results.push(await firstFinding(seed, ({ path }) => paths.includes(path)));
  return results;
}

test.each(['service_vip', 'dns'])(
  'a worker that loses %s names its proxy within 60 s, whichever probe meets the fault first',
  async (path) => {
    expect(
      (await trials(250, [path])).filter(({ named, ms }) => named !== 'service_proxy_broken n5' || ms > 60_000),
    ).toEqual([]);
  },
  120_000,
);

test.each([
  [['service_vip', 'api_endpoint'], /^api_server_unreachable (cluster|n[0-2])$/],
  [['dns', 'dns_endpoint'], /^(dns_down cluster|dns_replica_failing dns-\d)$/],
])(
  'one that loses %j names the target, and not itself',
  async (paths, expected) => {
    expect((await trials(50, paths)).filter(({ named }) => !expected.test(named))).toEqual([]);
  },
  120_000,
);
