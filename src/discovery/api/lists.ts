import * as v from 'valibot';
import type { ApiClient, Query } from './client.ts';
import { MalformedError, statusOf } from './errors.ts';

/** Takes what is needed from a raw object. It throws `MalformedError`. */
export type ObjectReader<T> = (raw: unknown) => T;

export function reader<Schema extends v.GenericSchema, T>(
  kind: string,
  schema: Schema,
  keep: (object: v.InferOutput<Schema>) => T,
): ObjectReader<T> {
  return (raw) => {
    const parsed = v.safeParse(schema, raw, { abortEarly: true });
    if (!parsed.success)
      throw new MalformedError(`${kind} is malformed at ${v.getDotPath(parsed.issues[0]) ?? 'its top'}`);
    return keep(parsed.output);
  };
}

export const readList = reader(
  'a list',
  v.object({
    metadata: v.object({
      resourceVersion: v.string(),
      continue: v.nullish(v.string()),
      remainingItemCount: v.nullish(v.number()),
    }),
    // Go writes an empty list as null. A body with no `items` at all is no list, and must not pass for an empty one.
    items: v.nullable(v.array(v.unknown())),
  }),
  ({ metadata, items }) => ({ ...metadata, items: items ?? [] }),
);

/** Lets the API server answer from its cache: etcd would read all Pods to find one node's. A list is then never paged. */
export const cached = (query: Query): Query => ({ ...query, params: { ...query.params, resourceVersion: '0' } });

export async function list<T>(
  client: Pick<ApiClient, 'get'>,
  query: Query,
  read: ObjectReader<T>,
  signal: AbortSignal,
): Promise<{ items: T[]; version: string }> {
  const { items, resourceVersion } = readList(await client.get(query, signal));
  return { items: items.map(read), version: resourceVersion };
}

const MAX_PAGES = 1000;

interface Search<T> {
  pageSize: number;
  keep: (item: T) => boolean;
  enough?: number;
  /** Hears the version from which a watch can go on. */
  onVersion?: (version: string) => void;
}

/** The items that `keep` accepts, from a list read in pages so that little is in memory at once. It stops once it has `enough`. */
export async function search<T>(
  client: Pick<ApiClient, 'get'>,
  query: Query,
  read: ObjectReader<T>,
  signal: AbortSignal,
  { pageSize, keep, enough = Infinity, onVersion }: Search<T>,
): Promise<T[]> {
  let found: T[] = [];
  let token: string | undefined;
  let restarted = false;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    try {
      const page = readList(
        await client.get({ ...query, params: { ...query.params, limit: pageSize, continue: token } }, signal),
      );
      found.push(...page.items.map(read).filter(keep));
      onVersion?.(page.resourceVersion);
      token = page.continue || undefined;
      if (token === undefined || found.length >= enough) return found;
    } catch (error) {
      // The token has expired, and pages of two different snapshots do not add up.
      if (statusOf(error) !== 410 || restarted) throw error;
      restarted = true;
      token = undefined;
      found = [];
    }
  }
  throw new MalformedError('a list has no last page');
}

/** One object. Undefined if the API answers 404. */
export async function getIfThere<T>(
  client: Pick<ApiClient, 'get'>,
  query: Query,
  read: ObjectReader<T>,
  signal: AbortSignal,
): Promise<T | undefined> {
  try {
    return read(await client.get(query, signal));
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}
