import { DATABASE } from './world.ts';

// Each breaks a world and returns what must be said of it, as `cause subject`. `least` is the smallest cluster
// in which the evidence can tell.

const podEnd = ({ from, to }, node) =>
  (from.node === node && from.net === 'pod') || (to.node === node && to.net === 'pod');
const inFamily = (world) => {
  const family = world.pick([...world.families, undefined]);
  return ({ check }) => !family || check.family === family;
};
const workerOf = (world) => world.pick(world.nodes.filter((node) => !world.controlPlane.includes(node)));

/** A fault on one node, which `choose` picks. */
const onNode = (cause, least, breaks, choose = (world) => world.pick(world.nodes)) => ({
  least,
  apply(world) {
    const node = choose(world);
    world.faults.push(breaks(node, world));
    return [`${cause} ${node.name}`];
  },
});
const onServer = (cause, breaks) =>
  onNode(
    cause,
    1,
    (node) => (flow) => flow.to.program === 'api' && flow.to.node === node && breaks(flow),
    (world) => world.pick(world.controlPlane),
  );
const onCluster = (cause, least, breaks) => ({
  least,
  apply: (world) => world.faults.push(breaks(world)) && [`${cause} cluster`],
});
const onReplica = (cause, failure) => ({
  least: 2,
  replicas: 2,
  apply(world) {
    const { pod } = world.pick(world.replicas);
    world.faults.push(({ to }) => to.pod === pod && failure);
    return [`${cause} ${pod}`];
  },
});
const withFacts = (world, node, facts) => {
  world.facts = (asked) => (asked === node ? facts : {});
};

