// The highest RSS in the worst outage: a node is cut off, all of its many checks hang, and people fetch its reports.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { MOST_CHECKS } from '../../../src/config/custom-checks.ts';
import { mean, row, type Row } from '../table.ts';
import { GATEWAY, PORTS, WEB } from '../world/addresses.ts';
import { type RealAgent, removeAll, startNodes } from '../world/agents.ts';
import { Installation } from '../world/installation.ts';
import { lose } from '../world/network.ts';
import { every, memoryOf, usageOver } from '../world/processes.ts';
import type { World } from '../world/world.ts';

/** So few that every node probes every check. */
const NODES = 5;
const CHECKS = [0, 120, MOST_CHECKS];
const WARM_UP_S = 30;
const OUTAGE_S = 120;
const MOST_MIB = 110;
const ROUTES = ['/', '/v1/report', '/cluster', '/history', '/v1/recording'];
const FETCH_MS = 10_000;

/** A dropped connect, a dropped connect for TLS, and a name that hangs. */
const KINDS = [
  () => ({ type: 'tcp', host: WEB, port: PORTS.sink }),
  (caFile: string) => ({ type: 'https', url: `https://${WEB}:${PORTS.webTls}/`, caFile }),
  (_: string, index: number) => ({ type: 'tcp', host: `host-${index}.bench.test.`, port: PORTS.sink }),
];

async function nodeWith(world: World, checks: number): Promise<RealAgent[]> {
  const { today } = world.builds;
  const custom = Array.from({ length: checks }, (_, index) => ({
    name: `check-${index}`,
    ...KINDS[index % KINDS.length](join(world.dir, 'ca.crt'), index),
  }));
  const settings = join(world.dir, `outage-${checks}.yaml`);
  writeFileSync(settings, stringify({ ...parse(readFileSync(today.settings, 'utf8')), custom }));
  const installation = new Installation(await world.api(), NODES);
  await installation.load();
  return startNodes(world, installation, 1, { ...today, settings });
}

/** The node's agents still reach each other, and the benchmark still reaches them. */
async function cutOff(world: World, pair: RealAgent[], checks: number): Promise<Row[]> {
  const own = pair.map(({ address }) => address).join(', ');
  const mend = await lose(`ip saddr { ${own} } ip daddr != { ${own}, ${GATEWAY} }`);
  const fetched = new Set<string>();
  const stops = pair.flatMap((agent) =>
    ROUTES.map((route) =>
      every(FETCH_MS, async () => {
        const body = await agent.get(route).catch(() => '');
        if (body.length > 500) fetched.add(`${agent.variant} ${route}`);
      }),
    ),
  );
  const usages = await Promise.all(pair.map((agent) => usageOver(agent.process, world.seconds(OUTAGE_S))));
  for (const stop of stops) stop();
  await mend();
  const millicores = mean(usages.map((usage) => usage.millicores));
  const peak = Math.max(...pair.map((agent) => memoryOf(agent.process).peak));
  const findings = Math.min(...pair.map((agent) => agent.events('finding_raised').length));
  return [
    row(`Highest RSS on a cut-off node, ${checks} checks`, peak, 'MiB', {
      atMost: MOST_MIB,
      note: `mean ${mean(usages.map(({ rss }) => rss)).toFixed(0)} MiB, ${millicores.toFixed(0)} millicores`,
    }),
    row('Findings of each agent meanwhile', findings, 'findings', { atLeast: 1 }),
    row('Routes that answered meanwhile', fetched.size, 'routes', { atLeast: pair.length * ROUTES.length }),
  ];
}

export async function outage(world: World): Promise<Row[]> {
  const pairs: RealAgent[][] = [];
  for (const checks of CHECKS) pairs.push(await nodeWith(world, checks));
  await sleep(world.seconds(WARM_UP_S) * 1000);
  const rows = await Promise.all(pairs.map((pair, index) => cutOff(world, pair, CHECKS[index])));
  await removeAll(pairs.flat());
  return rows.flat();
}
