import { USER_SERVICE } from '../inventory.ts';
import { cordon, launchAgent, switchOff } from '../lifecycle.ts';
import { addPod, PORTS } from '../world.ts';
import { critical, isHostOf, onNode, take, takeAll, touches, withoutReplica, workers } from './parts.ts';

// Faults of one machine that show on many paths at once, and must still be one finding.

const NODE = { layer: 'node', needs: { nodes: 3 }, watchMs: 30_000 };
const DUAL_STACK = { ...NODE, needs: { nodes: 3, set: { dualStack: true } } };
const BLINDING = { layer: 'firewall', severity: 'warning', needs: { nodes: 3 }, watchMs: 25_000 };

const entersOwnNode = ({ crosses, client, server, protocol }) =>
  !crosses && client.net === 'pod' && server.net === 'host' && protocol !== 'icmp';

function stopAgents(node) {
  for (const pod of Object.values(node.agents)) if (pod) pod.state = 'stopped';
}

export const HOST_FAULTS = {
  // With no rule to look up its own addresses, the node takes in nothing, and still forwards for its pods.
  'local-rule-deleted': onNode(
    'node_unreachable',
    { ...NODE, needs: { nodes: 3, replicas: 2 }, among: workers, watchMs: 60_000 },
    (node, world) => {
      const broken = world.random.pick(world.families);
      return { drops: ({ to, family }) => isHostOf(to, node) && family === broken };
    },
  ),
  // The host needs a route to a Service address, even if the proxy would then send the packet to a local pod.
  'ipv6-default-route-lost': onNode('node_unreachable', DUAL_STACK, (node) => ({
    drops: ({ family, from, crosses, service, reply }) =>
      family === 'ipv6' &&
      from.node === node &&
      (crosses || (service && !reply && from.net === 'host')) &&
      (from.net === 'pod' || 'unreachable'),
  })),
  'ipv4-default-route-lost': onNode('node_unreachable', NODE, (node) => ({
    drops: (packet) =>
      packet.family === 'ipv4' && (touches(packet, node) || (packet.service && isHostOf(packet.client, node))),
  })),
  // Its pods have a route table of their own, and still reach it.
  'host-loses-its-routes': onNode('node_unreachable', { ...NODE, among: withoutReplica }, (node) => ({
    drops: ({ crosses, from }) => crosses && isHostOf(from, node),
  })),
  'existing-pods-unplugged': onNode('pod_routing_broken', { ...NODE, layer: 'pods' }, (node) => ({
    drops: ({ from, to }) => [from, to].some((place) => place.node === node && place.net === 'pod'),
    dropsIn: () => node,
  })),

  'host-firewall-drops-own-pods': onNode('pod_routing_broken', { ...NODE, alone: true }, (node, world) => {
    const hasCaches = world.random.chance(0.3);
    for (const each of world.nodes) each.cache = hasCaches;
    return { drops: (packet) => entersOwnNode(packet) && packet.client.node === node };
  }),
  'host-firewall-drops-pods': {
    ...NODE,
    alone: true,
    needs: { nodes: 3, set: { churn: 'none' } },
    stage: () => ({ expected: [critical('pod_routing_broken', 'cluster')], drops: entersOwnNode }),
  },
  'own-pods-barred-from-agent': onNode('port_filtered', { ...BLINDING, alone: true }, (node) => ({
    drops: (packet) =>
      entersOwnNode(packet) && packet.client.node === node && [PORTS.echo, PORTS.http].includes(packet.port),
  })),
  'udp-dropped-on-input': onNode('port_filtered', BLINDING, (node) => ({
    drops: ({ server, protocol, port }) => isHostOf(server, node) && protocol === 'udp' && port === PORTS.echo,
  })),
  'both-agents-stopped': onNode(
    'agent_unresponsive',
    { ...BLINDING, layer: 'agent', needs: {}, lasting: true, endsWithAgent: true },
    (node) => ({ start: () => stopAgents(node) }),
  ),

  'two-backends-dead-on-one-node': {
    alone: true,
    watchMs: 60_000,
    needs: { nodes: 4, set: { churn: 'none' } },
    stage(world) {
      const [node, other] = takeAll(world, world.random.shuffled(world.nodes).slice(0, 2));
      world.backends = [node, node, other].map((host, number) => addPod(world, host, 'web', `web-${number}`));
      world.settings.services = [USER_SERVICE];
      const dead = world.backends.slice(0, 2);
      return { expected: [critical('custom_check_failing', 'shop/web:8080')], drops: ({ to }) => dead.includes(to) };
    },
  },
};

export const REBOOTS = {
  // The kernel answers for a while after the agents have stopped, and again before they start.
  'healthy-reboot': {
    alone: true,
    lasting: true,
    watchMs: 110_000,
    deadlineMs: 110_000,
    needs: { nodes: 4, set: { churn: 'none' } },
    stage(world) {
      const { clock, random } = world;
      const node = take(world, withoutReplica(world));
      const offAt = random.between(2000, 12_000);
      const onAt = offAt + random.between(20_000, 50_000);
      return {
        expected: [],
        neverRaises: ({ cause }) => cause !== 'node_unreachable',
        start() {
          cordon(world, node, 'node.kubernetes.io/unschedulable:NoSchedule');
          clock.after(1000, () => stopAgents(node));
          clock.after(offAt, () => switchOff(node));
          clock.after(onAt, () => (node.off = false));
          clock.after(onAt + random.between(5000, 25_000), () => {
            for (const variant of ['host', 'pod']) launchAgent(world, node, variant);
          });
        },
      };
    },
  },
};
