// PID 1 of the benchmark's namespaces, started by main.ts. When it ends, so does all that it started.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { applications } from './parts/applications.ts';
import { capture } from './parts/capture.ts';
import { compare } from './parts/compare.ts';
import { cost } from './parts/cost.ts';
import { fleet } from './parts/fleet.ts';
import { lostVip } from './parts/lost-vip.ts';
import { mesh } from './parts/mesh.ts';
import { outage } from './parts/outage.ts';
import { rollout } from './parts/rollout.ts';
import { steady } from './parts/steady.ts';
import type { Row } from './table.ts';
import { type RealAgent, removeAll, startNodes } from './world/agents.ts';
import { visit } from './world/visitors.ts';
import { createWorld, type Images } from './world/world.ts';

export interface Job {
  parts: string[];
  images: Images;
  pace: number;
  meshNodes: number;
}

const SIZES = [10, 100, 500, 5000];
/** The first of them does the cluster-wide checks. */
const REAL_NODES = 4;
const LIFETIME_S = 4200;

const dir = process.argv[2]!;
const { parts, images, pace, meshNodes } = JSON.parse(readFileSync(join(dir, 'job.json'), 'utf8')) as Job;
setTimeout(
  () => {
    throw new Error('the benchmark has run for too long');
  },
  LIFETIME_S * 1000 * Math.max(pace, 1),
);

// PID 1 gets no signal that it does not ask for.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

const rows: Row[] = [];
async function part(name: string, run: () => Promise<Row[]>): Promise<void> {
  if (!parts.includes(name)) return;
  console.error(`${Math.round(process.uptime())} s: ${name}`);
  rows.push(...(await run()));
  // Kept as it goes, so that a later part's failure does not lose it.
  writeFileSync(join(dir, 'rows.json'), JSON.stringify(rows));
}

const world = await createWorld(dir, images, pace);
await part('compare', () => compare(world));
await part('capture', () => capture(world));
await part('outage', () => outage(world));

const agents: RealAgent[] = [];
if (parts.includes('steady') || parts.includes('detect')) {
  const installations = await Promise.all(SIZES.map((size) => world.installation(size)));
  for (const installation of installations) agents.push(...(await startNodes(world, installation, REAL_NODES)));
  await sleep(3000);
}
// These agents warm up while the first part runs.
const stopVisits = visit(agents);
const warm = sleep(agents.length === 0 ? 0 : world.seconds(parts.includes('steady') ? 135 : 30) * 1000);
await part('cost', () => cost(world));
await warm;
await part('steady', () => steady(world, agents));
stopVisits();
await part('detect', () => lostVip(agents));
await removeAll(agents);
await part('fleet', () => fleet(world));
await part('mesh', () => mesh(world, meshNodes));
await part('rollout', () => rollout(world));
// Last, since every later agent would watch its Services.
await part('applications', () => applications(world));
process.exit(0);
