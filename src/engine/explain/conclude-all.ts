import { distinct, groupBy } from '../../util/groups.ts';
import type { OnsetOf } from './absorb.ts';
import { identityOfExplained, type Assessment } from './assess.ts';
import { identityOf } from './cause.ts';
import { conclude, describe, MOST_LINES, type Conclusion } from './conclusion.ts';
import type { Explainer } from './explain.ts';

/** Faults that come to the same cause and subject are one conclusion. */
export function concludeAll(
  assessments: Assessment[],
  watched: Conclusion[],
  explainer: Explainer,
  onsetOf: OnsetOf,
  now: number,
): Conclusion[] {
  const { evidence } = explainer;
  const conclusions = [
    ...assessments.flatMap((assessment) => {
      const { explained, fault } = assessment;
      return explained
        ? [conclude(assessment, explained, evidence, onsetOf(identityOfExplained(explained), fault.since))]
        : [];
    }),
    ...explainer
      .withoutProbes(assessments.flatMap(({ fault, explained }) => (explained ? fault : [])))
      .map((explained): Conclusion => {
        const { first, last } = explained.failed ?? {};
        const at = (time = evidence.wallClock): number => now - Math.max(evidence.wallClock - time, 0);
        const conclusion = describe(explained, evidence, onsetOf(identityOfExplained(explained), at(first)));
        return { ...conclusion, lastFailureAt: last && at(last) };
      }),
    ...watched,
  ];
  return groupBy(conclusions, identityOf).map((same) => {
    const [surest] = same.sort(
      (a, b) =>
        Number(isSureHarm(b)) - Number(isSureHarm(a)) ||
        Number(a.holdMs > b.holdMs) - Number(a.holdMs < b.holdMs) ||
        b.symptoms.length - a.symptoms.length,
    );
    const lastFailures = same.flatMap(({ lastFailureAt }) => lastFailureAt ?? []);
    const lastFailureAt = lastFailures.length > 0 ? Math.max(...lastFailures) : undefined;
    const isWatched = same.every((one) => one.isWatched) || undefined;
    return {
      ...surest,
      ...withWatched(surest, same),
      lastFailureAt,
      isWatched,
      symptoms: same.flatMap(({ symptoms }) => symptoms),
    };
  });
}

/** Where the probes give the account, what the workloads meet is further evidence. */
function withWatched(surest: Conclusion, same: Conclusion[]): Pick<Conclusion, 'evidence' | 'restricted'> | undefined {
  const watched = same.find((one) => one.isWatched && one !== surest);
  if (!watched) return undefined;
  const restricted = [surest, watched].flatMap((one) => one.restricted ?? []);
  const evidence = distinct([watched.summary, ...watched.evidence.slice(0, 1), ...surest.evidence]).slice(
    0,
    MOST_LINES,
  );
  return { evidence, ...(restricted.length > 0 && { restricted }) };
}

/** A warning that rests on a fact must not speak for failures that have come since. */
const isSureHarm = ({ severity, holdMs }: Conclusion): boolean => severity === 'critical' && holdMs < Infinity;
