import { publish } from '../control-plane.ts';
import { describeEvents } from '../events.ts';
import { USER_SERVICE } from '../inventory.ts';
import { crashAgent, replaceAgent, restartAll, restartInPlace, rollOut } from '../lifecycle.ts';
import { addPod } from '../world.ts';
import { API_FAULTS } from './api.ts';
import { CONTROL_PLANE_FAULTS } from './control-plane.ts';
import { DISTRIBUTION_FAULTS } from './distributions.ts';
import { DNS_FAULTS } from './dns.ts';
import { FIREWALL_FAULTS } from './firewalls.ts';
import { HOST_FAULTS } from './hosts.ts';
import { LOOKUP_FAULTS } from './lookups.ts';
import { NODE_FAULTS } from './nodes.ts';
import { critical, take, warning } from './parts.ts';
import { PLATFORM_FAULTS } from './platforms.ts';
import { SERVICE_FAULTS } from './services.ts';
import { SLOW_FAULTS } from './slow.ts';
import { STREAM_FAULTS } from './streams.ts';

// Agents that are replaced while a fault lasts. Its finding must have no gap and no other name, and end with the fault.

/** From the finding to the restart, so that its Event is written; and from there until all doubt is over. */
const SETTLE_MS = 15_000;
const AFTER_MS = 120_000;
/** The trials are long, so their clusters are small. */
const MOST_NODES = 6;
const SERVICE_NAME = `${USER_SERVICE.namespace}/${USER_SERVICE.name}:${USER_SERVICE.port}`;

const agentsOf = (nodes) => nodes.flatMap(({ agents }) => [agents.host, agents.pod]);
const namedBy = (world, { expected }) =>
  world.nodes.filter(({ name }) => expected[0].subject.split(',').includes(name));

/** As a DaemonSet does with `maxUnavailable: 34%`, both at once. */
export function rollInThirds(world) {
  const nodes = world.random.shuffled(world.nodes);
  const atOnce = Math.ceil(0.34 * nodes.length);
  for (let lane = 0; lane < atOnce; lane++)
    rollOut(
      world,
      nodes.filter((_, index) => index % atOnce === lane),
    );
}
export const replaceBothOfTheNode = (world, fault) =>
  agentsOf(namedBy(world, fault)).forEach((pod) => replaceAgent(world, pod, 20_000));
const atOneEnd = (restart) => (world, fault) => {
  const pods = agentsOf([world.random.pick(namedBy(world, fault))]);
  for (const pod of world.random.pick([pods, [pods[0]], [pods[1]]])) restart(world, pod);
};

function restartBothAtOneEnd(world, fault) {
  for (const pod of agentsOf(namedBy(world, fault).slice(0, 1))) restartInPlace(world, pod);
}

/** `kind`, with `restart(world, fault)` once it has been named. */
export function during(kind, restart, more = {}) {
  const startMs = (kind.withinMs ?? 30_000) + SETTLE_MS;
  const watchMs = startMs + (more.afterMs ?? AFTER_MS);
  return {
    ...kind,
    alone: true,
    share: 0.1,
    needs: { ...kind.needs, mostNodes: MOST_NODES, set: { ...kind.needs?.set, churn: 'none' } },
    watchMs,
    deadlineMs: watchMs,
    stage(world) {
      const fault = kind.stage(world);
      let before;
      if (more.hasEvents) world.events = new Map();
      return {
        allowsWarnings: more.allowsWarnings,
        ...fault,
        start() {
          fault.start?.();
          world.clock.after(startMs, () => {
            before = more.hasEvents && describeEvents(world).join();
            restart(world, fault);
          });
        },
        problems() {
          const after = more.hasEvents && describeEvents(world).join();
          return after === before ? [] : [`the Events went from ${before} to ${after}`];
        },
      };
    },
  };
}
export const allAtOnce = (kind, more) => during(kind, restartAll, { hasEvents: true, ...more });

const serviceGone = (fromStart, finding) => ({
  alone: true,
  lasting: true,
  needs: { nodes: 3 },
  stage(world) {
    world.backends = [addPod(world, take(world), 'web', 'web-0')];
    world.settings.services = [USER_SERVICE];
    world.serviceIsMissing = fromStart;
    const start = () => {
      world.serviceIsMissing = true;
      publish(world);
    };
    return { expected: [finding], start };
  },
});
const serviceDeleted = serviceGone(false, critical('custom_check_failing', SERVICE_NAME));

/** `kind` begins in the middle of a rollout, in a cluster so small that few agents are left to compare with. */
const beginsInRollout = (kind) => ({
  ...kind,
  share: 0.1,
  needs: { ...kind.needs, mostNodes: 4, set: { churn: 'none' } },
  watchMs: 70_000,
  deadlineMs: 100_000,
  stage(world) {
    const fault = kind.stage(world);
    let startsAt = Infinity;
    return {
      ...fault,
      start() {
        startsAt = world.clock.now + world.random.between(0, 25_000);
        rollInThirds(world);
      },
      drops: (packet) => world.clock.now > startsAt && fault.drops(packet),
    };
  },
});

