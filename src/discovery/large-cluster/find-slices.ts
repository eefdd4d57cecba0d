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
  const [firstIp] = [...settings.podIps, ...settings.nodeIps];
  const addressType = firstIp === undefined ? undefined : familyOf(firstIp) === 'ipv4' ? 'IPv4' : 'IPv6';
  const inRing = (slice: Slice): boolean =>
    hasEndpoints(slice) && slice.addressType === (addressType ?? slice.addressType);
  const { names, query } = await sliceNames(context, signal);

  const [own] =
    known && names.includes(known.name)
      ? [known]
      : await search(client, query, readSlice, signal, {
          pageSize: PAGE_SIZE,
          enough: 1,
          // The pod that this one replaces may still be listed, in another slice.
          keep: (slice) =>
            inRing(slice) &&
            slice.endpoints.some(
              (endpoint) => endpoint.node === node && (!endpoint.terminating || endpoint.pod === settings.podName),
            ),
        });

  // An agent that is not listed yet still needs peers: it takes any slice.
  const start = own ? names.filter((name) => name <= own.name).length : hash32(node);
  for (let step = 0; step < names.length; step++) {
    const name = names[(start + step) % names.length]!;
    if (name === own?.name) continue;
    // Metadata does not tell a slice's family.
    const path = `${query.path}/${encodeURIComponent(name)}`;
    const next = await getIfThere(client, cached({ path }), readSlice, signal);
    if (next && inRing(next)) return { own, next };
  }
  return { own };
}

/** The other variant's slices serve where this one has none, as for a one-off check beside host agents alone. */
async function sliceNames(
  { client, settings }: Context,
  signal: AbortSignal,
): Promise<{ names: string[]; query: Query }> {
  const of = async (variant: string): Promise<{ names: string[]; query: Query }> => {
    const query = slicesIn(settings.namespace, { labelSelector: `${SERVICE_LABEL}=${settings.name}-${variant}` });
    const { items } = await list(client, cached({ ...query, metadataOnly: true }), readName, signal);
    return { names: items.sort(), query };
  };
  const own = await of(settings.variant);
  return own.names.length > 0 ? own : of(VARIANTS.find((variant) => variant !== settings.variant)!);
}
