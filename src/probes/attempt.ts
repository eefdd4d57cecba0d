import type { Failure, Outcome, Success } from '../model/check.ts';
import { type Deadline, stalledSince, unwatch, watch } from './deadlines.ts';
import { failureOf } from './failure.ts';

/** One exchange in flight. The first result stands, and ends it; later ones are ignored. */
export class Attempt implements Deadline {
  dueAt = Infinity;
  ended = false;
  private readonly startedAt = performance.now();
  private readonly resolve: (outcome: Outcome) => void;
  private onExpiry: (() => void) | undefined;
  private release: (() => void) | undefined;

  constructor(resolve: (outcome: Outcome) => void) {
    this.resolve = resolve;
    // A stall that is only now ending is no part of this attempt.
    stalledSince(this.startedAt, this.startedAt);
  }

  /** Replaces the deadline. `onExpiry` must end the attempt or set another. */
  after(ms: number, onExpiry: () => void): void {
    if (this.ended) return;
    const now = performance.now();
    this.dueAt = now + ms;
    this.onExpiry = onExpiry;
    watch(this, now);
  }

  /** Names what frees the attempt's socket, or whatever else it holds. */
  holds(release: () => void): void {
    this.release = release;
  }

  expire(): void {
    this.guard(() => this.onExpiry?.());
  }

  /** For code that runs from an event, where an exception would end the process. */
  guard(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.error(error);
    }
  }

  succeed(extras?: Pick<Success, 'echo' | 'certificateExpiry'>): void {
    if (this.ended) return;
    const now = performance.now();
    const success: Success = { ok: true, durationMs: now - this.startedAt, ...extras };
    if (stalledSince(this.startedAt, now)) success.untimed = true;
    this.end(success);
  }

  fail(failure: Failure): void {
    if (this.ended) return;
    const stalled = stalledSince(this.startedAt, performance.now());
    this.end(stalled && failure.discard !== 'resources' ? { ...failure, discard: 'stall' } : failure);
  }

  readonly error = (error: unknown): void => {
    if (!this.ended) this.fail(failureOf(error));
  };

  private end(outcome: Outcome): void {
    this.ended = true;
    unwatch(this);
    this.resolve(outcome);
    this.release?.();
  }
}

/** Never rejects. `start` must set a deadline. */
export function attempt(start: (attempt: Attempt) => void): Promise<Outcome> {
  return new Promise((resolve) => {
    const current = new Attempt(resolve);
    current.guard(() => start(current));
  });
}
