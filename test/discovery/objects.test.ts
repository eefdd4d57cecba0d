import { describe, expect, it } from 'vitest';
import { isKeptOff, readDaemonSet } from '../../src/discovery/objects/daemon-set.ts';
import { readNode } from '../../src/discovery/objects/node.ts';
import { agentsInPods, readPod } from '../../src/discovery/objects/pod.ts';
import { readSlice } from '../../src/discovery/objects/slice.ts';
import { agentPod, daemonSet, node, slice } from '../support/fake-api-objects.ts';
import { settingsWith } from '../support/settings.ts';

describe('a Node', () => {
  it.each([
    [{}, false],
    [{ taints: [{ key: 'DeletionCandidateOfClusterAutoscaler', effect: 'PreferNoSchedule' }] }, false],
    [{ taints: [{ key: 'node.kubernetes.io/unreachable', effect: 'NoExecute' }] }, false],
    [{ unschedulable: true }, true],
    [{ deletedAt: '2024-01-02T00:00:00Z' }, true],
    [{ taints: [{ key: 'ToBeDeletedByClusterAutoscaler', value: '1', effect: 'NoSchedule' }] }, true],
    [{ taints: [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }] }, true],
  ])('with %j is leaving: %s', (fields, leaving) => {
    expect(readNode(node('n', fields)).status.leaving).toBe(leaving);
  });

  it.each([
    [
      { type: 'Ready', status: 'False', message: 'NetworkReady=false reason:NetworkPluginNotReady\n' },
      'NetworkReady=false reason:NetworkPluginNotReady ',
    ],
    [{ type: 'NetworkUnavailable', status: 'True', reason: 'NoRouteCreated' }, 'NoRouteCreated'],
    [{ type: 'NetworkUnavailable', status: 'False', reason: 'RouteCreated' }, undefined],
    [{ type: 'Ready', status: 'False', message: 'PLEG is not healthy' }, undefined],
    [{ type: 'Ready', status: 'Unknown', message: 'Kubelet stopped posting node status.' }, undefined],
  ])('with %j has the network problem %j', (condition, problem) => {
    expect(readNode(node('n', { conditions: [condition] })).status.networkProblem).toBe(problem);
  });

  it('may be all but empty', () => {
    expect(readNode({ metadata: { name: 'n' } })).toMatchObject({
      zone: '',
      addresses: [],
      status: { ready: undefined, taints: [] },
    });
  });
});

describe('a DaemonSet on the host network', () => {
  const gpu = { key: 'gpu', value: 'yes', effect: 'NoSchedule' };

  it.each([
    [gpu, [], true],
    [gpu, [{ operator: 'Exists' }], false],
    [gpu, [{ operator: 'Exists', effect: 'NoExecute' }], true],
    [gpu, [{ key: 'gpu', operator: 'Exists' }], false],
    [gpu, [{ key: 'gpu', value: 'yes' }], false],
    [gpu, [{ key: 'gpu', value: 'no' }], true],
    [gpu, [{ key: 'gpu' }], true],
    [{ ...gpu, effect: 'PreferNoSchedule' }, [], false],
    [{ key: 'node.kubernetes.io/not-ready', value: '', effect: 'NoExecute' }, [], false],
    [{ key: 'node.kubernetes.io/not-ready', value: '', effect: 'NoSchedule' }, [], true],
    [{ key: 'node.kubernetes.io/network-unavailable', value: '', effect: 'NoSchedule' }, [], false],
  ])('under %j with %j is kept off: %s', (taint, tolerations, keptOff) => {
    expect(isKeptOff(readDaemonSet(daemonSet('a', 'b', { hostNetwork: true, tolerations })), [taint])).toBe(keptOff);
  });
});

describe('a Pod', () => {
  const agent = { node: 'n', variant: 'pod', addresses: ['127.2.0.1'] };

  it('that cannot pull its image is not waiting for a network', () => {
    const pod = agentPod({ ...agent, addresses: [] });
    expect(readPod(pod).waitingSince).toBeDefined();
    pod.status.containerStatuses = [{ state: { waiting: { reason: 'ImagePullBackOff' } } }];
    expect(readPod(pod).waitingSince).toBeUndefined();
  });

  it('is no agent if it has finished, or belongs to another installation', () => {
    const evicted = agentPod({ ...agent, pod: 'evicted' });
    evicted.status.phase = 'Failed';
    const pods = [evicted, agentPod(agent, { name: 'other' }), agentPod(agent)].map(readPod);
    expect(agentsInPods(pods, settingsWith()).map(({ instance }) => instance)).toEqual(['pathprobe-pod-n']);
  });
});

it('an EndpointSlice of names has no endpoints', () => {
  expect(
    readSlice(slice('a', 'b', { service: 'b', ports: null, endpoints: [{ address: 'host.test' }] })),
  ).toMatchObject({ ports: [], endpoints: [] });
});
