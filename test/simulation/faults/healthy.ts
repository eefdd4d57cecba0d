import { publish } from '../control-plane.ts';
import { withoutReplica, take } from './parts.ts';
import { securityGroups } from './platforms.ts';

// What must give no finding.

const healthy = (set, stage = () => ({}), watchMs = 40_000) => ({
  alone: true,
  lasting: true,
  watchMs,
  deadlineMs: watchMs,
  needs: { set },
  stage: (world) => ({ expected: [], ...stage(world) }),
});

export const NON_INCIDENTS = {
  nothing: healthy({ churn: 'none' }),
  rollout: healthy({ churn: 'rollout' }, undefined, 60_000),
  'scale-down': healthy({ churn: 'scale-down' }, () => ({ allowsWarnings: true }), 90_000),
  'icmp-blocked': healthy({ churn: 'none', icmpBlocked: false }, () => ({
    drops: ({ crosses, protocol }) => crosses && protocol === 'icmp',
  })),
  'healthy-node-local-dns': healthy({ churn: 'none' }, (world) => {
    for (const node of world.nodes) node.cache = true;
    return {};
  }),
  'healthy-security-groups': healthy({ churn: 'rollout' }, () => ({ fromStart: true, drops: securityGroups }), 60_000),
  'healthy-plugin-restart': healthy({ churn: 'rollout' }, (world) => ({
    start() {
      for (const node of world.nodes) Object.assign(node, { networkProblem: 'CalicoIsDown', kubeletHasNetwork: true });
      publish(world);
    },
  })),
  'bridge-netfilter-off-unused': healthy({ churn: 'none' }, (world) => ({
    node: take(world, withoutReplica(world)),
    facts: (facts) => (facts.bridgeNetfilter.ipv4 = false),
  })),
};

/** Long enough for several rollouts, and for nodes to come and go. */
export const CHURN_NODES = 8;
export const CHURN_MS = 18 * 60_000;
export const CHURN = healthy(
  { nodes: CHURN_NODES, loss: 0.001, churn: 'endless' },
  () => ({ allowsWarnings: true }),
  CHURN_MS,
);
