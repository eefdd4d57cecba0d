import type { Evidence } from '../evidence.ts';
import type { Assessment } from '../explain/assess.ts';
import type { Cause } from '../explain/cause.ts';
import { isAt, type Fault } from '../fault.ts';
import { findingsOf, type Tracked } from './tracker.ts';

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
  const untied = assessments.filter(({ ties }) => ties.every(({ deciding }) => deciding.length === 0));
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
