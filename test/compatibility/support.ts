import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { buildBundle, checkOutReleased } from '../support/released.ts';

/** The released tree and its bundle, until the tests of the file have ended. */
export function released() {
  const tree = checkOutReleased(mkdtempSync(join(tmpdir(), 'pathprobe-released-')));
  afterAll(() => rmSync(tree, { recursive: true }));
  return { tree, bundle: buildBundle(tree, join(tree, 'dist/pathprobe.cjs')) };
}

/** Each field of a JSON value with its type, as `.agents[].checks[].sent: number`. */
export function fieldsOf(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return [`${path}: list`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (value === null || typeof value !== 'object') return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, field]) => fieldsOf(field, `${path}.${key}`));
}

/** What the release had and today's build lacks. An empty `before` would prove nothing. */
export function lost(before: string[], today: string[]): string[] {
  if (before.length === 0) throw new Error('the release gave nothing to compare with');
  return [...new Set(before)].filter((item) => !today.includes(item));
}
