import { healthy, replicaOnEachNode } from './distributions.ts';
import { FORWARDING, onReplica } from './dns.ts';
import { critical, onCluster, onNode, take, within } from './parts.ts';

// What only an application's own kind of lookup meets: the search list, and an upstream that fails now and then.

const DOMAIN = 'corp.test';
const SEARCHING = { ...FORWARDING, alone: true, steadyMs: 30_000 };
const MEASURED = {
  ...FORWARDING,
  ...within(120, 60_000),
  alone: true,
  steadyMs: 120_000,
  deadlineMs: 300_000,
  share: 0.3,
};

function giveDomain(nodes) {
  for (const node of nodes) node.searchDomains = [DOMAIN];
}

const everywhere = (effect, kind = {}, more = {}) =>
  onCluster('dns_wrong_answer', { ...SEARCHING, ...kind }, (world) => {
    giveDomain(world.nodes);
    return { searched: () => effect, ...more };
  });

function losing(world, share, isHit = () => true) {
  giveDomain(world.nodes);
  return { losesForwarded: (replica) => isHit(replica) && world.random.chance(share) };
}

export const LOOKUP_FAULTS = {
  'wildcard-search-domain': everywhere('wildcard'),
  'installed-with-wildcard-search-domain': everywhere('wildcard', { warmUpMs: 0 }, { fromStart: true }),
  'wildcard-search-domain-without-upstream': everywhere('wildcard', { needs: { nodes: 3, set: { airGapped: true } } }),
  'wildcard-search-domain-on-one-node': onNode('dns_wrong_answer', SEARCHING, (node) => {
    giveDomain([node]);
    return { searched: () => 'wildcard' };
  }),
  'search-domain-answers-empty': everywhere('empty'),
  'installed-with-empty-search-domain': everywhere('empty', { warmUpMs: 0, severity: 'warning' }, { fromStart: true }),
  'search-domain-fails': everywhere('error'),
  'search-domain-is-silent': everywhere('silent'),

  'upstream-dns-rate-limited': onReplica(
    'dns_upstream_failing',
    (replica, world) => losing(world, 0.25, (one) => one === replica),
    MEASURED,
  ),
  'upstream-dns-rate-limited-for-all': onCluster('dns_upstream_failing', MEASURED, (world) => losing(world, 0.25)),
  'upstream-dns-rate-limited-with-replica-on-each-node': {
    ...MEASURED,
    ...within(300, 60_000),
    steadyMs: 30_000,
    share: 0.1,
    needs: { set: { nodes: 14, airGapped: false, churn: 'none' } },
    stage(world) {
      world.trafficPolicies.dns = 'PreferSameNode';
      replicaOnEachNode(world);
      const replica = world.replicas[take(world).index];
      return {
        expected: [critical('dns_upstream_failing', replica.name)],
        ...losing(world, 0.5, (one) => one === replica),
      };
    },
  },
};

export const LOOKUP_NON_INCIDENTS = {
  'healthy-search-domain': healthy({ airGapped: false }, (world) => giveDomain(world.nodes), 70_000),
  'healthy-search-domain-without-upstream': healthy({ airGapped: true }, (world) => giveDomain(world.nodes), 70_000),
  'healthy-upstream-loses-a-few': healthy({ airGapped: false }, (world) => losing(world, 0.01), 300_000),
};
