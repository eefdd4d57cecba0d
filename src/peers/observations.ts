// How snapshots and recordings hold an observation: as its check and its probes, each a list. Stored recordings must go
// on opening, so no position may change.
import * as v from 'valibot';
import {
  observedCheckSchema,
  observedFailureSchema,
  slownessSchema,
  type Attempt,
  type Observation,
  type ObservedCheck,
} from '../model/observation.ts';
import { strictList, time, type Reader } from '../model/schema-parts.ts';
import { REASONS } from '../model/terms.ts';

export const MOST_ATTEMPTS = 80;

/** A check's list begins with these, and ends with an object of its other fields. */
const BY_POSITION = [
  'key',
  'source',
  'variant',
  'path',
  'target',
  'address',
  'port',
  'protocol',
  'family',
  'canRaiseFinding',
] as const;

const PASSED = '.';
const SLOW = '~';
/** A failure is the letter of its reason's position. */
const FIRST_LETTER = 'a'.charCodeAt(0);

function markOf({ reason, slow }: Attempt): string {
  if (reason) return String.fromCharCode(FIRST_LETTER + REASONS.indexOf(reason));
  return slow ? SLOW : PASSED;
}

function attemptOf(mark: string | undefined, at: number): Attempt {
  if (mark === PASSED) return { at };
  if (mark === SLOW) return { at, slow: true };
  return { at, reason: REASONS[(mark?.charCodeAt(0) ?? 0) - FIRST_LETTER] ?? 'other' };
}

export const checkSchema: Reader<ObservedCheck> = v.pipe(
  strictList(v.unknown(), 2 * BY_POSITION.length),
  v.transform((fields): unknown => ({
    ...(fields[BY_POSITION.length] as object),
    ...Object.fromEntries(BY_POSITION.map((field, index) => [field, fields[index]])),
  })),
  observedCheckSchema as Reader<ObservedCheck>,
);

export function writeCheck(check: ObservedCheck): unknown[] {
  const { node, role, toPod, params, budget, temporary, neverPassed, mayBeClosed, awaitsPolicies } = check;
  const flags = {
    temporary: temporary || undefined,
    neverPassed: neverPassed || undefined,
    mayBeClosed,
    awaitsPolicies,
  };
  return [...BY_POSITION.map((field) => check[field]), { node, role, toPod, params, budget, ...flags }];
}

/** One character for each probe, the time from each to the next (and from the last to now), the failure and the slowness. */
export const probesSchema = v.pipe(
  v.tuple([
    v.pipe(v.string(), v.regex(/^[.~a-z]*$/, 'only dots, tildes and letters are expected')),
    strictList(time, MOST_ATTEMPTS),
    v.nullish(observedFailureSchema),
    v.optional(slownessSchema),
  ]),
  v.check(([results, gaps]) => results.length === gaps.length, 'it must have one time for each result'),
);
export type WrittenProbes = v.InferOutput<typeof probesSchema>;

export function writeProbes({ attempts, failure, slowness }: Observation, now: number): unknown[] {
  const latest = attempts.slice(-MOST_ATTEMPTS);
  const results = latest.map(markOf).join('');
  const gaps = latest.map(({ at }, index) => Math.round(latest[index + 1]?.at ?? now) - Math.round(at));
  const typical = failure && { reason: failure.reason, message: failure.message, details: failure.details };
  if (slowness) return [results, gaps, typical ?? null, slowness];
  return typical ? [results, gaps, typical] : [results, gaps];
}

/** `now` is when they were written, on the reader's clock. */
export function toObservation(
  check: ObservedCheck,
  [results, gaps, failure, slowness]: WrittenProbes,
  now: number,
): Observation {
  let next = now - gaps.reduce((sum, gap) => sum + gap, 0);
  const attempts = gaps.map((gap, index) => {
    const at = next;
    next += gap;
    return attemptOf(results[index], at);
  });
  return { ...check, attempts, failure: failure ?? undefined, slowness };
}
