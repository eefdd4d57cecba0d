import { expect, test } from 'vitest';
import cause from '../../../src/causes/pod_network_missing.ts';
import { declines, DOWN, evidenceOf, faultAt, nodeStatus, podEcho, said } from '../builders.ts';

const fault = faultAt('pod_network w1', podEcho('w2', DOWN));
const broken = nodeStatus('w1', { networkProblem: 'cni plugin not initialized' });

test("names this node, the kubelet's words and the DaemonSet that does not tolerate its taint", () => {
  const taints = ['gpu=yes:NoSchedule', 'node.kubernetes.io/not-ready:NoSchedule'];
  const inventory = { nodes: [{ ...broken, taints }], untoleratingDaemonSets: ['kube-system/flannel'] };
  const { about, summary, evidence, next } = said(cause, fault, evidenceOf([], { inventory }));
  expect(about).toBe('critical node w1');
  expect(summary).toContain('may not tolerate its taints');
  expect(evidence).toMatch(/cni plugin not initialized[^]*no pod agent[^]*tainted gpu=yes:NoSchedule\n/);
  expect(next).toContain('-n kube-system get daemonset flannel');
});

test('needs no probes once the pod agent has waited long for its sandbox', () => {
  const waitingSince = (since) =>
    cause.withoutProbes(evidenceOf([], { inventory: { podAgentWaiting: { pod: 'pathprobe-pod-x', since } } }));
  expect(waitingSince('2026-01-01T11:50:00Z')?.evidence?.[0]).toContain('pathprobe-pod-x has waited');
  expect(waitingSince('2026-01-01T11:59:55Z')).toBeUndefined();
});

test('gives a new node time, unless it has had a pod network', () => {
  const inventory = { nodes: [{ ...broken, createdAt: '2026-01-01T11:59:50Z' }] };
  expect(declines(cause, fault, evidenceOf([], { inventory, hadPodNetwork: false }))).toBe(true);
  expect(said(cause, fault, evidenceOf([], { inventory })).about).toBe('critical node w1');
});

test("declines when Kubernetes sees no problem, and another node's pods", () => {
  expect(declines(cause, fault)).toBe(true);
  const evidence = evidenceOf([], { inventory: { nodes: [broken] } });
  expect(declines(cause, faultAt('pod_network w2', fault.failing), evidence)).toBe(true);
});

const stuck = { pod: 'pathprobe-pod-x', since: '2026-01-01T11:50:00Z' };
const restarting = nodeStatus('w1', { networkProblem: 'CalicoIsDown', kubeletHasNetwork: true });
const localPod = podEcho('w1', { variant: 'host' });

test.each([
  ['NetworkUnavailable while pods work', { nodes: [restarting] }, [localPod], 'nothing'],
  ['NetworkUnavailable while the pod agent is being replaced', { nodes: [restarting] }, [], 'nothing'],
  [
    'NetworkUnavailable with a pod agent that gets no address',
    { nodes: [restarting], podAgentWaiting: stuck },
    [],
    'critical',
  ],
  ['a plugin that is not ready while pods work', { nodes: [broken] }, [localPod], 'warning'],
  ['a plugin that is not ready, and no pod agent', { nodes: [broken] }, [], 'critical'],
  ['a long wait that no Event explains', { podAgentWaiting: stuck }, [], 'warning'],
  ['a sandbox that fails', { podAgentWaiting: { ...stuck, sandboxError: 'no IP addresses' } }, [], 'critical'],
])('%s', (_, inventory, observations, expected) => {
  const answer = cause.withoutProbes(evidenceOf(observations, { inventory }));
  expect(answer ? (answer.severity ?? 'critical') : 'nothing').toBe(expected);
});

test('a plugin that stays away pages in the end, and one that restarts on a node with no pod agent does not', () => {
  const inventory = { nodes: [broken] };
  expect(cause.withoutProbes(evidenceOf([localPod], { inventory })).escalateAfterMs).toBe(300_000);
  expect(cause.withoutProbes(evidenceOf([], { inventory, hadPodNetwork: false })).holdMs).toBe(30_000);
  expect(cause.withoutProbes(evidenceOf([], { inventory })).holdMs).toBeLessThan(5000);
});
