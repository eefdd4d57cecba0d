import { publish } from '../control-plane.ts';
import { addPod, PORTS } from '../world.ts';
import { USER_SERVICE } from '../inventory.ts';
import { withoutReplica, take } from './parts.ts';
import { securityGroups } from './platforms.ts';

// What must give no finding.

export const healthy = (set, stage = () => ({}), watchMs = 40_000) => ({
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
  'healthy-distant-regions': healthy(
    { churn: 'rollout', nodes: 6, zones: 2 },
    (world) => ({
      fromStart: true,
      delays: ({ client, server }) =>
        server?.node && client.node.zone !== server.node.zone && world.random.between(150, 165),
    }),
    90_000,
  ),
  'healthy-api-tunnel': healthy(
    { churn: 'none', managed: false },
    (world) => {
      world.apiTunnel = true;
      return { drops: ({ crosses, port }) => crosses && port === PORTS.kubelet };
    },
    70_000,
  ),
  'healthy-service-rollout': healthy({ churn: 'none' }, (world) => {
    const newPod = (number) => addPod(world, world.random.pick(world.nodes), 'web', `web-${number}`);
    world.backends = [newPod(0), newPod(1)];
    world.settings.services = [USER_SERVICE];
    const replace = (number) => {
      const [old] = world.backends.splice(0, 1, newPod(number));
      world.backends.reverse();
      publish(world);
      world.clock.after(3000, () => world.places.delete(old.addresses[0]));
      world.clock.after(9000, () => replace(number + 1));
    };
    return { start: () => replace(2) };
  }),
  'agents-starved': healthy(
    { churn: 'none' },
    (world) => {
      const node = take(world);
      return {
        allowsWarnings: true,
        lags: ({ server, port }) => server?.node === node && port === PORTS.echo && world.random.between(0, 2500),
      };
    },
    70_000,
  ),
  'bridge-netfilter-off-unused': healthy({ churn: 'none' }, (world) => ({
    node: take(world, withoutReplica(world)),
    facts: (facts) => (facts.bridgeNetfilter.ipv4 = false),
  })),
};

/** Nodes that come and go may get warnings, and the applications none. */
const excusesOnlyNodes = (world) => ({
  allowsWarnings: true,
  neverRaises: ({ cause, subject }) =>
    /^(backend_unresponsive|policy_blocks_|pod_routing_broken)/.test(cause) && !world.removed.has(subject),
});

/** Long enough for several rollouts, and for nodes to come and go. */
export const CHURN_MS = 18 * 60_000;
export const CHURN = {
  ...healthy({ loss: 0.001, churn: 'endless' }, excusesOnlyNodes, CHURN_MS),
  workloads: { habits: 6 },
};
/** Small clusters have the fewest witnesses, and a node-day in them costs a third of the CPU. */
export const churnNodes = (number) => (number % 100 === 0 ? 8 : 3);
