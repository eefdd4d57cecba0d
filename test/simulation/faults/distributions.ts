import { publish } from '../control-plane.ts';
import { USER_SERVICE } from '../inventory.ts';
import { addPod, DNS_VIP } from '../world.ts';
import { ALL_PROBE, critical, isForwardedBy, onNode, take, warning, within, withReplica } from './parts.ts';

// How real clusters route and guard their DNS and Services.

const SERVICE_NAME = `${USER_SERVICE.namespace}/${USER_SERVICE.name}:${USER_SERVICE.port}`;
const ALONE = { alone: true, watchMs: 30_000 };

export function replicaOnEachNode(world) {
  world.replicas = world.nodes.map((node, index) => addPod(world, node, 'dns', `dns-${index}`));
}

function nameService(world, nodes) {
  world.backends = nodes.map((node, index) => addPod(world, node, 'web', `web-${index}`));
  world.settings.services = [USER_SERVICE];
}

const muteReplicaUnder = (policy, needs) => ({
  ...ALONE,
  needs,
  stage(world) {
    world.trafficPolicies.dns = policy;
    if (policy !== 'PreferSameZone') replicaOnEachNode(world);
    const node = take(world, withReplica(world));
    const replica = world.replicas.find((one) => one.node === node);
    return { expected: [critical('dns_replica_failing', replica.name)], drops: ({ to }) => to === replica };
  },
});

const muteBackendUnder = (policy) => ({
  ...ALONE,
  needs: { nodes: 6, mostNodes: ALL_PROBE, zones: 2, set: { churn: 'none' } },
  stage(world) {
    world.trafficPolicies.user = policy;
    nameService(world, [take(world), ...world.random.shuffled(world.nodes).slice(0, 4)]);
    return { expected: [critical('custom_check_failing', SERVICE_NAME)], drops: ({ to }) => to === world.backends[0] };
  },
});

/** As IPVS has it: the nameserver's address is the node's own, and nothing there is a cache. */
function useIpvs(world) {
  for (const node of world.nodes) {
    node.oddFacts = (facts) => {
      facts.holdsClusterIps = true;
      facts.routes = facts.routes.map((route) =>
        route.address === DNS_VIP ? { address: DNS_VIP, prefix: `${DNS_VIP}/32`, interface: 'lo' } : route,
      );
    };
  }
}

export const healthy = (set, stage, watchMs = 45_000) => ({
  alone: true,
  lasting: true,
  warmUpMs: 20_000,
  watchMs,
  deadlineMs: watchMs,
  needs: { nodes: 3, replicas: 2, set },
  stage: (world) => ({ expected: [], ...stage(world) }),
});

/** A NetworkPolicy of the target keeps the agents of these variants out. A node always reaches its own pods. */
function lockOut(world, target, from, { fromStart = false, isEnforced = true } = {}) {
  const program = target === SERVICE_NAME ? 'web' : 'dns';
  const apply = (since) => (world.lockouts[target] ??= { policies: ['shop/clients-only'], since, from });
  if (fromStart) apply(0);
  return {
    fromStart,
    start: () => apply(Date.now()),
    drops: ({ client, server, crosses }) =>
      isEnforced && server.program === program && from.includes(client.net) && (crosses || client.net === 'pod'),
  };
}

const onTwoNodes = (world) => nameService(world, world.random.shuffled(world.nodes).slice(0, 2));

const serviceAdmitsOnlyClients = (fromStart) => ({
  ...ALONE,
  lasting: true,
  needs: { nodes: 3 },
  stage(world) {
    onTwoNodes(world);
    const expected = [warning('path_not_checked', SERVICE_NAME)];
    return { expected, ...lockOut(world, SERVICE_NAME, ['host', 'pod'], { fromStart }) };
  },
});

const backendDroppedUnderPolicy = (from, isEnforced) => ({
  ...ALONE,
  warmUpMs: 20_000,
  lasting: true,
  needs: { nodes: 3, set: { churn: 'none' } },
  stage(world) {
    nameService(world, [take(world), take(world)]);
    const policy = lockOut(world, SERVICE_NAME, from, { fromStart: true, isEnforced });
    let isBroken = false;
    return {
      expected: [critical('custom_check_failing', SERVICE_NAME)],
      fromStart: true,
      start: () => (isBroken = true),
      drops: (packet) => policy.drops(packet) || (isBroken && packet.to === world.backends[0]),
    };
  },
});

/** The plugin has kinds of policy that cannot be read. `hooks(world)` are those of what silences the Service. */
const underPluginPolicies = (expected, hooks, share = 1) => ({
  ...within(60, 30_000),
  alone: true,
  share: 0.3,
  needs: { nodes: 4, mostNodes: 12, set: { churn: 'none' } },
  workloads: { share, habits: 0 },
  stage(world) {
    world.hasOtherKinds = true;
    nameService(world, [take(world), take(world)]);
    return { expected: [expected('custom_check_failing', SERVICE_NAME)], ...hooks(world) };
  },
});

