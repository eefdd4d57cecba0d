import * as v from 'valibot';
import type { NodeStatus } from '../../model/inventory.ts';
import { plain } from '../../util/text.ts';
import { reader } from '../api/lists.ts';
import { conditions, flag, ipsOf, many, port, text, textsByName } from './fields.ts';
import { nodePlatform } from './node-platform.ts';

export const NODES = '/api/v1/nodes';

const REMOVAL_TAINTS = new Set([
  'ToBeDeletedByClusterAutoscaler',
  'karpenter.sh/disrupted',
  'karpenter.sh/disruption',
  'node.kubernetes.io/unschedulable',
  'node.kubernetes.io/out-of-service',
  'cloud.google.com/impending-node-termination',
]);

export const deletedNode = (name: string): NodeStatus => ({ name, deleted: true, leaving: false, taints: [] });

function networkProblem(
  all: v.InferOutput<typeof conditions>,
): Pick<NodeStatus, 'networkProblem' | 'kubeletHasNetwork'> {
  const notReady = all.find(
    ({ type, status, reason, message }) =>
      type === 'Ready' && status === 'False' && /NetworkPluginNotReady|NetworkReady=false/.test(`${reason} ${message}`),
  );
  const found = notReady ?? all.find(({ type, status }) => type === 'NetworkUnavailable' && status === 'True');
  return {
    networkProblem: found && plain(found.message || found.reason || found.type, 300),
    kubeletHasNetwork: found && !notReady ? true : undefined,
  };
}

export const readNode = reader(
  'a Node',
  v.object({
    metadata: v.object({
      name: v.string(),
      creationTimestamp: text,
      deletionTimestamp: text,
      labels: textsByName,
      annotations: textsByName,
    }),
    spec: v.nullish(
      v.object({
        podCIDR: text,
        podCIDRs: many(v.string()),
        unschedulable: flag,
        taints: many(v.object({ key: v.string(), value: text, effect: v.string() })),
      }),
      {},
    ),
    status: v.nullish(
      v.object({
        conditions,
        addresses: many(v.object({ type: v.string(), address: v.string() })),
        allocatable: v.nullish(v.object({ pods: text })),
        nodeInfo: v.nullish(v.object({ kubeletVersion: text, osImage: text })),
        daemonEndpoints: v.nullish(v.object({ kubeletEndpoint: v.nullish(v.object({ Port: v.nullish(port) })) })),
      }),
      {},
    ),
  }),
  ({ metadata, spec, status }) => {
    const ofType = (wanted: string): string[] =>
      ipsOf(status.addresses.filter(({ type }) => type === wanted).map(({ address }) => address));
    const internal = ofType('InternalIP');
    const taints = spec.taints.map(({ key, value, effect }) => ({ key, value: value ?? '', effect }));
    const ready = status.conditions.find(({ type }) => type === 'Ready');
    const network = networkProblem(status.conditions);
    const lacksNetwork = network.networkProblem !== undefined && !network.kubeletHasNetwork;
    return {
      name: metadata.name,
      labels: metadata.labels,
      zone: metadata.labels['topology.kubernetes.io/zone'] ?? '',
      addresses: internal.length > 0 ? internal : ofType('ExternalIP'),
      taints,
      status: {
        name: metadata.name,
        deleted: false,
        createdAt: metadata.creationTimestamp ?? undefined,
        ready: ready && ready.status === 'True',
        readySince: (ready?.status === 'True' && ready.lastTransitionTime) || undefined,
        ...(ready &&
          ready.status !== 'True' &&
          !lacksNetwork && {
            notReady: {
              since: ready.lastTransitionTime ?? undefined,
              message: plain(ready.message || ready.reason || 'no reason is given', 250),
              isSilent: ready.status !== 'False',
            },
          }),
        ...network,
        leaving:
          Boolean(spec.unschedulable || metadata.deletionTimestamp) ||
          taints.some(({ key }) => REMOVAL_TAINTS.has(key)),
        taints: taints.map(({ key, value, effect }) => `${key}${value && `=${value}`}:${effect}`),
        kubeletPort: status.daemonEndpoints?.kubeletEndpoint?.Port || undefined,
        podCidrs: spec.podCIDRs.length > 0 ? spec.podCIDRs : undefined,
        maxPods: Number(status.allocatable?.pods) || undefined,
        pluginReadyAt: status.conditions.find(({ reason }) => reason === 'CiliumIsUp')?.lastTransitionTime ?? undefined,
        platform: nodePlatform({
          ...metadata,
          networkReason: status.conditions.find(({ type }) => type === 'NetworkUnavailable')?.reason ?? '',
          kubeletVersion: status.nodeInfo?.kubeletVersion ?? '',
          osImage: status.nodeInfo?.osImage ?? '',
          podCidr: spec.podCIDR ?? '',
        }),
      } satisfies NodeStatus,
    };
  },
);

export const readPodRanges = reader(
  'a Node',
  v.object({ spec: v.nullish(v.object({ podCIDRs: many(v.string()) }), {}) }),
  ({ spec }) => spec.podCIDRs,
);

export type Node = ReturnType<typeof readNode>;

export type Taint = Node['taints'][number];
