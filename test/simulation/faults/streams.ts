import { critical, FULL_MESH, isPodOf, onCluster, onNode, take, touches, within } from './parts.ts';

// Flows that are not small and fresh.

const BULK = { ...within(180, 50_000), alone: true, needs: { nodes: 4, mostNodes: 12 }, share: 0.5 };
const IDLE = {
  ...within(300, 40_000),
  alone: true,
  needs: { nodes: 4, mostNodes: FULL_MESH },
  share: 0.5,
  severity: 'warning',
  deadlineMs: 450_000,
};

export const STREAM_FAULTS = {
  'bulk-transfers-crawl': onNode('bulk_transfer_broken', BULK, (node) => ({
    drops: ({ isBurst, crosses, from, family }) => isBurst && crosses && family === 'ipv4' && isPodOf(from, node),
  })),
  'bulk-transfers-crawl-everywhere': onCluster('bulk_transfer_broken', BULK, () => ({
    drops: ({ isBurst }) => isBurst,
  })),
  'bulk-transfers-crawl-on-one-link': {
    ...BULK,
    withinMs: undefined,
    deadlineMs: 600_000,
    share: 0.2,
    needs: { set: { nodes: 4, churn: 'none' } },
    stage(world) {
      const pair = [take(world), take(world)];
      return {
        expected: [
          critical(
            'bulk_transfer_broken',
            pair
              .map(({ name }) => name)
              .sort()
              .join(),
          ),
        ],
        drops: (packet) => packet.isBurst && pair.every((node) => touches(packet, node)),
      };
    },
  },
  'idle-connections-dropped': onCluster('idle_connections_dropped', IDLE, (world) => {
    let startedAt;
    // A new firewall does not know the connections that are open already.
    const isUnknown = (idleMs) => idleMs > 30_000 || world.clock.now - idleMs < startedAt;
    return {
      start: () => (startedAt = world.clock.now),
      neverRaises: ({ cause, subject }) => cause === 'idle_connections_dropped' && subject !== 'cluster',
      drops: ({ idleMs, client }) => idleMs > 0 && isUnknown(idleMs) && client.net === 'pod',
    };
  }),
  'idle-connections-dropped-on-one-node': onNode('idle_connections_dropped', IDLE, (node) => ({
    drops: (packet) => packet.idleMs > 30_000 && touches(packet, node),
  })),
};
