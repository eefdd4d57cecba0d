import { publish } from '../control-plane.ts';
import { startFrontend, takeUpHabits } from '../workloads/index.ts';
import {
  addHostPort,
  addPolicy,
  addService,
  NAMESPACE,
  podsOf,
  replacePod,
  startClient,
  startPod,
  vacate,
} from '../workloads/objects.ts';
import { later } from '../workloads/timers.ts';
import { keepCalling, NAMESERVER } from '../workloads/traffic.ts';
import { addPod, PORTS } from '../world.ts';
import { healthy } from './healthy.ts';
import { critical, isPodOf, take, warning, within } from './parts.ts';
import { allAtOnce, during, replaceBothOfTheNode, rollInThirds } from './restarts.ts';

// Faults that hurt applications and spare the agents' own probes, and applications that fail by themselves.

/** It is named within `seconds`, and ends when it is mended. `stage(world, node)` gets a node of its own. */
const ofWorkloads = (seconds, stage, { nodes = 3, ...workloads } = {}) => ({
  ...within(seconds, 30_000),
  alone: true,
  endsWithinMs: 90_000,
  needs: { nodes, mostNodes: nodes + 3 },
  workloads,
  stage: (world) => stage(world, take(world)),
});
/** For a finding that needs the names of pods or policies. */
const NAMED = { readsPods: true };

const someNodes = (world, count) => Array.from({ length: count }, () => world.random.pick(world.nodes));
const isToOutside = ({ server }) => server.program === 'app' && !server.node;

/** A Service with a client on every node. */
function orders(world, serverNodes) {
  const service = addService(world, 'orders', serverNodes);
  for (const node of world.nodes) startClient(world, 'checkout', node, service);
  return service;
}

/**
 * One of the backends is replaced, and the proxies of `staleNodes` nodes keep their old rules. After `takenMs`, another
 * app's pod has the old address, and answers.
 */
const staleBackend = (backends, staleNodes, takenMs) =>
  ofWorkloads(
    60,
    (world, node) => {
      const nodes = staleNodes === 1 ? [node] : [node, take(world)];
      const service = orders(world, someNodes(world, backends));
      const pods = podsOf(world, 'orders');
      // A request for a pod that was on the client's own node is lost before its translation shows. Unless the policies can
      // be read, one of them may as well deny the new backend.
      const mayBePolicy = (stale) => !world.shape.workloads.readsPods && !takenMs && pods[0].node === stale;
      return {
        expected: nodes.map((stale) => (mayBePolicy(stale) ? warning : critical)('service_proxy_broken', stale.name)),
        start() {
          // A pod that took the address at once and answered would hide the fault: nothing fails then.
          world.workloads.shape.reusesAddresses = false;
          replacePod(world, pods[0]);
          const [{ node: oldNode, addresses }] = pods;
          if (takenMs) later(world, takenMs, () => startPod(world, 'blog', oldNode, { addresses }));
        },
        proxy: (flow) =>
          flow.service === service &&
          nodes.includes(flow.client.node) &&
          world.places.get(world.random.pick(pods).addresses[0]),
      };
    },
    { nodes: staleNodes === 1 ? 3 : 5 },
  );

const serviceWithoutRule = ofWorkloads(60, (world, node) => {
  const service = orders(world, someNodes(world, 2));
  return {
    expected: [critical('service_proxy_broken', node.name)],
    proxy: (flow) => flow.service === service && flow.client.node === node && 'no rule',
  };
});

/** It asks from one port, so its conntrack entry never expires. */
const stuckDnsClient = ofWorkloads(60, (world, node) => {
  const client = startClient(world, 'proxy', node, NAMESERVER, 500, { sourcePort: 40_053 });
  const [old] = world.replicas;
  return {
    expected: [critical('service_proxy_broken', node.name)],
    start() {
      world.replicas[0] = addPod(world, old.node, 'dns', 'dns-new');
      publish(world);
      later(world, 5000, () => vacate(world, old));
    },
    proxy: (flow) => flow.client === client && flow.service === 'dns' && world.places.get(old.addresses[0]),
  };
});

