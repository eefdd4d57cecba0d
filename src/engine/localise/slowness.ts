// Localises slowness as it would loss: here a slow probe counts as failed, and one that really failed is left out.
import { timedAs, type Observation } from '../../model/observation.ts';
import type { Evidence } from '../evidence.ts';
import type { Fault, Localised } from '../fault.ts';
import { tally } from '../observations.ts';
import { SLOW } from '../thresholds.ts';
import { excuseFor, withoutFailuresUpTo } from './excuses.ts';
import { localise, topologyOf } from './localise.ts';
import { SLOW_NETWORK_MODES, SLOW_SERVER_MODES } from './secondary-modes.ts';

function slowAsFailed(check: Observation): Observation {
  const passed = check.attempts.filter(({ reason }) => !reason);
  const attempts = passed.map(({ at, slow }) => (slow ? { at, reason: 'timeout' as const } : { at }));
  return { ...check, attempts, failure: undefined };
}

/** Even where every probe is slow it takes many of them to be sure, so the fault counts as partial. */
function asSlow(fault: Fault): Fault {
  const since = fault.episodes[0]?.start ?? fault.since;
  const failures = tally(fault.failing, since).failed;
  return { ...fault, topic: 'slowness', symptom: 'slow', partial: true, since, failures };
}

const slowOnes = (found: Localised[]): Localised[] =>
  found
    .filter(({ fault }) => fault.rate >= SLOW.leastShare)
    .map(({ fault, rivals }) => ({ fault: asSlow(fault), rivals: rivals.map(asSlow) }));

/** A server is slow only if neither a slow network nor one of `faults` is on the way to it. */
export function localiseSlowness(evidence: Evidence, faults: Fault[], now: number): Localised[] {
  if (!evidence.observations.some(({ slowness }) => slowness)) return [];
  const timed = evidence.observations.filter(timedAs).map(slowAsFailed);
  const isNetwork = (check: Observation): boolean => timedAs(check) === 'network';
  const network = slowOnes(localise(timed.filter(isNetwork), SLOW_NETWORK_MODES, evidence, now));

  const known = [...faults, ...network.map(({ fault }) => fault)];
  const topology = topologyOf(evidence);
  const servers = timed
    .filter((check) => !isNetwork(check))
    .map((check) => withoutFailuresUpTo(check, excuseFor(check, known, topology, now)?.until ?? -Infinity));
  return [...network, ...slowOnes(localise(servers, SLOW_SERVER_MODES, evidence, now))];
}
