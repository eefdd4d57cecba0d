import type { Query } from './api/client.ts';
import { cached, list, type ObjectReader } from './api/lists.ts';
import type { Context } from './context.ts';
import type { ProblemSource } from './problems.ts';
import { Task } from './task.ts';
import { watchFrom } from './watch.ts';

export interface MirrorSpec<T> extends ProblemSource {
  query: Query;
  read: ObjectReader<T>;
  /** Set if the collection is never rightly empty: what to tell the operator, while the last items are kept. */
  whenEmpty?: string;
  /** For a collection that is of no use empty: an item that says nothing counts as absent. */
  counts?: (item: T) => boolean;
  /** The query picks a few items out of thousands, all of which etcd might have to read: only a cache may answer it. */
  onlyCached?: boolean;
}

/** A copy of a small collection, kept current by a list and then watches. A failure leaves the copy as it was. */
export class Mirror<T extends { name: string }> {
  /** In name order; undefined until the first list. The same array until there is news. */
  items: T[] | undefined;
  readonly firstAttempt: Promise<void>;
  readonly #context: Context;
  readonly #spec: MirrorSpec<T>;
  readonly #task: Task;
  #byName = new Map<string, T>();
  /** When the copy was last known to be current; undefined while a watch keeps it so. */
  #behindSince: number | undefined = performance.now();
  #emptySince: number | undefined;

  constructor(context: Context, spec: MirrorSpec<T>) {
    this.#context = context;
    this.#spec = spec;
    this.#task = new Task(context, { what: spec.what, needs: spec.needs, run: (signal) => this.#follow(signal) });
    this.firstAttempt = this.#task.firstAttempt;
  }

  ageMs(): number {
    const now = performance.now();
    return now - Math.min(this.#behindSince ?? now, this.#emptySince ?? now);
  }

  /** Lists again, and watches on the server that could answer. */
  resync(): void {
    this.#task.restart();
  }

  stop(): void {
    this.#task.stop();
    this.#context.problems.forget(this.#spec);
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const { query, read, onlyCached } = this.#spec;
    // As a rule only the first list comes from a cache. A later one should not go back in time, and should fail on a
    // server that has lost etcd, whose watches would stay open and say nothing.
    const { items, version } = await list(
      this.#context.client,
      this.items && !onlyCached ? query : cached(query),
      read,
      signal,
    );
    this.#byName = new Map(items.map((item) => [item.name, item]));
    this.#behindSince = performance.now();
    this.#publish();
    try {
      await watchFrom(this.#context, query, version, signal, {
        open: () => {
          this.#behindSince = undefined;
          this.#task.working();
        },
        change: (object, isDeleted) => this.#apply(read(object), isDeleted),
      });
      this.#task.soon(1000 * (this.#context.stretch() - 1));
    } finally {
      this.#behindSince ??= performance.now();
    }
  }

  #apply(item: T, isDeleted: boolean): void {
    if (isDeleted) this.#byName.delete(item.name);
    else this.#byName.set(item.name, item);
    this.#publish();
  }

  #publish(): void {
    const { whenEmpty, counts = () => true } = this.#spec;
    const items = [...this.#byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    if (whenEmpty !== undefined && !items.some(counts) && this.items?.some(counts)) {
      this.#emptySince ??= performance.now();
      this.#context.problems.set(this.#spec, {
        kind: `empty: ${this.#spec.what}`,
        text: `the API lists none, so the last known are kept. ${whenEmpty}`,
      });
      return;
    }
    this.#emptySince = undefined;
    this.#context.problems.solved(this.#spec);
    this.items = items;
    this.#context.changed();
  }
}
