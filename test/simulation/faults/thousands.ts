import { DNS_FAULTS } from './dns.ts';
import { critical, onNode, take, withoutReplica, withReplica } from './parts.ts';
import { onAllNodes, SERVICE_FAULTS } from './services.ts';

// Faults that a budget, or another fault, could keep from being named or from ending.

/** No node of these keeps the full rate, but for a watcher by chance. */
export const ONLY_WORKERS = {
  alone: true,
  share: 0.2,
  needs: { replicas: 3, set: { nodes: 8, claimedNodes: 5000, managed: true, airGapped: false, churn: 'none' } },
  warmUpMs: 20_000,
  watchMs: 120_000,
  deadlineMs: 300_000,
  withinMs: undefined,
};

export const THOUSANDS_FAULTS = {
  'bridge-netfilter-off-among-thousands': {
    ...SERVICE_FAULTS['bridge-netfilter-off'],
    ...ONLY_WORKERS,
    endsWithinMs: 45_000,
  },
  'stale-backend-among-thousands': onNode(
    'service_proxy_broken',
    { ...ONLY_WORKERS, among: withoutReplica, steadyMs: 60_000, endsWithinMs: 45_000 },
    (node, world) => {
      const broken = world.random.pick(['api', 'dns']);
      return {
        proxy: ({ client, service }) =>
          client.node === node && service === broken && world.random.chance(0.5) && 'nowhere',
      };
    },
  ),
  'database-back-among-thousands': {
    ...onAllNodes(SERVICE_FAULTS['database-down']),
    ...ONLY_WORKERS,
    endsWithinMs: 30_000,
  },
  // The way upstream counts only once some agent has seen it work.
  'upstream-dns-back-among-thousands': {
    ...DNS_FAULTS['upstream-dns-dead'],
    ...ONLY_WORKERS,
    warmUpMs: 240_000,
    endsWithinMs: 60_000,
  },
  'paired-dns-query-lost-and-replica-node-full': {
    ...DNS_FAULTS['paired-dns-query-lost'],
    alone: true,
    share: 0.3,
    needs: { replicas: 3, set: { nodes: 4, dualStack: false, churn: 'none' } },
    stage(world) {
      const node = take(world, withReplica(world));
      const pairs = DNS_FAULTS['paired-dns-query-lost'].stage(world);
      return {
        node,
        expected: [...pairs.expected, critical('conntrack_full', node.name)],
        facts: ({ conntrack }) => (conntrack.count = conntrack.max),
        drops: (packet) =>
          pairs.drops(packet) ||
          (packet.opens && [packet.from.node, packet.to.node].includes(node) && world.random.chance(0.5)),
      };
    },
  },
};
