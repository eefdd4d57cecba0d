// The property tests with many more cases than CI gives them, a new seed each round, until the time is up.
// Usage: npm run fuzz [-- MINUTES]. FUZZ_SEED repeats one round, and FUZZ_RUNS sets the cases for each property.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';

/** A property that takes longer over its cases has found an input that hangs it. */
const PROPERTY_MS = 600_000;

const minutes = Number(process.argv[2] ?? 5);
if (!(minutes >= 0)) throw new Error('usage: npm run fuzz [-- MINUTES]');
const end = performance.now() + minutes * 60_000;
const { FUZZ_RUNS = '2000', FUZZ_SEED: givenSeed } = process.env;

for (let roundMs = 0; roundMs === 0 || (!givenSeed && performance.now() + roundMs < end);) {
  const start = performance.now();
  const FUZZ_SEED = givenSeed ?? String(randomInt(2 ** 31));
  const command = `FUZZ_RUNS=${FUZZ_RUNS} FUZZ_SEED=${FUZZ_SEED} npm run fuzz`;
  console.log(command);
  const { status } = spawnSync(
    'vitest',
    ['run', '--project=unit', `--testTimeout=${PROPERTY_MS}`, '.property.test.ts'],
    { stdio: 'inherit', env: { ...process.env, FUZZ_RUNS, FUZZ_SEED }, timeout: 3 * PROPERTY_MS },
  );
  if (status !== 0) {
    console.log(`Failed. To repeat it: ${command}`);
    process.exit(1);
  }
  roundMs = performance.now() - start;
}
