import * as v from 'valibot';
import type { Reader } from '../peers/schema-parts.ts';

/** Unlike a list between agents, it refuses what it cannot read: with less evidence, a replay could be wrong. */
export const strictList = <T>(entry: Reader<T>, most: number): Reader<T[]> =>
  v.pipe(
    v.custom<unknown[]>(Array.isArray, 'a list is expected'),
    v.check((entries) => entries.length <= most, `it has more than ${most} entries`),
    v.array(entry),
  );

/** In milliseconds. The bounds keep it a valid date. */
export const time = v.pipe(v.number(), v.minValue(-1e14), v.maxValue(1e14));
