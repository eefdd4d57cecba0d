import { familyOf } from '../../model/address.ts';
import { hash32 } from '../../util/hash.ts';
import { VARIANTS } from '../../model/terms.ts';
import type { Query } from '../api/client.ts';
import { cached, list, search, getIfThere } from '../api/lists.ts';
import type { Context } from '../context.ts';
import { readName } from '../objects/fields.ts';
import { hasEndpoints, readSlice, SERVICE_LABEL, type Slice, slicesIn } from '../objects/slice.ts';

/** Enough full slices for the API server to compress the page, which it does from 128 KiB. */
const PAGE_SIZE = 8;

export const holdsNode = (slice: Slice, node: string): boolean =>
  slice.endpoints.some((endpoint) => endpoint.node === node);

function isInRing(slice: Slice, { settings }: Context): boolean {
  const [firstIp] = [...settings.podIps, ...settings.nodeIps];
  const addressType = firstIp === undefined ? undefined : familyOf(firstIp) === 'ipv4' ? 'IPv4' : 'IPv6';
  return hasEndpoints(slice) && slice.addressType === (addressType ?? slice.addressType);
}

/**
 * The slices of this agent's variant and first family make a ring, in name order.
 * This finds the one that holds this node, and the one after it.
 */
export async function findSlices(
  context: Context,
  known: Slice | undefined,
  signal: AbortSignal,
): Promise<{ own?: Slice; next?: Slice }> {
  const { client, node, settings } = context;
  const { names, query } = await sliceNames(context, signal);

  const [own] =
    known && names.includes(known.name)
      ? [known]
      : await search(client, query, readSlice, signal, {
          pageSize: PAGE_SIZE,
          enough: 1,
          // The pod that this one replaces may still be listed, in another slice.
          keep: (slice) =>
            isInRing(slice, context) &&
            slice.endpoints.some(
              (endpoint) => endpoint.node === node && (!endpoint.terminating || endpoint.pod === settings.podName),
            ),
        });

  // An agent that is not listed yet still needs peers: it takes any slice.
  const start = own ? names.filter((name) => name <= own.name).length : hash32(node);
  const from = start % names.length;
  const following = [...names.slice(from), ...names.slice(0, from)].filter((name) => name !== own?.name);
  return { own, next: await firstInRing(following, query, context, signal) };
}

/** Of the pod agents. */
export async function findLastSlice(context: Context, signal: AbortSignal): Promise<Slice | undefined> {
  const { names, query } = await sliceNames(context, signal, 'pod');
  return firstInRing(names.toReversed(), query, context, signal);
}

/** Metadata does not tell a slice's family. */
async function firstInRing(
  names: string[],
  query: Query,
  context: Context,
  signal: AbortSignal,
): Promise<Slice | undefined> {
  for (const name of names) {
    const path = `${query.path}/${encodeURIComponent(name)}`;
    const slice = await getIfThere(context.client, cached({ path }), readSlice, signal);
    if (slice && isInRing(slice, context)) return slice;
  }
  return undefined;
}

/** The other variant's slices serve where this one has none, as for a one-off check beside host agents alone. */
async function sliceNames(
  { client, settings }: Context,
  signal: AbortSignal,
  wanted = settings.variant,
): Promise<{ names: string[]; query: Query }> {
  const of = async (variant: string): Promise<{ names: string[]; query: Query }> => {
    const query = slicesIn(settings.namespace, { labelSelector: `${SERVICE_LABEL}=${settings.name}-${variant}` });
    const { items } = await list(client, cached({ ...query, metadataOnly: true }), readName, signal);
    return { names: items.sort(), query };
  };
  const own = await of(wanted);
  return own.names.length > 0 ? own : of(VARIANTS.find((variant) => variant !== wanted)!);
}
