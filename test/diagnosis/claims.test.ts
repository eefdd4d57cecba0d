// A node that may know a better cause is awaited until it has spoken, cannot be asked, or has had its time.
import { expect, test } from 'vitest';
import { hasOpenFailure, lastLook } from '../../src/agent/looks.ts';
import { nameCode } from '../../src/peers/note.ts';
import {
  decisionAfter,
  DOWN,
  evidenceOf,
  meshFrom,
  namesOf,
  nodeEcho,
  nodeStatus,
  NOW,
  OTHERS,
  podEcho,
  probes,
} from './builders.ts';

const podsOfW2Down = ['w1', 'w3', 'cp1'].flatMap((source) =>
  meshFrom(source).map((one) => (one.path === 'pod' && one.node === 'w2' ? { ...one, ...DOWN } : one)),
);
const inventory = { nodes: [nodeStatus('w2')] };
const found = (seconds, overrides, observations = podsOfW2Down) =>
  namesOf(decisionAfter(seconds, evidenceOf(observations, { inventory, looks: [], ...overrides })));
const look = (variant, at = NOW + 10_000) => ({ node: 'w2', variant, at });

test('a node that has not looked is awaited, but not for ever', () => {
  expect(found(7, {})).toEqual([]);
  expect(found(8, {})).toEqual(['pod_routing_broken w2']);
});

test('the wait ends once both its agents have looked since the fault began', () => {
  expect(found(1, { looks: [look('host'), look('pod')] })).toEqual(['pod_routing_broken w2']);
  expect(found(7, { looks: [look('host')] })).toEqual([]);
  expect(found(7, { looks: [look('host'), look('pod', NOW - 7000)] })).toEqual([]);
});

test('a claim ends the wait only if it is about this fault', () => {
  const claiming = (cause) => ({ claims: [{ node: 'w2', causeCode: nameCode(cause) }] });
  expect(found(1, claiming('forwarding_off'))).toEqual(['forwarding_off w2']);
  expect(found(7, claiming('agent_unresponsive'))).toEqual([]);
});

test('a node that cannot be asked is not awaited', () => {
  const silent = ['w1', 'w3', 'cp1'].flatMap((source) => meshFrom(source, ['w2']));
  expect(found(1, {}, silent)).toEqual(['node_unreachable w2']);
});

test("a pod agent neither raises nor claims a cause before it has heard its node's host agent", () => {
  const ofPod = meshFrom('w1', OTHERS).map((one) => ({ ...one, variant: 'pod' }));
  const decide = (ofHost) =>
    decisionAfter(4, evidenceOf([...ofPod, nodeEcho('w1', { variant: 'pod' }), ...ofHost], { variant: 'pod' }));
  const ofHost = (results) => OTHERS.map((node) => nodeEcho(node, results, { key: `host ${node}` }));
  expect(decide(ofHost({})).claims).toEqual(['pod_routing_broken']);
  expect(decide(ofHost({ attempts: [{ at: NOW - 9000 }] }))).toMatchObject({ findings: [], claims: [] });
});

test('an agent has looked when it has tried each way, and its diagnosis has placed what failed', () => {
  const stale = podEcho('w2', { attempts: [{ at: NOW - 9000 }] });
  expect(lastLook([nodeEcho('w2'), stale])).toBe(NOW - 9000);
  expect(lastLook([nodeEcho('w2'), stale, podEcho('w3')])).toBe(NOW - 1000);
  expect(lastLook([])).toBeUndefined();

  const failing = podEcho('w2', probes('...x'));
  expect(hasOpenFailure([failing], new Set())).toBe(true);
  expect(hasOpenFailure([failing], new Set([failing.key]))).toBe(false);
});
