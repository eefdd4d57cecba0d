import { publish } from '../control-plane.ts';
import { PORTS } from '../world.ts';
import { critical, isPodOf, take, touches, warning } from './parts.ts';

// What real platforms close, and faults that meet a closed network or an agent's first minute.

const isToAgent = ({ port }) => port === PORTS.echo || port === PORTS.http;
const isPodAgent = (place) => place.net === 'pod' && place.agent !== undefined;
const isHairpin = ({ client, server, service }) => service && client === server && client.net === 'pod';

export const securityGroups = ({ crosses, protocol, port }) =>
  crosses && (protocol === 'icmp' || (protocol === 'udp' && port !== PORTS.dns));
const podsBarredFromNodes = (packet) =>
  packet.client.net === 'pod' && packet.server.net === 'host' && isToAgent(packet);
/** It blinds only pathprobe: DNS and the applications' NodePorts still pass. */
const hostsBarredFromPods = ({ crosses, client, server, port }) =>
  crosses && client.net === 'host' && server.net === 'pod' && port !== PORTS.dns && !server.app;

/** These are set-ups as much as faults, so they come alone and stay. */
const lasting = (stage, more = {}) => ({
  alone: true,
  lasting: true,
  watchMs: 40_000,
  needs: { nodes: 3 },
  stage,
  ...more,
});
const closedLater = (drops) => lasting(() => ({ expected: [warning('port_filtered', 'cluster')], drops }));
const alwaysClosed = (drops, more = {}) =>
  lasting(() => ({ expected: [warning('path_not_checked', 'cluster')], fromStart: true, drops }), more);

const DENY_ALL = { policies: ['default-deny'], allowed: [] };
const defaultDeny = (fromStart) =>
  lasting(
    (world) => {
      const apply = () => (world.policy = { ingress: DENY_ALL, egress: DENY_ALL });
      if (fromStart) apply();
      let enforcedAt = fromStart ? -Infinity : Infinity;
      return {
        expected: [warning('agent_blocked_by_policy', 'cluster')],

        fromStart,
        start() {
          apply();
          publish(world);
          enforcedAt = Math.min(enforcedAt, world.clock.now + 1000);
        },
        drops: ({ client, server, crosses }) =>
          world.clock.now > enforcedAt && (isPodAgent(client) || (crosses && isPodAgent(server))),
      };
    },
    { needs: { nodes: 3, set: { churn: 'none' } } },
  );

export const PLATFORM_FAULTS = {
  'pods-barred-from-nodes': closedLater(podsBarredFromNodes),
  'hosts-barred-from-pods': closedLater(hostsBarredFromPods),
  'pods-always-barred-from-nodes': alwaysClosed(podsBarredFromNodes),
  'hosts-always-barred-from-pods': alwaysClosed(hostsBarredFromPods),
  'never-a-service-hairpin': alwaysClosed(isHairpin, { deadlineMs: 120_000, needs: { set: { churn: 'none' } } }),
  'default-deny': defaultDeny(false),
  'default-deny-from-the-start': defaultDeny(true),

  'routes-missing-under-unenforced-policy': lasting(
    (world) => {
      world.policy = { ingress: DENY_ALL, egress: DENY_ALL };
      const node = take(world);
      return {
        expected: [critical('pod_routing_broken', node.name)],
        drops: ({ crosses, to }) => crosses && isPodOf(to, node),
      };
    },
    { warmUpMs: 50_000, watchMs: 45_000 },
  ),
  'installed-with-routes-missing': lasting(() => ({
    expected: [critical('pod_routing_broken', 'cluster')],
    fromStart: true,
    drops: ({ crosses, to }) => crosses && to.net === 'pod',
  })),
  'installed-with-one-hairpin-off': lasting(
    (world) => {
      const node = take(world);
      return {
        expected: [critical('service_hairpin_broken', node.name)],
        fromStart: true,
        drops: (packet) => isHairpin(packet) && isPodOf(packet.client, node),
      };
    },
    { deadlineMs: 120_000 },
  ),
  'mtu-black-hole-without-udp': lasting(
    (world) => {
      const node = take(world);
      let isBroken = false;
      return {
        expected: [critical('mtu_black_hole', node.name)],
        fromStart: true,
        start: () => (isBroken = true),
        drops: (packet) => securityGroups(packet) || (isBroken && touches(packet, node) && packet.size > 1400),
      };
    },
    { needs: { nodes: 4 }, warmUpMs: 30_000, watchMs: 0 },
  ),
  'dns-on-each-node-fails-on-one': lasting(
    (world) => {
      world.replicas = [];
      for (const each of world.nodes) each.cache = true;
      const node = take(world);
      return {
        expected: [critical('dns_down', node.name)],
        answers: ({ server }, program) => program === 'cache' && server.node === node && 'closed',
      };
    },
    { needs: { nodes: 3, set: { churn: 'none' } }, watchMs: 0 },
  ),
};
