// Whether each DNS replica knows the newest Service.
import { always } from '../../engine/localise/modes.ts';
import { neverWorked, type Path } from '../../engine/path.ts';
import { noTarget, notNeeded } from '../../engine/plan/no-checks.ts';
import { withHops } from '../../engine/route/route.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { familyOf } from '../../model/address.ts';
import type { DnsProbe } from '../../model/check.ts';
import { probeDnsUdp } from '../../net/dns.ts';
import { failure, inconclusive } from '../../net/failure.ts';
import { eachReplica, nameservers, recordTypeOf } from '../dns/checks.ts';
import { THROUGH_NAMESERVER } from '../dns/index.ts';
import { ALL_DNS_REPLICAS, dnsRoute } from '../dns/routes.ts';
import { whyNotWatching } from '../watchers.ts';
import stale from './dns_stale.ts';

export const DNS_FRESH: Path<Omit<DnsProbe, 'kind'> & { kind: 'dns_fresh' }> = {
  ...THROUGH_NAMESERVER,
  name: 'dns_fresh',
  wireId: 15,
  meaning: 'the newest Service',
  question: 'Does DNS know the newest Service?',
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'dns'], panel: 'dns' },
  secondary: true,
  // A check stays the same when a newer Service comes, since a replica that is stale misses that one too.
  plan(input) {
    const { inventory, settings } = input;
    const [nameserver] = nameservers(input);
    if (!nameserver || !inventory.clusterWide?.newService) return [];
    const { namespace, name, address, listedAt } = inventory.clusterWide.newService;
    const replicas = eachReplica(input);
    return (replicas.length > 0 ? replicas : [nameserver]).map((server) => ({
      ...server,
      protocol: 'udp',
      probe: {
        kind: 'dns_fresh',
        name: `${name}.${namespace}.svc.${inventory.dns.clusterDomain}.`,
        type: recordTypeOf(familyOf(address)),
        expect: [address],
      },
      intervalMs: fastInterval(settings),
      listedAt,
    }));
  },
  whyNoChecks(input) {
    if (nameservers(input).length === 0) return noTarget(input, 'nameserver');
    return whyNotWatching(input) ?? notNeeded('No Service has been created lately.');
  },
  // A server that is silent or sick is no sign that its data is old.
  async probe(server, question, context) {
    const outcome = await probeDnsUdp(server, question, context);
    if (outcome.ok) return outcome;
    if (outcome.reason !== 'wrong_answer' && outcome.details?.rcode !== 'NXDOMAIN') return inconclusive(outcome);
    return { ...outcome, ...failure(outcome.reason, `for ${question.name} ${outcome.message}`) };
  },
  countsOnce: 'path-worked',
  whyNotChecked: neverWorked(
    () => 'DNS has never known the newest Service. It may be set up to serve only some namespaces.',
  ),
  timeouts: 'may-be-slowness',
  route: (check, topology) => withHops(dnsRoute(check, topology), check, [ALL_DNS_REPLICAS]),
  faults: { dns_replica: always(10), all_dns_replicas: always(11), dns_cache: always(10) },
  toPeers: undefined,
  causes: [stale],
};
