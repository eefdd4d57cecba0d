import { isIP } from 'node:net';
import * as v from 'valibot';
import { canonicalHost } from '../../config/addresses.ts';
import { distinct } from '../../util/groups.ts';
import type { Query } from '../api/client.ts';
import { reader } from '../api/lists.ts';
import { plain } from '../../util/text.ts';
import { ipsOf, many, port, text, textsByName, inNamespace } from './fields.ts';

/** The controller copies it to the slices, and the API server then sends neither to kube-proxy. */
export const PROXY_LABEL = 'service.kubernetes.io/service-proxy-name';
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';

export const serviceQuery = (namespace: string, name: string): Query => ({
  path: inNamespace('/api/v1', namespace, `services/${encodeURIComponent(name)}`),
});

/** Of a Service or an Ingress. */
export const balancerStatus = v.nullish(
  v.object({
    loadBalancer: v.nullish(v.object({ ingress: many(v.object({ ip: text, hostname: text, ipMode: text })) }), {}),
  }),
  {},
);

/** Addresses, and the names of the balancers that have none. */
export const balancersIn = ({ ingress }: v.InferOutput<typeof balancerStatus>['loadBalancer']): string[] =>
  distinct(ingress.flatMap(({ ip, hostname }) => canonicalHost(ip || hostname || '') ?? []));

export const readService = reader(
  'a Service',
  v.object({
    metadata: v.object({
      namespace: v.string(),
      name: v.string(),
      uid: text,
      creationTimestamp: text,
      labels: textsByName,
      annotations: v.nullish(v.object({ [SOURCE_RANGES]: text })),
    }),
    spec: v.object({
      type: text,
      clusterIP: text,
      clusterIPs: many(v.string()),
      externalName: text,
      externalIPs: many(v.string()),
      loadBalancerSourceRanges: many(v.string()),
      internalTrafficPolicy: text,
      externalTrafficPolicy: text,
      healthCheckNodePort: v.nullish(port),
      selector: textsByName,
      ports: many(
        v.object({
          name: text,
          port,
          protocol: text,
          appProtocol: text,
          nodePort: v.nullish(port),
          targetPort: v.nullish(v.union([port, v.string()])),
        }),
      ),
    }),
    status: balancerStatus,
  }),
  ({ metadata: { annotations, creationTimestamp, ...metadata }, spec, status: { loadBalancer } }) => ({
    ...metadata,
    createdAt: creationTimestamp ?? '',
    /** The primary family first. Empty for a headless Service, and for an ExternalName. */
    vips: distinct([spec.clusterIP ?? '', ...spec.clusterIPs]).filter((ip) => isIP(ip) !== 0),
    externalAddresses: ipsOf([...spec.externalIPs, ...loadBalancer.ingress.map(({ ip }) => ip)]),
    /** Those of them that the nodes' proxies leave to the balancer. */
    proxiedAddresses: ipsOf(loadBalancer.ingress.map(({ ip, ipMode }) => (ipMode === 'Proxy' ? ip : undefined))),
    /** From its status alone, which its owner cannot write. */
    balancers: balancersIn(loadBalancer),
    healthCheckNodePort: spec.healthCheckNodePort || undefined,
    limitsSources: spec.loadBalancerSourceRanges.length > 0 || Boolean(annotations?.[SOURCE_RANGES]),
    externalName: spec.type === 'ExternalName' ? (spec.externalName ?? '') : undefined,
    ports: spec.ports.map((one) => ({
      name: one.name ?? '',
      port: one.port,
      protocol: one.protocol ?? 'TCP',
      appProtocol: one.appProtocol ?? undefined,
      targetPort: one.targetPort ?? one.port,
      nodePort: one.nodePort || undefined,
    })),
    /** As a label selector. Empty if it has none. */
    selector: Object.entries(spec.selector)
      .map((pair) => pair.join('='))
      .join(),
    internalLocal: spec.internalTrafficPolicy === 'Local',
    externalLocal: spec.externalTrafficPolicy === 'Local',
  }),
);

export type Service = ReturnType<typeof readService>;

export type ServicePort = Service['ports'][number];

export const isTcp = ({ protocol }: ServicePort): boolean => protocol === 'TCP';

/** One number can be listed for each protocol, and the probes use TCP. */
export const tcpPortOf = ({ ports }: Service, wanted: number | string): ServicePort | undefined =>
  ports.find((entry) => isTcp(entry) && (entry.port === wanted || entry.name === wanted));

export function describePort(entry: ServicePort): string {
  const number = isTcp(entry) ? `${entry.port}` : `${entry.port}/${entry.protocol}`;
  return plain(entry.name ? `${number} (${entry.name})` : number, 80);
}
