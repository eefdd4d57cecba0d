import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** What a clone would hold, and the uncommitted work that git would miss. */
export function copyCheckout(to) {
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const files = execFileSync('git', list, { cwd: CHECKOUT, encoding: 'utf8' }).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(CHECKOUT, name))))
    cpSync(join(CHECKOUT, file), join(to, file));
}

/** Without what `npm run` adds, which would point back at the checkout. `bin` comes first on the PATH. */
export function userEnvironment(bin) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|execpath|node_execpath|config_local_prefix)/.test(name),
  );
  const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.startsWith(CHECKOUT));
  return { ...Object.fromEntries(inherited), PATH: [bin, ...folders].join(delimiter) };
}
