// Where is it broken? One method for every fault: see docs/architecture.md#from-failures-to-findings.
import { distinct } from '../../util/groups.ts';
import { ownObservations, zonesOf, type Evidence, type Observed, type Topology } from '../evidence.ts';
import type { Fault, Localised } from '../fault.ts';
import { isFailing, windowOf } from '../observations.ts';
import { traitNames } from '../route/components.ts';
import { routeOf } from '../route/route.ts';
import { CLEAR, EVIDENCE, LIKELIHOOD } from '../thresholds.ts';
import { sharesOf, type Fit } from './fit.ts';
import type { Modes } from './modes.ts';
import { relevantChecks } from './relevant.ts';
import { Samples, type Suspect } from './samples.ts';
import { selectFaults } from './select.ts';

/** Between equal explanations, an agent names the other node or zone: its own alarm may never be heard. */
const OWN_SIDE_COST = 0.25;

/** The faults that explain this node's failures among `observations`, those that have just ended included. */
export function localise(observations: Observed[], modes: Modes, evidence: Evidence, now: number): Localised[] {
  const among = { ...evidence, observations };
  if (!isWorthLocalising(among, now)) return [];
  const { node, zone } = evidence.inventory;
  const checks = relevantChecks(among, now);
  const topology = topologyOf(evidence);
  const samples = new Samples(checks, (check) => routeOf(check, topology), now, evidence.settings.replyTimeout);
  const bias = ({ component: { kind, name } }: Suspect): number =>
    (kind === 'node' && name === node) || (kind === 'zone' && name === zone) ? OWN_SIDE_COST : 0;

  const describe = (found: Fit): Fault[] => asFault(found, samples, node, now);
  return selectFaults({ samples, modes, bias }).flatMap((selected) =>
    describe(selected.fault).map((fault) => ({ fault, rivals: selected.rivals.flatMap(describe) })),
  );
}

/** Most diagnoses follow a single lost packet, and must cost next to nothing. */
function isWorthLocalising(evidence: Evidence, now: number): boolean {
  const places: string[] = [];
  for (const check of ownObservations(evidence)) {
    if (!check.canRaiseFinding) continue;
    for (const { at, reason } of check.attempts) {
      if (reason && (now - at <= windowOf(check) || isFailing(check))) places.push(check.node ?? check.target);
    }
  }
  return places.length >= EVIDENCE.leastScatteredFailures || distinct(places).length < places.length;
}

export function topologyOf(evidence: Evidence): Topology {
  const { inventory } = evidence;
  return {
    inventory,
    // A cluster's only zone is its whole network.
    zones: evidence.others.some(({ zone }) => zone !== inventory.zone) ? zonesOf(evidence) : new Map<string, string>(),
    controlPlane: new Set(inventory.controlPlane.map(({ name }) => name)),
    facts: evidence.facts,
    own: ownObservations(evidence),
  };
}

/** Nothing, if only peers' probes have failed. */
function asFault(found: Fit, samples: Samples, self: string, now: number): Fault[] {
  const byCheck = (shares: Map<number, number>): Map<Observed, number> => {
    const checks = new Map<Observed, number>();
    for (const [check, share] of shares) checks.set(samples.checks[check] as Observed, share);
    return checks;
  };
  const exposed = byCheck(sharesOf(found, 'sure'));
  const ownHits = found.episodes.map((hits) => hits.filter(({ isOwn }) => isOwn)).filter(({ length }) => length > 0);
  const episodes = ownHits.map((hits) => ({ start: hits[0]?.sample.at ?? now, end: hits.at(-1)?.sample.at ?? now }));
  const { start, end } = episodes.at(-1) ?? { start: now, end: now };
  const failed = (ownHits.at(-1) ?? [])
    .map(({ sample }) => samples.checks[sample.check] as Observed)
    .filter(({ canRaiseFinding }) => canRaiseFinding);
  const own = failed.filter(({ source }) => source === self);
  const [first, ...rest] = distinct(own).sort((a, b) => (exposed.get(b) ?? 0) - (exposed.get(a) ?? 0));
  if (!first) return [];
  const isLoss = found.mode.symptom === 'loss';
  return [
    {
      component: found.suspect.component,
      symptom: found.mode.symptom,
      scope: traitNames(found.scope),
      failureKinds: found.mode.causes,
      rate: found.rate,
      episodes,
      since: start,
      lastFailureAt: end,
      ongoing:
        found.ongoing &&
        found.episodes.at(-1)?.some(({ isOwn }) => isOwn) === true &&
        !(isLoss && now - end > CLEAR.lossQuietShare * windowOf(first)),
      partial: isLoss || !failed.some((check) => (exposed.get(check) ?? 0) >= LIKELIHOOD.whole),
      failing: [first, ...rest],
      failures: own.length,
      confirmedBy: distinct(failed.map(({ source }) => source))
        .filter((source) => source !== self)
        .sort(),
      exposed,
      perhapsExposed: byCheck(sharesOf(found, 'possible')),
    },
  ];
}
