// The whole of diagnosis, as one pure function. The agent applies its decision.
import type { ApiQuestions } from '../model/inventory.ts';
import type { Finding } from '../model/report.ts';
import { distinct } from '../util/groups.ts';
import { ownObservations, without, type Evidence, type Observed, type RawEvidence } from './evidence.ts';
import { absorbSymptoms, type OnsetOf } from './explain/absorb.ts';
import { assess, identityOfExplained, type Assessment } from './explain/assess.ts';
import { identityOf, nodesNamed } from './explain/cause.ts';
import { concludeAll } from './explain/conclude-all.ts';
import { Explainer, type CauseError } from './explain/explain.ts';
import { podsWanted } from './explain/system-pods.ts';
import { dropFaultsCoveredByWiderOutage, withSharedTies, withWholeZones } from './explain/wider-outages.ts';
import { isAt, isInNetwork, type Fault } from './fault.ts';
import { searchFlows, type FlowSearch } from './flows.ts';
import {
  chooseWitnesses,
  expansionsFor,
  failingForOtherAgent,
  nodesToSample,
  witnessChecks,
} from './further-checks.ts';
import { localise } from './localise/localise.ts';
import { localiseSecondary, withoutExcused, type ExcusedUntil } from './localise/secondary.ts';
import { localiseSlowness } from './localise/slowness.ts';
import { localiseTargets, manyFailingTargets, type LocalisedAt } from './localise/user-targets.ts';
import { chooseProbes } from './next-probes.ts';
import { isEcho, keepsFailing } from './observations.ts';
import type { FurtherChecks } from './plan/input.ts';
import type { Registry } from './path-registry.ts';
import { trimComponents } from './route/components.ts';
import type { ExtraProbes } from './schedule/scheduler.ts';
import { FURTHER, RAISE } from './thresholds.ts';
import { rememberOutages, withFlapping, type Outage } from './track/flapping.ts';
import { inOrder } from './track/order.ts';
import { claimsOf, understoodIn } from './track/own-claims.ts';
import {
  closedIn,
  findingsOf,
  isAboutFailures,
  raisedIn,
  reportedIn,
  stillStanding,
  track,
  type Tracked,
} from './track/tracker.ts';
import { unrefutedChecks } from './track/unrefuted.ts';
import { diagnoseWatched } from './watched.ts';

/** What one decision hands on to the next. */
export interface Memory {
  tracked: Tracked[];
  outages: Outage[];
  /** The nodes that were added to the plan, the most recently wanted first. */
  sampled: string[];
  flows: FlowSearch;
  excusedUntil: ExcusedUntil;
  localisedAt: LocalisedAt;
}

export const EMPTY_MEMORY: Memory = {
  tracked: [],
  outages: [],
  sampled: [],
  flows: { tried: [] },
  excusedUntil: {},
  localisedAt: new Map(),
};

export interface Decision {
  findings: Finding[];
  /** Failures are being looked into that have no finding yet, or a finding is about to clear. */
  undecided: boolean;
  /** An outage may become a finding at any moment, so the next diagnosis should follow soon. */
  urgent: boolean;
  /** To the scheduler: extra probes of this agent's checks, by observation key. */
  probes: Map<string, ExtraProbes>;
  /** The keys of the echoes whose extra probes ask the peer for its report. */
  askForReports: Set<string>;
  /** To the plan. */
  furtherChecks: FurtherChecks;
  /** To the results: the keys of the checks that a firewall has always stopped. */
  closed: string[];
  /** The addresses to find the last hop to. */
  trace: string[];
  /** The nodes whose routes, devices and settings are wanted, for "what changed". */
  readStates: string[];
  /** To discovery. */
  askApi: Omit<ApiQuestions, 'peers'>;
  /** To peers: the causes that this node has found on itself. */
  claims: string[];
  /** The keys of the failing checks that will lead to no further claim. Undefined while one is on its way. */
  understood: Set<string> | undefined;
  /** The failing flows of the paths that watch traffic. */
  watched: Observed[];
  /** The causes that threw. */
  errors: CauseError[];
  memory: Memory;
}

