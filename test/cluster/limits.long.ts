import { test } from 'vitest';
import { loadDebugImage, runCommands } from './commands.ts';
import { replay } from './replay.ts';
import { LIMITS } from './scenarios.ts';
import { UNSTAGED_LIMITS } from './unstaged-limits.ts';
import { withLab } from './with-lab.ts';

withLab();

test.each(LIMITS)('$fault is named $cause', (scenario) => replay(scenario));

test('the commands for the limits that cannot be staged run on a node', async () => {
  await loadDebugImage();
  await runCommands(UNSTAGED_LIMITS);
});
