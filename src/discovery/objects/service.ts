import { isIP } from 'node:net';
import * as v from 'valibot';
import { distinct } from '../../util/groups.ts';
import type { Query } from '../api/client.ts';
import { reader } from '../api/lists.ts';
import { ipsOf, many, port, text, textsByName, inNamespace } from './fields.ts';

/** The controller copies it to the slices, and the API server then sends neither to kube-proxy. */
export const PROXY_LABEL = 'service.kubernetes.io/service-proxy-name';
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';

export const serviceQuery = (namespace: string, name: string): Query => ({
  path: inNamespace('/api/v1', namespace, `services/${encodeURIComponent(name)}`),
});

export const readService = reader(
  'a Service',
  v.object({
    metadata: v.object({
      namespace: v.string(),
      name: v.string(),
      uid: text,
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
      selector: textsByName,
      ports: many(
        v.object({
          name: text,
          port,
          protocol: text,
          nodePort: v.nullish(port),
          targetPort: v.nullish(v.union([port, v.string()])),
        }),
      ),
    }),
    status: v.nullish(
      v.object({ loadBalancer: v.nullish(v.object({ ingress: many(v.object({ ip: text, ipMode: text })) }), {}) }),
      {},
    ),
  }),
  ({ metadata: { annotations, ...metadata }, spec, status: { loadBalancer } }) => ({
    ...metadata,
    /** The primary family first. Empty for a headless Service, and for an ExternalName. */
    vips: distinct([spec.clusterIP ?? '', ...spec.clusterIPs]).filter((ip) => isIP(ip) !== 0),
    externalAddresses: ipsOf([...spec.externalIPs, ...loadBalancer.ingress.map(({ ip }) => ip)]),
    /** Those of them that the nodes' proxies leave to the balancer. */
    proxiedAddresses: ipsOf(loadBalancer.ingress.map(({ ip, ipMode }) => (ipMode === 'Proxy' ? ip : undefined))),
    limitsSources: spec.loadBalancerSourceRanges.length > 0 || Boolean(annotations?.[SOURCE_RANGES]),
    externalName: spec.type === 'ExternalName' ? (spec.externalName ?? '') : undefined,
    ports: spec.ports.map((one) => ({
      name: one.name ?? '',
      port: one.port,
      protocol: one.protocol ?? 'TCP',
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
