import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command, onNode } from '../../src/diagnosis/words.ts';
import { CAUSES } from '../../src/model/terms.ts';

test('the runbook has a section for each cause, under the name that alerts link to', () => {
  const runbook = readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
  expect([...runbook.matchAll(/^### (.*)$/gm)].map(([, heading]) => heading)).toEqual([...CAUSES]);
});

test("a name from the cluster stays one word in a command, also through ssh's second shell", () => {
  const name = `a b'; echo "$(id)" #`;
  const ssh = 'ssh() { shift; sh -c "$*"; }';
  expect(
    execFileSync('sh', ['-c', `${ssh}; ${onNode('node', command`printf %s ${name}`, 'why')}`], { encoding: 'utf8' }),
  ).toBe(name);
});
