// The annotated objects of the whole cluster, and the hosts and paths that all Ingresses and routes claim.
import { applicationSubject, type Application } from '../../model/application.ts';
import type { ObjectReader } from '../api/lists.ts';
import type { Context } from '../context.ts';
import { fullName } from '../objects/fields.ts';
import { admit, type Admission, type Applicant } from './admission.ts';
import { annotationsOf, type Annotated } from './annotations.ts';
import { Collection } from './collection.ts';
import { mayShareController } from './matching.ts';
import { GATEWAY_API, INGRESS_API, readHttpRoute, readIngress, type BackendRef, type RouteObject } from './routes.ts';

type KnownRoute = { route: RouteObject; annotated?: Annotated };

export interface CatalogNews {
  /** Of the annotations. */
  annotated(): void;
  /** With no name, any Service may have changed. */
  service(name?: string): void;
  /** With the hosts that it had or has. */
  route(subject: string, hosts: string[]): void;
}

const NO_BACKENDS: BackendRef[] = [];
const rights = (resource: string): string => `list and watch on ${resource} in all namespaces`;

export class Catalog {
  readonly readsAnnotations: boolean;
  readonly #context: Context;
  readonly #news: CatalogNews;
  readonly #services: Collection<Annotated>;
  readonly #namespaces: Collection<Annotated> | undefined;
  readonly #routes = new Map<string, Collection<KnownRoute>>();
  readonly #byHost = new Map<string, Set<RouteObject>>();

  /** Without `readsAnnotations` it only tells when a Service changes. */
  constructor(context: Context, news: CatalogNews, readsAnnotations: boolean) {
    this.#context = context;
    this.#news = news;
    this.readsAnnotations = readsAnnotations;
    this.#services = this.#watchMetadata('Service', 'services', (name) => news.service(name));
    if (!readsAnnotations) return;
    this.#namespaces = this.#watchMetadata('Namespace', 'namespaces');
    this.#watchRoutes('Ingress', INGRESS_API, 'ingresses', readIngress);
    this.#watchRoutes('HTTPRoute', GATEWAY_API, 'httproutes', readHttpRoute);
  }

  /** Undefined until the Namespaces are known: without their defaults, an alert would go to the wrong team. */
  admission(): Admission | undefined {
    if (!this.#namespaces?.isSettled) return undefined;
    const routes = this.#knownRoutes().flatMap(({ route, annotated }): Applicant[] =>
      annotated ? [{ ...annotated, route }] : [],
    );
    const candidates = [...this.#services.items.values(), ...routes];
    return admit(candidates, [...this.#namespaces.items.values()], this.#context.settings);
  }

  route(application: Pick<Application, 'kind' | 'namespace' | 'name'>): RouteObject | undefined {
    const known = this.#routes.get(application.kind)?.items.get(fullName(application));
    return known?.annotated && known.route;
  }

  /** Those with a rule for exactly this host, which may be a wildcard or empty. */
  routesFor(host: string): Iterable<RouteObject> {
    return this.#byHost.get(host) ?? [];
  }

  /** `addresses` are those of its way in, by which an Ingress is known to share that with a route. */
  neighboursOf(application: Application, addresses: string[]): RouteObject[] | undefined {
    const own = this.route(application);
    if (!own) return undefined;
    const isBeside = (other: RouteObject): boolean =>
      other.kind === own.kind ? mayShareController(own, other) : other.addresses.some((one) => addresses.includes(one));
    return this.#knownRoutes().flatMap(({ route }) => (route !== own && isBeside(route) ? route : []));
  }

  /** In the status of the annotated Ingresses. */
  addresses(): string[] {
    return this.#knownRoutes().flatMap(({ route, annotated }) => (annotated ? route.addresses : []));
  }

  /** What has never been read, as a problem's source names it. */
  unread(): string[] {
    return this.#collections().flatMap(({ hasListed, spec }) => (hasListed ? [] : spec.what));
  }

  stop(): void {
    for (const collection of this.#collections()) collection.stop();
  }

  #collections(): (Collection<Annotated> | Collection<KnownRoute>)[] {
    return [this.#services, ...(this.#namespaces ? [this.#namespaces] : []), ...this.#routes.values()];
  }

  #knownRoutes(): KnownRoute[] {
    return [...this.#routes.values()].flatMap(({ items }) => [...items.values()]);
  }

  #watchMetadata(
    kind: 'Service' | 'Namespace',
    resource: string,
    touched?: (name?: string) => void,
  ): Collection<Annotated> {
    return new Collection(this.#context, {
      what: `the annotations of ${kind}s`,
      needs: rights(resource),
      query: { path: `/api/v1/${resource}`, metadataOnly: true },
      keep: (metadata) => (this.readsAnnotations ? annotationsOf(kind, metadata) : undefined),
      changed: () => this.#news.annotated(),
      touched,
    });
  }

  #watchRoutes(kind: RouteObject['kind'], api: string, resource: string, read: ObjectReader<RouteObject>): void {
    const collection = new Collection<KnownRoute>(this.#context, {
      what: kind === 'Ingress' ? 'Ingresses' : 'HTTPRoutes',
      needs: rights(`${resource}.${api.split('/')[2]}`),
      query: { path: `${api}/${resource}` },
      isOptional: kind === 'HTTPRoute',
      keep(metadata, raw) {
        const [route, annotated] = [read(raw), annotationsOf(kind, metadata)];
        if (annotated) return { route, annotated };
        // Of the others, only what they claim matters.
        const rules = route.rules.map((rule) => ({ ...rule, backends: NO_BACKENDS }));
        return { route: { ...route, rules, tlsHosts: [] } };
      },
      changed: (_, before, after) => this.#routeChanged(before, after),
    });
    this.#routes.set(kind, collection);
  }

  #routeChanged(before: KnownRoute | undefined, after: KnownRoute | undefined): void {
    const hostsOf = (known: KnownRoute | undefined): string[] => known?.route.rules.map(({ host }) => host) ?? [];
    for (const host of hostsOf(before)) {
      const routes = this.#byHost.get(host);
      if (routes?.delete(before!.route) && routes.size === 0) this.#byHost.delete(host);
    }
    for (const host of hostsOf(after)) this.#byHost.set(host, (this.#byHost.get(host) ?? new Set()).add(after!.route));
    if (before?.annotated ?? after?.annotated) this.#news.annotated();
    this.#news.route(applicationSubject((after ?? before)!.route), [...hostsOf(before), ...hostsOf(after)]);
  }
}
