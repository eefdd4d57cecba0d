// Localises slowness as it would loss: here a slow probe counts as failed, and one that really failed is left out.
import type { Evidence, Observed } from '../evidence.ts';
import type { Fault, Localised } from '../fault.ts';
import { isEcho, tally } from '../observations.ts';
import { SLOW } from '../thresholds.ts';
import { excuseFor, withoutFailuresUpTo } from './excuses.ts';
import { localise, topologyOf } from './localise.ts';
import type { Modes } from './modes.ts';
import { SLOW_NETWORK_FAULTS } from './shared-faults.ts';

function slowAsFailed(check: Observed): Observed {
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
export function localiseSlowness(evidence: Evidence, faults: Fault[], serverFaults: Modes, now: number): Localised[] {
  if (!evidence.observations.some(({ slowness }) => slowness)) return [];
  const timed = evidence.observations.filter((check) => check.definition.slowFloorMs?.(check)).map(slowAsFailed);
  const network = slowOnes(localise(timed.filter(isEcho), SLOW_NETWORK_FAULTS, evidence, now));

  const known = [...faults, ...network.map(({ fault }) => fault)];
  const topology = topologyOf(evidence);
  const servers = timed
    .filter((check) => !isEcho(check))
    .map((check) => withoutFailuresUpTo(check, excuseFor(check, known, topology, now)?.until ?? -Infinity));
  return [...network, ...slowOnes(localise(servers, serverFaults, evidence, now))];
}
