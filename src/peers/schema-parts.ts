import * as v from 'valibot';
import { plain } from '../util/text.ts';

// Pieces for reading JSON from other agents, which may be newer, older or hostile.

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
