// Whether a name means the same through the pod's search list as it does by itself.
import type { SharedBudget } from '../../engine/check.ts';
import { ownObservations } from '../../engine/evidence.ts';
import { FAILURE } from '../../engine/localise/failure-kinds.ts';
import { always, loss } from '../../engine/localise/modes.ts';
import type { Path } from '../../engine/path.ts';
import { isChosenVariant, RARE_SLOWDOWN, type PlanInput } from '../../engine/plan/input.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { notNeeded } from '../../engine/plan/no-checks.ts';
import { component } from '../../engine/route/components.ts';
import { withHops } from '../../engine/route/route.ts';
import { FORWARDED_QUERIES } from '../dns-upstream/checks.ts';
import { DNS_UPSTREAM, FORWARDED } from '../dns-upstream/index.ts';
import { apiName, apiQuery, nameservers } from '../dns/checks.ts';
import { whyNoLookup } from '../dns/no-checks.ts';
import { dnsRoute } from '../dns/routes.ts';
import { probeDnsSearch, type SearchProbe } from './probe.ts';

declare module '../../engine/route/components.ts' {
  interface ComponentKinds {
    /** The search list that a node gives its pods; or what those of all nodes have in common. */
    search_list: true;
    all_search_lists: true;
  }
}

/** A lookup sends one question upstream for each search domain outside the cluster. */
const SEARCHES: SharedBudget = {
  ...FORWARDED_QUERIES,
  name: 'dns_search',
  perSecond: (settings) => FORWARDED_QUERIES.perSecond(settings) / 2,
};

/** glibc, musl and Go all go through the list first only for a name with fewer dots than `ndots`. */
const usesSearchList = ({ inventory: { dns } }: PlanInput): boolean => !!dns.search?.length && (dns.ndots ?? 1) > 1;

export const DNS_SEARCH: Path<SearchProbe, 'no upstream'> = {
  ...FORWARDED,
  name: 'dns_search',
  wireId: 23,
  meaning: 'the search list',
  question: 'Do short names resolve through the search list?',
  plan(input, expansion) {
    const [server] = nameservers(input);
    if (!server || !isChosenVariant(input, 'pod') || !usesSearchList(input)) return [];
    const { search = [], clusterDomain } = input.inventory.dns;
    const probe: SearchProbe = {
      kind: 'dns_search',
      name: apiName(input.inventory),
      family: apiQuery(input).type === 'A' ? 'ipv4' : 'ipv6',
      search,
      clusterDomain,
      hasUpstream: !expansion,
    };
    return [{ ...server, protocol: 'udp', probe, intervalMs: fastInterval(input.settings) * RARE_SLOWDOWN }];
  },
  whyNoChecks: (input) =>
    nameservers(input).length > 0 && !usesSearchList(input)
      ? notNeeded('No search list comes before a name that has a dot.')
      : whyNoLookup(input),
  probe: probeDnsSearch,
  budget: [{ pool: SEARCHES }],
  // A failure has its own contrast, so one that was there before the agents is named too.
  countsOnce: 'always',
  route: (check, topology) =>
    withHops(dnsRoute(check, topology), check, [component('all_search_lists'), component('search_list', check.source)]),
  // Only some replicas, or some upstream resolvers, may have the wildcard.
  faults: {
    all_search_lists: [...always(10), loss(16, { causes: FAILURE.wrongAnswer })],
    search_list: [...always(10.5), loss(16.5, { causes: FAILURE.wrongAnswer })],
  },
  // Diagnosis does not see a check that has never worked, or that is switched off.
  expand(_, evidence) {
    const paths = ownObservations(evidence).flatMap(({ variant, path }) => (variant === evidence.variant ? path : []));
    return paths.includes(this.name) && !paths.includes(DNS_UPSTREAM.name) ? 'no upstream' : undefined;
  },
  // Its faults go to dns_wrong_answer.
  causes: [],
};
