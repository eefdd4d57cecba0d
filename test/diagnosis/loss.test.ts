import { expect, test } from 'vitest';
import { packetLoss } from '../../src/diagnosis/rules/loss.ts';
import { NEVER } from '../../src/model/observation.ts';
import { inventoryOf } from '../support/plan-input.ts';

function blamed(firstLossAge) {
  const echo = (node, tried, lost) => ({
    variant: 'host',
    path: 'node_ip',
    target: node,
    node,
    address: '10.1.0.9',
    protocol: 'tcp',
    family: 'ipv4',
    matters: true,
    state: 'up',
    streak: 0,
    tried,
    lost,
    reason: 'timeout',
    firstLossAge: lost ? firstLossAge : NEVER,
    lastLossAge: lost ? 500 : NEVER,
  });
  const observations = [echo('n0', 100, 9), echo('n1', 100, 9), echo('n2', 70, 0), echo('n3', 70, 0)];
  const evidence = { inventory: inventoryOf(5, 'n4'), observations, facts: {}, notes: new Map(), zones: new Map() };
  return packetLoss(evidence, observations).map(({ subject }) => subject);
}

test('several peers are not blamed on the strength of probes that passed before the loss began', () => {
  expect(blamed(8000)).toEqual([]);
  expect(blamed(28_000)).toEqual(['n0', 'n1']);
});