/** As when the rules for a second NIC are lost: their packets leave, and the network drops them. */
const groupCutOff = ofWorkloads(
  45,
  (world, node) => {
    const pods = [1, 2, 3].map(() => startFrontend(world, node, 'worker'));
    return {
      expected: [critical('pod_routing_broken', node.name)],
      drops: ({ crosses, from }) => crosses && pods.includes(from),
    };
  },
  NAMED,
);

/** The node has lost its route to one pod, which has no readiness probe. */
const serverCutOff = ofWorkloads(
  60,
  (world, node) => {
    orders(world, [node, ...someNodes(world, 2)]);
    const [pod] = podsOf(world, 'orders');
    return {
      expected: [critical('pod_routing_broken', node.name)],
      drops: ({ to }) => to === pod,
      dropsIn: () => node,
    };
  },
  NAMED,
);

/** All that they send goes to a wrong MAC address. */
const newPodsUnheard = ofWorkloads(
  90,
  (world, node) => {
    const pods = [];
    return {
      expected: [critical('new_pods_get_no_network', node.name)],
      start() {
        pods.push(startPod(world, 'shop', node, { isProbed: true }), startPod(world, 'cart', node));
        later(world, 3000, () => pods.push(startFrontend(world, node, 'worker')));
      },
      drops: ({ from }) => pods.includes(from),
      dropsIn: () => node,
    };
  },
  NAMED,
);

/** The node finds no free port for `share` of the connects to one busy address. A repeated SYN fares no better. */
const snatExhausted = (share, seconds) =>
  ofWorkloads(seconds, (world, node) => {
    const [server] = world.workloads.outside;
    startClient(world, 'crawler', node, server, 250);
    // Unless the policies can be read, one of them may be what stops the packets.
    const finding = world.shape.workloads.readsPods ? critical : warning;
    return {
      expected: [finding('pod_egress_broken', node.name)],
      drops: ({ from, to, sourcePort }) => isPodOf(from, node) && to === server && sourcePort % 100 < 100 * share,
      dropsIn: () => node,
    };
  });

/** Their packets leave with the pod's address, to which nothing outside can answer. */
const masqueradeGone = ofWorkloads(60, (world, node) => {
  const pods = [1, 2].map(() => startFrontend(world, node, 'worker'));
  keepCalling(world, pods[0], world.workloads.outside[0]);
  return {
    expected: [critical('pod_egress_broken', node.name)],
    unmasks: ({ client }) => pods.includes(client),
    drops: (packet) => packet.reply && pods.includes(packet.to) && isToOutside(packet),
  };
});

/** Each node pages for itself first. It is the cluster's only when the node with the rarest calls has seen it too. */
const wayOutLost = ofWorkloads(90, () => ({
  expected: [critical('pod_egress_broken', 'cluster')],
  drops: isToOutside,
}));

/** The rule of the pod that has gone comes before that of its replacement. */
const staleHostPort = ofWorkloads(
  60,
  (world, node) => {
    const rule = addHostPort(world, 'ingress', node, 80, 500);
    return {
      expected: [critical('host_port_broken', node.name)],
      start: () => (rule.pod = replacePod(world, rule.pod, node)),
      mend: () => (rule.leadsTo = rule.pod),
    };
  },
  NAMED,
);

/** The node's policy agent has lost track of who the clients are. */
const allowedTrafficDropped = ofWorkloads(
  60,
  (world, node) => {
    orders(world, [node]);
    addPolicy(world, 'orders-clients', 'orders', 'ingress', ({ app }) => app === 'checkout');
    return {
      expected: [critical('pod_routing_broken', node.name)],
      drops: ({ from, to }) => from.app === 'checkout' && to.app === 'orders',
      dropsIn: () => node,
    };
  },
  NAMED,
);

const silentBackend = ofWorkloads(
  60,
  (world, node) => {
    orders(world, [node, ...someNodes(world, 2)]);
    const [pod] = podsOf(world, 'orders');
    return {
      expected: [warning('backend_unresponsive', `${NAMESPACE}/${pod.name}`)],
      drops: ({ to }) => to === pod,
      dropsIn: () => pod,
    };
  },
  NAMED,
);