/** `leave(webhook, world)` makes it useless, and gives the fault's hooks. */
const uselessWebhook = (set, leave) => ({
  ...within(90),
  alone: true,
  lasting: true,
  needs: { nodes: 5, set },
  stage(world) {
    const webhook = {
      path: 'webhook',
      namespace: 'old',
      name: 'gate',
      port: 443,
      clusterIps: ['172.20.8.9'],
      usedBy: ['validatingwebhookconfigurations/old'],
      pods: [addPod(world, take(world, world.workers), 'web', 'gate-0')],
    };
    world.extensions = [webhook];
    return { expected: [warning('webhook_unreachable', 'old/gate:443')], ...leave(webhook, world) };
  },
});

export const DISTRIBUTION_FAULTS = {
  'service-admits-only-clients': serviceAdmitsOnlyClients(false),
  'service-always-admits-only-clients': serviceAdmitsOnlyClients(true),
  'backend-dropped-where-only-pods-are-admitted': backendDroppedUnderPolicy(['host'], true),
  'backend-dropped-under-unenforced-policy': backendDroppedUnderPolicy(['host', 'pod'], false),
  'plugin-policy-shuts-agents-out': underPluginPolicies(warning, () => ({
    drops: ({ client, server, crosses }) => server.program === 'web' && (crosses || client.net === 'pod'),
  })),
  'service-hangs-under-plugin-policies': underPluginPolicies(critical, (world) => ({
    drops: ({ to }) => world.backends.includes(to),
    dropsIn: ({ to }) => to,
  })),
  'backend-dropped-unseen-under-plugin-policies': underPluginPolicies(
    critical,
    (world) => ({ drops: ({ to, crosses, client }) => to === world.backends[0] && (crosses || client.net === 'pod') }),
    0,
  ),
  'webhook-left-behind': uselessWebhook({}, (webhook) => {
    Object.assign(webhook, { pods: [], missing: true });
  }),
  'webhook-never-reached': uselessWebhook({ managed: false }, ({ pods }) => ({
    fromStart: true,
    drops: ({ to }) => pods.includes(to),
  })),
  'webhook-matches-nothing': uselessWebhook({}, (webhook, world) => ({
    start() {
      world.extensions = [{ ...webhook, pods: [], missing: true, matchesNothing: true }];
      publish(world);
    },
  })),
  'same-node-dns-replica-mute': muteReplicaUnder('PreferSameNode', { nodes: 5 }),
  'same-zone-dns-replica-mute': muteReplicaUnder('PreferSameZone', { nodes: 6, zones: 3, replicas: 4 }),
  'local-only-dns-replica-mute': muteReplicaUnder('Local', { nodes: 5, set: { churn: 'none' } }),
  'same-node-backend-dropped': muteBackendUnder('PreferSameNode'),
  'same-zone-backend-dropped': muteBackendUnder('PreferSameZone'),
  'local-only-backend-dropped': muteBackendUnder('Local'),
  'ipvs-dns-vip-leads-nowhere': onNode('service_proxy_broken', ALONE, (node, world) => {
    useIpvs(world);
    return { proxy: ({ client, service }) => client.node === node && service === 'dns' && 'nowhere' };
  }),
  'openshift-pod-network-broken': onNode('pod_routing_broken', { ...ALONE, needs: { nodes: 4 } }, (node, world) => {
    for (const each of world.nodes) {
      each.oddFacts = (facts) =>
        Object.assign(facts, { forwarding: { ipv4: false, ipv6: false }, platform: { plugin: 'ovn-kubernetes' } });
    }
    return { drops: (packet) => isForwardedBy(packet, node) };
  }),
  'new-dns-replica-mute-in-new-cluster': {
    ...ALONE,
    lasting: true,
    deadlineMs: 130_000,
    needs: { nodes: 4, set: { churn: 'none', replicas: 1 } },
    stage(world) {
      for (const node of world.nodes) node.createdAt = 0;
      const replica = addPod(world, take(world), 'dns', 'dns-new');
      const start = () => {
        world.replicas.push(replica);
        publish(world);
      };
      return { expected: [critical('dns_replica_failing', replica.name)], start, drops: ({ to }) => to === replica };
    },
  },
};

export const DISTRIBUTION_NON_INCIDENTS = {
  'healthy-dns-admits-only-pods': healthy({}, (world) => lockOut(world, 'cluster DNS', ['host'])),
  'healthy-dns-always-admits-only-pods': healthy({}, (world) =>
    lockOut(world, 'cluster DNS', ['host'], { fromStart: true }),
  ),
  'healthy-service-admits-only-pods': healthy({}, (world) => {
    onTwoNodes(world);
    return lockOut(world, SERVICE_NAME, ['host']);
  }),
  'healthy-dns-question-dropped': healthy({ airGapped: false }, () => ({ filtersQuestion: 'usual' }), 70_000),
  'healthy-local-only-service': healthy({}, (world) => {
    world.trafficPolicies.user = 'Local';
    nameService(world, [take(world)]);
  }),
};
