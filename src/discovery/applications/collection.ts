import { isDeepStrictEqual } from 'node:util';
import type { Query } from '../api/client.ts';
import { MalformedError, statusOf } from '../api/errors.ts';
import { search } from '../api/lists.ts';
import { jittered, type Context } from '../context.ts';
import { fullName } from '../objects/fields.ts';
import type { ProblemSource } from '../problems.ts';
import { Task } from '../task.ts';
import { watchFrom } from '../watch.ts';
import { readMetadata } from './annotations.ts';

/** A page of very large objects is more than the client takes, and must not hide all the rest. */
const PAGE_SIZE = { first: 250, least: 10 };
const LOOK_FOR_CRD_MS = 20_000;

export interface CollectionSpec<T> extends ProblemSource {
  query: Query;
  /** The cluster may lack its CRD. */
  isOptional?: boolean;
  /** What to keep of an object, if anything. */
  keep(metadata: ReturnType<typeof readMetadata>, raw: unknown): T | undefined;
  /** What is kept of an object has changed. */
  changed(key: string, before: T | undefined, after: T | undefined): void;
  /** An object has changed, kept or not. After a list there is no key, as any may have. */
  touched?(key?: string): void;
}

/** A little of a large collection, kept current by a list in pages and then watches. A failure leaves it as it was. */
export class Collection<T> {
  /** By `namespace/name`. */
  readonly items = new Map<string, T>();
  readonly spec: CollectionSpec<T>;
  hasListed = false;
  /** It has listed, or been refused, so there is no point in waiting for it. */
  isSettled = false;
  readonly #context: Context;
  readonly #task: Task;
  #pageSize = PAGE_SIZE.first;

  constructor(context: Context, spec: CollectionSpec<T>) {
    this.#context = context;
    this.spec = spec;
    this.#task = new Task(context, { ...spec, run: (signal) => this.#follow(signal) });
  }

  stop(): void {
    this.#task.stop();
  }

  async #follow(signal: AbortSignal): Promise<number> {
    const { query, isOptional } = this.spec;
    let isListing = true;
    try {
      let version = '';
      const listed = await search(this.#context.client, query, (raw) => this.#read(raw), signal, {
        pageSize: this.#pageSize,
        keep: ([, item]) => item !== undefined,
        onVersion: (latest) => (version = latest),
      });
      isListing = false;
      this.#replace(new Map(listed));
      await watchFrom(this.#context, query, version, signal, {
        open: () => this.#task.working(),
        change: (raw, isDeleted) => {
          const [key, item] = this.#read(raw);
          this.#put(key, isDeleted ? undefined : item);
          this.spec.touched?.(key);
        },
      });
      return Math.random() * 1000 * this.#context.stretch();
    } catch (error) {
      if (isListing && error instanceof MalformedError) this.#pageSize = Math.max(this.#pageSize / 5, PAGE_SIZE.least);
      this.isSettled ||= statusOf(error) === 403;
      if (!isOptional || statusOf(error) !== 404) throw error;
      this.#replace(new Map());
      return jittered(LOOK_FOR_CRD_MS * this.#context.stretch());
    }
  }

  #read(raw: unknown): [string, T | undefined] {
    const metadata = readMetadata(raw);
    try {
      return [fullName(metadata), this.spec.keep(metadata, raw)];
    } catch (error) {
      // One odd object must not hide all the others.
      if (error instanceof MalformedError) return [fullName(metadata), undefined];
      throw error;
    }
  }

  #replace(listed: Map<string, T | undefined>): void {
    for (const key of new Set([...this.items.keys(), ...listed.keys()])) this.#put(key, listed.get(key));
    this.hasListed = this.isSettled = true;
    this.spec.touched?.();
    this.#context.changed();
  }

  #put(key: string, item: T | undefined): void {
    const before = this.items.get(key);
    if (isDeepStrictEqual(before, item)) return;
    if (item === undefined) this.items.delete(key);
    else this.items.set(key, item);
    this.spec.changed(key, before, item);
  }
}
