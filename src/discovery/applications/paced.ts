import { pause, type Query } from '../api/client.ts';
import { statusOf } from '../api/errors.ts';
import type { Context } from '../context.ts';
import { serialQueue } from '../task.ts';
import type { Api } from './objects.ts';

/** So many reads may come at once after a rest, which is enough for any one application. */
const BURST = 20;
const AFTER_FAILURE_MS = 1000;

/** Reads one at a time, at a bounded rate. Those who wait for the same read share it; one under way may be too old. */
export function pacedApi(context: Context, perSecond: number): Api {
  const inTurn = serialQueue();
  const waiting = new Map<string, Promise<unknown>>();
  let nextAt = -Infinity;

  async function read(key: string, query: Query, signal: AbortSignal): Promise<unknown> {
    const gapMs = (1000 / perSecond) * Math.sqrt(context.stretch());
    nextAt = Math.max(nextAt, performance.now() - BURST * gapMs) + gapMs;
    if (nextAt > performance.now() && !signal.aborted) await pause(nextAt - performance.now(), signal);
    waiting.delete(key);
    signal.throwIfAborted();
    try {
      return await context.client.get(query, signal);
    } catch (error) {
      if ((statusOf(error) ?? 500) >= 500) nextAt = performance.now() + AFTER_FAILURE_MS;
      throw error;
    }
  }

  return {
    get(query, signal) {
      const key = JSON.stringify(query);
      const shared = waiting.get(key) ?? inTurn(() => read(key, query, signal));
      waiting.set(key, shared);
      return shared;
    },
  };
}

/** Those who wait for a task's next result. */
export class Waiters {
  #all: { resolve(): void; reject(error: unknown): void }[] = [];

  get isEmpty(): boolean {
    return this.#all.length === 0;
  }

  wait(): Promise<void> {
    return new Promise((resolve, reject) => this.#all.push({ resolve, reject }));
  }

  wake(): void {
    for (const one of this.#all.splice(0)) one.resolve();
  }

  fail(error: unknown): void {
    for (const one of this.#all.splice(0)) one.reject(error);
  }
}
