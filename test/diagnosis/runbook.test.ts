import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LAYERS } from '../../src/engine/explain/cause.ts';
import { CAUSES } from '../../src/causes/index.ts';

const names = CAUSES.map(({ name }) => name).sort();
const filesIn = (folder: string): string[] => readdirSync(new URL(folder, import.meta.url)).sort();

test('the runbook has one section for each cause, under its layer and the name that alerts link to', () => {
  const runbook = readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
  const chapters = runbook
    .split(/^## /m)
    .map((text) => ({
      title: text.slice(0, text.indexOf('\n')).toLowerCase(),
      sections: [...text.matchAll(/^### (.*)$/gm)].map(([, heading]) => heading).sort(),
    }));
  expect(chapters.filter(({ sections }) => sections.length > 0)).toEqual(
    LAYERS.map((layer) => ({
      title: layer === 'other' ? 'the rest' : layer,
      sections: CAUSES.filter((cause) => cause.layer === layer)
        .map(({ name }) => name)
        .sort(),
    })),
  );
});

test("the index lists every file of the folder, under the file's name", async () => {
  const files = filesIn('../../src/diagnosis/causes').filter((file) => file !== 'index.ts');
  expect(names.map((name) => `${name}.ts`)).toEqual(files);
  for (const cause of CAUSES) {
    expect((await import(`../../src/diagnosis/causes/${cause.name}.ts`)).default).toBe(cause);
  }
});

test('a cause accounts only for other causes that exist', () => {
  const unknown = CAUSES.flatMap(({ name, accountsFor = [] }) =>
    accountsFor.filter((other) => other === name || !names.includes(other)).map((other) => `${name}: ${other}`),
  );
  expect(unknown).toEqual([]);
});

// Where each of the causes that answer is accounted for by another, the fault gets no finding.
test('no cause accounts for itself by way of others', () => {
  const below = (name: string): string[] => CAUSES.find((cause) => cause.name === name)?.accountsFor ?? [];
  for (const name of names) {
    const reached = new Set(below(name));
    for (const other of reached) for (const next of below(other)) reached.add(next);
    expect([...reached]).not.toContain(name);
  }
});

test('every cause has a test file', () => expect(filesIn('causes')).toEqual(names.map((name) => `${name}.test.ts`)));
