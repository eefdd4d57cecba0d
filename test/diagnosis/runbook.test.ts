import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { LAYERS } from '../../src/engine/explain/cause.ts';
import { REGISTRY } from '../../src/registry.ts';

const names = REGISTRY.causes.map(({ name }) => name).sort();
const filesIn = (folder: string): string[] => readdirSync(new URL(folder, import.meta.url)).sort();

test('the runbook has one section for each cause, under its layer and the name that alerts link to', () => {
  const runbook = readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
  const [aboutCauses] = runbook.split('## Other alerts');
  const chapters = aboutCauses
    .split(/^## /m)
    .map((text) => ({
      title: text.slice(0, text.indexOf('\n')).toLowerCase(),
      sections: [...text.matchAll(/^### (.*)$/gm)].map(([, heading]) => heading).sort(),
    }));
  expect(chapters.filter(({ sections }) => sections.length > 0)).toEqual(
    LAYERS.map((layer) => ({
      title: layer === 'other' ? 'the rest' : layer,
      sections: REGISTRY.causes
        .filter((cause) => cause.layer === layer)
        .map(({ name }) => name)
        .sort(),
    })),
  );
});

test("the registry has every cause that has a file, under the file's name", async () => {
  const src = new URL('../../src/', import.meta.url);
  const files = readdirSync(src, { recursive: true, encoding: 'utf8' }).filter(
    (file) => file.endsWith('.ts') && readFileSync(new URL(file, src), 'utf8').includes('satisfies Cause'),
  );
  expect(files.map((file) => basename(file, '.ts')).sort()).toEqual(names);
  for (const file of files)
    expect(REGISTRY.cause(basename(file, '.ts'))).toMatchObject((await import(new URL(file, src).href)).default);
});

test('a cause accounts only for other causes that exist', () => {
  const unknown = REGISTRY.causes.flatMap(({ name, accountsFor = [] }) =>
    accountsFor.filter((other) => other === name || !names.includes(other)).map((other) => `${name}: ${other}`),
  );
  expect(unknown).toEqual([]);
});

// Where each of the causes that answer is accounted for by another, the fault gets no finding.
test('no cause accounts for itself by way of others', () => {
  const below = (name: string): string[] => REGISTRY.causes.find((cause) => cause.name === name)?.accountsFor ?? [];
  for (const name of names) {
    const reached = new Set(below(name));
    for (const other of reached) for (const next of below(other)) reached.add(next);
    expect([...reached]).not.toContain(name);
  }
});

test('every cause has a test file', () => expect(filesIn('causes')).toEqual(names.map((name) => `${name}.test.ts`)));
