// One character for each probe, in snapshots and recordings.
import type { Attempt } from '../model/observation.ts';
import { REASONS } from '../model/terms.ts';

const PASSED = '.';
const SLOW = '~';
/** A failure is the letter of its reason's position. */
const FIRST_LETTER = 'a'.charCodeAt(0);

export function markOf({ reason, slow }: Attempt): string {
  if (reason) return String.fromCharCode(FIRST_LETTER + REASONS.indexOf(reason));
  return slow ? SLOW : PASSED;
}

export function attemptOf(mark: string | undefined, at: number): Attempt {
  if (mark === PASSED) return { at };
  if (mark === SLOW) return { at, slow: true };
  return { at, reason: REASONS[(mark?.charCodeAt(0) ?? 0) - FIRST_LETTER] ?? 'other' };
}
