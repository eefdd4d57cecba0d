import type { AcknowledgedPath, DisabledPath } from '../model/not-checked.ts';
import { FAMILIES, PROTOCOLS } from '../model/terms.ts';
import { OperatorError } from '../util/errors.ts';
import { scalar, type Field, type Locate } from './fields.ts';
import { alternatives, closest, show } from './wording.ts';

const partsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .split('/')
    .map((part) => part.trim());

/** `PATH` or `PATH/WORD`. `verifyPaths` then checks the name. */
function pathWith<Word extends string, T>(words: readonly Word[], make: (path: string, word?: Word) => T): Field<T> {
  const parse = (text: string): T | undefined => {
    const [path, second, ...more] = partsOf(text);
    const word = words.find((known) => known === second);
    return path && word === second && more.length === 0 ? make(path, word) : undefined;
  };
  return scalar(`a path, alone or with "/" and ${alternatives(words)}, as pod/${words[1]}`, parse);
}

export function verifyPaths(entries: { path: string }[], known: string[], locate: Locate): void {
  entries.forEach(({ path }, index) => {
    if (known.includes(path)) return;
    const meant = closest(path, known);
    const advice = meant ? `did you mean ${meant}?` : `use ${alternatives(known)}`;
    throw new OperatorError(`${locate([index])}: ${show(path)} names no path; ${advice}`);
  });
}

export const disabledPath = pathWith(FAMILIES, (path, family): DisabledPath => ({ path, family }));
export const acknowledgedPath = pathWith(PROTOCOLS, (path, protocol): AcknowledgedPath => ({ path, protocol }));
