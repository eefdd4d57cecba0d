// A question that the cluster's nameserver must forward.
import { always, alwaysOrOften } from '../../engine/localise/modes.ts';
import { neverWorked, type Path } from '../../engine/path.ts';
import { component } from '../../engine/route/components.ts';
import { networkRoute } from '../../engine/route/network-route.ts';
import { flowOf, withHops } from '../../engine/route/route.ts';
import { THROUGH_NAMESERVER } from '../dns/index.ts';
import { dnsRoute } from '../dns/routes.ts';
import {
  BY_WATCHER,
  expandUpstream,
  FORWARDED_QUERIES,
  measuresReplica,
  upstreamChecks,
  WATCHERS_QUERIES,
  type UpstreamExpansion,
  type UpstreamProbe,
} from './checks.ts';
import { probeDnsUpstream } from './probe.ts';
import upstreamFailing from './dns_upstream_failing.ts';

const forwardedBy = (pod: string): string => `forwarded by ${pod}`;
const FORWARDED_DIRECTLY = 'forwarded when asked directly';

/** What the paths share whose questions leave the cluster. */
export const FORWARDED = {
  ...THROUGH_NAMESERVER,
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'dns'], panel: 'dns' },
  secondary: true,
  timeouts: 'may-be-slowness',
  memoryMs: 90_000,
  // Whichever server forwards it, the query has to leave this node, and its answer has to get back to a pod.
  prerequisites: (check, topology) => networkRoute(flowOf(check, { node: undefined, variant: 'pod' }), topology),
  toPeers: { priority: ({ temporary }) => (temporary ? undefined : 0), targets: 'same' },
} satisfies Partial<Path>;

export const DNS_UPSTREAM: Path<UpstreamProbe, UpstreamExpansion> = {
  ...FORWARDED,
  name: 'dns_upstream',
  wireId: 14,
  meaning: 'DNS, the way upstream',
  question: 'Does DNS get answers from outside the cluster?',
  plan: upstreamChecks,
  probe: (to, { ownName }, context) => probeDnsUpstream(to, context, ownName),
  budget: [{ pool: WATCHERS_QUERIES, role: BY_WATCHER }, { pool: FORWARDED_QUERIES }],
  countsOnce: 'path-worked',
  proves: ({ target, probe: { replicas } }) =>
    replicas.includes(target) ? [forwardedBy(target), FORWARDED_DIRECTLY] : replicas.map(forwardedBy),
  mustWork(check, { reason }, workedHere) {
    const { replicas } = check.probe;
    // Behind caches that ask upstream by themselves, no replica may ever have had a way there.
    if (measuresReplica(check) && !workedHere(FORWARDED_DIRECTLY)) return false;
    if (reason !== 'dns_rcode') return undefined;
    // New replicas that turn the query down at once have been set up with no upstream, as in an air-gapped cluster.
    return replicas.length === 0 ? workedHere(check.path) : replicas.map(forwardedBy).some(workedHere);
  },
  whyNotChecked: neverWorked(
    () =>
      'These DNS servers have never answered a query that they must forward. That is right in an air-gapped cluster; to stop asking, set disable: [dns_upstream].',
  ),
  route: (check, topology) => withHops(dnsRoute(check, topology), check, [component('dns_upstream')]),
  faults: { dns_upstream: alwaysOrOften(10, {}, 6), dns_replica: alwaysOrOften(10.5, {}, 6), dns_cache: always(10.5) },
  expand: expandUpstream,
  causes: [upstreamFailing],
};
