// From an application's objects to the ways that its requests take. The agents and `trace` both use it.
import type { Application, Balancer, ServiceHop, Way, Ways } from '../../model/application.ts';
import { distinct, groupBy } from '../../util/groups.ts';
import { plain } from '../../util/text.ts';
import { statusOf } from '../api/errors.ts';
import { fullName } from '../objects/fields.ts';
import { isTcp, tcpPortOf, type Service } from '../objects/service.ts';
import { backendsKey, candidatesOf, type Attachment, type Candidate, type Entrance } from './entrances.ts';
import { balancerAt, hopOf, missingHop } from './hop.ts';
import { mayCover, oldestFirst, type Request } from './matching.ts';
import type { Endpoints, Objects } from './objects.ts';
import type { BackendRef, RouteObject, Rule } from './routes.ts';

export { objectsFrom } from './objects.ts';

const MOST_WAYS = 4;
/** Of one object. They bound the reads that a tenant can cause. */
const MOST = { rules: 200, services: 16, parents: 4, balancers: 4 };

/** What a tenant's object may make an agent reach. */
export interface Guard {
  /** Why nothing may be sent to the Service, to follow "because". A controller's pods may be on their nodes' network. */
  refusal(service: Service, endpoints: Endpoints, isSharedController: boolean): Promise<string | undefined>;
  /** Another object that may get the request. */
  rival(route: RouteObject, rule: Rule, request: Request): RouteObject | undefined;
  isOffLimits(address: string): boolean;
}

export interface WaysOptions {
  /** Without one, a way leads wherever the objects say. */
  guard?: Guard;
  /** The prober's, whose own backends a large Service's sample includes. */
  node?: string;
}

export interface BuiltWays extends Ways {
  /** Those of `skipped` that the guard has refused, which the object's owner should hear of. */
  refused: string[];
}

type Wanted = Pick<Application, 'kind' | 'namespace' | 'name' | 'port' | 'isPortInherited' | 'path'>;

/** It throws if the API does not answer, or forbids the application's own objects. */
export async function buildWays(wanted: Wanted, objects: Objects, options: WaysOptions = {}): Promise<BuiltWays> {
  const builder = new Builder(wanted, objects, options);
  const ways = await (wanted.kind === 'Service' ? builder.ofService() : builder.ofRoute());
  return { ways, skipped: distinct(builder.skipped), refused: distinct(builder.refused) };
}

/** Any other name is no Service's, and would spoil a label selector. */
const isServiceName = (name: string): boolean => /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(name);

/** The Services of its own namespace that a route names. */
export const backendsOf = ({ rules, namespace }: RouteObject): BackendRef[] =>
  groupBy(
    rules.flatMap(({ backends }) => backends).filter((one) => one.namespace === namespace && one.port !== undefined),
    ({ name, port }) => `${name}:${port}`,
  )
    .map(([first]) => first)
    .filter(({ name }) => isServiceName(name))
    .slice(0, MOST.services);

class Builder {
  readonly skipped: string[] = [];
  readonly refused: string[] = [];
  readonly #wanted: Wanted;
  readonly #objects: Objects;
  readonly #options: WaysOptions;

  constructor(wanted: Wanted, objects: Objects, options: WaysOptions) {
    this.#wanted = wanted;
    this.#objects = objects;
    this.#options = options;
  }

