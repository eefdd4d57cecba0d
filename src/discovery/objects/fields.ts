import { isIP } from 'node:net';
import * as v from 'valibot';
import { distinct } from '../../util/groups.ts';
import { reader } from '../api/lists.ts';

export const text = v.nullish(v.string());
export const flag = v.nullish(v.boolean());
export const port = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(65535));

export const textsByName = v.nullish(v.record(v.string(), v.string()), {});

/** Go leaves an empty list out, or writes it as null. */
export const many = <Item extends v.GenericSchema>(item: Item): v.NullishSchema<v.ArraySchema<Item, undefined>, []> =>
  v.nullish(v.array(item), []);

export const conditions = many(
  v.object({ type: v.string(), status: v.string(), reason: text, message: text, lastTransitionTime: text }),
);

/** Each once, and IPv4 first, so that the order never depends on where they were learnt. */
export const ipsOf = (candidates: readonly (string | null | undefined)[]): string[] =>
  [4, 6].flatMap((family) => distinct(candidates).filter((ip): ip is string => isIP(ip ?? '') === family));

export const readName = reader(
  'an object',
  v.object({ metadata: v.object({ name: v.string() }) }),
  (object) => object.metadata.name,
);

export const inNamespace = (group: string, namespace: string, resource: string): string =>
  `${group}/namespaces/${encodeURIComponent(namespace)}/${resource}`;

export const readLabels = reader(
  'an object',
  v.object({ metadata: v.object({ labels: textsByName }) }),
  ({ metadata }) => metadata.labels,
);

export const fullName = ({ namespace, name }: { namespace: string; name: string }): string => `${namespace}/${name}`;

/** Of a Pod or an EndpointSlice. */
export const portNamed = ({ ports }: { ports: { name: string; port: number }[] }, name: string): number | undefined =>
  ports.find((entry) => entry.name === name)?.port;
