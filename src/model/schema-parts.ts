// Pieces of the documents' schemas. JSON from other agents and from files may be hostile, so whatever a schema returns
// is bounded, and its text is safe to print.
import { isIP } from 'node:net';
import * as v from 'valibot';
import { plain } from '../util/text.ts';

export type Reader<T> = v.GenericSchema<unknown, T>;

export function read<T>(schema: Reader<T>, json: unknown): T | undefined {
  const result = v.safeParse(schema, json, { abortEarly: true });
  return result.success ? result.output : undefined;
}

export const text = (limit: number): Reader<string> =>
  v.pipe(
    v.string(),
    v.transform((value) => plain(value, limit)),
  );

/** The readable ones among the first `most` entries. */
export const list = <T>(entry: Reader<T>, most: number): Reader<T[]> =>
  v.pipe(
    v.custom<unknown[]>(Array.isArray),
    v.transform((entries) =>
      entries
        .slice(0, most)
        .map((json) => read(entry, json))
        .filter((item) => item !== undefined),
    ),
  );

/** Refuses what it cannot read, for where a part of a list would mislead. */
export const strictList = <T>(entry: Reader<T>, most: number): Reader<T[]> =>
  v.pipe(
    v.custom<unknown[]>(Array.isArray, 'a list is expected'),
    v.check((entries) => entries.length <= most, `it has more than ${most} entries`),
    v.array(entry),
  );

/** For a field that the rest can do without, when it is absent or unreadable. */
export const or = <T>(schema: Reader<T>, otherwise: T): Reader<T> =>
  v.pipe(
    v.optional(v.unknown(), null),
    v.transform((json) => read(schema, json) ?? structuredClone(otherwise)),
  );

export const maybe = <T>(schema: Reader<T>): v.OptionalSchema<Reader<T | undefined>, undefined> =>
  v.optional(
    v.pipe(
      v.unknown(),
      v.transform((json) => read(schema, json)),
    ),
  );

export const word = text(64);
export const name = text(600);
export const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
export const flag = v.optional(v.boolean());
/** In milliseconds. The bounds keep it a valid date. */
export const time = v.pipe(v.number(), v.minValue(-1e14), v.maxValue(1e14));

/** Unlike a `name`, it may go into a request to the API, so it is refused rather than mended. */
export const identifier = v.pipe(v.string(), v.regex(/^[\w.:/-]{0,317}$/));
/** Never a host name, which whoever probes it would resolve. */
export const ip = v.pipe(
  v.string(),
  v.check((address) => isIP(address) !== 0 && address.length < 64, 'an IP address is expected'),
);
export const port = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(65_535));

/** The labels by which a team's alerts are routed. */
export const routingLabels = v.record(v.pipe(v.string(), v.regex(/^[a-zA-Z_]\w{0,63}$/)), name);
