import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { whyItCannotRun } from '../cluster/command-outcome.ts';
import { COVERED } from '../cluster/commands-coverage.ts';
import { REGISTRY } from '../../src/registry.ts';

test('the lab runs the commands of every cause', () => {
  expect([...COVERED].sort()).toEqual(REGISTRY.causes.map(({ name }) => name).sort());
});

function judged(line) {
  const { status, stderr } = spawnSync('bash', ['-c', line], {
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C' },
  });
  return whyItCannotRun({ line, code: status, complaints: stderr, kubectlSays: stderr });
}

test.each(['no-such-program', 'no-such-program | cat', 'grep --no-such-flag x', 'echo (', "echo 'a"])(
  'the lab sees that `%s` cannot run',
  (line) => expect(judged(line)).toBeDefined(),
);

test('the lab takes a command that shows a fault for one that ran, and a refusal by the API for none', () => {
  expect(judged('echo "curl: (28) Connection timed out" >&2; exit 28')).toBeUndefined();
  expect(judged('echo a | grep b')).toBeUndefined();
  expect(judged('echo "Error from server (Forbidden): violates PodSecurity" >&2; exit 1')).toContain('Forbidden');
});
