// Keeps the ways of some applications current. Each is built again when an object that it was made from changes.
import { isDeepStrictEqual } from 'node:util';
import { applicationSubject, type Application, type Complaint, type Ways } from '../../model/application.ts';
import { statusOf } from '../api/errors.ts';
import { jittered, type Context } from '../context.ts';
import { fullName } from '../objects/fields.ts';
import type { Catalog } from './catalog.ts';
import { Controllers } from './controllers.ts';
import { guardOf } from './guard.ts';
import { objectsFrom, type Api, type Named, type Objects } from './objects.ts';
import { Ownership, Unsettled } from './ownership.ts';
import { pacedApi } from './paced.ts';
import { SliceWatch } from './slice-watch.ts';
import { backendsOf, buildWays } from './ways.ts';

const READS_PER_SECOND = 40;
/** So few wait for the API at once, so that a rollout's reads are not behind those of hundreds of newcomers. */
const MOST_BUILDING = 4;
/** Gateways are few, and are read again in place of a watch. */
const GATEWAY_MS = 30_000;
const RETRY_MS = { unsettled: 2000, first: 1000, most: 30_000, forbidden: 60_000 };
const SWEEP_MS = 5000;

const FORBIDDEN: Ways = {
  ways: [],
  skipped: ['It is not checked, because the agents may not read its Service, EndpointSlices or Pods.'],
};

interface Entry {
  application: Application;
  ways?: Ways;
  refused: string[];
  /** What it was made from, as `service NAMESPACE/NAME`, `route SUBJECT`, `host HOST` and so on. */
  uses: Set<string>;
  /** When a verdict on its endpoints runs out, by `performance.now()`. */
  provenUntil: number;
  isBuilding: boolean;
  /** Something has changed since its build began. */
  isOutdated: boolean;
  failures: number;
  timer?: NodeJS.Timeout;
}

export class Follower {
  readonly slices: SliceWatch;
  readonly controllers: Controllers;
  readonly #context: Context;
  readonly #catalog: () => Catalog | undefined;
  readonly #signal: AbortSignal;
  readonly #api: Api;
  readonly #ownership: Ownership;
  readonly #entries = new Map<string, Entry>();
  readonly #queue = new Set<Entry>();
  readonly #reads = new Map<string, { value: Promise<unknown>; until: number }>();
  #building = 0;
  #sweep: NodeJS.Timeout | undefined;

  constructor(context: Context, catalog: () => Catalog | undefined, signal: AbortSignal) {
    this.#context = context;
    this.#catalog = catalog;
    this.#signal = signal;
    this.#api = pacedApi(context, READS_PER_SECOND);
    this.#ownership = new Ownership(context, this.#api, signal, true);
    this.slices = new SliceWatch(context, (service) => this.changed(`slices ${service}`));
    this.controllers = new Controllers(
      context,
      () => catalog()?.addresses() ?? [],
      () => this.refresh('controllers'),
    );
  }