/** `prepare(world, node)` starts the traffic, and gives the app, direction and rule of the policy that cuts it. */
const newPolicy = (cause, prepare) =>
  ofWorkloads(
    90,
    (world, node) => {
      const policy = prepare(world, node);
      let remove;
      return {
        expected: [warning(cause, `${NAMESPACE}/tightened`)],
        start: () => (remove = addPolicy(world, 'tightened', ...policy)),
        mend: () => remove(),
      };
    },
    NAMED,
  );

const policyBlocksDns = newPolicy('policy_blocks_dns', (world, node) => {
  for (const each of [node, ...someNodes(world, 1)]) startClient(world, 'reports', each, NAMESERVER);
  return ['reports', 'egress', (_peer, port) => port !== PORTS.dns];
});

const policyCutsTraffic = newPolicy('policy_blocks_traffic', (world, node) => {
  orders(world, [node, ...someNodes(world, 1)]);
  return ['orders', 'ingress', ({ app }) => app === 'check-out'];
});

const RESTART = { afterMs: 80_000 };

export const WORKLOAD_FAULTS = {
  'stale-service-backend': staleBackend(1, 2),
  'one-of-three-backends-stale': staleBackend(3, 1),
  'stale-backend-address-taken': { ...staleBackend(2, 1, 40_000), watchMs: 120_000 },
  'service-without-rule': serviceWithoutRule,
  'dns-client-stuck-on-departed-replica': stuckDnsClient,
  'group-of-pods-cut-off': groupCutOff,
  'server-pod-cut-off': serverCutOff,
  'new-pods-wrong-gateway-mac': newPodsUnheard,
  'snat-ports-exhausted': snatExhausted(1, 60),
  'snat-ports-scarce': snatExhausted(0.4, 90),
  'masquerade-gone-for-some-pods': masqueradeGone,
  'way-out-lost': wayOutLost,
  'stale-host-port': staleHostPort,
  'allowed-traffic-dropped': allowedTrafficDropped,
  'silent-backend': silentBackend,
  'policy-blocks-dns': policyBlocksDns,
  'policy-cuts-traffic': policyCutsTraffic,

  'rollout-during-stale-backend': during(staleBackend(3, 1), rollInThirds, RESTART),
  'rollout-during-lost-way-out': during(wayOutLost, rollInThirds, RESTART),
  'rollout-during-cutting-policy': during(policyCutsTraffic, rollInThirds, RESTART),
  'witness-of-cut-off-pods-replaced': during(groupCutOff, replaceBothOfTheNode, { ...RESTART, hasEvents: true }),
  'all-restart-during-snat-exhaustion': allAtOnce(snatExhausted(1, 60), RESTART),
  // No new agent can prove these again, since none has seen the traffic work.
  'all-restart-during-lost-way-out': allAtOnce(wayOutLost),
  'all-restart-during-cutting-policy': allAtOnce(policyCutsTraffic),
  'all-restart-during-taken-address': allAtOnce(staleBackend(2, 1, 40_000)),
};

/** The applications work for a while, and then fall into these habits. */
const unruly = (habits, workloads) => ({
  ...healthy({}, (world) => ({ start: takeUpHabits(world, habits, 5000) }), 70_000),
  needs: { nodes: 3, mostNodes: 5 },
  warmUpMs: 25_000,
  workloads: { habits: 0, ...workloads },
});

export const WORKLOAD_NON_INCIDENTS = {
  'healthy-noisy-workloads': unruly(['retiredAddress', 'closedPort', 'missingName', 'slowName', 'alwaysDenied']),
  'healthy-misconfigured-services': unruly(['deletedService', 'noEndpoints', 'wrongTargetPort']),
  'healthy-failing-servers': unruly(['crashLoop', 'overloadedServer']),
  'healthy-failing-dependencies': unruly(['flakyDependency', 'dependencyDown']),
  'healthy-scan-and-flood': unruly(['portScan', 'synFlood']),
  'healthy-pod-turnover': unruly(['rollouts', 'shortJobs', 'departedAddress'], { reusesAddresses: true }),
};
