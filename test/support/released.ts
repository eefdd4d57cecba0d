import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './fresh-clone.ts';

/** Version 0.1.0. */
export const RELEASED_COMMIT = 'bc31c07';

/** Writes the released tree into `folder`. It borrows today's packages, whose versions it also allows. */
export function checkOutReleased(folder: string): string {
  mkdirSync(folder, { recursive: true });
  const archive = execFileSync('git', ['archive', RELEASED_COMMIT], { cwd: CHECKOUT, maxBuffer: 1 << 28 });
  execFileSync('tar', ['-x', '-C', folder], { input: archive });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(folder, 'node_modules'));
  return folder;
}

export function buildBundle(tree: string, bundle: string): string {
  execFileSync(process.execPath, ['esbuild.config.js', bundle], { cwd: tree, stdio: ['ignore', 'ignore', 'inherit'] });
  return bundle;
}
