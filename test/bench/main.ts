import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, release, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT } from '../cluster/lab.ts';
import { checkOutReleased } from '../support/released.ts';
import { image } from './parts/image.ts';
import type { Job } from './sealed.ts';
import { type Row, tableOf } from './table.ts';
import { API_SERVER, BLACKBOX, buildImage, missing, NODE, versionOf } from './world/programs.ts';

const PARTS: Record<string, string> = {
  image: "the image's size, against the released one",
  compare: 'CPU, memory and traffic against the released agent, and with the five paths alone',
  cost: 'CPU for each probe, against blackbox_exporter',
  capture: 'what watching connections costs the agent and the node, against the path disabled',
  outage: 'the highest RSS of a cut-off node whose checks all hang',
  steady: 'CPU, memory, series and sweep of an agent at 10 to 5,000 nodes',
  detect: 'time to name a node that lost the API VIP or DNS, at the same sizes',
  fleet: 'what 5,000 nodes send to the API servers and DNS, healthy and down',
  mesh: 'a cluster of real agents only: coverage, even load, a cut-off node',
  rollout: 'bytes to agents, Service proxies and DNS through a rollout',
  applications: 'what watching 100 and 1,000 annotated Services costs an agent',
};

const HELP = `Usage: npm run bench -- [PART...] [flags]

Measures the bundle in network namespaces with no link to the outside. All parts take about 50 minutes.
Exits 1 if a target is missed, and 2 if it could not measure.

${Object.entries(PARTS)
  .map(([name, about]) => `  ${name.padEnd(16)}${about}`)
  .join('\n')}

  --json          print JSON instead of the table
  --pace N        multiply warm-ups and measurements by N (default 1)
  --mesh-nodes N  nodes of the mesh part, each with two agents (default 20)
  --keep          keep the logs, and say where`;

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

function readArguments() {
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        json: { type: 'boolean' },
        keep: { type: 'boolean' },
        help: { type: 'boolean', short: 'h' },
        pace: { type: 'string', default: '1' },
        'mesh-nodes': { type: 'string', default: '20' },
      },
    });
  } catch (error) {
    return refuse(`${(error as Error).message}\n\n${HELP}`);
  }
}

const { values, positionals } = readArguments();
if (values.help) {
  console.log(HELP);
  process.exit(0);
}
const parts = positionals.length > 0 ? positionals : Object.keys(PARTS);
const [pace, meshNodes] = [Number(values.pace), Number(values['mesh-nodes'])];
if (!parts.every((part) => part in PARTS)) refuse(`The parts are ${Object.keys(PARTS).join(', ')}.`);
if (!(pace >= 0.05 && pace <= 20)) refuse('--pace takes a number from 0.05 to 20.');
if (!Number.isInteger(meshNodes) || meshNodes < 11 || meshNodes > 99)
  refuse('--mesh-nodes takes a whole number from 11 to 99.');
const lacks = missing(parts.includes('cost'));
if (lacks.length > 0) refuse(`The benchmark needs\n${lacks.map((what) => `  ${what}`).join('\n')}`);

const dir = mkdtempSync(join(tmpdir(), 'pathprobe-bench-'));
const releasedTree = checkOutReleased(join(dir, 'released'));
const imageRows = parts.includes('image') ? image(releasedTree) : [];
const images = {
  today: buildImage(ROOT, join(dir, 'app')),
  released: buildImage(releasedTree, join(dir, 'released-app')),
};
const job: Job = { parts, pace, meshNodes, images };
writeFileSync(join(dir, 'job.json'), JSON.stringify(job));
const { status } = spawnSync(
  'unshare',
  [
    '--net',
    '--mount',
    '--pid',
    '--fork',
    '--kill-child',
    '--mount-proc',
    process.execPath,
    ...process.execArgv,
    join(import.meta.dirname, 'sealed.ts'),
    dir,
  ],
  { stdio: ['ignore', 2, 2] },
);

const rowsFile = join(dir, 'rows.json');
const rows = [...imageRows, ...(existsSync(rowsFile) ? (JSON.parse(readFileSync(rowsFile, 'utf8')) as Row[]) : [])];
const machine = {
  cpu: `${cpus().length} x ${cpus()[0]?.model}`,
  memory: `${Math.round(totalmem() / 2 ** 30)} GiB`,
  linux: release(),
  node: versionOf(NODE),
  flags: images.today.command.slice(1, -1).join(' '),
  kubernetes: versionOf(API_SERVER),
  blackbox: versionOf(BLACKBOX),
};
if (values.json) console.log(JSON.stringify({ machine, pace, seconds: Math.round(process.uptime()), rows }, null, 2));
else
  console.log(
    `${tableOf(rows)}\n\n${Object.entries(machine)
      .map(([name, value]) => `${name}: ${value}`)
      .join('\n')}`,
  );

if (status !== 0 || values.keep) console.error(`The logs are in ${dir}`);
else rmSync(dir, { recursive: true });
process.exitCode = status !== 0 ? 2 : rows.some(({ met }) => met === false) ? 1 : 0;
