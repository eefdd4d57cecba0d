export type Group<T> = [T, ...T[]];

/** `Map.groupBy`, which Node 20 lacks. */
export function groupsOf<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, Group<T>> {
  const groups = new Map<K, Group<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The groups alone, in the order of their first items. */
export const groupBy = <T>(items: Iterable<T>, keyOf: (item: T) => string): Group<T>[] => [
  ...groupsOf(items, keyOf).values(),
];

export const distinct = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** The upper one, of an even number. */
export const median = (values: number[]): number | undefined => values.toSorted((a, b) => a - b)[values.length >> 1];

export const anyOf = <T>(items: T[]): T | undefined => items[Math.floor(Math.random() * items.length)];

/** The first item of each group, then the second of each, and so on. */
export const inTurns = <T>(groups: T[][]): T[] =>
  groups
    .flatMap((group) => group.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
