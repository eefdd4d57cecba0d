// The applications that a pod agent may probe. Nothing here is in the inventory, so no news here rebuilds the plan.
import { isDeepStrictEqual } from 'node:util';
import type { Application, ApplicationSource, Complaint, Way, Ways } from '../../model/application.ts';
import { knowsApplications, type PoolLayout } from '../cluster-wide/pool.ts';
import type { Context } from '../context.ts';
import { Problems } from '../problems.ts';
import { Catalog, type CatalogNews } from './catalog.ts';
import { Follower } from './follower.ts';
import { Inspector } from './inspector.ts';

/** In a large cluster the clock decides whose turn it is. */
const REVIEW_MS = 30_000;
/** A burst of changes is sorted once. */
const GATHER_MS = 200;

export class Applications implements ApplicationSource {
  readonly #context: Context;
  readonly #stopped = new AbortController();
  readonly #follower: Follower;
  readonly #inspector: Inspector;
  readonly #review = setInterval(() => this.#takeTurn(), REVIEW_MS);
  #gathering: NodeJS.Timeout | undefined;
  #catalog: Catalog | undefined;
  #layout: PoolLayout | undefined;
  #inSettings: Application[] = [];
  #settingsSeen: unknown[] = [];
  #all: Application[] = [];
  #bySubject = new Map<string, Application>();
  #complaints: Complaint[] = [];
  #followed: Application[] = [];

  constructor(context: Context) {
    // The inventory is whole without these reads, so their problems are blind spots, and are kept apart.
    const problems = new Problems(() => {});
    this.#context = { ...context, problems, changed: () => {} };
    const { signal } = this.#stopped;
    this.#follower = new Follower(this.#context, () => this.#catalog, signal);
    this.#inspector = new Inspector(this.#context, () => this.#catalog, this.#follower, signal);
  }

  update(layout: PoolLayout, inSettings: Application[]): void {
    this.#layout = layout;
    const seen = [this.#isDisabled, inSettings];
    const isNews = !isDeepStrictEqual(seen, this.#settingsSeen);
    [this.#settingsSeen, this.#inSettings] = [seen, inSettings];
    this.#takeTurn();
    if (isNews) this.#publish();
  }

  all(): Application[] {
    return this.#all;
  }

  awaitsApi(): boolean {
    return !this.#layout || this.blindSpots().some(({ reason }) => reason === 'api_unreachable');
  }

  follow(applications: Application[]): void {
    const followed = this.#followed;
    const isSame = applications.length === followed.length && applications.every((one, at) => one === followed[at]);
    if (isSame || this.#stopped.signal.aborted) return;
    this.#followed = [...applications];
    this.#takeTurn();
    this.#followCurrent();
  }

  waysOf(application: Application): Ways | undefined {
    return this.#follower.waysOf(application);
  }

  async inspect({ subject }: Application, withReasons: boolean): Promise<Ways | undefined> {
    const application = this.#bySubject.get(subject);
    return application && this.#inspector.inspect(application, withReasons);
  }

  neighboursOf(application: Application, { balancers, controller }: Way): ReturnType<Catalog['neighboursOf']> {
    const addresses = [...balancers.map(({ address }) => address), ...(controller?.clusterIps ?? [])];
    return this.#catalog?.neighboursOf(application, addresses);
  }

  openIncidentsOf(application: Application): ReturnType<ApplicationSource['openIncidentsOf']> {
    return this.#inspector.openIncidentsOf(application);
  }

  complaints(): Complaint[] {
    return [...this.#complaints, ...this.#follower.complaints()];
  }

  blindSpots(): { reason: string; message: string }[] {
    const { problems } = this.#context;
    const unread = this.#catalog?.unread() ?? [];
    const forbidden = problems.lines((_, isForbidden) => isForbidden);
    if (this.#follower.isForbidden)
      forbidden.push(
        "Cannot verify the applications' endpoints: forbidden (403). Grant the service account get and list on pods, services and endpointslices in all namespaces (rbac.readWorkloads).",
      );
    const failing = problems.lines(({ what }, isForbidden) => !isForbidden && unread.includes(what));
    return [
      ...forbidden.map((message) => ({ reason: 'forbidden', message })),
      ...failing.map((message) => ({ reason: 'api_unreachable', message })),
    ];
  }

  stop(): void {
    this.#stopped.abort();
    clearInterval(this.#review);
    clearTimeout(this.#gathering);
    this.#catalog?.stop();
    this.#follower.stop();
  }

  get #isDisabled(): boolean {
    return this.#context.settings.disable.some(({ path, family }) => path === 'application' && !family);
  }

  /** Starts or ends the watches of the whole cluster. */
  #takeTurn(): void {
    if (!this.#layout) return;
    // A visitor that follows up a failure stays past its turn.
    const hasTurn = knowsApplications(this.#layout, Date.now()) || this.#followed.some((one) => !one.isInSettings);
    const readsAnnotations = !this.#isDisabled && this.#context.settings.annotations && hasTurn;
    const isNeeded = readsAnnotations || (!this.#isDisabled && this.#followed.some((one) => one.isInSettings));
    if (isNeeded ? this.#catalog?.readsAnnotations === readsAnnotations : !this.#catalog) return;
    this.#catalog?.stop();
    this.#follower.controllers.stop();
    const context = { ...this.#context, changed: () => this.#publishSoon() };
    this.#catalog = isNeeded ? new Catalog(context, this.#news(), readsAnnotations) : undefined;
    this.#publish();
  }

  #news(): CatalogNews {
    const follower = this.#follower;
    return {
      annotated: () => this.#publishSoon(),
      service(name) {
        if (name === undefined) follower.refresh('service ');
        else follower.changed(`service ${name}`);
        follower.controllers.serviceChanged();
      },
      route(subject, hosts) {
        follower.changed(`route ${subject}`);
        for (const host of new Set(hosts)) follower.changed(`host ${host}`);
      },
    };
  }

  #publishSoon(): void {
    this.#gathering ??= setTimeout(() => this.#publish(), GATHER_MS);
  }

  #publish(): void {
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    const { applications = [], complaints = [] } = this.#catalog?.admission() ?? {};
    this.#complaints = complaints;
    // One that has not changed stays the same object. A port's name and its number can give one subject twice.
    const all = (this.#isDisabled ? [] : [...this.#inSettings, ...applications]).map((one) => {
      const known = this.#bySubject.get(one.subject);
      return known && isDeepStrictEqual(known, one) ? known : one;
    });
    this.#bySubject = new Map(all.map((one) => [one.subject, one]));
    const next = [...this.#bySubject.values()];
    if (next.length === this.#all.length && next.every((one, at) => one === this.#all[at])) return;
    this.#all = next;
    this.#followCurrent();
  }

  #followCurrent(): void {
    this.#follower.follow(this.#followed.flatMap(({ subject }) => this.#bySubject.get(subject) ?? []));
  }
}
