import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { KINDS } from './faults/index.ts';
import { runInJobs } from './jobs.ts';
import { trialIds } from './mix.ts';
import { GROUPS } from './scenario.ts';
import { describeTimeline, describeTrial, isFlawed, scorecard } from './scorecard.ts';
import { runTrial } from './trial.ts';

const NAMES = [...Object.keys(KINDS), ...Object.keys(GROUPS)];
const USAGE = `npm run accuracy -- [--seed N] [--trials N] [--only KIND,...] [--node-days N] [--jobs N]
npm run accuracy -- --trial SEED:KIND:NUMBER

Kinds: ${NAMES.join(', ')}`;

function refuse(problem) {
  console.error(`${problem}\n\n${USAGE}`);
  process.exit(2);
}

function readFlags() {
  const names = ['seed', 'trials', 'only', 'trial', 'node-days', 'jobs'];
  try {
    return parseArgs({ options: Object.fromEntries(names.map((name) => [name, { type: 'string' }])) }).values;
  } catch (error) {
    return refuse(error.message);
  }
}

function numberOf(flags, name, least) {
  if (flags[name] === undefined) return undefined;
  const number = Number(flags[name]);
  if (!Number.isFinite(number) || number < least) refuse(`--${name} takes a number, at least ${least}`);
  return number;
}

async function replay(id) {
  const [, group] = /^[^:]+:([^:]+):\d+$/.exec(id) ?? [];
  if (!NAMES.includes(group)) refuse(`${id} is not the id of a trial`);
  const result = await runTrial(id);
  console.log([...describeTimeline(result), '', describeTrial(result), result.right ? 'Right' : 'Wrong'].join('\n'));
  return !isFlawed(result);
}

async function score(flags) {
  const seed = numberOf(flags, 'seed', 0) ?? randomInt(1e6);
  const only = flags.only?.split(',');
  for (const name of only ?? []) if (!NAMES.includes(name)) refuse(`There is no kind named ${name}`);
  const ids = trialIds({ seed, only, trials: numberOf(flags, 'trials', 1), nodeDays: numberOf(flags, 'node-days', 0) });
  const jobs = numberOf(flags, 'jobs', 1) ?? availableParallelism();

  console.log(`Seed ${seed}, ${ids.length} trials`);
  const startedAt = performance.now();
  let [done, probes] = [0, 0];
  const results = await runInJobs(ids, jobs, (result) => {
    probes += result.probes;
    if (process.stderr.isTTY) process.stderr.write(`${++done} of ${ids.length}\r`);
  });
  const { text, met } = scorecard(results);
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.log(`${text}\n\nSeed ${seed}: ${(probes / 1e6).toFixed(1)} million probes in ${seconds} s`);
  return met;
}

const flags = readFlags();
const passed = flags.trial ? await replay(flags.trial) : await score(flags);
process.exitCode = passed ? 0 : 1;
