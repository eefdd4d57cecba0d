import { publish } from '../control-plane.ts';
import { restartProxy } from '../kube-proxy.ts';
import { cordon } from '../lifecycle.ts';
import { healthy } from './healthy.ts';
import { onNode, take, within, withoutReplica } from './parts.ts';

// A node's kube-proxy and kubelet.

const PROXY = { layer: 'proxy', alone: true, ...within(60) };
const WARNING = { ...PROXY, severity: 'warning' };

const proxyFault = (kind, state, before = {}) =>
  onNode('service_proxy_broken', kind, (node, world) => {
    node.kubeProxy = before;
    return {
      start: () => (node.kubeProxy = { ...before, ...state(world.clock.now) }),
      mend: () => (node.kubeProxy = { ...before, startedAt: world.clock.now }),
    };
  });

function setKubelet(world, node, kubelet) {
  node.kubelet = kubelet;
  publish(world);
}

// The kubelet of such a node starts no new agent.
const KUBELET = { layer: 'api', alone: true, severity: 'warning', among: withoutReplica, endsWithAgent: true };

const kubeletFault = (kubelet) =>
  onNode('kubelet_not_reporting', { ...KUBELET, needs: { nodes: 3 }, ...within(90) }, (node, world) => ({
    start: () => setKubelet(world, node, { ...kubelet, since: world.clock.now }),
    mend: () => setKubelet(world, node, undefined),
  }));

export const CONTROL_LOOP_FAULTS = {
  'proxy-sync-fails': proxyFault(PROXY, (now) => ({ stuckAt: now })),
  'proxy-sync-fails-with-no-metrics': proxyFault({ ...PROXY, ...within(90) }, (now) => ({ stuckAt: now }), {
    hidesMetrics: true,
  }),
  'proxy-hangs': proxyFault(WARNING, () => ({ answers: 'silent' })),
  'proxy-dies': proxyFault(WARNING, () => ({ answers: 'absent' })),
  'proxy-barred-from-api': proxyFault(WARNING, (now) => ({ barredAt: now })),
  'proxy-wrong-hostname': onNode('service_proxy_broken', PROXY, (node) => ({
    proxy: ({ client, service }) => client.node === node && service === 'own' && 'nowhere',
  })),
  'kubelet-connection-stuck': kubeletFault({}),
  'kubelet-says-not-ready': kubeletFault({ says: 'PLEG is not healthy' }),
};

const CALM = { churn: 'none' };

export const CONTROL_LOOP_NON_INCIDENTS = {
  'healthy-proxy-rollout': healthy(
    { churn: 'rollout' },
    (world) => ({
      start() {
        for (const [index, node] of world.nodes.entries())
          world.clock.after(index * 5000, () => restartProxy(world, node, world.random.between(2000, 30_000)));
      },
    }),
    90_000,
  ),
  'healthy-one-failed-sync': healthy(
    CALM,
    (world) => ({
      start() {
        const node = take(world);
        node.kubeProxy = { stuckAt: world.clock.now };
        world.clock.after(31_000, () => (node.kubeProxy = {}));
      },
    }),
    70_000,
  ),
  'healthy-no-kube-proxy': healthy(
    CALM,
    (world) => {
      for (const node of world.nodes) node.kubeProxy = { answers: 'absent' };
      return {};
    },
    70_000,
  ),
  'healthy-drained-node-stops-its-daemons': healthy(
    { ...CALM, nodes: 5 },
    (world) => {
      const node = take(world, withoutReplica(world));
      return {
        neverRaises: () => true,
        start() {
          cordon(world, node, 'node.kubernetes.io/unschedulable:NoSchedule');
          node.kubeProxy = { answers: 'absent' };
          setKubelet(world, node, { since: world.clock.now });
        },
      };
    },
    100_000,
  ),
};
