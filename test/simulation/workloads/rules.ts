// What the proxies and the NetworkPolicies do with an application's packet.

/** The addresses in a node's rules for a Service: those of a moment ago, or of when it last heard from the API. */
export function backendsAt(world, node, { versions }) {
  const asOf = Math.min(node.heardAt, world.clock.now - world.workloads.proxyLagMs(node));
  return versions.findLast(({ at }) => at <= asOf)?.addresses ?? [];
}

/**
 * A policy is `{ name, app, direction, allows(peer, port), changedAt }`. This gives those that select each end of a
 * flow, and whether they deny it. A node always reaches its own pods.
 */
export function policiesOn(world, client, server, port) {
  const side = (direction, { app }, peer) => {
    const policies = world.workloads.policies.filter((one) => one.app === app && one.direction === direction);
    return { policies, denies: policies.length > 0 && !policies.some(({ allows }) => allows(peer, port)) };
  };
  const isFromOwnNode = client === server.node?.host;
  return { egress: side('egress', client, server), ingress: side('ingress', isFromOwnNode ? {} : server, client) };
}

/** What stops a flow's first packet in a healthy network: a policy, a pod that has gone, or a server that ignores it. */
export function obstacleTo(world, { client, server, port }) {
  const { policies, random, shape } = world.workloads;
  if (client.isHeldBack) return { fate: 'timeout', lostIn: client.node };
  if (policies.length > 0 && (client.app || server.app)) {
    const { egress, ingress } = policiesOn(world, client, server, port);
    if (egress.denies || ingress.denies) return { fate: 'timeout', lostIn: (egress.denies ? client : server).node };
  }
  if (server.isVacant) return { fate: shape.hasBridge ? 'unreachable' : 'timeout', lostIn: server.node };
  return server.ignores > 0 && random.chance(server.ignores) ? { fate: 'timeout', lostIn: server } : undefined;
}
