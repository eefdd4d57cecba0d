// Ingresses and HTTPRoutes in one shape, and the Gateways that serve the latter.
import * as v from 'valibot';
import { canonicalHost } from '../../config/addresses.ts';
import { distinct } from '../../util/groups.ts';
import { reader } from '../api/lists.ts';
import { conditions, many, port, text } from '../objects/fields.ts';
import { balancersIn, balancerStatus } from '../objects/service.ts';

export const INGRESS_API = '/apis/networking.k8s.io/v1';
const GATEWAY_GROUP = 'gateway.networking.k8s.io';
export const GATEWAY_API = `/apis/${GATEWAY_GROUP}/v1`;
const CLASS = 'kubernetes.io/ingress.class';

export interface BackendRef {
  namespace: string;
  name: string;
  /** Undefined if it is no Service. */
  port: number | string | undefined;
}

export interface Rule {
  /** Empty for any host. It may begin with `*.`. */
  host: string;
  path: string;
  /** `fallback` is a default backend. `sometimes` takes only requests with certain headers, or a copy of each. */
  match: 'exact' | 'prefix' | 'pattern' | 'fallback' | 'sometimes';
  backends: BackendRef[];
}

export interface Parent {
  namespace: string;
  name: string;
  listener?: string;
  port?: number;
}

export interface RouteObject {
  kind: 'Ingress' | 'HTTPRoute';
  namespace: string;
  name: string;
  createdAt: string;
  rules: Rule[];
  /** An Ingress's class, the hosts that it has TLS for, and the addresses in its status. */
  className?: string;
  tlsHosts: string[];
  addresses: string[];
  /** The Gateways that have accepted an HTTPRoute. */
  parents: Parent[];
}

const metadata = v.object({
  namespace: v.string(),
  name: v.string(),
  creationTimestamp: text,
  annotations: v.nullish(v.object({ [CLASS]: text })),
});

/** With this for a port, the AWS controller takes the backend's name for an action, such as a redirect. */
const ALB_ACTION = 'use-annotation';

const IngressBackend = v.object({
  service: v.nullish(v.object({ name: v.string(), port: v.object({ name: text, number: v.nullish(port) }) })),
});
const IngressPath = v.object({ path: text, pathType: text, backend: IngressBackend });

function ingressMatch({ path, pathType }: v.InferOutput<typeof IngressPath>): Pick<Rule, 'path' | 'match'> {
  if (pathType === 'Exact') return { path: path || '/', match: 'exact' };
  // The clouds' controllers write a prefix as `/shop/*`.
  const prefix = (path || '/').replace(/\/\*$/, '/');
  return { path: prefix, match: /[*+?^$|()[\]{}\\]/.test(prefix) ? 'pattern' : 'prefix' };
}

export const readIngress = reader(
  'an Ingress',
  v.object({
    metadata,
    spec: v.object({
      ingressClassName: text,
      defaultBackend: v.nullish(IngressBackend),
      tls: many(v.object({ hosts: many(v.string()) })),
      rules: many(v.object({ host: text, http: v.nullish(v.object({ paths: many(IngressPath) }), {}) })),
    }),
    status: balancerStatus,
  }),
  ({ metadata: { namespace, name, creationTimestamp, annotations }, spec, status }): RouteObject => {
    const backendsOf = ({ service }: v.InferOutput<typeof IngressBackend>): BackendRef[] => {
      const port = service?.port.number || service?.port.name || undefined;
      return [{ namespace, name: service?.name ?? '', port: port === ALB_ACTION ? undefined : port }];
    };
    const rules = spec.rules.flatMap(({ host, http }) =>
      http.paths.map((one): Rule => ({ host: host ?? '', ...ingressMatch(one), backends: backendsOf(one.backend) })),
    );
    if (spec.defaultBackend) {
      const backends = backendsOf(spec.defaultBackend);
      for (const host of spec.rules.length > 0 ? distinct(spec.rules.map(({ host }) => host ?? '')) : [''])
        rules.push({ host, path: '/', match: 'fallback', backends });
    }
    return {
      kind: 'Ingress',
      namespace,
      name,
      createdAt: creationTimestamp ?? '',
      rules,
      className: spec.ingressClassName ?? annotations?.[CLASS] ?? '',
      tlsHosts: spec.tls.flatMap(({ hosts }) => (hosts.length > 0 ? hosts : '')),
      addresses: balancersIn(status.loadBalancer),
      parents: [],
    };
  },
);

const Reference = v.object({
  group: text,
  kind: text,
  namespace: text,
  name: v.string(),
  sectionName: text,
  port: v.nullish(port),
  weight: v.nullish(v.number()),
});
type Reference = v.InferOutput<typeof Reference>;

