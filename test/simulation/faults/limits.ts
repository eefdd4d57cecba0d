import { healthy } from './healthy.ts';
import { onNode, SLOW_MS, take, touches, warning, within } from './parts.ts';
import { during, replaceBothOfTheNode } from './restarts.ts';

// Nodes that run out of something. The figures stand in for /proc and the cards' counters.

const CONNTRACK = { resource: 'conntrack', of: '', limit: 131_072 };
const NEIGHBOURS = { resource: 'neighbours', of: 'ipv4', limit: 1024 };
const BANDWIDTH = { resource: 'nic_rate', of: 'eth0 bw_in_allowance_exceeded', limit: 900_000 };
const POD_ADDRESSES = { resource: 'pod_addresses', of: '10.100.0.0/24', limit: 253 };
const LOCAL_PORTS = { resource: 'local_ports', of: '192.0.2.99:5432', limit: 28_232 };
const refused = { count: 40, seconds: 20 };

const at = (usage, share) => ({ ...usage, used: Math.round(usage.limit * share) });

const shortOf = (cause, seconds, usage, more = {}) =>
  onNode(cause, { ...within(seconds), severity: 'warning', alone: true, share: 0.3, ...more }, (_, world) => ({
    usage: () => usage(world),
  }));

/** It is high for 30 s, and then wanders to both sides of the threshold. */
function wandering(usage) {
  const starts = new WeakMap();
  return (world) => {
    if (!starts.has(world)) starts.set(world, world.clock.now);
    return at(usage, world.clock.now - starts.get(world) < 30_000 ? 0.9 : world.random.between(72, 88) / 100);
  };
}

const NEARLY_FULL = shortOf('conntrack_running_out', 45, wandering(CONNTRACK), { watchMs: 90_000 });

export const LIMIT_FAULTS = {
  'conntrack-nearly-full': NEARLY_FULL,
  'restart-while-conntrack-nearly-full': during(NEARLY_FULL, replaceBothOfTheNode),
  'neighbours-nearly-full': shortOf('neighbour_table_running_out', 45, wandering(NEIGHBOURS)),
  'local-ports-nearly-gone': shortOf('local_ports_running_out', 45, wandering(LOCAL_PORTS)),
  'local-ports-gone': shortOf('local_ports_running_out', 45, () => ({ ...at(LOCAL_PORTS, 1), refused }), {
    severity: 'critical',
  }),
  'pod-addresses-leaked': shortOf('pod_addresses_running_out', 45, () => at({ ...POD_ADDRESSES, planned: 110 }, 0.9)),
  'cloud-conntrack-nearly-full': shortOf('nic_conntrack_running_out', 105, () =>
    at({ resource: 'nic_conntrack', of: 'eth0', limit: 136_000 }, 0.95),
  ),
  'link-local-allowance-exceeded': shortOf('nic_allowance_exceeded', 105, () => ({
    resource: 'nic_link_local',
    of: 'eth0',
    used: 0,
    limit: 0,
    refused,
  })),

  'conntrack-fills-up': onNode('conntrack_full', { ...within(90), alone: true, share: 0.3 }, (node, world) => {
    let fullAt = Infinity;
    const isFull = () => world.clock.now >= fullAt;
    return {
      alsoTrue: [warning('conntrack_running_out', node.name)],
      start: () => (fullAt = world.clock.now + 40_000),
      usage: () => at(CONNTRACK, isFull() ? 1 : 0.9),
      facts: (facts) => (facts.conntrack.count = at(CONNTRACK, isFull() ? 1 : 0.9).used),
      drops: ({ opens, from, to }) =>
        isFull() && opens && [from.node, to.node].includes(node) && world.random.chance(0.5),
    };
  }),
  'neighbour-table-overflows': onNode(
    'neighbour_table_full',
    { needs: { nodes: 3 }, alone: true, deadlineMs: SLOW_MS },
    (node, world) => ({
      alsoTrue: [warning('neighbour_table_running_out', node.name)],
      usage: () => ({ ...at(NEIGHBOURS, 1), refused }),
      drops: (packet) => touches(packet, node) && packet.family === 'ipv4' && world.random.chance(0.3),
    }),
  ),
};

const harmless = (usage, watchMs) =>
  healthy(
    { churn: 'none', nodes: 3 },
    (world) => ({ node: take(world), usage: () => usage(world.clock.now) }),
    watchMs,
  );

export const LIMIT_NON_INCIDENTS = {
  'healthy-conntrack-peaks': harmless((now) => at(CONNTRACK, now % 40_000 < 12_000 ? 0.95 : 0.4), 90_000),
  'healthy-node-full-of-pods': harmless(() => ({ ...POD_ADDRESSES, used: 247, planned: 250 }), 60_000),
  'healthy-bandwidth-bursts': harmless((now) => at(BANDWIDTH, now % 120_000 < 90_000 ? 0.2 : 0), 330_000),
};
