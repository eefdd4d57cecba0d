// Cluster DNS, through the nameserver and at each replica.
import type { SharedBudget } from '../../engine/check.ts';
import { isAt, isInNetwork } from '../../engine/fault.ts';
import { ANY_FAILURE, BLOCKED, FAILURE } from '../../engine/localise/failure-kinds.ts';
import {
  alwaysOrOften,
  down,
  FAMILY,
  loss,
  PROTOCOL,
  SOURCE,
  type Mode,
  type Scopes,
} from '../../engine/localise/modes.ts';
import type { Path } from '../../engine/path.ts';
import { directlyTo, translatedTo } from '../../engine/plan/policy.ts';
import type { DnsProbe } from '../../model/check.ts';
import { CLUSTER_DNS } from '../../model/policy.ts';
import { probeCommon } from '../../net/common-probes.ts';
import { nameserverChecks, replicaChecks } from './checks.ts';
import { whyNoLookup, whyNoReplicaCheck } from './no-checks.ts';
import { digAgain, isClusterDns } from './observations.ts';
import { directReplicaRoute, nameserverRoute } from './routes.ts';
import dnsDown from './causes/dns_down.ts';
import replicaFailing from './causes/dns_replica_failing.ts';
import slow from './causes/dns_slow.ts';
import wrongAnswer from './causes/dns_wrong_answer.ts';

/** Below this, applications do not notice that a lookup is slow. */
const SLOW_FLOOR_MS = 50;
const NOT_SERVING = BLOCKED | FAILURE.noReply | FAILURE.serverError | FAILURE.wrongPeer;

export const DNS_QUERIES: SharedBudget = {
  name: 'dns',
  perSecond: ({ dnsBudget }) => dnsBudget,
  scheduledShare: 0.9,
  burst: { least: 3, wanted: 5 },
  mostExtrasPerSecond: 12,
  // Only a reply from the same bridge needs bridge netfilter, and only one query in so many gets one.
  nearNodes: ({ dns }) => dns.replicas.flatMap(({ node }) => node ?? []),
};

/** What all paths through the nameserver share. */
export const THROUGH_NAMESERVER = {
  group: 'DNS',
  budget: [{ pool: DNS_QUERIES }],
  destination: (check, { dns }) => translatedTo(['pod', 'address'], check, dns.replicas),
  backendPath: 'dns_endpoint',
  whyNoChecks: whyNoLookup,
} satisfies Partial<Path>;

const server = (cost: number, scopes: Scopes): Mode[] => [
  down(cost, { causes: NOT_SERVING, scopes: { ...FAMILY, ...PROTOCOL, ...scopes } }),
  down(cost, { causes: FAILURE.wrongAnswer, scopes: { ...FAMILY, ...PROTOCOL } }),
  loss(cost + 5, { causes: NOT_SERVING, scopes: PROTOCOL }),
];

const LOOKUP = {
  secondary: false,
  probe: probeCommon,
  countsOnce: 'always',
  timeouts: 'await-late-answer',
  slowFloorMs: ({ protocol, role }) => (protocol === 'udp' && !role ? SLOW_FLOOR_MS : undefined),
  comparedWith: ({ protocol }) => ({ kind: 'dns', secondChoice: protocol !== 'udp' }),
  retest: digAgain,
  gatedBy: (_, { settings }) => (settings.variant === 'host' ? { target: CLUSTER_DNS } : undefined),
} satisfies Partial<Path<DnsProbe>>;

export const DNS: Path<DnsProbe> = {
  ...THROUGH_NAMESERVER,
  ...LOOKUP,
  name: 'dns',
  wireId: 6,
  meaning: 'name lookups',
  question: 'Does cluster DNS give the right answer?',
  monitoring: { dependsOn: ['pod-network', 'service-proxy', 'dns'], panel: undefined },
  exportsLatency: true,
  plan: nameserverChecks,
  publicParams: ({ name }) => ({ name }),
  route: nameserverRoute,
  // This is how a DNS cache fails when it gets no answer itself.
  silentReasons: ['dns_rcode', 'no_reply'],
  faults: {
    all_dns_replicas: server(11, { remote: 2, fromPod: 2 }),
    dns_access: [down(13, { causes: BLOCKED, scopes: { ...FAMILY, ...PROTOCOL, ...SOURCE, remote: 1 } })],
    dns_cache: server(9.5, SOURCE),
    dns_name: [down(9.5, { causes: ANY_FAILURE, scopes: PROTOCOL }), loss(14, { causes: ANY_FAILURE })],
  },
  slowFaults: { dns_cache: alwaysOrOften(11.5), all_dns_replicas: alwaysOrOften(13), dns_access: alwaysOrOften(15) },
  toPeers: { priority: (check) => (isClusterDns(check) ? 0 : undefined), targets: 'same' },
  causes: [dnsDown, slow, wrongAnswer],
};

export const DNS_ENDPOINT: Path<DnsProbe, true> = {
  ...LOOKUP,
  name: 'dns_endpoint',
  wireId: 7,
  meaning: 'DNS replicas, directly',
  question: 'Does each DNS replica answer directly?',
  monitoring: { dependsOn: ['pod-network', 'dns'], panel: 'dns' },
  group: 'DNS',
  exportsTargets: true,
  plan: replicaChecks,
  whyNoChecks: whyNoReplicaCheck,
  budget: [{ pool: DNS_QUERIES }],
  destination: directlyTo('pod'),
  route: directReplicaRoute,
  faults: { dns_replica: server(10, { remote: 3 }) },
  slowFaults: { dns_replica: alwaysOrOften(12) },
  // The nameserver fails in part, and the replica that is to blame may be outside this agent's sample.
  expand: (faults) =>
    faults.some((fault) =>
      isAt(fault, 'dns_replica')
        ? fault.failing.some(({ temporary }) => temporary)
        : !isInNetwork(fault) && fault.failing.some(isClusterDns),
    ) || undefined,
  toPeers: {
    priority: () => 0,
    targets: ({ inventory }) => inventory.dns.replicas.map(({ pod, node }) => ({ target: pod, node })),
  },
  causes: [replicaFailing],
};
