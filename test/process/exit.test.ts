import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { IMAGE_FLAGS } from './support/program.ts';

// Makes many functions hot at once, and exits before a background compiler could be done with them.
const EXIT_WHILE_COMPILING = `
  const steps = Array.from({ length: 60 }, (_, step) => 'sum = (sum * ' + (step + 3) + ' + input.x) % 1009;').join('');
  const functions = Array.from({ length: 150 }, (_, start) => new Function('input', 'let sum = ' + start + ';' + steps + 'return sum'));
  const input = { x: 1 };
  for (let round = 0; round < 520; round++) for (const hot of functions) hot(input);
  globalThis.ballast = Array.from({ length: Number(process.argv[1]) }, () => new Array(30000).fill(0));
  process.exit(2);
`;

// The ballast varies how near the heap is to its next collection.
test.each(Array.from({ length: 15 }, (_, index) => index * 2))(
  "with the image's flags Node exits in mid-compilation, with %i arrays of ballast",
  (ballast) => {
    const { status, signal } = spawnSync(
      process.execPath,
      [...IMAGE_FLAGS, '-e', EXIT_WHILE_COMPILING, String(ballast)],
      { timeout: 30_000, killSignal: 'SIGKILL' },
    );
    expect(status ?? signal).toBe(2);
  },
);
