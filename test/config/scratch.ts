import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { OperatorError } from '../../src/util/errors.ts';

export const sample = (name: string) => readFileSync(new URL(`samples/${name}`, import.meta.url), 'utf8');

/** Writes files into a directory that goes when the test file ends, and returns their paths. */
export function scratchFiles() {
  const directory = mkdtempSync(join(tmpdir(), 'pathprobe-'));
  afterAll(() => rmSync(directory, { recursive: true }));
  return (name: string, content: string | Uint8Array) => {
    writeFileSync(join(directory, name), content);
    return join(directory, name);
  };
}

/** The message of the OperatorError that `action` throws, if it does. Any other error fails the test. */
export function refusal(action: () => unknown) {
  try {
    action();
    return undefined;
  } catch (error) {
    if (error instanceof OperatorError) return error.message;
    throw error;
  }
}
