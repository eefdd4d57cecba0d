import { StatusError, statusOf } from '../discovery/api/errors.ts';
import { readList, type ObjectReader, search } from '../discovery/api/lists.ts';
import { annotationsOf, readMetadata } from '../discovery/applications/annotations.ts';
import { coversHost } from '../discovery/applications/matching.ts';
import type { Api } from '../discovery/applications/objects.ts';
import { withReasons } from '../discovery/applications/reasons.ts';
import {
  GATEWAY_API,
  INGRESS_API,
  readHttpRoute,
  readIngress,
  type RouteObject,
} from '../discovery/applications/routes.ts';
import { fullName, inNamespace, ipsOf, readLabels } from '../discovery/objects/fields.ts';
import { type NetworkPolicy, policiesIn, readNetworkPolicy } from '../discovery/objects/network-policy.ts';
import { NODES, readNode } from '../discovery/objects/node.ts';
import { readSlice, SERVICE_LABEL, type Slice, slicesIn } from '../discovery/objects/slice.ts';
import type { Way } from '../model/application.ts';
import { messageOf } from '../util/errors.ts';
import { plain } from '../util/text.ts';
import { type Pod, readPod } from '../discovery/objects/pod.ts';
import { readService, type Service } from '../discovery/objects/service.ts';
import type { NamespacedName, RouteName } from './target.ts';

/** One GET of the API. Its errors name the status as kubectl does: `(NotFound)`, `(Forbidden)`. */
export type ApiGet = (path: string) => Promise<unknown>;

const CORE = '/api/v1';
/** Pods are large, and only those behind the backends that are tried matter. */
const MOST_PODS = 500;
const ROUTE_PAGE = 250;
const ROUTE_KINDS = {
  Ingress: { group: INGRESS_API, resource: 'ingresses', read: readIngress },
  HTTPRoute: { group: GATEWAY_API, resource: 'httproutes', read: readHttpRoute },
};

/** IPv4 first, as a trace lists all addresses. */
function readSorted(raw: unknown): Service {
  const service = readService(raw);
  return { ...service, vips: ipsOf(service.vips) };
}

export const isNotFound = (error: unknown): boolean => messageOf(error).includes('(NotFound)');

const withQuery = (path: string, query: Record<string, string>): string =>
  Object.keys(query).length > 0 ? `${path}?${new URLSearchParams(query).toString()}` : path;

const isForbidden = (error: unknown): boolean => messageOf(error).includes('(Forbidden)');

/** The cluster as the caller's rights show it. What cannot be read is undefined, and leaves a line in `notChecked`. */
export class ClusterView {
  readonly notChecked = new Set<string>();
  /** Whether a Service that was looked for may exist unseen. */
  hasUnreadServices = false;
  readonly #get: ApiGet;
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor(get: ApiGet) {
    this.#get = get;
  }

  /** Never aborted: each GET has a deadline of its own. */
  readonly signal = new AbortController().signal;

