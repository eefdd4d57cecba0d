import { isIP } from 'node:net';
import * as v from 'valibot';
import { distinct } from '../../util/groups.ts';
import type { Query } from '../api/client.ts';
import { reader } from '../api/lists.ts';
import { many, port, text, textsByName, inNamespace } from './fields.ts';

export const serviceQuery = (namespace: string, name: string): Query => ({
  path: inNamespace('/api/v1', namespace, `services/${encodeURIComponent(name)}`),
});

export const readService = reader(
  'a Service',
  v.object({
    metadata: v.object({ namespace: v.string(), name: v.string(), labels: textsByName }),
    spec: v.object({
      type: text,
      clusterIP: text,
      clusterIPs: many(v.string()),
      externalName: text,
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
  }),
  ({ metadata, spec }) => ({
    ...metadata,
    /** The primary family first. Empty for a headless Service, and for an ExternalName. */
    vips: distinct([spec.clusterIP ?? '', ...spec.clusterIPs]).filter((ip) => isIP(ip) !== 0),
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
