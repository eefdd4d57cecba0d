import { expect, test } from 'vitest';
import { runInJobs } from './jobs.ts';
import { describeTrial, isFlawed } from './scorecard.ts';
import { runTrial } from './trial.ts';

// A slice of `npm run accuracy`, with a fixed seed and small clusters.

const SLICE = [
  'node-cut-off',
  'lossy-node',
  'one-link-broken',
  'overlapping-bridge',
  'stricter-firewall',
  'one-pod-route-missing',
  'api-server-answers-401',
  'node-local-dns-dead',
  'rollout',
  'healthy-security-groups',
  'hosts-always-barred-from-pods',
  'installed-with-routes-missing',
  'default-deny',
  'node-slower-than-deadline',
  'upstream-dns-dead',
  'bulk-transfers-crawl',
  'kubelet-port-blocked',
  'masquerade-missing',
  'agents-starved',
  'pair',
].map((group) => `1:${group}:0`);

const flawsIn = async (trials) => (await runInJobs(trials, 1)).filter(isFlawed).map(describeTrial);

test('simulated faults get exactly the right findings', { timeout: 180_000 }, async () =>
  expect(await flawsIn(SLICE)).toEqual([]),
);

test.for([
  ['a link waits for the claim of its other end', '815207:overlapping-bridge:1'],
  ["a node's loss waits for its claim", '815207:conntrack-full:0'],
  ["a node's pods wait for its claim", '554893:pair:44'],
  ['a node that is short of CPU is awaited', '1:forwarding-off-with-agents-starved:0'],
  ['a pod agent claims nothing without its host agent', '3:forwarding-off-with-host-agent-starved:0'],
  ['a part of a zone waits for the rest of it', '815207:zone-partition:2'],
  ['a policy is not blamed for upstream DNS that is air-gapped', '815207:routes-missing-under-unenforced-policy:2'],
  ['a lost probe among refusals is no firewall', '871225:pair:5'],
  ['a new agent names the lost way out too', '11:way-out-lost:3'],
  ['a server that stays down does not keep the finding about the way out', '11:way-out-lost:18'],
  ['pods that are cut off get no finding about the way out, where the node samples', '295188:group-of-pods-cut-off:0'],
  ["a mended pod's last failures are not put down to the proxy", '12:server-pod-cut-off:2'],
  ['a stray answer does not make old pods of new ones', '4287:new-pods-wrong-gateway-mac:0'],
  ['a lost node does not end the finding about a search domain', '295188:installed-with-wildcard-search-domain:0'],
  ['pods that fail on their own node are no fault of the link', '80417:rollout-during-unplugged-pods:0'],
  ["a mended setting's last failures get no vaguer cause", '61543:bridge-netfilter-off:0'],
])('%s', { timeout: 90_000 }, async ([, trial]) => expect(await flawsIn([trial])).toEqual([]));

test('a node speaks for the agent that its peers cannot reach, so they need not wait', { timeout: 90_000 }, async () =>
  expect((await runTrial('1:stricter-firewall:0')).seconds).toBeLessThan(8),
);

test('the same seed gives the same timeline, and another seed another', async () => {
  const first = await runTrial('1:node-cut-off:0');
  const other = await runTrial('1:node-cut-off:1');
  const again = await runTrial('1:node-cut-off:0');
  expect(first.timeline.map(({ event }) => event)).toContain('finding_raised');
  expect(again).toEqual(first);
  expect(other.timeline).not.toEqual(first.timeline);
});

test('a trial gives back the real clock and randomness', async () => {
  const real = () => [performance.now, Date, setTimeout, clearTimeout, setImmediate, Math.random];
  const before = real();
  await runTrial('1:nothing:1');
  expect(real()).toEqual(before);
});