export function think(raw: RawEvidence, memory: Memory, now: number, registry: Registry): Decision {
  trimComponents();
  const { causes } = registry;
  const whole = registry.evidenceFrom(raw);
  const targets = manyFailingTargets(whole);
  const apart = new Set(targets.flatMap(({ checks }) => checks));
  const basic = localise(
    whole.observations.filter((check) => !check.definition.secondary && !apart.has(check)),
    registry.faults,
    whole,
    now,
  );
  const faults = basic.map(({ fault }) => fault).filter(({ rate }) => rate >= RAISE.leastLossRate);
  const outages = rememberOutages(memory.outages, faults, now);
  const reported = reportedIn(memory.tracked);
  const search = { targets, shared: faults, modes: registry.faults, reported, localisedAt: memory.localisedAt };
  const ofTargets = localiseTargets(search, whole, now);
  const { evidence, excusedUntil } = withoutExcused(
    without(whole, ofTargets.settled),
    { faults, cutsOpenFlows: (fault) => cutsOpenFlows(fault, memory.tracked, registry) },
    memory.excusedUntil,
    now,
  );
  const localised = [
    ...withFlapping(basic, outages, evidence, now),
    ...ofTargets.localised,
    ...localiseSecondary(evidence, registry.paths, now),
    ...localiseSlowness(evidence, faults, registry.slowFaults, now),
  ];
  const explainer = new Explainer(causes, evidence);
  const raisedBefore = raisedIn(memory.tracked);
  const assessed = localised
    .filter(({ fault }) => fault.ongoing)
    .map((one) => assess(one, explainer, evidence, raisedBefore));
  const onsetOf = onsetsIn(memory);
  const widened = withWholeZones(assessed, raisedBefore, (fault) =>
    assess({ fault, rivals: [] }, explainer, evidence, raisedBefore),
  );
  const assessments = absorbSymptoms(dropFaultsCoveredByWiderOutage(withSharedTies(widened), raisedBefore), onsetOf);
  const watched = diagnoseWatched({ evidence, faults, excusedUntil: memory.excusedUntil, onsetOf }, registry, now);
  const conclusions = concludeAll(assessments, watched.conclusions, explainer, onsetOf, now);
  const unrefuted = unrefutedChecks(
    memory.tracked,
    assessed.map(({ fault }) => fault),
    whole,
    now,
  );
  const unexamined = new Set([...ofTargets.waiting.map(({ key }) => key), ...unrefuted]);
  const standing = stillStanding(memory.tracked, conclusions, unexamined);
  const tracked = track(memory.tracked, [...conclusions, ...standing], registry, now, evidence.wallClock);

  const raised = raisedIn(tracked);
  const isOpen = ({ explained }: Assessment): boolean =>
    explained !== undefined && !raised.has(identityOfExplained(explained));
  const open = assessments.filter(isOpen);
  const closed = assessments.filter((assessment) => !isOpen(assessment));
  const named = [...open, ...closed].filter(({ explained }) => explained);

  const witnesses = chooseWitnesses(named, evidence);
  const asked = witnessChecks(witnesses, evidence);
  const sampled = !tracked.some(isAboutFailures)
    ? []
    : distinct([...witnesses, ...nodesToSample(open, evidence), ...memory.sampled])
        .filter((node) => !evidence.peers.includes(node))
        .slice(0, FURTHER.mostNodes);
  const flows = searchFlows(
    memory.flows,
    closed.filter(({ explained }) => explained).map(({ fault }) => fault),
    evidence,
  );

  const hasStreak = hasUnexplainedStreak(assessments, evidence);
  const claims = claimsOf(assessments, tracked, causes, evidence);

  return {
    findings: inOrder(findingsOf(tracked), registry),
    undecided: hasStreak || tracked.some((entry) => !entry.raised || entry.lastSeen < now),
    urgent: hasStreak || open.some(({ fault }) => !fault.partial && !fault.topic && now - fault.since < RAISE.urgentMs),
    probes: chooseProbes({ open, closed, outages, witnesses: asked }, evidence, now),
    askForReports: new Set(asked.map(({ key }) => key)),
    furtherChecks: {
      watched: failingForOtherAgent(evidence),
      sampled: sampled.toSorted(),

      flow: flows.current,
      expansions: expansionsFor(
        named.map(({ fault }) => fault),
        evidence,
        whole,
        registry,
      ),
    },
    closed: closedIn(tracked),
    trace: addressesToTrace(named, evidence),
    readStates: nodesToRead(tracked, witnesses, evidence),
    askApi: { ...apiQuestions(tracked, named, open, evidence), ...podsWanted(lastingIn(tracked, registry), evidence) },
    claims,
    understood: understoodIn(assessed, tracked, claims, causes, evidence),
    watched: watched.observations.filter(({ canRaiseFinding }) => canRaiseFinding),
    errors: [...explainer.errors, ...watched.errors],
    memory: {
      tracked,
      outages,
      sampled,
      flows,
      excusedUntil: { ...excusedUntil, ...watched.excusedUntil },
      localisedAt: ofTargets.localisedAt,
    },
  };
}

