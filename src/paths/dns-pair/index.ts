// A and AAAA together from one socket, as glibc asks.
import { platformIn } from '../../engine/evidence.ts';
import { alwaysOrOften } from '../../engine/localise/modes.ts';
import type { Path } from '../../engine/path.ts';
import { isChosenVariant } from '../../engine/plan/input.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { proxiesOf, withHops } from '../../engine/route/route.ts';
import { apiName, nameservers } from '../dns/checks.ts';
import { DNS_QUERIES, THROUGH_NAMESERVER } from '../dns/index.ts';
import { dnsRoute } from '../dns/routes.ts';
import { probeDnsPair } from './probe.ts';
import pairedQueriesLost from './dns_paired_queries_lost.ts';

/** Only a share of the pairs is ever lost, so they need more samples than an outage does. */
const SPEEDUP = 2;

export const DNS_PAIR: Path<{ kind: 'dns_pair'; name: string }> = {
  ...THROUGH_NAMESERVER,
  name: 'dns_pair',
  wireId: 13,
  meaning: 'A and AAAA together',
  question: 'Are two DNS queries from one socket both answered?',
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'dns'], panel: 'dns' },
  secondary: true,
  plan(input) {
    // An application goes on to the next nameserver only after the first has failed.
    const [server] = nameservers(input);
    if (!server || !isChosenVariant(input, 'pod')) return [];
    const probe = { kind: 'dns_pair', name: apiName(input.inventory) } as const;
    return [{ ...server, protocol: 'udp', probe, intervalMs: fastInterval(input.settings) / SPEEDUP }];
  },
  probe: (to, { name }, context) => probeDnsPair(to, name, context),
  budget: [{ pool: DNS_QUERIES, cost: 2 }],
  countsOnce: 'path-worked',
  timeouts: 'may-be-slowness',
  route: (check, topology) => withHops(dnsRoute(check, topology), check, proxiesOf(check)),
  faults: { proxy: alwaysOrOften(12), all_proxies: alwaysOrOften(13) },
  // A cache may hold one of the two answers, and open a flow of its own for the other.
  failedOnOpenFlow: (reason, evidence) => reason === 'no_reply' && !platformIn(evidence).dnsCache,
  cheap: true,
  toPeers: { priority: () => 0, targets: 'same' },
  causes: [pairedQueriesLost],
};
