// Reads from the API server's cache, shared among questions and kept within the budgets.
import type { Inventory } from '../../model/inventory.ts';
import type { ApiClient, Query } from '../api/client.ts';
import { statusOf } from '../api/errors.ts';
import { cached, getIfThere, list, search, type ObjectReader } from '../api/lists.ts';
import { jittered, stretchFor } from '../context.ts';
import { RequestBudget, type ReadCost } from './budget.ts';
import { ExpiringCache } from './cache.ts';

const KEEP_MS = 60_000;
/** For what seldom changes, and for a refusal. */
const REMEMBER_MS = 300_000;
/** This much of what is kept of an answer, in characters of JSON, counts as one more read. */
const SIZE_OF_A_READ = 20_000;
const PAGE_SIZE = 250;
const REST_SECONDS_PER_PAGE = 3;

/** What lasts from one question to the next. */
export class SharedReads {
  readonly client: Pick<ApiClient, 'get'>;
  readonly cache = new ExpiringCache();
  readonly budgets: Record<ReadCost, RequestBudget>;

  constructor(client: Pick<ApiClient, 'get'>, nodes: () => number) {
    this.client = client;
    const budget = (cost: ReadCost): RequestBudget => new RequestBudget(cost, nodes);
    this.budgets = {
      plain: budget('plain'),
      serviceScan: budget('serviceScan'),
      podScan: budget('podScan'),
      serviceSearch: budget('serviceSearch'),
    };
  }
}

interface ReadOptions {
  /** What a refusal holds for, as `list pods`. */
  right: string;
  cost?: ReadCost;
  /** It decides no verdict, so an answer from before `notBefore` will do. */
  mayBeOld?: boolean;
}

interface SharedRead<T> {
  at: number;
  answer: Promise<T | undefined>;
}

/**
 * The reads of one question. One gives undefined if the server refuses it, or if it is a scan that must wait. Any other
 * failure throws, and leaves the question unanswered.
 */
export class FlowReads {
  readonly inventory: Inventory;
  /** Of the oldest read that decides a verdict. */
  readAt = Date.now();
  /** Whether it has drawn on the budget. */
  hasBegun = false;
  readonly #shared: SharedReads;
  readonly #notBefore: number;
  readonly #signal: AbortSignal;

  constructor(shared: SharedReads, inventory: Inventory, notBefore: number, signal: AbortSignal) {
    this.#shared = shared;
    this.inventory = inventory;
    this.#notBefore = notBefore;
    this.#signal = signal;
  }

  /** Null if there is no such object. */
  get<T>(query: Query, read: ObjectReader<T>, options: ReadOptions): Promise<T | null | undefined> {
    const fetch = async (): Promise<T | null> =>
      (await getIfThere(this.#shared.client, cached(query), read, this.#signal)) ?? null;
    return this.#share(JSON.stringify(query), options, fetch);
  }

  list<T>(query: Query, read: ObjectReader<T>, options: ReadOptions): Promise<T[] | undefined> {
    const fetch = async (): Promise<T[]> => (await list(this.#shared.client, cached(query), read, this.#signal)).items;
    return this.#share(JSON.stringify(query), options, fetch);
  }

  /** Goes through a whole list in pages. `name` stands for what `keep` accepts. */
  search<T>(
    name: string,
    query: Query,
    read: ObjectReader<T>,
    options: ReadOptions & { cost: ReadCost; keep: (item: T) => boolean },
  ): Promise<T[] | undefined> {
    const { client, budgets } = this.#shared;
    const get: ApiClient['get'] = (page, signal) => {
      budgets[options.cost].rest(REST_SECONDS_PER_PAGE);
      return client.get(page, signal);
    };
    const paging = { pageSize: PAGE_SIZE, keep: options.keep };
    return this.#share(name, options, () => search({ get }, query, read, this.#signal, paging));
  }

  recall<T>(key: string): T | undefined {
    return this.#shared.cache.get<T>(key);
  }

  remember(key: string, value: unknown): void {
    this.#shared.cache.set(key, value, this.#rememberMs());
  }

  #rememberMs(): number {
    return jittered(REMEMBER_MS * stretchFor(this.inventory.nodeCount));
  }

  async #share<T>(key: string, options: ReadOptions, fetch: () => Promise<T>): Promise<T | undefined> {
    if (this.recall(`refused ${options.right}`)) return undefined;
    let read = this.recall<SharedRead<T>>(key);
    if (!read || (read.at < this.#notBefore && !options.mayBeOld)) {
      if (!this.#pay(options.cost ?? 'plain')) return undefined;
      read = this.#begin(key, options, fetch);
    }
    if (!options.mayBeOld) this.readAt = Math.min(this.readAt, read.at);
    return read.answer;
  }

  #pay(cost: ReadCost): boolean {
    const { budgets } = this.#shared;
    this.#signal.throwIfAborted();
    // A question that has begun is finished on credit, since half of its reads are of no use.
    if (!this.hasBegun && budgets.plain.left < 1) throw new Error('the budget for reads is spent');
    this.hasBegun = true;
    if (cost !== 'plain' && !budgets[cost].take()) return false;
    budgets.plain.spend(1);
    return true;
  }

  #begin<T>(key: string, { right, mayBeOld }: ReadOptions, fetch: () => Promise<T>): SharedRead<T> {
    const { cache, budgets } = this.#shared;
    const answer = fetch().then(
      (value) => {
        const { length } = JSON.stringify(value);
        budgets.plain.spend(length / SIZE_OF_A_READ);
        cache.set(key, read, mayBeOld ? this.#rememberMs() : KEEP_MS, length);
        return value;
      },
      (error: unknown) => {
        // Long enough for the other questions of this call to share the failure.
        cache.set(key, read, 1000);
        // 400 is an old server's answer to a field selector that it lacks.
        if (statusOf(error) !== 403 && statusOf(error) !== 400) throw error;
        this.remember(`refused ${right}`, true);
        return undefined;
      },
    );
    const read: SharedRead<T> = { at: Date.now(), answer };
    cache.set(key, read, KEEP_MS);
    return read;
  }
}
