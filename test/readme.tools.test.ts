import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { copyCheckout, userEnvironment } from './support/fresh-clone.ts';
import { readmeCommands } from './support/readme.ts';

const TIMEOUT = 600_000;
const [start, install, ...others] = readmeCommands('a fresh clone');

function freshClone() {
  const work = mkdtempSync(join(tmpdir(), 'pathprobe-readme-'));
  onTestFinished(() => rmSync(work, { recursive: true, force: true }));
  copyCheckout(join(work, 'clone'));
  const env = { ...userEnvironment(join(work, 'bin')), npm_config_prefix: work, npm_config_prefer_offline: 'true' };
  return { cwd: join(work, 'clone'), env };
}

test('no command for a fresh clone is left out', () => expect(others).toEqual([]));

test(`${start}`, { timeout: TIMEOUT }, async () => {
  const shell = spawn('sh', ['-c', start], { ...freshClone(), detached: true });
  const closed = once(shell, 'close');
  let output = '';
  for (const stream of [shell.stdout, shell.stderr]) stream.on('data', (text) => (output += text));
  onTestFinished(async () => {
    if (shell.exitCode === null) process.kill(-shell.pid, 'SIGINT');
    await closed;
  });
  await expect.poll(() => shell.exitCode !== null || /the verdict is/.test(output), { timeout: TIMEOUT }).toBe(true);
  expect(output).toContain('the verdict is ok');
});

test(`${install}`, { timeout: TIMEOUT }, async () => {
  const options = freshClone();
  await promisify(execFile)('sh', ['-c', install], options);
  const { stdout } = await promisify(execFile)('kubectl', ['pathprobe', '--help'], options);
  expect(stdout).toMatch(/^Usage: kubectl pathprobe/);
});
