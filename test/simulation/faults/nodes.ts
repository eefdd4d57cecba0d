import { peersOf } from '../agents.ts';
import { switchOff } from '../lifecycle.ts';
import { hashOf } from '../random.ts';
import {
  critical,
  DoesNotFit,
  FULL_MESH,
  isPodOf,
  onCluster,
  onNode,
  SLOW_MS,
  take,
  takeAll,
  touches,
} from './parts.ts';

// Nodes, the links between them, and zones.

const NODE = { layer: 'node', needs: { nodes: 3 } };
const LOSS = { layer: 'loss', needs: { nodes: 3 }, deadlineMs: SLOW_MS };
const MTU = { layer: 'mtu', needs: { nodes: 3 } };

const cutOff = (node) => ({ drops: (packet) => touches(packet, node) });

/** `applies(packet, a)` narrows it. Only the sweep crosses most links of a larger cluster, and only over TCP. */
const onLink = (mostNodes, applies) => ({
  layer: 'link',
  needs: { nodes: 4, mostNodes },
  deadlineMs: SLOW_MS,
  stage(world) {
    const [a, b] = [take(world), take(world)];
    return {
      expected: [critical('link_broken', [a.name, b.name].sort().join())],
      drops: (packet) => touches(packet, a) && touches(packet, b) && applies(packet, a),
    };
  },
});

/** The first zone is never the one that fails: the verdict is asked for there. */
function takeZones(world, count) {
  const others = [...new Set(world.nodes.map(({ zone }) => zone))].slice(1);
  const zones = world.random.shuffled(others).slice(0, count);
  takeAll(
    world,
    world.nodes.filter(({ zone }) => zones.includes(zone)),
  );
  return zones;
}

const isBetweenZones = ({ from, to }) => from.node && to.node && from.node.zone !== to.node.zone;

const zonesCutOff = (count, needs, fate) => ({
  layer: 'zone',
  hides: ['zone'],
  needs,
  stage(world) {
    const zones = takeZones(world, count);
    const isLost = ({ node }) => zones.includes(node.zone);
    return {
      expected: zones.map((zone) => critical('zone_partition', zone)),
      drops: (packet) => isBetweenZones(packet) && (isLost(packet.from) || isLost(packet.to)) && fate,
    };
  },
});

const peersDown = (nodes, peers) => ({
  alone: true,
  lasting: true,
  deadlineMs: SLOW_MS,
  needs: { replicas: 3, set: { nodes, zones: 1, managed: true, churn: 'none' } },
  stage(world) {
    world.settings.peers = peers;
    const home = world.random.pick(world.nodes);
    const dead = takeAll(world, peersOf(world, home));
    if (world.replicas.every(({ node }) => dead.includes(node))) throw new DoesNotFit();
    return {
      home,
      expected: dead.map(({ name }) => critical('node_unreachable', name)),
      start: () => dead.forEach(switchOff),
    };
  },
});

