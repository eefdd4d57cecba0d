// Takes each fault from the localiser to a conclusion: its cause, and whether it is sure enough to be raised.
import { isScarce, type Evidence, type Observed } from '../evidence.ts';
import type { Fault, Localised } from '../fault.ts';
import { BAD_ANSWER, failureKind } from '../localise/failure-kinds.ts';
import { streakOf } from '../observations.ts';
import { RAISE, SLOW } from '../thresholds.ts';
import { accountsFor, identityOf } from './cause.ts';
import { awaitedClaims } from './claims.ts';
import type { Explained, Explainer } from './explain.ts';
import { tieBetween, untested, type Tie } from './ties.ts';

export interface Assessment {
  fault: Fault;
  /** Undefined if the fault needs no finding. */
  explained: Explained | undefined;
  /** The rivals that would be another finding. */
  ties: (Tie & { explained: Explained })[];
  untested: Observed[];
  /** A node that it names, which may be this one, could still find a better cause. */
  awaitsClaim?: boolean;
  /** It has gone on for long enough, and failed enough probes. */
  hasLasted: boolean;
}

export const identityOfExplained = ({ cause, subject }: Explained): string =>
  identityOf({ cause: cause.name, subject });

/** `raised` holds the identities of the current findings. */
export function assess(
  localised: Localised,
  explainer: Explainer,
  evidence: Evidence,
  raised: Set<string>,
): Assessment {
  const assessment = assessAsItIs(localised, explainer, evidence);
  const tie =
    sharedTarget(assessment, evidence) ?? ownShare(assessment, evidence) ?? standingFinding(assessment, raised);
  if (!tie) return assessment;
  const rivals = [localised.fault, ...localised.rivals.filter((rival) => rival !== tie.rival)];
  return assessAsItIs({ fault: tie.rival, rivals }, explainer, evidence);
}

/** One stray loss can tip the balance between two faults. It must not move or blur a finding that no probe can disprove. */
function standingFinding({ explained, ties }: Assessment, raised: Set<string>): Tie | undefined {
  if (!explained || raised.has(identityOfExplained(explained))) return undefined;
  return ties.find(
    (tie) =>
      tie.deciding.length === 0 &&
      (tie.explained.cause === explained.cause || accountsFor(tie.explained.cause, explained.cause.name)) &&
      raised.has(identityOfExplained(tie.explained)),
  );
}

/** Thousands of workers with too few probes to be sure must not each report one outage as their own. */
function sharedTarget(assessment: Assessment, evidence: Evidence): Tie | undefined {
  if (assessment.explained?.subject !== evidence.inventory.node || assessment.explained.mayBeShared) return undefined;
  const shared = assessment.ties.filter(
    ({ rival, explained }) =>
      (explained.subjectKind === 'cluster' || explained.mayBeShared) && !rival.partial && explainsWholeStreaks(rival),
  );
  const unsettled = shared.find(({ deciding }) =>
    deciding.some((check) => check.source === evidence.inventory.node && isScarce(evidence, check)),
  );
  // Of that place's faults, the likeliest comes first.
  return shared.find(({ rival }) => rival.component === unsettled?.rival.component);
}

/** Where peers probe too rarely for their reports to tell, their notes still show that a fault is not everyone's. */
function ownShare({ fault, explained, ties }: Assessment, { inventory, failsAlone = [] }: Evidence): Tie | undefined {
  if (!fault.partial || explained?.subjectKind !== 'cluster') return undefined;
  if (!fault.failing.every(({ budget = '' }) => failsAlone.includes(budget))) return undefined;
  return ties.find((tie) => tie.explained.subject === inventory.node);
}

/** Otherwise the target has answered some probe while these checks were already failing. */
const explainsWholeStreaks = ({ failing, since }: Fault): boolean =>
  failing.every((check) => streakOf(check).every(({ at }) => at >= since));

function assessAsItIs({ fault, rivals }: Localised, explainer: Explainer, evidence: Evidence): Assessment {
  const isNoise = fault.rate < RAISE.leastLossRate;
  const explained = isNoise ? undefined : explainer.explain(fault);
  if (!explained) return { fault, explained, ties: [], untested: untested(fault, evidence), hasLasted: false };

  const seen = new Set([identityOfExplained(explained)]);
  const ties = rivals.flatMap((rival) => {
    const other = explainer.explain(rival);
    if (!other || other.cause.name === 'unexplained') return [];
    const tie = { ...tieBetween(fault, rival), explained: other };
    // Of the rivals that no probe can rule out, one for each finding is enough.
    const isRepeat =
      tie.deciding.length === 0
        ? seen.has(identityOfExplained(other))
        : identityOfExplained(other) === identityOfExplained(explained);
    seen.add(identityOfExplained(other));
    return isRepeat ? [] : [tie];
  });
  const mayBePolicy = fault.failing.every(({ awaitsPolicies }) => awaitsPolicies) ? fault.failing : [];
  const claims = awaitedClaims(fault, explained, explainer.causes, evidence);
  const awaited = [...untested(fault, evidence), ...(explained.awaits ?? []), ...mayBePolicy, ...claims];
  return { fault, explained, ties, untested: awaited, awaitsClaim: claims.length > 0, hasLasted: hasLasted(fault) };
}

function hasLasted({ symptom, partial, failing: [check], failures, since, lastFailureAt }: Fault): boolean {
  if (symptom === 'flapping') return true;
  const span = lastFailureAt - since;
  if (symptom === 'slow') return failures >= SLOW.leastProbes && span >= SLOW.spanMs;
  if (partial) return failures >= RAISE.partialFailures && span >= RAISE.partialSpanMs;
  const isBadAnswer = check.failure && failureKind(check.failure.reason, check) & BAD_ANSWER;
  return failures >= (isBadAnswer ? RAISE.badAnswerFailures : RAISE.outageFailures) && span >= RAISE.outageSpanMs;
}

/** The checks whose results the fault is still waiting for. */
const awaitedBy = ({ ties, untested: gaps }: Assessment): Observed[] => [
  ...gaps,
  ...ties.flatMap(({ deciding }) => deciding),
];

/** How long to wait for those before the fault is raised all the same. 0 when nothing is awaited. */
export function patienceFor(assessment: Assessment, evidence: Evidence): number {
  const awaited = awaitedBy(assessment);
  if (awaited.length === 0) return 0;
  const blamesItself = assessment.explained?.subject === evidence.inventory.node;
  if (blamesItself && awaited.some((check) => isScarce(evidence, check))) return RAISE.scarceTiePatienceMs;
  if (assessment.fault.partial) return RAISE.partialTiePatienceMs;
  return RAISE.tiePatienceMs;
}
