import { statusOf } from './api/errors.ts';
import type { Context } from './context.ts';
import type { ProblemSource } from './problems.ts';

const FIRST_BACKOFF_MS = 250;
const MOST_BACKOFF_MS = 8000;

export interface TaskSpec extends ProblemSource {
  /** Resolves to the wait before the next run, or to nothing if only `soon()` is to bring one. */
  run(signal: AbortSignal): Promise<number | void>;
  /** The least time from the start of one run to one that `soon()` brings. */
  gapMs?: number;
}

/** A read that is repeated: when it asks to be, on demand, and after a failure with backoff. Runs never overlap. */
export class Task {
  /** Resolves when the first run has ended, well or badly. */
  readonly firstAttempt: Promise<void>;
  readonly #context: Context;
  readonly #job: TaskSpec;
  #attempted = (): void => {};
  #running: AbortController | undefined;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;
  #startedAt = -Infinity;
  #failures = 0;
  #workingSince = Infinity;
  #everWorked = false;
  #stopped = false;

  constructor(context: Context, job: TaskSpec) {
    this.#context = context;
    this.#job = job;
    this.firstAttempt = new Promise((resolve) => (this.#attempted = resolve));
    this.#runBy(performance.now());
  }

  /** Brings the next run forward, to a random time within `spreadMs`. It never cuts a backoff short. */
  soon(spreadMs = 0): void {
    if (this.#failures > 0 && !this.#running) return;
    this.#runBy(Math.max(performance.now(), this.#startedAt + (this.#job.gapMs ?? 0)) + Math.random() * spreadMs);
  }

  /** For a run that lasts, as a watch does: it works. */
  working(): void {
    this.#everWorked = true;
    this.#workingSince = Math.min(this.#workingSince, performance.now());
    this.#context.problems.solved(this.#job);
    this.#attempted();
  }

  /** Ends the run that is under way, which is no failure, and starts another. */
  restart(): void {
    if (!this.#running) return;
    this.#running.abort();
    this.#runBy(performance.now());
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#running?.abort();
    this.#context.problems.forget(this.#job);
    this.#attempted();
  }

  #runBy(time: number): void {
    this.#dueAt = Math.min(this.#dueAt, time);
    if (this.#stopped || this.#running || this.#dueAt === Infinity) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#run(), Math.max(0, this.#dueAt - performance.now()));
  }

  async #run(): Promise<void> {
    const { signal } = (this.#running = new AbortController());
    this.#dueAt = Infinity;
    this.#startedAt = performance.now();
    let wait = Infinity;
    try {
      wait = (await this.#job.run(signal)) ?? Infinity;
      this.#failures = 0;
      this.working();
    } catch (error) {
      if (!signal.aborted) wait = this.#failed(error);
    }
    this.#running = undefined;
    this.#runBy(performance.now() + wait);
    if (!signal.aborted) this.#context.changed();
  }

  /** Returns the backoff. */
  #failed(error: unknown): number {
    // A watch that broke after a good while begins a new streak.
    if (performance.now() - this.#workingSince > MOST_BACKOFF_MS) this.#failures = 0;
    this.#workingSince = Infinity;
    this.#failures++;
    this.#dueAt = Infinity;
    // One dropped connection is no news, if the next try works.
    if (this.#failures > 1 || !this.#everWorked || statusOf(error) === 403)
      this.#context.problems.failed(this.#job, error);
    this.#attempted();
    return (
      Math.min(FIRST_BACKOFF_MS * 2 ** this.#failures, MOST_BACKOFF_MS) *
      this.#context.stretch() *
      (1 - Math.random() / 2)
    );
  }
}

/** Runs what it is given one after another, so that many small reads share one connection. */
export function serialQueue(): <T>(read: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (read) => {
    const result = last.then(read);
    last = result.then(
      () => {},
      () => {},
    );
    return result;
  };
}
