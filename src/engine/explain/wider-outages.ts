// Keeps the parts of one wide outage from getting findings of their own.
import type { Observed } from '../evidence.ts';
import { isAt, type Fault } from '../fault.ts';
import { worksSince } from '../observations.ts';
import { LIKELIHOOD, RAISE } from '../thresholds.ts';
import { identityOfExplained, type Assessment } from './assess.ts';

/** Stray losses just before a zone is cut off can make an outage of each of its nodes fit a little better than the zone's. */
export function withWholeZones(
  assessments: Assessment[],
  raised: Set<string>,
  assess: (fault: Fault) => Assessment,
): Assessment[] {
  const nodes = assessments.filter(
    ({ fault, explained }) =>
      explained &&
      isAt(fault, 'node') &&
      fault.symptom === 'down' &&
      !fault.topic &&
      !raised.has(identityOfExplained(explained)),
  );
  for (const { rival } of nodes.flatMap(({ ties }) => ties)) {
    if (!isAt(rival, 'zone', 'zone_link') || rival.symptom !== 'down') continue;
    const parts = nodes.filter(
      ({ fault }) => Math.abs(fault.since - rival.since) < RAISE.sameOnsetMs && takesIn(rival, fault),
    );
    const isOfParts = (check: Observed): boolean => parts.some(({ fault }) => fault.exposed.has(check));
    const stopped = [...rival.exposed.keys()].filter((check) => stopsEntirely(rival, check));
    if (parts.length > 1 && stopped.every((check) => isOfParts(check) && !worksSince(check, rival.since)))
      return [assess(rival), ...assessments.filter((one) => !parts.includes(one))];
  }
  return assessments;
}

/**
 * A wide outage seldom begins everywhere at once, and its first failures look like a small fault of their own. That
 * needs no finding if the wide one has since taken over all its checks, unless it has one already.
 */
export function dropFaultsCoveredByWiderOutage(assessments: Assessment[], raised: Set<string>): Assessment[] {
  const takesOver = ({ fault: wide, explained }: Assessment, small: Fault): boolean =>
    explained !== undefined &&
    wide.symptom === 'down' &&
    wide.topic === small.topic &&
    wide.since > small.since &&
    wide.failing.length > small.failing.length &&
    takesIn(wide, small);
  return assessments.filter(
    ({ fault, explained }) =>
      !explained ||
      fault.partial ||
      fault.symptom !== 'down' ||
      raised.has(identityOfExplained(explained)) ||
      !assessments.some((other) => takesOver(other, fault)),
  );
}

/** While one fault may yet prove to be a wider one, the others that the wider one would take in wait with it. */
export function withSharedTies(assessments: Assessment[]): Assessment[] {
  const wider = assessments.flatMap(({ ties }) =>
    ties.filter(({ rival, deciding }) => rival.symptom === 'down' && deciding.length > 0),
  );
  return assessments.map((assessment) => {
    const { fault, explained, ties } = assessment;
    const shared = wider.filter(
      (tie) =>
        explained &&
        !ties.includes(tie) &&
        tie.rival.topic === fault.topic &&
        identityOfExplained(tie.explained) !== identityOfExplained(explained) &&
        fault.failing.some((check) => stopsEntirely(fault, check)) &&
        takesIn(tie.rival, fault),
    );
    return { ...assessment, untested: [...assessment.untested, ...shared.flatMap(({ deciding }) => deciding)] };
  });
}

/** False for most checks of a VIP, which pass a component only some of the time. */
const stopsEntirely = ({ exposed }: Fault, check: Observed): boolean => (exposed.get(check) ?? 0) >= LIKELIHOOD.whole;

const takesIn = (wide: Fault, small: Fault): boolean =>
  small.failing.every((check) => stopsEntirely(wide, check) || !stopsEntirely(small, check));
