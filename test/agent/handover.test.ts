import { expect, test, vi } from 'vitest';
import { Copies } from '../../src/agent/copies.ts';
import { Handover } from '../../src/agent/handover.ts';
import { Presumed } from '../../src/engine/results/presumed.ts';
import { Endings } from '../../src/engine/track/endings.ts';
import { Holdover } from '../../src/engine/track/holdover.ts';
import { REGISTRY } from '../../src/registry.ts';

const KUBELET = { cause: 'kubelet_unreachable', subject: 'w2', subjectKind: 'node', severity: 'critical' };

test.each([
  ['answers', true, []],
  ['is behind a firewall', false, ['kubelet_unreachable']],
])('while a pod agent is replaced and its host agent %s, a neighbour gives %j', async (_, answers, causes) => {
  const agents = ['host', 'pod'].map((variant) => ({ node: 'w2', variant, instance: variant }));
  const inventory = { node: 'w1', agents, nodes: [] };
  let [revision, hasLeft] = [1, false];
  const peerInbox = { revisionOf: () => revision };
  const prober = { inventory, agents, peerInbox, membership: { restartedAt: (nodes, now) => now } };
  const copies = new Copies(prober, 'host', async ({ variant }) => {
    const isPod = variant === 'pod';
    if (hasLeft && !isPod && !answers) return undefined;
    return { own: { leaving: hasLeft && isPod, findings: hasLeft ? [{ finding: KUBELET }] : [] } };
  });
  const follow = () => (copies.follow(performance.now() + 5000), new Promise(setImmediate));
  await follow();
  [revision, hasLeft] = [2, true];
  await follow();
  expect(copies.ofAbsentNodes(new Endings(), performance.now()).map(({ cause }) => cause)).toEqual(causes);
});

test.each([
  [['a', 'b'], 'a', ['b']],
  [['a', 'b'], 'b', ['b']],
  [['a', 'b', 'c'], 'a', []],
])('among zones %j, an Event about zone %s has an agent in zone a hold %j', async (zones, subject, held) => {
  const agents = zones.map((zone) => ({ node: `in-${zone}`, zone }));
  const inventory = { node: 'in-a', zone: 'a', agents, nodeCount: zones.length };
  const coverage = { presumed: new Presumed('in-a', REGISTRY) };
  const incident = {
    cause: 'network_slow',
    subject,
    subjectKind: 'zone',
    severity: 'warning',
    summary: 'It is slow.',
    writer: 'in-b',
  };
  const options = { settings: { variant: 'host' }, resident: true, readOpenIncidents: async () => [incident] };
  const holdover = new Holdover(REGISTRY);
  const handover = new Handover(options, { inventory, peers: [], results: { coverage } }, holdover);
  handover.follow(performance.now());
  await vi.waitUntil(() => handover.isInformed);
  expect(holdover.held.map((finding) => finding.subject)).toEqual(held);
});
