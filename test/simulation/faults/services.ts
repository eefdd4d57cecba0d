import { publish } from '../control-plane.ts';
import { USER_SERVICE } from '../inventory.ts';
import { cordon, switchOff } from '../lifecycle.ts';
import { addPod, DATABASE, PORTS } from '../world.ts';
import { ALL_PROBE, critical, isPodOf, onCluster, onNode, take, within, withoutReplica, withReplica } from './parts.ts';
import { routeMissing } from './pods.ts';

// The Service proxy, the user's Services, and custom checks.

const PROXY = { layer: 'proxy' };
export const SERVICE_KEY = `${USER_SERVICE.namespace}/${USER_SERVICE.name}`;
export const SERVICE_NAME = `${SERVICE_KEY}:${USER_SERVICE.port}`;

const proxyBroken = (services, shares) =>
  onNode('service_proxy_broken', PROXY, (node, world) => {
    const [broken, share] = [world.random.pick(services), world.random.pick(shares)];
    return {
      proxy: ({ client, service }) =>
        client.node === node && service === broken && world.random.chance(share) && 'nowhere',
    };
  });

export function nameService(world, node) {
  world.backends = ['web-0', 'web-1'].map((name) => addPod(world, node, 'web', name));
  world.settings.services = [USER_SERVICE];
}

function oneBackendDropped(world) {
  nameService(world, take(world));
  return {
    expected: [critical('custom_check_failing', SERVICE_NAME)],
    drops: ({ to }) => to === world.backends[0],
    dropsIn: ({ to }) => to,
  };
}

export function checkDatabase(world, variant) {
  world.settings.custom = [
    { name: 'database', type: 'tcp', host: DATABASE, port: 5432, variant, severity: 'critical', mustFail: false },
  ];
}

const NODE_PORTS = { ...within(30), alone: true, needs: { nodes: 4, mostNodes: ALL_PROBE } };

function openNodePort(world) {
  nameService(world, world.random.pick(world.nodes));
  world.hasNodePort = true;
}

const isToNodePort = ({ crosses, port }) => crosses && port === PORTS.nodePort;

const onDatabase = (variant, hooks) => ({
  layer: 'custom',
  hides: ['custom'],
  stage(world) {
    checkDatabase(world, variant);
    return { expected: [critical('custom_check_failing', 'database')], ...hooks };
  },
});

export const SERVICE_FAULTS = {
  'api-vip-rule-missing': proxyBroken(['api'], [1]),
  'dns-vip-leads-nowhere': proxyBroken(['dns'], [1]),
  'proxy-has-stale-backend': proxyBroken(['api', 'dns'], [0.5]),
  'bridge-netfilter-off': onNode('bridge_netfilter_off', { ...PROXY, among: withReplica }, (node) => {
    // The reply crosses the bridge without the NAT being undone.
    const skipsNat = ({ client, server, service }) =>
      service === 'dns' && isPodOf(client, node) && server.node === node;
    const stranger = ({ server }) => ({
      reason: 'wrong_peer',
      message: `the answer came from another address, ${server.addresses[0]}:53`,
      afterMs: 1000,
    });
    return {
      facts: (facts) => (facts.bridgeNetfilter.ipv4 = false),
      drops: (packet) => packet.protocol === 'tcp' && skipsNat(packet),
      answers: (flow) => skipsNat(flow) && stranger(flow),
    };
  }),
  'bridge-hairpin-off': onNode('service_hairpin_broken', PROXY, (node) => ({
    drops: ({ client, server, service }) => service && client === server && isPodOf(client, node),
  })),
  'vxlan-checksum': onCluster(
    'host_to_service_broken',
    { ...PROXY, needs: { nodes: 4, replicas: 2 }, hides: ['service'] },
    () => ({
      drops: ({ crosses, client, server, service }) =>
        crosses && service && client.net === 'host' && server.net === 'pod',
    }),
  ),

  'service-backend-dropped': { layer: 'service', hides: ['service'], stage: oneBackendDropped },
  'service-backend-dropped-and-node-drained': {
    alone: true,
    lasting: true,
    watchMs: 50_000,
    deadlineMs: 70_000,
    needs: { nodes: 5 },
    stage(world) {
      const fault = oneBackendDropped(world);
      const drained = take(world, withoutReplica(world));
      const start = () => {
        world.clock.after(15_000, () => cordon(world, drained, 'node.kubernetes.io/unschedulable=:NoSchedule'));
        world.clock.after(20_000, () => switchOff(drained));
      };
      return { ...fault, start };
    },
  },
  'service-behind-missing-route': onNode(
    'pod_routing_broken',
    { layer: 'pods', hides: ['service'], needs: { nodes: 3 }, watchMs: 25_000, alone: true },
    (node, world) => {
      nameService(world, node);
      return routeMissing(node);
    },
  ),
  'service-without-endpoints': {
    alone: true,
    lasting: true,
    stage(world) {
      nameService(world, take(world));
      const start = () => {
        for (const { addresses } of world.backends.splice(0)) world.places.delete(addresses[0]);
        publish(world);
      };
      return { expected: [critical('custom_check_failing', SERVICE_NAME)], start };
    },
  },
  'proxy-is-stale-for-one-service': onNode(
    'service_proxy_broken',
    { alone: true, deadlineMs: 90_000, needs: { nodes: 3, mostNodes: ALL_PROBE } },
    (node, world) => {
      nameService(world, take(world));
      const share = world.random.pick([1, 0.5]);
      return {
        proxy: ({ client, service }) =>
          client.node === node && service === 'user' && world.random.chance(share) && 'nowhere',
      };
    },
  ),
  'nodeport-blocked': onCluster('node_port_blocked', NODE_PORTS, (world) => {
    openNodePort(world);
    return { drops: isToNodePort };
  }),
  'nodeport-blocked-on-one-node': onNode('node_port_blocked', NODE_PORTS, (node, world) => {
    openNodePort(world);
    return { drops: (packet) => isToNodePort(packet) && packet.server === node.host };
  }),
  'nodeports-blocked-from-one-node': onNode('node_port_blocked', NODE_PORTS, (node, world) => {
    openNodePort(world);
    return { drops: (packet) => isToNodePort(packet) && packet.client === node.host };
  }),
  'masquerade-missing': onNode(
    'pod_egress_broken',
    {
      ...within(30),
      layer: 'custom',
      hides: ['custom'],
      hiddenBy: ['pods', 'agent', 'firewall'],
      needs: { nodes: 3, mostNodes: ALL_PROBE },
    },
    (node, world) => {
      checkDatabase(world, undefined);
      return { drops: ({ from, to }) => to.program === 'database' && isPodOf(from, node) };
    },
  ),
  'database-down': onDatabase(undefined, { answers: (flow, program) => program === 'database' && 'closed' }),
  'database-blocked': onDatabase('pod', { drops: ({ to }) => to.program === 'database' }),
};

/** `kind`, with its checks run by every node. */
export const onAllNodes = (kind) => ({
  ...kind,
  stage(world) {
    const fault = kind.stage(world);
    for (const check of world.settings.custom) check.nodes = 'all';
    return fault;
  },
});
