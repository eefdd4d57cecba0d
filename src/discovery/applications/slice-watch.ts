// The EndpointSlices of the followed Services. One watch serves as many as its selector has room for.
import { isDeepStrictEqual } from 'node:util';
import { distinct, groupsOf } from '../../util/groups.ts';
import { compareText } from '../../util/text.ts';
import { statusOf } from '../api/errors.ts';
import { cached, list } from '../api/lists.ts';
import type { Context } from '../context.ts';
import { fullName } from '../objects/fields.ts';
import { SERVICE_LABEL } from '../objects/slice.ts';
import { Task } from '../task.ts';
import { watchFrom } from '../watch.ts';
import { readClaimedSlice, type ClaimedSlice, type Endpoints, type Named } from './objects.ts';
import { Waiters } from './paced.ts';

/** Proxies in front of an API server refuse a request line of 8 KB. */
const MOST_SELECTOR_LENGTH = 6000;
const RESTART_AFTER_MS = 500;

const serviceOf = ({ namespace, service }: ClaimedSlice): string => fullName({ namespace, name: service });

const readyIn = (slices: ClaimedSlice[]): string =>
  distinct(slices.flatMap(({ endpoints }) => endpoints.filter(({ ready }) => ready).map(({ address }) => address)))
    .sort()
    .join();

class Chunk {
  /** By `namespace/name`. `known` comes with the first list after it was added. */
  readonly services = new Map<string, { name: string; known?: Endpoints }>();
  /** Of its selector, at most. A comma takes three characters in a URL. */
  length = 0;
  readonly #context: Context;
  readonly #changed: (service: string) => void;
  readonly #task: Task;
  readonly #waiters = new Waiters();
  #restart: NodeJS.Timeout | undefined;
  #hasStarted = false;

  constructor(context: Context, changed: (service: string) => void) {
    this.#context = context;
    this.#changed = changed;
    this.#task = new Task(context, {
      what: "the applications' EndpointSlices",
      needs: 'list and watch on endpointslices.discovery.k8s.io in all namespaces',
      run: (signal) => this.#follow(signal),
    });
  }

  add(service: Named): void {
    this.services.set(fullName(service), { name: service.name });
    this.length += service.name.length + 3;
    if (!this.#hasStarted) return;
    this.#restart ??= setTimeout(() => {
      this.#restart = undefined;
      if ([...this.services.values()].some(({ known }) => !known)) this.#task.restart();
    }, RESTART_AFTER_MS * this.#context.stretch());
  }

  /** The selector keeps the name until the next list. */
  remove(key: string): void {
    this.length -= (this.services.get(key)?.name.length ?? 0) + 3;
    this.services.delete(key);
  }

  async endpoints(key: string): Promise<Endpoints> {
    for (;;) {
      const service = this.services.get(key);
      if (!service) throw new Error('it is no longer followed');
      if (service.known) return service.known;
      await this.#waiters.wait();
    }
  }

  stop(): void {
    clearTimeout(this.#restart);
    this.#task.stop();
    this.services.clear();
    this.#waiters.wake();
  }

  async #follow(signal: AbortSignal): Promise<number> {
    this.#hasStarted = true;
    const asked = new Map(this.services);
    const names = distinct([...asked.values()].map(({ name }) => name));
    const query = {
      path: '/apis/discovery.k8s.io/v1/endpointslices',
      params: { labelSelector: `${SERVICE_LABEL} in (${names.join()})` },
    };
    try {
      // Without its cache, the API server would read every slice of the cluster from etcd.
      const { items, version } = await list(this.#context.client, cached(query), readClaimedSlice, signal);
      const listed = groupsOf(items, serviceOf);
      // One that was removed and added meanwhile has missed nothing.
      for (const key of asked.keys()) this.#set(key, listed.get(key) ?? []);
      this.#waiters.wake();
      await watchFrom(this.#context, query, version, signal, {
        open: () => this.#task.working(),
        change: (raw, isDeleted) => this.#apply(readClaimedSlice(raw), isDeleted),
      });
      return 0;
    } catch (error) {
      // An outage ends, so what is known stays. Without the right it would only grow more wrong.
      if (statusOf(error) === 403) for (const key of this.services.keys()) this.#forget(key);
      if (!signal.aborted) this.#waiters.fail(error);
      throw error;
    }
  }

  #apply(slice: ClaimedSlice, isDeleted: boolean): void {
    // A slice's label can change, which moves it to another Service.
    for (const [key, { known }] of this.services) {
      if (!known || !key.startsWith(`${slice.namespace}/`)) continue;
      const others = known.slices.filter(({ name }) => name !== slice.name);
      const isItsOwn = key === serviceOf(slice) && !isDeleted;
      if (isItsOwn || others.length < known.slices.length) this.#set(key, isItsOwn ? [...others, slice] : others);
    }
  }

  #set(key: string, slices: ClaimedSlice[]): void {
    const service = this.services.get(key);
    const before = service?.known;
    slices.sort((a, b) => compareText(a.name, b.name));
    if (!service || isDeepStrictEqual(before?.slices, slices)) return;
    const isNews = before && readyIn(before.slices) !== readyIn(slices);
    service.known = { slices, changedAt: isNews ? Date.now() : before?.changedAt };
    if (before) this.#changed(key);
  }

  #forget(key: string): void {
    const service = this.services.get(key);
    if (!service?.known) return;
    service.known = undefined;
    this.#changed(key);
  }
}

export class SliceWatch {
  readonly #context: Context;
  readonly #changed: (service: string) => void;
  #chunks: Chunk[] = [];

  constructor(context: Context, changed: (service: string) => void) {
    this.#context = context;
    this.#changed = changed;
  }

  /** Starts to follow it. Many calls in a row cost one list. */
  add(service: Named): Pick<Chunk, 'endpoints'> {
    const holder = this.#holderOf(fullName(service));
    if (holder) return holder;
    const chunk =
      this.#chunks.find(({ length }) => length < MOST_SELECTOR_LENGTH) ?? new Chunk(this.#context, this.#changed);
    if (!this.#chunks.includes(chunk)) this.#chunks.push(chunk);
    chunk.add(service);
    return chunk;
  }

  endpoints(service: Named): Promise<Endpoints> {
    return this.add(service).endpoints(fullName(service));
  }

  changedAt(service: Named): number | undefined {
    return this.#holderOf(fullName(service))?.services.get(fullName(service))?.known?.changedAt;
  }

  keepOnly(isNeeded: (service: string) => boolean): void {
    for (const chunk of this.#chunks) {
      for (const key of chunk.services.keys()) if (!isNeeded(key)) chunk.remove(key);
      if (chunk.services.size === 0) chunk.stop();
    }
    this.#chunks = this.#chunks.filter(({ services }) => services.size > 0);
  }

  #holderOf(key: string): Chunk | undefined {
    return this.#chunks.find(({ services }) => services.has(key));
  }
}
