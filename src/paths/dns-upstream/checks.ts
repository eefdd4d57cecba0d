// Every pod agent asks through its nameserver. A few also ask each replica, often enough to measure how often it fails.
import { isWatcher, EXPECTED_ON_ARC } from '../../discovery/cluster-wide/watchers.ts';
import type { AgentBudget, CheckSpec, SharedBudget } from '../../engine/check.ts';
import { ownObservations, platformIn, type Evidence, type Observed } from '../../engine/evidence.ts';
import type { Fault } from '../../engine/fault.ts';
import { hasFailures, streakOf } from '../../engine/observations.ts';
import { asEvidence, isChosenVariant, RARE_SLOWDOWN, type PlanInput } from '../../engine/plan/input.ts';
import { fastInterval } from '../../engine/plan/intervals.ts';
import { RESTART } from '../../engine/thresholds.ts';
import { apiName, eachReplica, nameservers, servingReplicas, type DnsServer } from '../dns/checks.ts';

export interface UpstreamProbe {
  kind: 'dns_upstream';
  /** The pods that may answer it. */
  replicas: string[];
  /** For a check that measures a replica: a name that the replica answers by itself. */
  ownName?: string;
}

export interface UpstreamExpansion {
  /** A question has just failed. */
  fails: boolean;
  /** A question has passed, so there is an upstream to measure. */
  forwards: boolean;
  /** The replicas whose rate of failure is wanted soon. */
  suspects: string[];
}

/** After a failure, each replica is asked until this many probes have passed. */
const PROBES_TO_CLEAR = 3;
/** So many failures in a row are an outage, which needs no measuring. */
const OUTAGE_STREAK = 10;
/** Up to so many replicas are each asked at every `interval`. More of them share that rate. */
const AT_FULL_RATE = 4;
/** A suspect is asked this much more often. */
const SUSPECT_SPEEDUP = 5;

/** Each of these leaves the cluster, and takes a place in its caches. */
export const FORWARDED_QUERIES: SharedBudget = {
  name: 'dns_upstream',
  perSecond: ({ dnsBudget }) => dnsBudget / 25,
  scheduledShare: 0.9,
  burst: { least: 3, wanted: 8 },
  mostExtrasPerSecond: 4,
};

/** The watchers are few at any size, so their plan keeps their questions within that budget, with no stretching. */
export const WATCHERS_QUERIES: AgentBudget = {
  name: 'dns_upstream_watchers',
  extras: () => ({ perSecond: 1, burst: 2 }),
};

/** The roles of the checks that measure a replica. */
export const BY_WATCHER = 'watcher';
const BY_NEIGHBOUR = 'neighbour';
export const measuresReplica = ({ role }: Pick<Observed, 'role'>): boolean =>
  role === BY_WATCHER || role === BY_NEIGHBOUR;

/** The replicas that this agent measures, and in which role. */
function toMeasure(input: PlanInput, { fails, forwards, suspects }: UpstreamExpansion): [DnsServer[], string?] {
  const { inventory, agents, resident } = input;
  if (!forwards || !resident) return [[]];
  const known = eachReplica(input);
  if (isWatcher(inventory, agents.some(({ variant }) => variant === 'host') ? 'host' : 'pod'))
    return [known, BY_WATCHER];
  // With a replica on every node the watchers cannot ask all. Its own node steps in, with another replica to compare.
  const serving = servingReplicas(input);
  const own = serving.find(({ node }) => node === inventory.node);
  const areAllKnown = serving.every(({ target }) => known.some((one) => one.target === target));
  if (!own || areAllKnown || (!fails && suspects.length === 0)) return [[]];
  return [[own, ...known.filter(({ target }) => target !== own.target).slice(0, 1)], BY_NEIGHBOUR];
}

/** The others are asked as often as the suspects, since only they tell one replica's fault from the cluster's. */
function measuringInterval(pod: string, all: DnsServer[], suspects: string[], { settings }: PlanInput): number {
  const leastMs = (1000 * EXPECTED_ON_ARC) / FORWARDED_QUERIES.perSecond(settings);
  if (suspects.length === 0)
    return Math.max(fastInterval(settings), all.length * Math.max(fastInterval(settings) / AT_FULL_RATE, leastMs));
  const alike = all.filter(({ target }) => suspects.includes(target) === suspects.includes(pod));
  const groups = alike.length < all.length ? 2 : 1;
  return Math.max(fastInterval(settings) / SUSPECT_SPEEDUP, alike.length * groups * leastMs);
}

export function upstreamChecks(input: PlanInput, expansion?: UpstreamExpansion): CheckSpec<UpstreamProbe>[] {
  const [server] = nameservers(input);
  if (!server || !isChosenVariant(input, 'pod')) return [];
  const probe: UpstreamProbe = { kind: 'dns_upstream', replicas: servingReplicas(input).map(({ target }) => target) };
  const common = { protocol: 'udp', probe, intervalMs: fastInterval(input.settings) * RARE_SLOWDOWN } as const;
  if (!expansion) return [{ ...common, ...server }];

  const [measured, role] = toMeasure(input, expansion);
  const others = eachReplica(input).filter(({ target }) => !measured.some((one) => one.target === target));
  const direct = [
    ...measured.map((replica) => ({
      ...common,
      ...replica,
      role,
      probe: { ...probe, ownName: apiName(input.inventory) },
      intervalMs: measuringInterval(replica.target, measured, expansion.suspects, input),
    })),
    ...(expansion.fails ? others.map((replica) => ({ ...common, ...replica })) : []),
  ];
  return [{ ...common, ...server }, ...direct.map(asEvidence)];
}

/** One that is new counts too: a finding that this agent has inherited would end for want of probes. */
function isSuspect(check: Observed): boolean {
  const { attempts } = check;
  if (hasFailures(check)) return streakOf(check).length < OUTAGE_STREAK;
  return (attempts.at(-1)?.at ?? 0) - (attempts[0]?.at ?? 0) < RESTART.partialQuietMs;
}

export function expandUpstream(faults: Fault[], _: Evidence, evidence: Evidence): UpstreamExpansion | undefined {
  // A cache on the node usually asks upstream by itself, so the replicas need have no way there.
  if (platformIn(evidence).dnsCache) return undefined;
  const isUpstream = ({ path }: Observed): boolean => path === 'dns_upstream';
  const own = ownObservations(evidence).filter((check) => isUpstream(check) && check.variant === evidence.variant);
  // Through the nameserver, one bad replica fails only now and then, and one on a lost node excuses all failures.
  const fails =
    own.some(({ attempts }) => attempts.slice(-PROBES_TO_CLEAR).some(({ reason }) => reason)) ||
    faults.some(({ failing }) => failing.some(isUpstream));
  const forwards = own.some(({ neverPassed }) => !neverPassed);
  const suspects = own.filter((check) => measuresReplica(check) && isSuspect(check)).map(({ target }) => target);
  return fails || forwards ? { fails, forwards, suspects } : undefined;
}
