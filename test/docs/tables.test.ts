import { expect, test } from 'vitest';
import { repoText } from '../manifests/helm.ts';
import { PAGES, withTables } from './tables.ts';

test.each(PAGES)('the tables of %s are current: run `npm run docs`', async (path) => {
  expect(repoText(path)).toBe(await withTables(path, repoText(path)));
});

test('a stale row is renewed, and the prose is left alone', async () => {
  const path = 'docs/configuration.md';
  const current = `${await withTables(path, repoText(path))}More prose.\n`;
  const stale = current.replace('| `httpPort` | PORT | `9473` |', '| `httpPort` | PORT | `80` |');
  expect(stale).not.toBe(current);
  expect(await withTables(path, stale)).toBe(current);
});

test('a page that has lost a marker is refused', async () => {
  await expect(withTables('docs/configuration.md', '<!-- settings -->')).rejects.toThrow('<!-- /settings -->');
});