  /** For the code that the agents use too, which tells errors by their status. */
  readonly api: Api = {
    get: ({ path, params = {} }) => {
      const given = Object.entries(params).flatMap(([key, value]): [string, string][] =>
        value === undefined ? [] : [[key, String(value)]],
      );
      return this.#once(withQuery(path, Object.fromEntries(given))).catch((error: unknown) => {
        if (isNotFound(error)) throw new StatusError(404, 'NotFound');
        throw isForbidden(error) ? new StatusError(403, 'Forbidden') : error;
      });
    },
  };

  /** Those with a rule for this host: of all namespaces, or else of `home`. */
  async routes(home: string, host: string, withIngresses: boolean): Promise<RouteObject[]> {
    const kinds = withIngresses ? Object.values(ROUTE_KINDS) : [ROUTE_KINDS.HTTPRoute];
    // A rule for any host would claim every name on the internet.
    const keep = ({ rules }: RouteObject): boolean => rules.some((rule) => rule.host && coversHost(rule.host, host));
    const found: RouteObject[] = [];
    let failure: unknown;
    for (const { group, resource, read } of kinds) {
      const from = (path: string): Promise<RouteObject[]> =>
        search(this.api, { path }, read, this.signal, { pageSize: ROUTE_PAGE, keep });
      const routes = await from(`${group}/${resource}`).catch((error: unknown) => {
        // Most clusters have no Gateway API.
        if (statusOf(error) === 404) return [];
        failure ??= error;
        return statusOf(error) === 403 ? from(inNamespace(group, home, resource)).catch(() => []) : [];
      });
      found.push(...routes);
    }
    if (failure && found.length === 0)
      this.note(`Whether an Ingress or a route has the host ${host}`, 'list them in all namespaces', failure);
    return found;
  }

  /** The path that the agents ask for, by the object's annotation or else its Namespace's. */
  async annotatedPath({ kind, namespace, name }: RouteName): Promise<string | undefined> {
    const pathOf = (of: RouteName['kind'] | 'Namespace', path: string): Promise<string | undefined> =>
      this.#once(path)
        .then((json) => annotationsOf(of, readMetadata(json))?.options.path)
        .catch(() => undefined);
    const { group, resource } = ROUTE_KINDS[kind];
    const own = await pathOf(kind, inNamespace(group, namespace, `${resource}/${name}`));
    return own ?? pathOf('Namespace', `${CORE}/namespaces/${namespace}`);
  }

  /** With what its Services' pods and policies tell of a failure. */
  explained(way: Way): Promise<Way> {
    return withReasons(way, undefined, this.api, this.signal).catch(
      (error: unknown) => this.note("The ports of the Service's pods, and their policies", 'read them', error) ?? way,
    );
  }

  /** Empty if they cannot be read. */
  servicesIn(namespace: string): Promise<Service[]> {
    return this.#list(inNamespace(CORE, namespace, 'services'), {}, readSorted).catch(() => []);
  }

  nodeAddresses(node: string): Promise<string[]> {
    return this.#once(`${NODES}/${encodeURIComponent(node)}`)
      .then((json) => readNode(json).addresses)
      .catch((error: unknown) => this.note("The controller's NodePorts and health ports", 'get nodes', error) ?? []);
  }

  async service(name: NamespacedName): Promise<Service | 'missing' | undefined> {
    try {
      return readSorted(await this.#once(`${inNamespace(CORE, name.namespace, 'services')}/${name.name}`));
    } catch (error) {
      if (isNotFound(error)) return 'missing';
      this.hasUnreadServices = true;
      const what = `Whether there is a Service ${fullName(name)}, and its ports and backends`;
      return this.note(what, `get services in ${name.namespace}`, error);
    }
  }

  /** Servers before 1.31 cannot select by address, and many callers may read only their own namespace. */
  async serviceAt(address: string, home: string): Promise<Service | undefined> {
    const owner = (services: Service[]): Service | undefined => services.find(({ vips }) => vips.includes(address));
    try {
      return owner(await this.#list(`${CORE}/services`, { fieldSelector: `spec.clusterIP=${address}` }, readSorted));
    } catch (error) {
      const service = owner(await this.servicesIn(home));
      this.hasUnreadServices ||= !service;
      return service ?? this.note(`Whether ${address} is a Service's`, 'list services in all namespaces', error);
    }
  }

  slices(service: NamespacedName): Promise<Slice[] | undefined> {
    const { path } = slicesIn(service.namespace, {});
    return this.#list(path, { labelSelector: `${SERVICE_LABEL}=${service.name}` }, readSlice).catch((error: unknown) =>
      this.note(`The backends of ${fullName(service)}`, `list endpointslices in ${service.namespace}`, error),
    );
  }

  async podsOf({ namespace, selector }: Pick<Service, 'namespace' | 'selector'>): Promise<Pod[] | undefined> {
    if (selector === '') return undefined;
    const query = { labelSelector: selector, limit: String(MOST_PODS) };
    return this.#list(inNamespace(CORE, namespace, 'pods'), query, readPod).catch((error: unknown) =>
      this.note(`Which NetworkPolicies select the pods in ${namespace}`, `list pods in ${namespace}`, error),
    );
  }

  /** In one namespace, or in all. Those on a node's own network share its address. */
  podsAt(address: string, namespace?: string): Promise<Pod[]> {
    const path = namespace ? inNamespace(CORE, namespace, 'pods') : `${CORE}/pods`;
    return this.#list(path, { fieldSelector: `status.podIP=${address},status.phase=Running` }, readPod);
  }

  /** `outside` if surely no pod has this address to itself. */
  async podAt(address: string, home: string): Promise<Pod | 'outside' | undefined> {
    const owner = (pods: Pod[]): Pod | undefined => pods.find(({ hostNetwork }) => !hostNetwork);
    try {
      return owner(await this.podsAt(address)) ?? 'outside';
    } catch (error) {
      const pod = owner(await this.podsAt(address, home).catch(() => []));
      const what = `Whether ${address} is a pod that NetworkPolicies select`;
      return pod ?? this.note(what, 'list pods in all namespaces', error);
    }
  }

  pod(namespace: string, name: string): Promise<Pod | undefined> {
    return this.#once(`${inNamespace(CORE, namespace, 'pods')}/${encodeURIComponent(name)}`)
      .then(readPod)
      .catch((error: unknown) => this.note('Which NetworkPolicies select this pod', `get pods in ${namespace}`, error));
  }

  policies(namespace: string): Promise<NetworkPolicy[] | undefined> {
    return this.#list(policiesIn(namespace), {}, readNetworkPolicy).catch((error: unknown) =>
      this.note(`The NetworkPolicies of ${namespace}`, `list networkpolicies in ${namespace}`, error),
    );
  }

  namespaceLabels(namespace: string): Promise<Record<string, string> | undefined> {
    return this.#once(`${CORE}/namespaces/${encodeURIComponent(namespace)}`)
      .then(readLabels)
      .catch((error: unknown) =>
        this.note(`Rules that select the namespace ${namespace} by its labels`, 'get namespaces', error),
      );
  }

  #once(path: string): Promise<unknown> {
    const answer = this.#answers.get(path) ?? this.#get(path);
    this.#answers.set(path, answer);
    return answer;
  }

  async #list<T>(path: string, query: Record<string, string>, read: ObjectReader<T>): Promise<T[]> {
    return readList(await this.#once(withQuery(path, query))).items.map(read);
  }

  note(what: string, right: string, error: unknown): undefined {
    const why = isForbidden(error) ? `you may not ${right}` : plain(messageOf(error)).replace(/\.$/, '');
    this.notChecked.add(`${what}: ${why}.`);
    return undefined;
  }
}