export const FAULTS = {
  'node cut off': onNode('node_unreachable', 3, (node) => (flow) => flow.touches(node)),
  'lossy node': onNode('packet_loss', 3, (node, world) => {
    const share = world.pick([0.08, 0.15, 0.3]);
    return (flow) => flow.touches(node) && world.random() < share;
  }),
  'small MTU': onNode(
    'mtu_black_hole',
    3,
    (node) => (flow) => flow.touches(node) && flow.check.path === 'mtu' && { reason: 'too_big', detail: '1280' },
  ),
  'small MTU everywhere': onCluster(
    'mtu_black_hole',
    2,
    () => (flow) =>
      flow.crosses && flow.check.path === 'mtu' && flow.to.net === 'pod' && { reason: 'too_big', detail: '1450' },
  ),
  "no route to one node's pods": onNode('pod_routing_broken', 3, (node, world) => {
    const applies = inFamily(world);
    return (flow) => flow.crosses && podEnd(flow, node) && applies(flow);
  }),
  'no pod routes': onCluster(
    'pod_routing_broken',
    2,
    () =>
      ({ crosses, from, to }) =>
        crosses && (from.net === 'pod' || to.net === 'pod'),
  ),
  'forwarding off': onNode('forwarding_off', 2, (node, world) => {
    withFacts(world, node, { forwarding: { ipv4: false } });
    return (flow) => flow.crosses && podEnd(flow, node) && flow.check.family === 'ipv4';
  }),
  'conntrack full': onNode('conntrack_full', 3, (node, world) => {
    withFacts(world, node, { conntrack: { count: 131072, max: 131072 } });
    return ({ from, to }) => (from.node === node || to.node === node) && world.random() < 0.5;
  }),
  'firewall between nodes': onCluster(
    'port_filtered',
    2,
    () =>
      ({ crosses, from, to }) =>
        crosses && from.net === 'host' && to.net === 'host' && to.program === 'agent',
  ),
  'firewall on one node': onNode(
    'port_filtered',
    3,
    (node) =>
      ({ crosses, to }) =>
        crosses && to.node === node && to.net === 'host' && to.program === 'agent',
  ),
  'no UDP': onCluster(
    'port_filtered',
    2,
    () =>
      ({ crosses, to, check }) =>
        crosses && to.net === 'host' && check.protocol === 'udp',
  ),
  'pods barred from the API': onNode(
    'api_unreachable_from_pods',
    2,
    (node, world) => (flow) =>
      flow.crosses &&
      podEnd(flow, node) &&
      [flow.from, flow.to].some((end) => end.net === 'host' && world.controlPlane.includes(end.node)) &&
      world.pick(['timeout', 'unreachable']),
    workerOf,
  ),
  'no CNI': onNode('pod_network_missing', 1, (node, world) => {
    world.withoutPodAgent.push(node);
    world.replicas = world.replicas.map((replica) =>
      replica.node === node ? { ...replica, node: world.nodes.find((other) => other !== node) ?? node } : replica,
    );
    world.status = (asked) => (asked === node ? { networkProblem: 'cni plugin not initialized' } : {});
    return () => false;
  }),
  'bridge netfilter off': {
    ...onNode(
      'bridge_netfilter_off',
      1,
      (node, world) => {
        withFacts(world, node, { bridgeNetfilter: { ipv4: false } });
        return ({ from, to }) =>
          from.node === node &&
          from.net === 'pod' &&
          to.vip &&
          to.program === 'dns' &&
          to.node === node &&
          'wrong_peer';
      },
      (world) => world.pick(world.replicas).node,
    ),
    replicas: 1,
  },
  'bridge hairpin off': onNode(
    'service_hairpin_broken',
    1,
    (node) =>
      ({ from, check }) =>
        from.node === node && check.path === 'service_hairpin',
  ),
  'stale proxy': {
    ...onNode('service_proxy_broken', 1, (node, world) => {
      const [program, share] = [world.pick(['api', 'dns']), world.pick([1, 0.5])];
      return ({ from, to }) => from.node === node && to.vip && to.program === program && world.random() < share;
    }),
    replicas: 1,
  },
  'API server without etcd': onServer(
    'api_server_not_ready',
    ({ check }) => check.protocol === 'https' && { reason: 'not_ready', detail: 'etcd' },
  ),
  'API port dropped': onServer('api_server_unreachable', () => true),
  'API certificate expired': onServer('api_certificate_invalid', ({ check }) => check.protocol === 'https' && 'tls'),
  'redirect in PREROUTING alone': {
    least: 1,
    apply(world) {
      world.redirect = true;
      world.faults.push(
        ({ crosses, from, check }) => check.port === 4443 && !crosses && from.net === 'host' && 'refused',
      );
      return world.controlPlane.map(({ name }) => `hairpin_redirect_missing ${name}`);
    },
  },
  'balancer without SNAT': {
    least: 4,
    apply(world) {
      world.balancer = true;
      world.faults.push(({ crosses, to }) => to.balanced && !crosses);
      return world.controlPlane.map(({ name }) => `load_balancer_hairpin ${name}`);
    },
  },
  'all replicas mute': onCluster(
    'dns_down',
    1,
    () =>
      ({ to }) =>
        to.program === 'dns',
  ),
  'all replicas lie': {
    ...onCluster(
      'dns_wrong_answer',
      2,
      () =>
        ({ to }) =>
          to.program === 'dns' && 'wrong_answer',
    ),
    replicas: 2,
  },
  'one replica mute': onReplica('dns_replica_failing', 'timeout'),
  'one replica lies': onReplica('dns_wrong_answer', 'wrong_answer'),
  'pod address taken': onNode(
    'address_conflict',
    2,
    (node) =>
      ({ crosses, to }) =>
        crosses && to.node === node && to.net === 'pod' && to.program === 'agent' && 'wrong_peer',
  ),
  'agent stopped': onNode('agent_unresponsive', 2, (node, world) => {
    const net = world.pick(['host', 'pod']);
    world.stopped = { node, net };
    return ({ to, check }) =>
      to.node === node &&
      to.net === net &&
      to.program === 'agent' &&
      (check.protocol === 'tcp' ? 'no_reply' : 'timeout');
  }),
  'database down': {
    least: 1,
    apply(world) {
      world.custom = [
        { name: 'database', type: 'tcp', host: DATABASE, port: 5432, severity: 'critical', mustFail: false },
      ];
      world.faults.push(({ to }) => to.program === 'database' && 'refused');
      return ['custom_check_failing database'];
    },
  },
  'zone cut off': {
    least: 6,
    zones: 2,
    apply(world) {
      // The verdict is asked for in the first node's zone, and names the other side.
      const { zone } = world.pick(world.nodes.filter((node) => node.zone !== world.nodes[0].zone));
      world.faults.push(({ from, to }) => to.node && (from.node.zone === zone) !== (to.node.zone === zone));
      return [`zone_partition ${zone}`];
    },
  },
  nothing: { least: 1, apply: () => [] },
};