  follow(applications: Application[]): void {
    const wanted = new Map(applications.map((one) => [one.subject, one]));
    for (const [subject, entry] of this.#entries) {
      const [now, before] = [wanted.get(subject), entry.application];
      if (now && isDeepStrictEqual({ ...now, labels: before.labels, severity: before.severity }, before)) continue;
      clearTimeout(entry.timer);
      this.#queue.delete(entry);
      this.#entries.delete(subject);
      this.#sweepSoon();
    }
    for (const [subject, application] of wanted) {
      if (this.#entries.has(subject)) continue;
      const route = this.#catalog()?.route(application);
      const services: Named[] = route ? backendsOf(route) : application.kind === 'Service' ? [application] : [];
      for (const service of services) this.slices.add(service);
      const uses = new Set(services.map((service) => `slices ${fullName(service)}`));
      const entry = {
        application,
        refused: [],
        uses,
        provenUntil: Infinity,
        isBuilding: false,
        isOutdated: false,
        failures: 0,
      };
      this.#entries.set(subject, entry);
      this.#enqueue(entry);
    }
  }

  waysOf({ subject }: Application): Ways | undefined {
    return this.#entries.get(subject)?.ways;
  }

  get isForbidden(): boolean {
    return [...this.#entries.values()].some(({ ways }) => ways === FORBIDDEN);
  }

  complaints(): Complaint[] {
    return [...this.#entries.values()].flatMap(
      ({ application: { kind, namespace, name, uid, isInSettings }, refused }) =>
        refused.length === 0 || isInSettings
          ? []
          : { object: { kind, namespace, name, uid }, about: 'target', message: refused.join(' ') },
    );
  }

  /** The ways that were made from it may now be unsafe, so they are withdrawn until they have been built again. */
  changed(key: string): void {
    this.#reads.delete(key);
    for (const entry of this.#entries.values()) {
      if (!entry.uses.has(key)) continue;
      const isUrgent = entry.ways !== undefined || !this.#queue.has(entry);
      entry.ways = undefined;
      entry.isOutdated = true;
      if (isUrgent) queueMicrotask(() => void this.#build(entry));
    }
  }

  /** All with this beginning may have changed unseen. The ways stay meanwhile. */
  refresh(prefix: string): void {
    for (const key of this.#reads.keys()) if (key.startsWith(prefix)) this.#reads.delete(key);
    for (const entry of this.#entries.values())
      if ([...entry.uses].some((key) => key.startsWith(prefix))) this.#enqueue(entry);
  }

  stop(): void {
    this.follow([]);
    this.#dropUnused();
    this.controllers.stop();
  }

  #enqueue(entry: Entry): void {
    this.#queue.add(entry);
    queueMicrotask(() => this.#buildNext());
  }

  #buildNext(): void {
    for (const entry of this.#queue) {
      if (this.#building >= MOST_BUILDING) return;
      if (!entry.isBuilding) void this.#build(entry);
    }
  }

  #isFollowed(entry: Entry): boolean {
    return this.#entries.get(entry.application.subject) === entry;
  }

  async #build(entry: Entry): Promise<void> {
    if (entry.isBuilding || !this.#isFollowed(entry)) return;
    clearTimeout(entry.timer);
    this.#queue.delete(entry);
    entry.isBuilding = true;
    this.#building++;
    let until: number;
    do {
      entry.isOutdated = false;
      until = await this.#attempt(entry);
    } while (entry.isOutdated && this.#isFollowed(entry));
    entry.isBuilding = false;
    this.#building--;
    if (until < Infinity && this.#isFollowed(entry)) {
      const again = (): void => (entry.ways ? void this.#build(entry) : this.#enqueue(entry));
      entry.timer = setTimeout(again, Math.max(until - performance.now(), 0) + 1);
    }
    this.#sweepSoon();
    this.#buildNext();
  }

  /** Resolves to when it must be built again even if nothing changes. */
  async #attempt(entry: Entry): Promise<number> {
    const { application } = entry;
    const uses = new Set<string>();
    let [until, provenUntil] = [Infinity, Infinity];
    const use = (key: string, validUntil = Infinity): void => {
      uses.add(key);
      entry.uses.add(key);
      until = Math.min(until, validUntil);
    };
    const routesFor: Catalog['routesFor'] = (host) => {
      use(`host ${host}`);
      return this.#catalog()?.routesFor(host) ?? [];
    };
    const guard = application.isInSettings
      ? undefined
      : guardOf(this.#context, this.#ownership, routesFor, (time) => (provenUntil = Math.min(provenUntil, time)));
    try {
      const { refused, ...built } = await buildWays(application, this.#objects(use), {
        guard,
        node: this.#context.node,
      });
      const ways = isDeepStrictEqual(built, entry.ways) ? entry.ways : built;
      if (!entry.isOutdated) Object.assign(entry, { ways, refused, uses, provenUntil, failures: 0 });
      return Math.min(until, provenUntil);
    } catch (error) {
      const isForbidden = statusOf(error) === 403;
      if (isForbidden) entry.ways = FORBIDDEN;
      // The ways outlast an outage, unless a hand-written endpoint may have become another's meanwhile.
      else if (error instanceof Unsettled || entry.provenUntil < Infinity) entry.ways = undefined;
      if (error instanceof Unsettled) return performance.now() + RETRY_MS.unsettled;
      const backoffMs = Math.min(RETRY_MS.first * 2 ** entry.failures++, RETRY_MS.most);
      return performance.now() + jittered((isForbidden ? RETRY_MS.forbidden : backoffMs) * this.#context.stretch());
    }
  }

  #objects(use: (key: string, validUntil?: number) => void): Objects {
    const read = <T>(key: string, lastsMs: number, from: (fresh: Objects) => Promise<T>): Promise<T> => {
      let known = this.#reads.get(key);
      if (!known || known.until <= performance.now()) {
        const next = { value: from(objectsFrom(this.#api, this.#signal)), until: performance.now() + lastsMs };
        next.value.catch(() => (next.until = 0));
        this.#reads.set(key, (known = next));
      }
      use(key, known.until);
      return known.value as Promise<T>;
    };
    const service: Objects['service'] = (name) =>
      read(`service ${fullName(name)}`, Infinity, (fresh) => fresh.service(name));
    return {
      service,
      gateway: (name) =>
        read(`gateway ${fullName(name)}`, GATEWAY_MS * this.#context.stretch(), (fresh) => fresh.gateway(name)),
      endpoints: (name) => {
        use(`slices ${fullName(name)}`);
        return this.slices.endpoints(name);
      },
      route: (one) => {
        use(`route ${applicationSubject(one)}`);
        return Promise.resolve(this.#catalog()?.route(one));
      },
      servicesAt: (addresses) => {
        use('controllers');
        return this.controllers.servicesAt(addresses, service);
      },
    };
  }

  #sweepSoon(): void {
    if (!this.#signal.aborted) this.#sweep ??= setTimeout(() => this.#dropUnused(), SWEEP_MS);
  }

  #dropUnused(): void {
    clearTimeout(this.#sweep);
    this.#sweep = undefined;
    const used = new Set([...this.#entries.values()].flatMap(({ uses }) => [...uses]));
    for (const key of this.#reads.keys()) if (!used.has(key)) this.#reads.delete(key);
    this.slices.keepOnly((service) => used.has(`slices ${service}`));
    this.#ownership.keepOnly((service) => used.has(`slices ${service}`));
  }
}
