import type { AcknowledgedPath, DisabledPath } from '../model/not-checked.ts';
import { FAMILIES, PATHS, PROTOCOLS, type Path } from '../model/terms.ts';
import { scalar, type Field } from './fields.ts';
import { alternatives, closest, show } from './wording.ts';

const partsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .split('/')
    .map((part) => part.trim());

/** `PATH` or `PATH/WORD`. */
function pathWith<Word extends string, T>(words: readonly Word[], make: (path: Path, word?: Word) => T): Field<T> {
  const parse = (text: string): T | undefined => {
    const [first, second, ...more] = partsOf(text);
    const [path, word] = [PATHS.find((known) => known === first), words.find((known) => known === second)];
    return path && word === second && more.length === 0 ? make(path, word) : undefined;
  };
  const explain = (text: string): string | undefined => {
    const [first = ''] = partsOf(text);
    if (PATHS.some((known) => known === first)) return undefined;
    const meant = closest(first, [...PATHS]);
    return `${show(text)} names no path; ${meant ? `did you mean ${meant}?` : `use ${alternatives(PATHS)}`}`;
  };
  const pattern = new RegExp(`(${PATHS.join('|')})\\s*(/\\s*(${words.join('|')}))?`, 'i');
  return scalar(`a path, alone or with "/" and ${alternatives(words)}, as pod/${words[1]}`, parse, {
    explain,
    form: { pattern },
  });
}

export const disabledPath = pathWith(FAMILIES, (path, family): DisabledPath => ({ path, family }));
export const acknowledgedPath = pathWith(PROTOCOLS, (path, protocol): AcknowledgedPath => ({ path, protocol }));
