import { PeerInbox } from '../../src/agent/peer-inbox.ts';
import { writeSnapshot } from '../../src/agent/snapshot.ts';
import type { Check } from '../../src/engine/check.ts';
import { makePlan } from '../../src/engine/plan/plan.ts';
import { Results } from '../../src/engine/results/results.ts';
import { checkReports } from '../../src/engine/results/tables.ts';
import { envelope } from '../../src/peers/protocol.ts';
import { inventoryOf, planInput } from '../support/plan-input.ts';
import { REGISTRY } from '../../src/registry.ts';

export const NOW = 300_000;
export const PASSED = { ok: true, durationMs: 1.234567 };
/** As if peers had said that all works, so that no failure is set aside. */
const EVERY_KIND = new Uint8Array(96).fill(0xff);
export const TIMEOUT = { ok: false, reason: 'timeout', message: 'no answer within 1000 ms' };

type OutcomeOf = (check: Check, index: number) => object;

/** The snapshot of n3's host agent, after `count` probes of each check in the last 30 s, and the results behind it. */
export function snapshotOf({
  peers = 3,
  count = 6,
  outcomeOf = (() => PASSED) as OutcomeOf,
  facts = undefined,
  custom = [],
}) {
  const inventory = inventoryOf(peers + 1, 'n3');
  const { checks } = makePlan(planInput(inventory, { peers, custom }), REGISTRY);
  const results = new Results({ node: 'n3', variant: 'host', windowMs: 60_000 }, REGISTRY);
  results.coverage.hear(EVERY_KIND);
  results.apply(checks);
  for (let index = 0; index < count; index++) {
    const at = NOW - Math.round(((count - index) * 30_000) / count);
    for (const check of checks)
      results.record({ check, scheduled: true, startedAt: at, outcome: outcomeOf(check, index) }, at);
  }
  const freshness = { source: 'api', ageSeconds: 0, stale: false, problems: [] };
  const report = {
    variant: 'host',
    version: '1',
    windowSeconds: 60,
    inventory: freshness,
    notices: [],
    checks: checkReports(results, NOW),
  };
  const peerInbox = new PeerInbox(() => 5000);
  for (const agent of inventory.agents)
    peerInbox.hear(agent, { note: new Uint8Array(), report: new Uint8Array(1200) }, NOW);
  const body = JSON.stringify(
    envelope(
      inventory,
      writeSnapshot({ results, peerInbox, inventory, clusterWide: () => inventory.clusterWide }, report, facts, NOW, {
        warnings: new Set(custom.filter(({ severity }) => severity === 'warning').map(({ name }) => name)),
        failingThere: new Set(),
      }),
    ),
  );
  return { body, json: JSON.parse(body), results, report };
}