const Match = v.object({
  path: v.nullish(v.object({ type: text, value: text })),
  method: text,
  headers: many(v.unknown()),
  queryParams: many(v.unknown()),
});
const filters = many(v.object({ requestMirror: v.nullish(v.object({ backendRef: Reference })) }));

function routeMatch({ path, method, headers, queryParams }: v.InferOutput<typeof Match>): Pick<Rule, 'path' | 'match'> {
  const value = path?.value ?? '/';
  if (path?.type === 'RegularExpression') return { path: value, match: 'pattern' };
  if ((method ?? 'GET') !== 'GET' || headers.length + queryParams.length > 0)
    return { path: value, match: 'sometimes' };
  return { path: value, match: path?.type === 'Exact' ? 'exact' : 'prefix' };
}

export const readHttpRoute = reader(
  'an HTTPRoute',
  v.object({
    metadata,
    spec: v.object({
      parentRefs: many(Reference),
      hostnames: many(v.string()),
      rules: many(
        v.object({ matches: many(Match), filters, backendRefs: many(v.object({ ...Reference.entries, filters })) }),
      ),
    }),
    status: v.nullish(v.object({ parents: many(v.object({ parentRef: Reference, conditions })) }), {}),
  }),
  ({ metadata: { namespace, name, creationTimestamp }, spec, status }): RouteObject => {
    const backendOf = (ref: Reference): BackendRef => ({
      namespace: ref.namespace ?? namespace,
      name: ref.name,
      port: !ref.group && (ref.kind ?? 'Service') === 'Service' ? (ref.port ?? undefined) : undefined,
    });
    const parentOf = (ref: Reference): Parent => ({
      namespace: ref.namespace ?? namespace,
      name: ref.name,
      listener: ref.sectionName ?? undefined,
      port: ref.port ?? undefined,
    });
    const accepted = status.parents
      .filter((one) => one.conditions.some(({ type, status }) => type === 'Accepted' && status === 'True'))
      .map(({ parentRef }) => JSON.stringify(parentOf(parentRef)));
    const rules = spec.rules.flatMap((rule) => {
      const backends = rule.backendRefs.filter(({ weight }) => weight !== 0).map(backendOf);
      const mirrors = [rule, ...rule.backendRefs]
        .flatMap((one) => one.filters)
        .flatMap(({ requestMirror }) => (requestMirror ? backendOf(requestMirror.backendRef) : []));
      const matches = rule.matches.length > 0 ? rule.matches : [{ headers: [], queryParams: [] }];
      return matches
        .map(routeMatch)
        .flatMap((one): Omit<Rule, 'host'>[] => [
          { ...one, backends },
          ...(mirrors.length > 0 ? [{ path: one.path, match: 'sometimes' as const, backends: mirrors }] : []),
        ]);
    });
    return {
      kind: 'HTTPRoute',
      namespace,
      name,
      createdAt: creationTimestamp ?? '',
      rules: (spec.hostnames.length > 0 ? spec.hostnames : ['']).flatMap((host) =>
        rules.map((rule) => ({ host, ...rule })),
      ),
      tlsHosts: [],
      addresses: [],
      parents: spec.parentRefs
        .filter(({ group, kind }) => (group ?? GATEWAY_GROUP) === GATEWAY_GROUP && (kind ?? 'Gateway') === 'Gateway')
        .map(parentOf)
        .filter((parent) => accepted.includes(JSON.stringify(parent))),
    };
  },
);

const addresses = many(v.object({ type: text, value: text }));

export const readGateway = reader(
  'a Gateway',
  v.object({
    metadata,
    spec: v.object({
      addresses,
      listeners: many(
        v.object({
          name: v.string(),
          hostname: text,
          port,
          protocol: v.string(),
          allowedRoutes: v.nullish(v.object({ namespaces: v.nullish(v.object({ from: text })) })),
        }),
      ),
    }),
    status: v.nullish(v.object({ addresses }), {}),
  }),
  ({ metadata: { namespace, name }, spec, status }) => ({
    namespace,
    name,
    listeners: spec.listeners
      .filter(({ protocol }) => protocol === 'HTTP' || protocol === 'HTTPS')
      .map((one) => ({
        name: one.name,
        host: one.hostname ?? '',
        port: one.port,
        tls: one.protocol === 'HTTPS',
        isShared: (one.allowedRoutes?.namespaces?.from ?? 'Same') !== 'Same',
      })),
    addresses: distinct(status.addresses.flatMap(({ value }) => canonicalHost(value ?? '') ?? [])),
    /** Some controllers copy such an address to the status, whoever has it. */
    choosesAddress: spec.addresses.some(({ type, value }) => value && type !== 'NamedAddress'),
  }),
);

export type Gateway = ReturnType<typeof readGateway>;
