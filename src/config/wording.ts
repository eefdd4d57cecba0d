import { plain } from '../util/text.ts';

/** Hides all that could be a URL's credentials or query. It cannot rely on parsing: the text is shown because it is malformed. */
export const redact = (text: string): string =>
  text.replace(/^((?:[^@]*?:\/\/)?).*@/s, '$1***@').replace(/(?<=\S)\?\S+/g, '?***');

/** A value from the user, fit for a message. */
export function show(value: unknown): string {
  if (typeof value === 'string') return `"${plain(redact(value), 80)}"`;
  if (value === null || value === undefined) return 'an empty value';
  return Array.isArray(value) ? 'a list' : 'a block of keys';
}

/** `a, b or c`. */
export const alternatives = (words: readonly string[]): string =>
  words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1)}` : words.join('');

/** Edits between two words, where a swap of neighbours is one edit. */
function distance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number): number => rows[i]?.[j] ?? Infinity;
  for (let i = 0; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      row.push(Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1), swap));
    }
  }
  return at(a.length, b.length);
}

/** The known word that was probably meant, whatever its case and separators. */
export function closest(word: string, known: readonly string[]): string | undefined {
  const squash = (text: string): string =>
    text
      .slice(0, 60)
      .toLowerCase()
      .replace(/[^a-z0-9]/g, '');
  const typed = squash(word);
  const best = known
    .map((name) => ({ name, edits: distance(typed, squash(name)) }))
    .sort((a, b) => a.edits - b.edits)[0];
  if (best && best.edits <= (typed.length > 4 ? 2 : 1)) return best.name;
  return typed.length >= 4 ? known.find((name) => squash(name).includes(typed)) : undefined;
}