  async ofService(): Promise<Way[]> {
    const { namespace, name, port, isPortInherited, path } = this.#wanted;
    const service = await this.#objects.service(this.#wanted);
    // An annotation goes with its object.
    if (!service && this.#options.guard) return [];
    const isUsable = port !== undefined && !(isPortInherited && service && !tcpPortOf(service, port));
    const chosen = isUsable ? port : service?.ports.find(isTcp)?.port;
    if (service && service.externalName === undefined && chosen === undefined)
      return this.#refuse(`Service ${namespace}/${name} is not checked, because it has no TCP port.`) ?? [];
    const hop = await this.#hop({ namespace, name, port: chosen ?? 0 });
    if (!hop) return [];
    const host = `${name}.${namespace}.svc`;
    const balancers = service && !hop.problem ? this.#balancers(service.balancers, Number(hop.port), service) : [];
    const request = path === undefined ? undefined : { host, path, tls: hop.speaksTls ?? false, isStrict: true };
    return [{ ...(request && { request }), balancers, services: [hop] }];
  }

  async ofRoute(): Promise<Way[]> {
    const whole = await this.#objects.route(this.#wanted);
    if (!whole) return [];
    if (whole.rules.length > MOST.rules)
      return this.#refuse(`It is not checked, because it has more than ${MOST.rules} hosts and paths.`) ?? [];
    const attachments = await this.#attachments(whole);
    const candidates = candidatesOf(whole, attachments, this.#wanted.path);
    const ways: Way[] = [];
    for (const candidate of candidates.slice(0, MOST_WAYS)) ways.push(...(await this.#way(whole, candidate)));
    if (candidates.length > MOST_WAYS)
      this.#skip(`Only ${MOST_WAYS} of its ${candidates.length} pairs of a host and a backend are checked.`);
    if (whole.kind === 'Ingress' || attachments.length > 0) this.#noteUnusable(whole, candidates);
    return [...ways, ...(await this.#missingBackends(whole, ways))];
  }

  #skip(sentence: string): undefined {
    this.skipped.push(plain(sentence, 500));
  }

  #refuse(sentence: string): undefined {
    this.refused.push(plain(sentence, 500));
    this.#skip(sentence);
  }

  /** For what lies in another namespace, where the caller may have no rights. */
  async #ifAllowed<T>(what: string, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      return this.#skip(`${what} is not checked, because reading it is forbidden.`);
    }
  }

  async #attachments({ kind, parents }: RouteObject): Promise<Attachment[]> {
    if (kind === 'HTTPRoute' && parents.length === 0) this.#skip('It is not checked, as no Gateway has accepted it.');
    const found: Attachment[] = [];
    for (const parent of parents.slice(0, MOST.parents)) {
      const what = `The way through Gateway ${fullName(parent)}`;
      await this.#ifAllowed(what, async () => {
        const gateway = await this.#objects.gateway(parent);
        if (gateway) found.push({ parent, gateway });
        else this.#skip(`${what} is not checked, because that does not exist.`);
      });
    }
    return found;
  }

  #noteUnusable({ rules, addresses, kind }: RouteObject, candidates: Candidate[]): void {
    const checked = new Set(candidates.map(({ rule }) => backendsKey(rule)));
    const left = rules.filter((rule) => rule.backends.length > 0 && !checked.has(backendsKey(rule)));
    for (const { host, path, match } of left.slice(0, MOST_WAYS)) {
      const why = host.startsWith('*')
        ? 'its host is a wildcard'
        : match === 'pattern'
          ? 'its path is a pattern'
          : kind === 'Ingress' && !host && addresses.length === 0
            ? 'it has neither a host nor an address'
            : 'no plain GET is sure to reach it';
      this.#skip(`The rule for ${host}${path} is not checked, because ${why}.`);
    }
    if (candidates.length + left.length === 0) this.#skip('It is not checked, because no rule of it has a backend.');
  }

  async #way(route: RouteObject, { rule, entrance, path, isStrict }: Candidate): Promise<Way[]> {
    const { guard } = this.#options;
    const request = { host: entrance.host, path, tls: entrance.tls, isStrict };
    // A rule of its own that cannot be judged may get the request too.
    const unsure = route.rules.filter(
      (other) => guard && (other.match === 'pattern' || other.match === 'sometimes') && mayCover(other, request),
    );
    const reached = [rule, ...unsure].flatMap(({ backends }) => backends);
    if (distinct(reached.map(fullName)).length > MOST.services)
      return this.#refuse(`${request.host}${path} is not checked, because it leads to too many Services.`) ?? [];
    const hops = await Promise.all(reached.map((backend) => this.#hop(backend)));
    if (!hops.every((hop) => hop !== undefined)) return [];
    const services = hops.slice(0, rule.backends.length);
    const backendsAlone = [{ balancers: [], services }];

    const rival = guard?.rival(route, rule, request);
    if (rival) {
      const whose = rival.namespace === route.namespace ? `${rival.kind} ${rival.name}` : 'another namespace';
      this.#refuse(`No request for ${request.host}${path} is sent, because a rule of ${whose} may get it.`);
      // A newcomer must not be able to end the watch.
      return oldestFirst(route, rival) < 0 ? backendsAlone : [];
    }
    const front = await this.#front(entrance);
    return front ? [{ request, ...front, services }] : backendsAlone;
  }

  /** Undefined if it is refused. */
  async #front({ addresses, port, gateway }: Entrance): Promise<Pick<Way, 'balancers' | 'controller'> | undefined> {
    if (addresses.length === 0) {
      const whose = gateway ? `Gateway ${fullName(gateway)}` : 'the Ingress';
      return (
        this.#skip(`The way in is not checked, because ${whose} has no address in its status.`) ?? { balancers: [] }
      );
    }
    const found = await this.#ifAllowed("The controller's Service", () => this.#objects.servicesAt(addresses));
    // Services can share an address, each with ports of its own.
    const service = found?.filter((one) => tcpPortOf(one, port)).sort(oldestFirst)[0];
    if (this.#options.guard && gateway?.choosesAddress) {
      if (service?.namespace !== gateway.namespace)
        return this.#refuse(
          `The way in is not checked, because Gateway ${fullName(gateway)} chooses its own address, and no Service in its namespace has that.`,
        );
      addresses = addresses.filter((address) => service.balancers.includes(address));
    }
    const outside = addresses.filter((address) => !service?.vips.includes(address));
    if (!service) return { balancers: this.#balancers(outside, port, undefined) };
    const read = await this.#ifAllowed(`The controller ${fullName(service)}`, async () => ({
      hop: await this.#hopAt(service, port, service.namespace !== this.#wanted.namespace),
    }));
    if (read && !read.hop) return undefined;
    return { balancers: this.#balancers(outside, port, service), ...(read && { controller: read.hop }) };
  }

  #balancers(addresses: string[], port: number, service: Service | undefined): Balancer[] {
    if (addresses.length > 0 && service?.limitsSources)
      return (
        this.#skip(`The balancer of ${fullName(service)} is not checked, because it admits only some clients.`) ?? []
      );
    const allowed = addresses.filter((address) => {
      if (!this.#options.guard?.isOffLimits(address)) return true;
      return this.#skip(`The balancer ${address} is not checked, because that is a loopback or link-local address.`);
    });
    if (allowed.length > MOST.balancers)
      this.#skip(`Only ${MOST.balancers} of its ${allowed.length} outer addresses are checked.`);
    return allowed.slice(0, MOST.balancers).map((address) => balancerAt(address, port, service));
  }

  /** Undefined if nothing can or may be sent to it. */
  async #hop(backend: BackendRef): Promise<ServiceHop | undefined> {
    const { namespace, name, port } = backend;
    if (port === undefined) return this.#skip('A backend that is no Service is not checked.');
    if (this.#options.guard && namespace !== this.#wanted.namespace)
      return this.#refuse(`Service ${fullName(backend)} is not checked, because it is in another namespace.`);
    const read = async (): Promise<ServiceHop | undefined> => {
      const service = isServiceName(name) ? await this.#objects.service(backend) : undefined;
      return service ? this.#hopAt(service, port, false) : missingHop(backend, port);
    };
    return namespace === this.#wanted.namespace ? read() : this.#ifAllowed(`Service ${fullName(backend)}`, read);
  }

  async #hopAt(service: Service, port: number | string, isSharedController: boolean): Promise<ServiceHop | undefined> {
    const refuse = (why: string): undefined =>
      this.#refuse(`Service ${fullName(service)} is not checked, because ${why}.`);
    if (service.externalName !== undefined) return refuse('it is an ExternalName');
    const entry = tcpPortOf(service, port);
    const endpoints = await this.#objects.endpoints(service);
    // Also without the port: some controllers then take its number for the pods'.
    const refusal = await this.#options.guard?.refusal(service, endpoints, isSharedController);
    if (refusal) return refuse(refusal);
    return entry ? hopOf(service, entry, endpoints, this.#options.node) : missingHop(service, port, service);
  }

  /** A rule that gets no request can still name what does not exist. Such a way has nothing to send to. */
  async #missingBackends(route: RouteObject, ways: Way[]): Promise<Way[]> {
    const told = ways.flatMap(({ services }) => services);
    const services: ServiceHop[] = [];
    for (const backend of backendsOf(route)) {
      const { name, port = 0 } = backend;
      if (told.some((hop) => hop.problem && hop.name === name && hop.port === port)) continue;
      const service = await this.#objects.service(backend);
      if (!service || (service.externalName === undefined && !tcpPortOf(service, port)))
        services.push(missingHop(backend, port, service));
    }
    return services.slice(0, MOST_WAYS).map((hop) => ({ balancers: [], services: [hop] }));
  }
}
