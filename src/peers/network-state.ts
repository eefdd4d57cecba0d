import * as v from 'valibot';
import { ENTRY_KINDS, MOST_CHANGES, MOST_DROPS, MOST_ENTRIES, type NetworkState } from '../model/network-state.ts';
import { amount, list, maybe, or, read, type Reader, text, word } from './schema-parts.ts';

const kind = v.picklist(ENTRY_KINDS);
const key = text(100);
const value = text(200);
const mostEntries = Object.values(MOST_ENTRIES).reduce((sum, most) => sum + most);

const entry = v.object({ kind, key, value, type: maybe(word) });
const change = v.object({ kind, key, before: maybe(value), after: maybe(value), ageMs: amount, precisionMs: amount });
const omitted = v.object({ route: maybe(amount), device: maybe(amount), mtu: maybe(amount), sysctl: maybe(amount) });

export const networkStateSchema: Reader<NetworkState> = v.object({
  entries: list(entry, mostEntries),
  omitted: or(omitted, {}),
  changes: or(list(change, MOST_CHANGES), []),
  omittedChanges: or(amount, 0),
  drops: or(list(v.object({ counter: word, count: amount }), MOST_DROPS), []),
  dropsOverMs: or(amount, 0),
});

export const readNetworkState = (json: unknown): NetworkState | undefined => read(networkStateSchema, json);
