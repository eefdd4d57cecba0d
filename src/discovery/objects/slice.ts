import { isIP } from 'node:net';
import * as v from 'valibot';
import type { Query } from '../api/client.ts';
import { reader } from '../api/lists.ts';
import { flag, inNamespace, many, port, text } from './fields.ts';

export const SERVICE_LABEL = 'kubernetes.io/service-name';

export const slicesIn = (namespace: string, params: Query['params']): Query => ({
  path: inNamespace('/apis/discovery.k8s.io/v1', namespace, 'endpointslices'),
  params,
});

export const sliceRights = (namespace: string): string =>
  `get, list and watch on endpointslices.discovery.k8s.io in namespace ${namespace}`;

export const hasEndpoints = (slice: Slice): boolean => slice.endpoints.length > 0;

const Named = many(v.object({ name: v.string() }));
const namesIn = (hints: { name: string }[]): string[] | undefined =>
  hints.length > 0 ? hints.map(({ name }) => name) : undefined;

export const readSlice = reader(
  'an EndpointSlice',
  v.object({
    metadata: v.object({ name: v.string(), labels: v.nullish(v.object({ [SERVICE_LABEL]: text })) }),
    addressType: v.string(),
    ports: many(v.object({ name: text, port: v.nullish(port), protocol: text })),
    endpoints: many(
      v.object({
        addresses: many(v.string()),
        conditions: v.nullish(v.object({ ready: flag, terminating: flag })),
        targetRef: v.nullish(v.object({ name: text })),
        nodeName: text,
        zone: text,
        hints: v.nullish(v.object({ forNodes: Named, forZones: Named })),
      }),
    ),
  }),
  (slice) => ({
    name: slice.metadata.name,
    service: slice.metadata.labels?.[SERVICE_LABEL] ?? '',
    addressType: slice.addressType,
    ports: slice.ports.flatMap((entry) =>
      entry.port ? { name: entry.name ?? '', port: entry.port, protocol: entry.protocol ?? 'TCP' } : [],
    ),
    // Only an endpoint's first address has a meaning, and in an FQDN slice it is a name.
    endpoints: slice.endpoints.flatMap(({ addresses: [address = ''], conditions, targetRef, nodeName, zone, hints }) =>
      isIP(address) === 0
        ? []
        : {
            address,
            pod: targetRef?.name ?? undefined,
            node: nodeName ?? undefined,
            zone: zone ?? '',
            hints: hints ? { forNodes: namesIn(hints.forNodes), forZones: namesIn(hints.forZones) } : undefined,
            ready: conditions?.ready ?? true,
            terminating: conditions?.terminating ?? false,
          },
    ),
  }),
);

export type Slice = ReturnType<typeof readSlice>;

const readVersion = reader(
  'an EndpointSlice',
  v.object({ metadata: v.object({ resourceVersion: text }) }),
  ({ metadata }) => metadata.resourceVersion,
);

export const readVersionedSlice = (raw: unknown): Slice & { version: ReturnType<typeof readVersion> } => ({
  ...readSlice(raw),
  version: readVersion(raw),
});
