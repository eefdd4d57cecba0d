import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { expectHealthy, startDemo } from './cli/demo-support.ts';
import { CHECKOUT, copyCheckout, userEnvironment } from './support/fresh-clone.ts';

const NODES = process.env.TEST_NODES?.split(delimiter).filter(Boolean) ?? [dirname(process.execPath)];
const TIMEOUT = 600_000;

const run = async (command, args, options) =>
  (await promisify(execFile)(command, args, { timeout: TIMEOUT, ...options })).stdout;

let work;
const sources = {};

beforeAll(async () => {
  work = mkdtempSync(join(tmpdir(), 'pathprobe-package-'));
  // A copy, since packing rebuilds the bundle that other tests are running.
  const cwd = join(work, 'repository');
  copyCheckout(cwd);
  const settings = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Package']])
    await run('git', [...settings, ...args], { cwd });
  symlinkSync(join(CHECKOUT, 'node_modules'), join(cwd, 'node_modules'));
  await run('npm', ['pack', '--pack-destination', work], { cwd });
  sources['npm pack'] = join(
    work,
    readdirSync(work).find((name) => name.endsWith('.tgz')),
  );
  sources['a git URL'] = `git+${pathToFileURL(cwd).href}`;
}, TIMEOUT);
afterAll(() => rmSync(work, { recursive: true, force: true }));

describe.each(NODES)('with the Node in %s', (bin) => {
  test.each([
    ['npm pack', 'with'],
    ['npm pack', 'without'],
    ['a git URL', 'with'],
    ['a git URL', 'without'],
  ])('installed from %s, %s a compiler, the demo runs', { timeout: TIMEOUT }, async (source, compiler) => {
    const cwd = join(mkdtempSync(join(work, 'user-')), 'project');
    mkdirSync(cwd);
    writeFileSync(join(cwd, 'package.json'), '{"private": true}');
    const env = {
      ...userEnvironment(bin),
      // An addon must be built against the headers of the Node that will load it.
      ...(existsSync(join(bin, '../include/node')) && { npm_config_nodedir: dirname(bin) }),
      ...(compiler === 'without' && { CC: '/nonexistent/cc', CXX: '/nonexistent/c++' }),
    };
    await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', sources[source]], { cwd, env });
    // With one it may be missing too: on Node 24 it builds only with this package's overrides, which an install ignores.
    if (compiler === 'without')
      expect(existsSync(join(cwd, 'node_modules/raw-socket/build/Release/raw.node'))).toBe(false);

    expect(await run(join(cwd, 'node_modules/.bin/kubectl-pathprobe'), ['status', '--help'], { cwd, env })).toContain(
      'kubectl pathprobe status',
    );
    const demo = await startDemo(join(cwd, 'node_modules/.bin/pathprobe'), [], { cwd, env });
    onTestFinished(() => demo.stop());
    await expectHealthy(demo);
    expect(await demo.stop()).toBe(0);
  });
});
