import { publish } from '../control-plane.ts';
import { deleteAgent } from '../lifecycle.ts';
import { PORTS } from '../world.ts';
import { isForwardedBy, isPodOf, onCluster, onNode, withoutReplica, workers } from './parts.ts';

// The pod network.

const PODS = { layer: 'pods', needs: { nodes: 3 } };
const POD_API = { layer: 'pod-api' };
const ON_THE_POD_NETWORK = ['pod-api', 'proxy', 'dns', 'service', 'agent', 'mtu', 'firewall'];

export const routeMissing = (node) => ({ drops: ({ crosses, to }) => crosses && isPodOf(to, node) });

export const POD_FAULTS = {
  'one-pod-route-missing': onNode('pod_routing_broken', PODS, routeMissing),
  'one-family-pod-route-missing': onNode(
    'pod_routing_broken',
    { ...PODS, needs: { nodes: 3, set: { dualStack: true } } },
    (node, world) => {
      const broken = world.random.pick(world.families);
      return { drops: ({ crosses, to, family }) => crosses && isPodOf(to, node) && family === broken };
    },
  ),
  'node-drops-forwarded-packets': onNode('pod_routing_broken', PODS, (node) => ({
    drops: (packet) => packet.family === 'ipv4' && isForwardedBy(packet, node),
    dropsIn: () => node,
  })),
  'node-drops-bridged-packets-too': onNode('pod_routing_broken', { ...PODS, watchMs: 30_000 }, (node) => ({
    drops: (packet) => isForwardedBy(packet, node) || (isPodOf(packet.from, node) && isPodOf(packet.to, node)),
    dropsIn: () => node,
  })),
  'cloud-routes-missing': onCluster('pod_routing_broken', { layer: 'pods', hides: ON_THE_POD_NETWORK }, () => ({
    drops: ({ crosses, to }) => crosses && to.net === 'pod',
  })),
  // Only the tunnel is blocked: pods reach node addresses and the outside, masqueraded.
  'overlay-port-blocked': onCluster('pod_routing_broken', { layer: 'pods', hides: ON_THE_POD_NETWORK }, () => ({
    drops: ({ crosses, server }) => crosses && server.net === 'pod',
  })),
  'forwarding-off': onNode('forwarding_off', { layer: 'pods' }, (node) => ({
    facts: (facts) => (facts.forwarding.ipv4 = false),
    drops: (packet) => packet.family === 'ipv4' && isForwardedBy(packet, node),
    dropsIn: () => node,
  })),
  'node-without-cni': onNode(
    'pod_network_missing',
    { layer: 'pods', among: withoutReplica, lasting: true, needsApi: true },
    (node, world) => ({
      start() {
        node.taints = ['dedicated=ingress:NoSchedule'];
        node.networkProblem = 'cni plugin not initialized';
        deleteAgent(world, node.agents.pod);
        publish(world);
      },
    }),
  ),
  'pod-address-taken': onNode('address_conflict', { layer: 'agent' }, (node) => ({
    answers: ({ crosses, server, protocol, port }) =>
      crosses &&
      isPodOf(server, node) &&
      protocol === 'tcp' &&
      port === PORTS.echo && { reason: 'wrong_peer', message: `answered by the host agent of ${node.name}` },
  })),

  'pods-cannot-reach-api': onNode('api_unreachable_from_pods', { ...POD_API, among: workers }, (node, world) => {
    const fate = world.random.pick(['timeout', 'unreachable']);
    return { drops: ({ from, to }) => isPodOf(from, node) && to.program === 'api' && fate };
  }),
  // A host reaches remote pods from its tunnel's address, so their replies pass.
  'pods-cannot-reach-api-on-overlay': onNode('api_unreachable_from_pods', { ...POD_API, among: workers }, (node) => ({
    drops: ({ client, server }) => isPodOf(client, node) && server.program === 'api',
  })),
  'pods-reset-by-api-firewall': onNode('api_unreachable_from_pods', { ...POD_API, needs: { nodes: 4 } }, (node) => ({
    drops: ({ crosses, client, port }) => crosses && isPodOf(client, node) && port === PORTS.api && 'refused',
  })),
  'no-pod-reaches-api': onCluster(
    'api_unreachable_from_pods',
    { ...POD_API, needs: { nodes: 4 }, hides: ['proxy'] },
    () => ({ drops: ({ crosses, client, port }) => crosses && client.net === 'pod' && port === PORTS.api }),
  ),
};
