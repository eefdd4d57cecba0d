import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from './fresh-clone.ts';

/** Version 0.2.0. */
export const RELEASED_COMMIT = '125d4c9';

/** Writes the released tree into `folder`. It gets the packages of its own lock file, and today's bundler. */
export function checkOutReleased(folder: string): string {
  mkdirSync(folder, { recursive: true });
  const archive = execFileSync('git', ['archive', RELEASED_COMMIT], { cwd: CHECKOUT, maxBuffer: 1 << 28 });
  execFileSync('tar', ['-x', '-C', folder], { input: archive });
  const install = ['ci', '--omit=dev', '--omit=optional', '--ignore-scripts', '--prefer-offline', '--no-audit'];
  execFileSync('npm', install, { cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] });
  // The addons are the same versions, and already compiled.
  for (const name of ['esbuild', 'raw-socket', 'koffi'])
    symlinkSync(join(CHECKOUT, 'node_modules', name), join(folder, 'node_modules', name));
  return folder;
}

export function buildBundle(tree: string, bundle: string): string {
  execFileSync(process.execPath, ['esbuild.config.js', bundle], { cwd: tree, stdio: ['ignore', 'ignore', 'inherit'] });
  return bundle;
}
