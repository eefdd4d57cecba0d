// Two clusters side by side, one with the path `workloads` and one without. Only the first has connections to watch.
import { setTimeout as sleep } from 'node:timers/promises';
import { mean, row, type Row } from '../table.ts';
import { type RealAgent, removeAll, startNodes } from '../world/agents.ts';
import { Installation } from '../world/installation.ts';
import { usageOver, type Usage } from '../world/processes.ts';
import { addWorkload, sendLoad, type LoadKind } from '../world/workload.ts';
import type { Build, World } from '../world/world.ts';

const SIZE = 10;
const REAL_NODES = 3;
/** The machine has the CPU for a flood through one node. */
const LOADS: { name: string; kind: LoadKind; rate: number; nodes: number; warmUpS: number; millicores: number }[] = [
  { name: '200 connections a second', kind: 'connections', rate: 200, nodes: REAL_NODES, warmUpS: 150, millicores: 3 },
  { name: '20,000 connections a second', kind: 'connections', rate: 20_000, nodes: 1, warmUpS: 20, millicores: 15 },
  { name: 'a SYN flood', kind: 'syn-flood', rate: 50_000, nodes: 1, warmUpS: 20, millicores: 15 },
  { name: 'a port scan', kind: 'port-scan', rate: 5000, nodes: 1, warmUpS: 20, millicores: 15 },
];
const MEASURE_S = 120;
const MOST_MIB = 4;

async function cluster(world: World, build: Build): Promise<RealAgent[]> {
  const installation = new Installation(await world.api(), SIZE);
  await installation.load();
  return startNodes(world, installation, REAL_NODES, build);
}

export async function capture(world: World): Promise<Row[]> {
  const { today } = world.builds;
  const clusters = [
    await cluster(world, today),
    await cluster(world, { ...today, env: { ...today.env, PATHPROBE_DISABLE: 'workloads' } }),
  ];
  const [watching, blind] = clusters.map((agents) => agents.filter(({ variant }) => variant === 'host'));
  const namesOf = (agents: RealAgent[]): string[] => agents.map(({ namespace }) => namespace.name);
  namesOf([...watching, ...blind]).forEach(addWorkload);
  const seconds = world.seconds(MEASURE_S);

  const rows: Row[] = [];
  for (const { name, kind, rate, nodes, warmUpS, millicores } of LOADS) {
    const warmUp = world.seconds(warmUpS);
    const load = sendLoad(kind, rate, warmUp + seconds, namesOf(watching.slice(0, nodes)));
    await sleep(1000 * warmUp);
    const [on, off] = await Promise.all(
      [watching, blind].map((agents) =>
        Promise.all(agents.slice(0, nodes).map((agent) => usageOver(agent.process, seconds))),
      ),
    );
    const sent = `${Math.round(mean(await load))} a second were sent`;
    const extra = (measure: string, figure: keyof Usage, unit: string, atMost: number): Row => {
      const [more, less] = [on, off].map((usages) => mean(usages.map((usage) => usage[figure])));
      const note = `${more.toFixed(1)} against ${less.toFixed(1)}; ${sent}`;
      return row(`${measure} to watch ${name}`, more - less, unit, { atMost, note });
    };
    rows.push(extra('CPU', 'millicores', 'millicores', millicores), extra('RSS', 'rss', 'MiB', MOST_MIB));
  }

  const pair = namesOf([watching[0], blind[0]]);
  await sendLoad('packets', 0, world.seconds(20), pair);
  const [watched, unwatched] = await sendLoad('packets', 0, seconds, pair);
  const note = `${Math.round(watched)} against ${Math.round(unwatched)} packets a second`;
  rows.push(row('Rate that a saturated node loses', 100 * (1 - watched / unwatched), '%', { atMost: 2, note }));
  await removeAll(clusters.flat());
  return rows;
}