export const NODE_FAULTS = {
  'node-cut-off': onNode('node_unreachable', NODE, cutOff),
  'node-cannot-send': onNode('node_unreachable', NODE, (node) => ({
    drops: ({ crosses, from }) => crosses && from.node === node,
  })),
  'node-switched-off': onNode('node_unreachable', { ...NODE, lasting: true }, (node) => ({
    start: () => switchOff(node),
  })),
  'all-eight-peers-down': { ...peersDown(30, 8), share: 0.2 },
  'only-peer-down': peersDown(5, 1),
  // More peers than a note has room for. All 256 would take minutes.
  'one-of-many-peers-down': onNode(
    'node_unreachable',
    { alone: true, share: 0.05, needs: { set: { nodes: 30, dualStack: false } } },
    (node, world) => {
      world.settings.peers = 256;
      return cutOff(node);
    },
  ),
  'conntrack-full': onNode('conntrack_full', { ...NODE, deadlineMs: SLOW_MS }, (node, world) => ({
    facts: (facts) => (facts.conntrack.count = facts.conntrack.max),
    drops: ({ opens, from, to }) => opens && (from.node === node || to.node === node) && world.random.chance(0.5),
    dropsIn: () => node,
  })),
  'flapping-link': onNode('link_flapping', { ...LOSS, deadlineMs: 130_000, steadyMs: 30_000 }, (node, world) => {
    const [downMs, periodMs] = [world.random.between(3500, 5000), world.random.between(15_000, 22_000)];
    let startedAt;
    return {
      alsoTrue: [critical('node_unreachable', node.name)],
      start: () => (startedAt = world.clock.now),
      drops: (packet) => touches(packet, node) && (world.clock.now - startedAt) % periodMs < downMs,
    };
  }),

  'lossy-node': onNode('packet_loss', LOSS, (node, world) => {
    const share = world.random.pick([0.08, 0.15, 0.3]);
    return { drops: ({ crosses, from }) => crosses && from.node === node && world.random.chance(share) };
  }),
  'slightly-lossy-node': onNode('packet_loss', { ...LOSS, needs: { nodes: 4 } }, (node, world) => ({
    drops: ({ crosses, to, family }) => crosses && to.node === node && family === 'ipv4' && world.random.chance(0.05),
  })),
  'loss-everywhere': onCluster('packet_loss', { ...LOSS, needs: { nodes: 4 } }, (world) => ({
    drops: ({ crosses }) => crosses && world.random.chance(0.05),
  })),
  'ecmp-member-dead': {
    ...LOSS,
    hides: ['loss'],
    needs: { nodes: 5, zones: 2 },
    stage(world) {
      const [zone] = takeZones(world, 1);
      const member = ({ from, to, family, sourcePort, port }) =>
        hashOf(`${from.addresses[0]} ${to.addresses[0]} ${family} ${sourcePort} ${port}`) % 8;
      return {
        expected: [critical('packet_loss', zone)],
        drops: (packet) =>
          isBetweenZones(packet) &&
          packet.from.node.zone === zone &&
          packet.protocol !== 'icmp' &&
          member(packet) === 0,
      };
    },
  },

  'mtu-black-hole': onNode('mtu_black_hole', MTU, (node, world) => {
    const largest = world.random.pick([1280, 1400, 1450]);
    return { drops: (packet) => packet.size > largest && touches(packet, node) };
  }),
  'small-interface-mtu': onNode('mtu_black_hole', MTU, (node) => ({
    start: () => (node.mtu = 1300),
    mend: () => (node.mtu = 1500),
    // The node's own TCP announces a segment size that fits.
    drops: ({ crosses, from, to, size, protocol }) =>
      crosses && size > 1300 && to.node === node && !(protocol === 'tcp' && to.net === 'host' && from.node !== node),
  })),
  'large-pod-packets-lost-one-way': onNode('mtu_black_hole', MTU, (node) => ({
    drops: ({ crosses, to, size }) => crosses && size > 1350 && isPodOf(to, node),
  })),
  'small-mtu-everywhere': onCluster('mtu_black_hole', { layer: 'mtu' }, () => ({
    drops: ({ crosses, from, to, size }) => crosses && size > 1450 && from.node && to.node && to.net === 'pod',
  })),

  'one-link-broken': onLink(12, () => true),
  'link-loses-udp': onLink(FULL_MESH, ({ protocol }) => protocol === 'udp'),
  'link-loses-tcp': onLink(FULL_MESH, ({ protocol }) => protocol === 'tcp'),
  'link-opens-one-way': onLink(FULL_MESH, ({ client }, a) => client.node === a),
  'overlapping-bridge': {
    layer: 'link',
    needs: { nodes: 5, mostNodes: FULL_MESH },
    stage(world) {
      // Two nodes whose addresses make up a /31.
      const first = 2 * world.random.between(0, Math.floor(world.shape.nodes / 2) - 1);
      const covered = takeAll(world, world.nodes.slice(first, first + 2)).map(({ host }) => host.addresses[0]);
      const node = take(world);
      const overlap = (route) => ({ address: route.address, prefix: `${covered[0]}/31`, interface: 'docker0' });
      return {
        node,
        expected: [critical('route_conflict', node.name)],
        drops: ({ from, to, family }) => from.node === node && family === 'ipv4' && covered.includes(to.addresses[0]),
        facts(facts) {
          facts.routes = facts.routes.map((route) => (covered.includes(route.address) ? overlap(route) : route));
          facts.interfaces.push({ name: 'docker0', mtu: 1500 });
        },
      };
    },
  },

  'zone-partition': zonesCutOff(1, { nodes: 5, zones: 2 }, 'timeout'),
  'zones-reject-each-other': zonesCutOff(1, { nodes: 5, zones: 2 }, 'unreachable'),
  'two-of-four-zones-lost': zonesCutOff(2, { nodes: 8, zones: 4 }, 'timeout'),
};
