/** In the order of each group's first item. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

export const distinct = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** `w2` before `w10`. Intl.Collator would do, but pages in megabytes of ICU data. */
export function sortByName<T>(items: T[], nameOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, key: nameOf(item).replace(/\d+/g, (digits) => digits.padStart(12, '0')) }))
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({ item }) => item);
}
