import { API_VIP } from '../world.ts';
import { critical, onCluster, onNode, SLOW_MS, take, withReplica } from './parts.ts';

const DNS = { layer: 'dns' };
const LIE = { reason: 'wrong_answer', message: `the answer is 172.20.99.9, not ${API_VIP}` };
const isToReplica = ({ to }) => to.program === 'dns';

const onReplica = (cause, breaks) => ({
  ...DNS,
  needs: { replicas: 2 },
  stage(world) {
    const node = take(world, withReplica(world));
    const replica = world.replicas.find((candidate) => candidate.node === node);
    return { expected: [critical(cause, replica.name)], ...breaks(replica) };
  },
});

export const DNS_FAULTS = {
  'all-dns-replicas-mute': onCluster('dns_down', { ...DNS, hides: ['proxy'] }, () => ({ drops: isToReplica })),
  'dns-replicas-fall-mute-in-turn': onCluster('dns_down', { ...DNS, alone: true, needs: { replicas: 2 } }, (world) => {
    const muteAt = new Map();
    return {
      start: () => world.replicas.forEach((one) => muteAt.set(one, world.clock.now + world.random.between(0, 4000))),
      drops: ({ to }) => to.program === 'dns' && world.clock.now >= (muteAt.get(to) ?? 0),
    };
  }),
  'all-dns-replicas-lie': onCluster('dns_wrong_answer', { ...DNS, needs: { replicas: 2 }, hides: ['proxy'] }, () => ({
    answers: (flow, program) => program === 'dns' && LIE,
  })),
  'one-dns-replica-mute': onReplica('dns_replica_failing', (replica) => ({ drops: ({ to }) => to === replica })),
  'one-dns-replica-lies': onReplica('dns_wrong_answer', (replica) => ({
    answers: ({ server }) => server === replica && LIE,
  })),
  'node-local-dns-dead': onNode('dns_down', DNS, (node) => {
    node.cache = true;
    return { answers: ({ server }, program) => program === 'cache' && server.node === node && 'closed' };
  }),
  'loss-and-dns-down': {
    alone: true,
    needs: { nodes: 4 },
    deadlineMs: SLOW_MS,
    watchMs: 30_000,
    stage: (world) => ({
      expected: [critical('packet_loss', 'cluster'), critical('dns_down', 'cluster')],
      drops: (packet) => isToReplica(packet) || (packet.crosses && world.random.chance(0.05)),
    }),
  },
};
