import { expect, onTestFinished, test, vi } from 'vitest';
import { Analyst } from '../../src/agent/analyst.ts';
import { Membership } from '../../src/agent/membership.ts';
import { PeerInbox } from '../../src/agent/peer-inbox.ts';
import podNetworkMissing from '../../src/causes/pod_network_missing.ts';
import { Presumed } from '../../src/engine/results/presumed.ts';
import { REGISTRY } from '../../src/registry.ts';
import { evidenceOf, meshFrom, namesOf, NOW } from '../diagnosis/builders.ts';
import { settingsWith } from '../support/settings.ts';

test('a cause that throws is logged once and counted each time, and diagnosis goes on', () => {
  const broken = vi.spyOn(podNetworkMissing, 'explain').mockImplementation(() => {
    throw new Error('a bug');
  });
  onTestFinished(() => broken.mockRestore());
  const { inventory, others, peers } = evidenceOf();
  const results = {
    series: new Map(),
    coverage: { presumed: new Presumed('w1', REGISTRY) },
    observations: () => meshFrom('w1', ['w2']),
  };
  const prober = {
    inventory,
    others,
    peers,
    results,
    agents: [],
    scarceBudgets: [],
    borrowing: { alone: [] },
    refusedEntries: [],
    clusterWide: () => undefined,
    unplanned: new Map(),
    membership: new Membership(),
    peerInbox: new PeerInbox(() => 5000),
  };
  const log = vi.fn();
  const options = {
    settings: settingsWith({ variant: 'pod' }),
    source: {},
    families: ['ipv4'],
    log,
    ask: () => Promise.reject(new Error('no answer')),
  };
  const analyst = new Analyst(options, prober, { latest: () => undefined, lastingParts: () => undefined });

  for (let second = 0; second < 12; second++) analyst.diagnose(true, NOW + second * 1000);

  expect(log.mock.calls).toEqual([['error', 'cause_failed', { cause: 'pod_network_missing', error: 'a bug' }]]);
  expect(analyst.errors).toBe(12);
  expect(namesOf(analyst.decision)).toEqual(['node_unreachable w2']);
});