const RARE = { afterMs: 240_000 };
const nodePort = SERVICE_FAULTS['nodeport-blocked'];
const upstream = DNS_FAULTS['upstream-dns-dead'];

export const RESTART_FAULTS = {
  'service-deleted': serviceDeleted,
  'service-that-never-existed': during(serviceGone(true, warning('path_not_checked', SERVICE_NAME)), rollInThirds),

  'rollout-during-deleted-service': during(serviceDeleted, rollInThirds),
  'rollout-during-blocked-nodeport': during(nodePort, rollInThirds, { hasEvents: true }),
  'rollout-during-dropped-backend': during(SERVICE_FAULTS['service-backend-dropped'], rollInThirds),
  'rollout-during-dead-upstream': during(upstream, rollInThirds),
  'rollout-during-limited-upstream': during(LOOKUP_FAULTS['upstream-dns-rate-limited'], rollInThirds),
  'rollout-during-wildcard': during(LOOKUP_FAULTS['wildcard-search-domain'], rollInThirds),
  'rollout-during-empty-search-domain': during(LOOKUP_FAULTS['search-domain-answers-empty'], rollInThirds),
  'rollout-during-slow-zone': during(SLOW_FAULTS['slow-zone'], rollInThirds),
  'rollout-during-slow-dns': during(SLOW_FAULTS['slow-dns'], rollInThirds),
  'rollout-during-blocked-webhook': during(CONTROL_PLANE_FAULTS['webhook-port-blocked'], rollInThirds),
  'rollout-during-empty-webhook': during(CONTROL_PLANE_FAULTS['webhook-without-backend'], rollInThirds),
  'rollout-under-unenforced-policy': during(
    DISTRIBUTION_FAULTS['backend-dropped-under-unenforced-policy'],
    rollInThirds,
  ),
  'all-restart-during-empty-webhook': allAtOnce(CONTROL_PLANE_FAULTS['webhook-without-backend']),
  'rollout-during-missing-redirect': during(API_FAULTS['redirect-on-one-node'], rollInThirds),
  'rollout-during-unplugged-pods': during(HOST_FAULTS['existing-pods-unplugged'], rollInThirds),
  'rollout-during-strict-firewall': during(FIREWALL_FAULTS['stricter-firewall'], rollInThirds),
  'rollout-during-dropped-udp': during(HOST_FAULTS['udp-dropped-on-input'], rollInThirds),
  'hosts-barred-from-pods-in-rollout': beginsInRollout(PLATFORM_FAULTS['hosts-barred-from-pods']),
  'rollout-during-zone-partition': during(NODE_FAULTS['zone-partition'], rollInThirds),
  'rollout-during-crawling-bulk': during(STREAM_FAULTS['bulk-transfers-crawl'], rollInThirds, RARE),
  'rollout-during-dropped-idle': during(STREAM_FAULTS['idle-connections-dropped'], rollInThirds, RARE),

  'only-witness-replaced': during(SERVICE_FAULTS['bridge-hairpin-off'], replaceBothOfTheNode, { hasEvents: true }),
  'end-of-broken-link-replaced': during(NODE_FAULTS['one-link-broken'], atOneEnd(replaceAgent)),
  'end-of-broken-link-restarts': during(NODE_FAULTS['one-link-broken'], restartBothAtOneEnd, { allowsWarnings: true }),
  'end-of-broken-link-crashes': during(NODE_FAULTS['one-link-broken'], atOneEnd(crashAgent), { allowsWarnings: true }),

  'all-restart-during-deleted-service': allAtOnce(serviceDeleted),
  'all-restart-during-blocked-nodeport': allAtOnce(nodePort),
  'all-restart-during-dead-upstream': allAtOnce(upstream),
  'all-restart-during-limited-upstream': allAtOnce(LOOKUP_FAULTS['upstream-dns-rate-limited']),
  'all-restart-during-wildcard': allAtOnce(LOOKUP_FAULTS['wildcard-search-domain']),
  'all-restart-during-slow-zone': allAtOnce(SLOW_FAULTS['slow-zone']),
  'all-restart-during-slow-dns': allAtOnce(SLOW_FAULTS['slow-dns']),
  'all-restart-during-closed-port': allAtOnce(PLATFORM_FAULTS['pods-barred-from-nodes']),
  'all-restart-during-missing-redirect': allAtOnce(API_FAULTS['redirect-on-one-node']),
  'all-restart-during-dropped-idle': allAtOnce(STREAM_FAULTS['idle-connections-dropped'], RARE),
};
