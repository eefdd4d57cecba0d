import fc from 'fast-check';
import { expect, test } from 'vitest';
import { choosePeers } from '../../src/engine/plan/ring.ts';
import { agentsOf } from '../support/plan-input.ts';

function load(agents, groupsOf = () => undefined) {
  const nodes = [...new Set(agents.map(({ node }) => node))];
  const peers = new Map(nodes.map((node) => [node, choosePeers({ node, groups: groupsOf(node) }, agents, 8)]));
  return { peers, probers: nodes.map((node) => [...peers.values()].filter((chosen) => chosen.includes(node)).length) };
}

test('up to nine nodes are a full mesh, and past that each has eight peers and at least six probers', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 80 }), (size) => {
      const { peers, probers } = load(agentsOf(size));
      for (const [node, chosen] of peers)
        expect(new Set(chosen.filter((peer) => peer !== node)).size).toBe(Math.min(8, size - 1));
      expect(Math.min(...probers)).toBeGreaterThanOrEqual(Math.min(6, size - 1));
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('zones are crossed, and a zone of one node is not probed by everyone', () => {
  const agents = agentsOf(120);
  const zones = new Map(agents.map(({ node, zone }) => [node, zone]));
  for (const chosen of load(agents).peers.values()) expect(new Set(chosen.map((node) => zones.get(node))).size).toBe(3);
  expect(Math.max(...load(agentsOf(120, (index) => (index === 0 ? 'small' : 'large'))).probers)).toBeLessThanOrEqual(
    32,
  );
});

test('in groups, a node alone in its group is probed, and not by too many', () => {
  const groups = [
    [0, 100],
    [100, 101],
    [101, 104],
    [104, 200],
  ].map(([from, to]) => Array.from({ length: to - from }, (_, index) => `n${from + index}`));
  const { peers, probers } = load(agentsOf(200), (node) => {
    const index = groups.findIndex((group) => group.includes(node));
    return { own: groups[index], next: groups[(index + 1) % groups.length] };
  });
  expect(Math.min(...probers)).toBeGreaterThan(0);
  expect(Math.max(...probers)).toBeLessThan(20);
  expect(Math.max(...[...peers.values()].map(({ length }) => length))).toBe(8);
});
