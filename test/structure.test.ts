// Rules for src/ that span files, which ESLint does not see.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SRC = fileURLToPath(new URL('../src', import.meta.url));
const SOURCES = new Map(
  readdirSync(SRC, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => [file, readFileSync(join(SRC, file), 'utf8')]),
);

type Sources = Map<string, string>;

/** Type imports, re-exports and `import()` count too. */
const importsOf = (file: string, text: string): string[] =>
  [...text.matchAll(/\b(?:from |import ?\(?)'(\.[^']*)'/g)].map(([, path]) => join(dirname(file), path));

function importCircles(sources: Sources): string[] {
  const circles: string[] = [];
  const visited = new Set<string>();
  const visit = (file: string, importers: string[]): void => {
    if (importers.includes(file)) circles.push([...importers.slice(importers.indexOf(file)), file].join(' -> '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of importsOf(file, sources.get(file) ?? '')) visit(imported, [...importers, file]);
  };
  for (const file of sources.keys()) visit(file, []);
  return circles;
}

function sharedTypeNames(sources: Sources): string[] {
  const files = new Map<string, string[]>();
  for (const [file, text] of sources) {
    for (const [, name] of text.matchAll(/^export (?:abstract )?(?:type|interface|class) (\w+)/gm))
      files.set(name, [...(files.get(name) ?? []), file]);
  }
  return [...files].filter(([, all]) => all.length > 1).map(([name, all]) => `${name}: ${all.join(', ')}`);
}

test('no files import each other in a circle', () => expect(importCircles(SOURCES)).toEqual([]));

test('no two exported types share a name', () => expect(sharedTypeNames(SOURCES)).toEqual([]));

test('both rules find what breaks them', () => {
  const sources = new Map([
    ['a.ts', "import type { B } from './in/b.ts';\nexport interface Route {}"],
    ['in/b.ts', "export * from './c.ts';\nexport type Route = 1;"],
    ['in/c.ts', "await import('../a.ts');"],
  ]);
  expect(importCircles(sources)).toEqual(['a.ts -> in/b.ts -> in/c.ts -> a.ts']);
  expect(sharedTypeNames(sources)).toEqual(['Route: a.ts, in/b.ts']);
});
