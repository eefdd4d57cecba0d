import { API_VIP, UPSTREAM } from '../world.ts';
import { critical, onCluster, onNode, SLOW_MS, take, touches, within, withReplica } from './parts.ts';

const DNS = { layer: 'dns' };
const LIE = { reason: 'wrong_answer', message: `the answer is 172.20.99.9, not ${API_VIP}` };
const isToReplica = ({ to }) => to.program === 'dns';

const AS_APPLICATIONS_USE_IT = {
  layer: 'resolver',
  hides: ['resolver'],
  hiddenBy: ['dns', 'proxy', 'pods', 'loss', 'zone'],
};
export const FORWARDING = {
  ...AS_APPLICATIONS_USE_IT,
  ...within(60),
  needs: { nodes: 3, replicas: 2, set: { airGapped: false } },
};
const FRESHNESS = { ...AS_APPLICATIONS_USE_IT, ...within(90), needs: { nodes: 3, replicas: 2 } };
const PAIRS = { ...AS_APPLICATIONS_USE_IT, ...within(90), needs: { nodes: 4 } };
const NXDOMAIN = { reason: 'dns_rcode', message: 'the server answered NXDOMAIN', details: { rcode: 'NXDOMAIN' } };
const losesPair = (world, { isSecondQuery, reply }) => isSecondQuery && !reply && world.random.chance(0.25);
const isToUpstream = ({ to }) => to.addresses[0] === UPSTREAM;

export const onReplica = (cause, breaks, kind = { ...DNS, needs: { replicas: 2 } }) => ({
  ...kind,
  stage(world) {
    const node = take(world, withReplica(world));
    const replica = world.replicas.find((candidate) => candidate.node === node);
    return { expected: [critical(cause, replica.name)], ...breaks(replica, world) };
  },
});

function muteInTurn(world, withinMs) {
  const muteAt = new Map();
  return {
    start: () => world.replicas.forEach((one) => muteAt.set(one, world.clock.now + world.random.between(0, withinMs))),
    drops: (packet) => isToReplica(packet) && world.clock.now >= (muteAt.get(packet.to) ?? 0),
  };
}

export const DNS_FAULTS = {
  'all-dns-replicas-mute': onCluster('dns_down', { ...DNS, hides: ['proxy'] }, () => ({
    drops: isToReplica,
    dropsIn: ({ to }) => to,
  })),
  'dns-replicas-fall-mute-in-turn': onCluster('dns_down', { ...DNS, alone: true, needs: { replicas: 2 } }, (world) =>
    muteInTurn(world, 4000),
  ),
  'all-dns-replicas-lie': onCluster('dns_wrong_answer', { ...DNS, needs: { replicas: 2 }, hides: ['proxy'] }, () => ({
    answers: (flow, program) => program === 'dns' && LIE,
  })),
  'one-dns-replica-mute': onReplica('dns_replica_failing', (replica) => ({
    drops: ({ to }) => to === replica,
    dropsIn: () => replica,
  })),
  'one-dns-replica-lies': onReplica('dns_wrong_answer', (replica) => ({
    answers: ({ server }) => server === replica && LIE,
  })),
  'node-local-dns-dead': onNode('dns_down', DNS, (node) => {
    node.cache = true;
    return { answers: ({ server }, program) => program === 'cache' && server.node === node && 'closed' };
  }),
  'upstream-dns-dead': onCluster('dns_upstream_failing', FORWARDING, () => ({ drops: isToUpstream })),
  'upstream-dns-dead-behind-caches': onCluster('dns_upstream_failing', { ...FORWARDING, alone: true }, (world) => {
    for (const node of world.nodes) node.cache = true;
    return { drops: isToUpstream };
  }),
  'one-replica-lacks-upstream': onReplica(
    'dns_upstream_failing',
    (replica) => ({ drops: (packet) => packet.from === replica && isToUpstream(packet) }),
    { ...FORWARDING, ...within(120) },
  ),
  'upstream-dns-dead-and-replica-cut-off': {
    ...FORWARDING,
    alone: true,
    needs: { nodes: 5, replicas: 3, set: { airGapped: false } },
    stage(world) {
      const node = take(world, withReplica(world));
      return {
        expected: [critical('node_unreachable', node.name), critical('dns_upstream_failing', 'cluster')],
        drops: (packet) => isToUpstream(packet) || touches(packet, node),
      };
    },
  },
  'only-replica-cut-off': onNode(
    'node_unreachable',
    {
      alone: true,
      among: withReplica,
      watchMs: 60_000,
      share: 0.3,
      needs: { nodes: 3, set: { replicas: 1, airGapped: false } },
    },
    (node) => ({ drops: (packet) => touches(packet, node) }),
  ),
  'paired-dns-query-lost': onCluster('dns_paired_queries_lost', PAIRS, (world) => ({
    drops: (packet) => losesPair(world, packet),
  })),
  'paired-dns-query-lost-on-one-node': onNode(
    'dns_paired_queries_lost',
    { ...PAIRS, ...within(180) },
    (node, world) => ({ drops: (packet) => packet.client.node === node && losesPair(world, packet) }),
  ),
  'dns-misses-new-services': onCluster('dns_stale', FRESHNESS, () => ({
    answers: ({ isForNewName }) => isForNewName && NXDOMAIN,
  })),
  'one-replica-misses-new-services': onReplica(
    'dns_stale',
    (replica) => ({ answers: ({ isForNewName, server }) => isForNewName && server === replica && NXDOMAIN }),
    FRESHNESS,
  ),
  'loss-and-dns-down': {
    alone: true,
    needs: { nodes: 4 },
    deadlineMs: SLOW_MS,
    watchMs: 30_000,
    stage(world) {
      const muting = muteInTurn(world, 1000);
      return {
        expected: [critical('packet_loss', 'cluster'), critical('dns_down', 'cluster')],
        neverRaises: ({ cause }) => cause === 'dns_replica_failing',
        start: muting.start,
        drops: (packet) => muting.drops(packet) || (packet.crosses && world.random.chance(0.05)),
      };
    },
  },
};
