import assert from 'node:assert/strict';
import { attempt, CLUSTER, eventually, NODES } from './lab.ts';

const hasRules = async (node) =>
  (await attempt(CLUSTER, ['node', node, 'nft', 'list', 'table', 'inet', 'policies'])).code === 0;

/** Waits until the lab's enforcer has rules on these nodes, and on no other. */
export const enforcedOn = (nodes) =>
  eventually(async () => {
    for (const node of NODES) assert.equal(await hasRules(node), nodes.includes(node), `rules on ${node}`);
  });
