import { compareText } from '../util/text.ts';

/** `w2` before `w10`. Intl.Collator would do, but pages in megabytes of ICU data. */
export function sortByName<T>(items: T[], nameOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, key: nameOf(item).replace(/\d+/g, (digits) => digits.padStart(12, '0')) }))
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ item }) => item);
}
