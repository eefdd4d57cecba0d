import { expect, test } from 'vitest';
import { PeerInbox } from '../../src/agent/peer-inbox.ts';
import { Membership } from '../../src/agent/membership.ts';
import { silentAgents } from '../../src/agent/silent-agents.ts';
import { encodeNote, familyBit, nameCode } from '../../src/peers/note.ts';
import { DOWN, nodeEcho } from '../diagnosis/builders.ts';
import { agentsOf, inventoryOf } from '../support/plan-input.ts';

function setUp() {
  const membership = new Membership();
  const see = (change, now, more = {}) => {
    const agents = agentsOf(4).flatMap((agent) =>
      agent.instance !== 'pod-1' ? [agent] : change ? [{ ...agent, ...change }] : [],
    );
    return membership
      .update(inventoryOf(4, 'n3', { agents, ...more }), more.stale ?? false, now)
      .find(({ node, variant }) => node === 'n1' && variant === 'pod');
  };
  see({}, 0);
  return { membership, see };
}

test('a peer that terminates is dropped, until it turns out to be stuck', () => {
  const { see } = setUp();
  expect(see({ terminating: true }, 1000)).toBeUndefined();
  expect(see({ terminating: true }, 62_000)).toMatchObject({ graceUntil: 0 });
});

test('a peer that is merely not ready stays, with no grace', () => {
  expect(setUp().see({ ready: false }, 1000)).toMatchObject({ graceUntil: 0 });
});

test('a peer that says goodbye is dropped, and gets a grace if it is still listed later; an endless one while the API is away', () => {
  const { membership, see } = setUp();
  membership.saidLeaving('pod-1', 1000);
  expect(see({}, 2000)).toBeUndefined();
  expect(see({}, 12_000, { stale: true })).toMatchObject({ graceUntil: Infinity });
  expect(see({}, 50_000)).toMatchObject({ graceUntil: 110_000 });
});

test('a silent peer stays through its termination and its disappearance, until its node is deleted', () => {
  const { membership, see } = setUp();
  membership.setSilent(new Set(['pod-1']));
  expect(see({ terminating: true }, 1000)).toBeDefined();
  expect(see(undefined, 500_000)).toBeDefined();
  expect(membership.retained()).toEqual(['n1']);
  const nodes = [{ name: 'n1', deleted: true, leaving: false, taints: [] }];
  expect(see(undefined, 501_000, { nodes })).toBeUndefined();
  expect(membership.withoutDeletedNodes(inventoryOf(4, 'n3')).controlPlane.map(({ name }) => name)).toEqual([
    'n0',
    'n2',
  ]);
});

test('a peer that is silent over one family, and says goodbye over the other, is leaving', () => {
  const { membership, see } = setUp();
  membership.setSilent(new Set(['pod-1']));
  membership.saidLeaving('pod-1', 1000);
  expect(see({}, 2000)).toBeUndefined();
});

test('a new pod has a grace, unless the one that it replaces was silent', () => {
  expect(setUp().see({ instance: 'new', ready: false }, 1000)).toMatchObject({ graceUntil: 61_000 });
  const { membership, see } = setUp();
  membership.setSilent(new Set(['pod-1']));
  expect(see({ instance: 'new', ready: false }, 1000)).toMatchObject({ graceUntil: 0 });
});

test('a peer that others have found silent is probed at once, though it is first seen not ready and terminating', () => {
  const membership = new Membership();
  const inventory = inventoryOf(4, 'n3', {
    agents: agentsOf(4).map((agent) => (agent.node === 'n1' ? { ...agent, ready: false, terminating: true } : agent)),
  });
  const see = (now) => membership.update(inventory, false, now).filter(({ node }) => node === 'n1');
  const silentBy = (observations, ...witnesses) => {
    const reach = [{ target: nameCode('n1'), works: 0, fails: familyBit('ipv4') }];
    const note = encodeNote({ redirectWorks: false, causeCode: 0, reach });
    const peerInbox = new PeerInbox(() => 5000);
    for (const node of witnesses) peerInbox.hear({ node, variant: 'host' }, { leaving: false, note }, 0);
    return [...silentAgents({ inventory, peerInbox, results: { series: new Map() } }, observations)];
  };
  expect(see(0)).toEqual([]);
  expect(silentBy([], 'n0')).toEqual([]);
  expect(silentBy([nodeEcho('n1', DOWN, { address: '10.1.0.1' })])).toEqual(['host-1']);
  membership.setSilent(new Set(silentBy([], 'n0', 'n2')));
  expect(see(1000)).toMatchObject([{ graceUntil: 0 }, { graceUntil: 0 }]);
});

test('a node that joins has two minutes', () => {
  const { membership } = setUp();
  expect(membership.update(inventoryOf(5, 'n3'), false, 1000).filter(({ node }) => node === 'n4')).toMatchObject([
    { graceUntil: 121_000 },
    { graceUntil: 121_000 },
  ]);
});
