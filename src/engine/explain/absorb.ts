// A cause that explains a node absorbs the other faults of that node and its pods, as far as they are its symptoms.
import type { Fault } from '../fault.ts';
import { SILENT } from '../localise/failure-kinds.ts';
import { RAISE } from '../thresholds.ts';
import { identityOfExplained, type Assessment } from './assess.ts';
import { accountsFor } from './cause.ts';

/** The first failure of the finding with this identity, whose fault is seen from `since` on. */
export type OnsetOf = (identity: string, since: number) => number;

export function absorbSymptoms(assessments: Assessment[], onsetOf: OnsetOf): Assessment[] {
  const explains = ({ explained: cause, fault: whole }: Assessment, { explained, fault }: Assessment): boolean =>
    cause?.covers !== undefined &&
    explained !== undefined &&
    explained.covers === undefined &&
    !accountsFor(explained.cause, cause.cause.name) &&
    [explained.subject, explained.node].includes(cause.subject) &&
    (fault.failureKinds & SILENT) !== 0 &&
    fault.failing.every(cause.covers) &&
    // A fault that was there before is one of its own, and its finding must not end.
    onsetOf(identityOfExplained(explained), fault.since) >
      onsetOf(identityOfExplained(cause), whole.since) - RAISE.sameOnsetMs;

  return assessments
    .filter((symptom) => !assessments.some((other) => explains(other, symptom)))
    .map((kept) => {
      // As its own checks, they are probed again with the others, and get the time to recover with them.
      const absorbed = assessments.filter((other) => explains(kept, other)).flatMap(({ fault }) => fault.failing);
      const failing: Fault['failing'] = [...kept.fault.failing, ...absorbed];
      return absorbed.length > 0 ? { ...kept, fault: { ...kept.fault, failing } } : kept;
    });
}
