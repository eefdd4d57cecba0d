// The objects that a way is made from, and how to read them straight from the API.
import * as v from 'valibot';
import type { Application } from '../../model/application.ts';
import type { ApiClient } from '../api/client.ts';
import { MalformedError } from '../api/errors.ts';
import { getIfThere, list, reader, search } from '../api/lists.ts';
import { fullName, inNamespace, many, text, textsByName } from '../objects/fields.ts';
import { readService, serviceQuery, type Service } from '../objects/service.ts';
import { readSlice, SERVICE_LABEL, slicesIn, type Slice } from '../objects/slice.ts';
import { GATEWAY_API, INGRESS_API, readGateway, readHttpRoute, readIngress } from './routes.ts';
import type { Gateway, RouteObject } from './routes.ts';

export type Api = Pick<ApiClient, 'get'>;
export type Named = { namespace: string; name: string };

const readClaims = reader(
  'an EndpointSlice',
  v.object({
    metadata: v.object({ namespace: v.string(), name: v.string(), labels: textsByName }),
    endpoints: many(
      v.object({ addresses: many(v.string()), targetRef: v.nullish(v.object({ name: text, uid: text })) }),
    ),
  }),
  ({ metadata: { namespace, name, labels }, endpoints }) => ({
    namespace,
    name,
    service: labels[SERVICE_LABEL] ?? '',
    /** Anyone can set this label, but the controller then rewrites the slice, if the Service has a selector. */
    isManaged: labels['endpointslice.kubernetes.io/managed-by'] === 'endpointslice-controller.k8s.io',
    /** All that a proxy could send to: ready or not, and names too. */
    claims: endpoints.flatMap(({ addresses, targetRef }) =>
      addresses.map((address) => ({ address, pod: targetRef?.name ?? undefined, uid: targetRef?.uid ?? undefined })),
    ),
  }),
);

export type ClaimedSlice = ReturnType<typeof readClaims> & Pick<Slice, 'ports' | 'endpoints'>;

export function readClaimedSlice(raw: unknown): ClaimedSlice {
  const claims = readClaims(raw);
  try {
    const { ports, endpoints } = readSlice(raw);
    return { ...claims, ports, endpoints };
  } catch (error) {
    // One tenant's impossible port must not end the watch that all share.
    if (error instanceof MalformedError) return { ...claims, ports: [], endpoints: [] };
    throw error;
  }
}

export interface Endpoints {
  slices: ClaimedSlice[];
  changedAt?: number;
}

export interface Objects {
  service(name: Named): Promise<Service | undefined>;
  endpoints(service: Named): Promise<Endpoints>;
  route(application: Pick<Application, 'kind' | 'namespace' | 'name'>): Promise<RouteObject | undefined>;
  gateway(name: Named): Promise<Gateway | undefined>;
  /** The Services that have one of these among their `givenAddresses`. */
  servicesAt(addresses: string[]): Promise<Service[]>;
}

/** Those that the cluster gave it. Its owner could put anyone's address in `externalIPs` or `loadBalancerIP`. */
export const givenAddresses = ({ balancers, vips }: Service): string[] => [...balancers, ...vips];

export const isAt = (service: Service, addresses: string[]): boolean =>
  givenAddresses(service).some((address) => addresses.includes(address));

export const searchServices = (api: Api, signal: AbortSignal, keep: (one: Service) => boolean): Promise<Service[]> =>
  search(api, { path: '/api/v1/services' }, readService, signal, { pageSize: 250, keep });

/** Calls `read` once for each key. */
function once<Key, T>(keyOf: (key: Key) => string, read: (key: Key) => Promise<T>): (key: Key) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (key) => known.get(keyOf(key)) ?? known.set(keyOf(key), read(key)).get(keyOf(key))!;
}

/** For one look: it reads each object once. `api.get` must throw a `StatusError` for a 403 or a 404. */
export function objectsFrom(api: Api, signal: AbortSignal): Objects {
  const at = (group: string, resource: string, { namespace, name }: Named): { path: string } => ({
    path: inNamespace(group, namespace, `${resource}/${encodeURIComponent(name)}`),
  });
  return {
    service: once(fullName, ({ namespace, name }) =>
      getIfThere(api, serviceQuery(namespace, name), readService, signal),
    ),
    endpoints: once(fullName, async ({ namespace, name }) => {
      const query = slicesIn(namespace, { labelSelector: `${SERVICE_LABEL}=${name}` });
      return { slices: (await list(api, query, readClaimedSlice, signal)).items };
    }),
    route: (one) =>
      one.kind === 'Ingress'
        ? getIfThere(api, at(INGRESS_API, 'ingresses', one), readIngress, signal)
        : getIfThere(api, at(GATEWAY_API, 'httproutes', one), readHttpRoute, signal),
    gateway: once(fullName, (name) => getIfThere(api, at(GATEWAY_API, 'gateways', name), readGateway, signal)),
    servicesAt: once(String, (addresses: string[]) => searchServices(api, signal, (one) => isAt(one, addresses))),
  };
}
