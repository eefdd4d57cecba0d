import type { Failure } from '../../model/check.ts';
import { failure } from '../../net/failure.ts';

export const SEARCH_MS = 2000;
/** A round lasts two round trips, within these bounds. Answers that come later still count. */
export const ROUND_MS = { least: 60, most: 330 };

export const roundFor = (roundTripMs: number): number =>
  Math.max(ROUND_MS.least, Math.min(ROUND_MS.most, 2 * roundTripMs));

/** The packet that sets off a working path-MTU discovery is lost, once. */
export const repeatPassed = (full: number): Failure => ({
  ...failure('timeout', `a packet of ${full} bytes was lost, but a repeat passed`),
  discard: 'path_mtu',
});

/** Sizes tried in one round between what passes and what does not. */
const SPREAD = 6;
/** Rounds that must each lose two full packets while smaller ones pass. At 15% loss each way, chance does that 3 times in a million. */
const ROUNDS_TO_CONVICT = 5;
/** Losses of the size just above the largest that passed, before that one is taken as exact. */
const LOSSES_TO_SETTLE = 6;
const MAX_ROUNDS = 12;
const MAX_SILENT_ROUNDS = 2;

/**
 * Chooses packet sizes, round by round, to find the largest that passes. An answer is proof, but a loss is only
 * a hint: the lowest size that was lost is tried again in every round, so that random loss cannot mislead for long.
 */
export class SizeSearch {
  /** 0 until something has passed. */
  largest = 0;
  private readonly smallest: number;
  private readonly full: number;
  private readonly guesses: number[];
  private readonly losses = new Map<number, number>();
  private round: number[] = [];
  private heard = false;
  private rounds = 0;
  private answeredRounds = 0;
  private silentRounds = 0;

  /** `guess` is a limit that was found before, and is tried first. */
  constructor(smallest: number, full: number, guess = 0) {
    this.guesses = guess > smallest && guess < full ? [guess, guess + 1] : [];
    this.smallest = smallest;
    this.full = full;
  }

  /** Whether full packets are lost for their size, and not by chance or with all the others. */
  get convicted(): boolean {
    return this.largest < this.full && this.answeredRounds >= ROUNDS_TO_CONVICT;
  }

  /** Undefined unless it has convicted the size. */
  get verdict(): Failure | undefined {
    const { full, largest } = this;
    const message = `packets of ${full} bytes are lost; the largest that passes is ${largest}`;
    return this.convicted ? failure('too_big', message, { largestPacket: largest }) : undefined;
  }

  passed(size: number): void {
    this.largest = Math.max(this.largest, size);
    this.heard = true;
  }

  /** Ends the current round, and gives the sizes of the next, smallest first; none when the search is over. */
  next(): number[] {
    // A round in which nothing at all came back says nothing about sizes.
    if (this.heard) {
      this.answeredRounds++;
      for (const size of this.round) this.losses.set(size, (this.losses.get(size) ?? 0) + 1);
    }
    this.silentRounds = this.heard || this.rounds === 0 ? 0 : this.silentRounds + 1;
    this.heard = false;
    const over = this.largest >= this.full || this.silentRounds >= MAX_SILENT_ROUNDS || this.rounds++ >= MAX_ROUNDS;
    this.round = over ? [] : this.plan();
    return this.round;
  }

  private plan(): number[] {
    const { largest, smallest, full } = this;
    if (largest === 0) return [smallest, smallest, smallest, ...this.guesses, full, full];
    const ceiling = Math.min(full, ...[...this.losses.keys()].filter((size) => size > largest));
    const gap = ceiling - largest;
    if (gap === 1 && this.convicted && (this.losses.get(ceiling) ?? 0) >= LOSSES_TO_SETTLE) return [];
    const steps = Math.min(SPREAD, gap - 1);
    const between = Array.from({ length: steps }, (_, i) => largest + Math.round((gap * (i + 1)) / (steps + 1)));
    return [smallest, smallest, ...between, ...Array<number>(gap === 1 ? 3 : 1).fill(ceiling), full, full];
  }
}
