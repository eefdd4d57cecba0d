// Turns conclusions, which can flicker, into findings, which do not. Pure.
import type { Finding } from '../../model/report.ts';
import type { Severity } from '../../model/terms.ts';
import { accountsFor, identityOf } from '../explain/cause.ts';
import type { Conclusion } from '../explain/conclusion.ts';
import type { Registry } from '../path-registry.ts';
import { CLEAR } from '../thresholds.ts';

/** A conclusion that is suspected, or has been raised. */
export interface Tracked {
  conclusion: Conclusion;
  firstSeen: number;
  lastSeen: number;
  /** The last diagnosis did not come to it. */
  isFading?: true;
  raised?: {
    since: string;
    severity: Severity;
    /** Since when the conclusion has asked for the other severity. */
    disputedSince?: number;
  };
}

export function track(
  previous: Tracked[],
  conclusions: Conclusion[],
  registry: Registry,
  now: number,
  wallClock: number,
): Tracked[] {
  const current = new Set(conclusions.map(identityOf));
  const rivals = new Set(conclusions.flatMap((conclusion) => conclusion.rivals ?? []));
  const wasRaised = raisedIn(previous);
  const waiting = conclusions.filter((one) => one.holdMs < Infinity && !wasRaised.has(identityOf(one)));
  const isRemembered = ({ conclusion, raised, lastSeen }: Tracked): boolean => {
    // The fault has only been placed anew, and must not be without a finding while that is held back.
    if (raised && waiting.some((next) => isSameFault(next, conclusion))) return true;
    if (raised) return now - lastSeen <= (conclusion.clearAfterMs ?? CLEAR.afterMs);
    // Two places for one loss can take turns at fitting best. If each began anew, neither would ever be named.
    const isStillRival = conclusion.lastPartialFailureAt !== undefined && rivals.has(identityOf(conclusion));
    return isStillRival || now - lastSeen <= CLEAR.suspicionGapMs;
  };
  const fading = previous.filter((entry) => !current.has(identityOf(entry.conclusion)) && isRemembered(entry));
  const fadingFindings = fading.filter(({ raised }) => raised);
  const byIdentity = new Map(previous.map((entry) => [identityOf(entry.conclusion), entry]));
  const replaced = new Set<Tracked>();

  const updated = conclusions.map((conclusion): Tracked => {
    const known = byIdentity.get(identityOf(conclusion));
    const entry = { conclusion, firstSeen: known?.firstSeen ?? now, lastSeen: now };
    if (known?.raised) return { ...entry, raised: withSeverity(known.raised, entry, now) };
    const overlapping = fadingFindings.filter((old) =>
      old.conclusion.symptoms.some((key) => conclusion.symptoms.includes(key)),
    );
    // One that the last diagnosis did not come to is flickering, and must be seen once more.
    const isDue = now - entry.firstSeen >= conclusion.holdMs && !known?.isFading && !restsOnOldFailures(entry);
    const isLeftOver = (old: Tracked): boolean =>
      isSlowRecovery(conclusion, old) || isMendedSetting(entry, old, registry);
    if (!isDue || overlapping.some(isLeftOver)) return entry;
    // A better explanation of the same failures replaces the old one at once.
    for (const old of overlapping) replaced.add(old);
    return { ...entry, raised: { since: new Date(wallClock).toISOString(), severity: conclusion.severity } };
  });
  return [
    ...updated,
    ...fading.filter((entry) => !replaced.has(entry)).map((entry): Tracked => ({ ...entry, isFading: true })),
  ];
}

/** The last diagnosis's conclusions about the checks with these keys, which this one has not looked at. */
export function stillStanding(previous: Tracked[], conclusions: Conclusion[], waiting: Set<string>): Conclusion[] {
  if (waiting.size === 0) return [];
  const current = new Set(conclusions.map(identityOf));
  return previous
    .filter(({ isFading }) => !isFading)
    .map(({ conclusion }) => conclusion)
    .filter(
      (conclusion) => !current.has(identityOf(conclusion)) && conclusion.symptoms.some((key) => waiting.has(key)),
    );
}

const isSameFault = (one: Conclusion, other: Conclusion): boolean =>
  one.cause === other.cause && other.symptoms.length > 0 && other.symptoms.every((key) => one.symptoms.includes(key));

/** A partial fault is slow to be seen as over. Once a setting is mended, its last failures must not get a new cause. */
const restsOnOldFailures = ({ conclusion, firstSeen }: Tracked): boolean =>
  conclusion.lastPartialFailureAt !== undefined && conclusion.lastPartialFailureAt < firstSeen;

/** A setting is seen to be mended before the next probe passes. A vaguer cause for its failures needs a new one. */
function isMendedSetting({ conclusion, firstSeen }: Tracked, old: Tracked, registry: Registry): boolean {
  const cause = registry.cause(old.conclusion.cause);
  const hasFailedSince = (conclusion.lastFailureAt ?? Infinity) >= firstSeen;
  return !hasFailedSince && cause !== undefined && accountsFor(cause, conclusion.cause);
}

/** Paths recover one by one. What is left of a finding's symptoms gets the time to follow. */
function isSlowRecovery({ symptoms }: Conclusion, old: Tracked): boolean {
  return 2 * old.conclusion.symptoms.filter((key) => symptoms.includes(key)).length <= old.conclusion.symptoms.length;
}

function withSeverity(
  raised: NonNullable<Tracked['raised']>,
  { conclusion, firstSeen }: Tracked,
  now: number,
): Tracked['raised'] {
  const wanted = now - firstSeen > (conclusion.escalateAfterMs ?? Infinity) ? 'critical' : conclusion.severity;
  const { since, severity, disputedSince = now } = raised;
  const patience = wanted === 'critical' ? CLEAR.escalateMs : CLEAR.afterMs;
  if (wanted === severity || now - disputedSince >= patience) return { since, severity: wanted };
  return { since, severity, disputedSince };
}

/** False for a warning that rests on no probe. That may last for good, and must cost nothing. */
export const isAboutFailures = ({ conclusion: { symptoms, severity, isWatched } }: Tracked): boolean =>
  (symptoms.length > 0 && !isWatched) || severity === 'critical';

/** The keys of the checks that a firewall has always stopped. */
export const closedIn = (tracked: Tracked[]): string[] =>
  tracked.flatMap(({ conclusion, raised }) => (raised && conclusion.closes ? conclusion.symptoms : []));

/** The keys of the checks that have a finding. */
export const reportedIn = (tracked: Tracked[]): Set<string> =>
  new Set(tracked.flatMap(({ conclusion, raised }) => (raised ? conclusion.symptoms : [])));

export const raisedIn = (tracked: Tracked[]): Set<string> =>
  new Set(tracked.filter(({ raised }) => raised).map(({ conclusion }) => identityOf(conclusion)));

export function findingsOf(tracked: Tracked[]): Finding[] {
  return tracked.flatMap(
    ({
      conclusion: { cause, subject, subjectKind, node, summary, evidence, next, restricted, owner, closes },
      raised,
    }) =>
      raised && !closes
        ? [
            {
              cause,
              subject,
              subjectKind,
              severity: raised.severity,
              since: raised.since,
              summary,
              evidence,
              next,
              ...(restricted && { restricted }),
              ...(owner && { owner }),
              node,
            },
          ]
        : [],
  );
}