/** What an outage stops is never answered. Loss can hit any packet, unless its finding has another cause. */
function cutsOpenFlows({ symptom, failing }: Fault, tracked: Tracked[], registry: Registry): boolean {
  const spares = ({ conclusion: { cause, symptoms } }: Tracked): boolean =>
    registry.cause(cause)?.sparesOpenFlows === true && failing.some(({ key }) => symptoms.includes(key));
  return symptom !== 'down' && !tracked.some(spares);
}

/** The evidence forgets after half a minute when a fault began, and a finding does not. */
function onsetsIn(memory: Memory): OnsetOf {
  const onsets = new Map(
    memory.tracked
      .filter(({ raised }) => raised)
      .map(({ conclusion }) => [identityOf(conclusion), conclusion.firstFailureAt]),
  );
  return (identity, since) => Math.min(since, onsets.get(identity) ?? since);
}

const isLasting = ({ conclusion, raised }: Tracked): boolean => raised !== undefined || conclusion.holdMs < Infinity;

const lastingIn = (tracked: Tracked[], registry: Registry): Parameters<typeof podsWanted>[0] =>
  tracked.filter(isLasting).map(({ conclusion }) => ({ ...conclusion, cause: registry.cause(conclusion.cause) }));

function hasUnexplainedStreak(assessments: Assessment[], evidence: Evidence): boolean {
  const explained = new Set(assessments.flatMap(({ fault }) => fault.failing));
  return ownObservations(evidence).some(
    (check) => check.canRaiseFinding && !check.definition.secondary && !explained.has(check) && keepsFailing(check),
  );
}

function addressesToTrace(assessments: Assessment[], { variant }: Evidence): string[] {
  return assessments
    .filter(({ fault }) => fault.symptom === 'down' && isInNetwork(fault))
    .flatMap(({ fault }) => fault.failing.find((check) => check.variant === variant && isEcho(check))?.address ?? []);
}

/** The nodes that findings name, and a few healthy ones to compare them with. */
function nodesToRead(tracked: Tracked[], witnesses: string[], { inventory, peers }: Evidence): string[] {
  const lasting = tracked.filter(isAboutFailures).filter(isLasting);
  // Of the many agents that may name a node, only its ring asks it.
  const named = distinct(lasting.flatMap(({ conclusion }) => nodesNamed(conclusion)));
  const near = named.filter((node) => node === inventory.node || peers.includes(node)).slice(0, FURTHER.mostWitnesses);
  if (near.length === 0) return [];
  const healthy = distinct([...peers.filter((node) => witnesses.includes(node)), ...peers, inventory.node]).filter(
    (node) => !named.includes(node),
  );
  return [...near, ...healthy.slice(0, FURTHER.comparedNodes)];
}

function apiQuestions(
  tracked: Tracked[],
  named: Assessment[],
  open: Assessment[],
  { inventory }: Evidence,
): Decision['askApi'] {
  // A zone's nodes may all be leaving, and a node that the other agent has dropped may have been deleted.
  const failing = named
    .filter(({ fault }) => isAt(fault, 'zone', 'zone_link', 'path'))
    .flatMap(({ fault }) => fault.failing.flatMap(({ node }) => node ?? []));
  const suspects = distinct([...tracked.flatMap(({ conclusion }) => nodesNamed(conclusion)), ...failing]);
  return {
    suspects: suspects.filter((node) => node !== inventory.node).slice(0, FURTHER.mostNodes),
    podNetwork: tracked.some(
      ({ conclusion }) => conclusion.cause === 'pod_network_missing' && conclusion.subject === inventory.node,
    ),
    listAnew: open.some(({ explained, fault }) => explained?.listAnew || isAt(fault, 'agent_address')),
  };
}
