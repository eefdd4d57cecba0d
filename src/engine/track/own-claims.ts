import type { Evidence } from '../evidence.ts';
import type { Assessment } from '../explain/assess.ts';
import type { Cause } from '../explain/cause.ts';
import { isAt, type Fault } from '../fault.ts';
import { findingsOf, reportedIn, type Tracked } from './tracker.ts';

const isUntied = ({ ties }: Assessment): boolean => ties.every(({ deciding }) => deciding.length === 0);

/** A cause is claimed before it is raised, so that peers hear of it before they raise their own guess. */
export function claimsOf(
  assessments: Assessment[],
  tracked: Tracked[],
  causes: Cause[],
  { inventory }: Evidence,
): string[] {
  // These faults are the cluster's for as long as several nodes claim them.
  const isOwnShare = (fault: Fault): boolean =>
    fault.topic !== undefined && isAt(fault, 'node') && fault.component.name === inventory.node;
  // A peer's probes have nothing to do with what only the workloads meet.
  const probed = tracked.filter(({ conclusion }) => !conclusion.isWatched);
  const untied = assessments.filter((one) => isUntied(one) && !one.awaitsClaim);
  // A report that is read in the moment of a flicker must not lack the claim.
  const flickering = probed.filter(({ isFading, conclusion }) => isFading && conclusion.rivals?.length === 0);
  const own = [
    ...findingsOf(probed),
    ...flickering.map(({ conclusion }) => conclusion),
    ...untied.flatMap(({ explained, fault }) =>
      explained
        ? [{ cause: explained.cause.name, subject: isOwnShare(fault) ? inventory.node : explained.subject }]
        : [],
    ),
  ].filter(({ subject }) => subject === inventory.node);
  return causes.filter(({ name, claim }) => claim && own.some(({ cause }) => cause === name)).map(({ name }) => name);
}

/** The keys of the failing checks from which no further claim will come. Undefined while one is on its way regardless. */
export function understoodIn(
  assessments: Assessment[],
  tracked: Tracked[],
  claims: string[],
  causes: Cause[],
  { inventory }: Evidence,
): Set<string> | undefined {
  const unclaimed = causes.filter(({ name, claim }) => claim && !claims.includes(name)).map(({ name }) => name);
  const isComing = ({ conclusion: { cause, subject, isWatched } }: Tracked): boolean =>
    subject === inventory.node && !isWatched && unclaimed.includes(cause);
  if (tracked.some(isComing)) return undefined;
  // The first failures of an outage can pass for loss.
  const placed = assessments.filter((one) => isUntied(one) && (!one.fault.partial || one.hasLasted || !one.explained));
  return new Set([...reportedIn(tracked), ...placed.flatMap(({ fault }) => fault.failing.map(({ key }) => key))]);
}
