import * as v from 'valibot';
import type { Query } from './api/client.ts';
import { MalformedError, StatusError, statusOf } from './api/errors.ts';
import { cached, list, type Reader, reader } from './api/lists.ts';
import type { WatchEvent } from './api/watch-stream.ts';
import { type Context, jittered } from './context.ts';
import type { Subject } from './problems.ts';
import { Task } from './task.ts';

/** Also the longest that a watch can be silent unnoticed, where a proxy keeps its connection alive. */
const WATCH_SECONDS = 120;
/** A server that ends each watch at once must not be asked in a tight loop. */
const SHORTEST_WATCH_MS = 1000;

const readVersion = reader(
  'a watch event',
  v.object({ metadata: v.object({ resourceVersion: v.string() }) }),
  (o) => o.metadata.resourceVersion,
);
const readStatus = reader(
  'a watch error',
  v.object({ code: v.optional(v.number(), 500), reason: v.optional(v.string()) }),
  (o) => o,
);

export interface MirrorSpec<T> extends Subject {
  query: Query;
  read: Reader<T>;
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
  #version = '';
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
    this.#version = version;
    this.#behindSince = performance.now();
    this.#publish();
    const listedAt = performance.now();
    try {
      for (;;) await this.#watch(signal);
    } catch (error) {
      // History that has been compacted away is routine, unless the list has only just given that version.
      if (statusOf(error) !== 410 || performance.now() - listedAt < SHORTEST_WATCH_MS) throw error;
      this.#task.soon(1000 * (this.#context.stretch() - 1));
    } finally {
      this.#behindSince ??= performance.now();
    }
  }

  async #watch(signal: AbortSignal): Promise<void> {
    const { query } = this.#spec;
    const seconds = Math.round(jittered(WATCH_SECONDS * Math.min(this.#context.stretch(), 4)));
    const started = performance.now();
    await this.#context.client.watch(
      { ...query, params: { ...query.params, resourceVersion: this.#version } },
      seconds,
      signal,
      {
        open: () => {
          this.#behindSince = undefined;
          this.#task.working();
        },
        event: (event) => this.#apply(event),
      },
    );
    if (performance.now() - started < SHORTEST_WATCH_MS) throw new MalformedError('the watch ended at once');
  }

  #apply({ type, object }: WatchEvent): void {
    if (type === 'ERROR') {
      const { code, reason } = readStatus(object);
      throw new StatusError(code, reason);
    }
    if (type === 'BOOKMARK') this.#version = readVersion(object);
    if (type !== 'ADDED' && type !== 'MODIFIED' && type !== 'DELETED') return;
    const item = this.#spec.read(object);
    this.#version = readVersion(object);
    if (type === 'DELETED') this.#byName.delete(item.name);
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
