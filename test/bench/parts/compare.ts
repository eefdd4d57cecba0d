// Three clusters of real agents, side by side: the release, today's build, and today's build with the five paths alone.
import { setTimeout as sleep } from 'node:timers/promises';
import { mean, row, type Row, sum } from '../table.ts';
import { addressOf, zoneOf } from '../world/addresses.ts';
import { metricIn, type RealAgent, removeAll, startNodes } from '../world/agents.ts';
import { Installation } from '../world/installation.ts';
import { every, usageOver } from '../world/processes.ts';
import type { Build, World } from '../world/world.ts';

const NODES = 10;
const WARM_UP_S = 180;
const MEASURE_S = 180;
const COUNT_FLOWS_MS = 9000;
const MONTH_S = 30 * 86_400;

/** The count takes in expired entries, which the kernel clears about once a minute. So it doubles and falls back. */
async function flowsOver(agent: RealAgent, seconds: number): Promise<number[]> {
  const counts: Promise<number>[] = [];
  const stop = every(COUNT_FLOWS_MS, () => counts.push(agent.namespace.trackedFlows()));
  await sleep(Math.max(seconds * 1000, COUNT_FLOWS_MS));
  stop();
  return Promise.all(counts);
}

async function observe(agent: RealAgent, seconds: number) {
  const [before, metricsBefore] = [await agent.namespace.counters(), await agent.get('/metrics')];
  const [usage, flows] = await Promise.all([usageOver(agent.process, seconds), flowsOver(agent, seconds)]);
  const [after, metrics] = [await agent.namespace.counters(), await agent.get('/metrics')];
  const growth = (name: string): number => metricIn(metrics, name) - metricIn(metricsBefore, name);
  return {
    ...usage,
    bytes: (after.traffic.bytes - before.traffic.bytes) / seconds,
    betweenZones: (after.betweenZones.bytes - before.betweenZones.bytes) / seconds,
    flows: mean(flows),
    mostFlows: Math.max(...flows),
    probes: growth('pathprobe_probes_total') / seconds,
    failed: growth('pathprobe_probes_failed_total'),
    findings: agent.events('finding_raised').length,
  };
}

async function cluster(world: World, build: Build): Promise<RealAgent[]> {
  const installation = new Installation(await world.api(), NODES);
  await installation.load();
  const agents = await startNodes(world, installation, NODES, build);
  for (const { namespace, index } of agents) {
    const elsewhere = agents.filter((other) => zoneOf(other.index) !== zoneOf(index));
    await namespace.countTraffic(
      agents.map(({ address }) => address),
      [addressOf(index, 'host'), addressOf(index, 'pod'), installation.serviceIp],
      elsewhere.map(({ address }) => address),
    );
  }
  return agents;
}

export async function compare(world: World): Promise<Row[]> {
  const clusters: RealAgent[][] = [];
  for (const build of [world.builds.released, world.builds.today, world.builds.fivePaths])
    clusters.push(await cluster(world, build));
  await sleep(world.seconds(WARM_UP_S) * 1000);
  const seen = await Promise.all(
    clusters.map((agents) => Promise.all(agents.map((agent) => observe(agent, world.seconds(MEASURE_S))))),
  );
  await removeAll(clusters.flat());

  type Figure = keyof (typeof seen)[number][number];
  const [released, today, fivePaths] = seen.map((agents) => (figure: Figure) => mean(agents.map((one) => one[figure])));
  const ratio = (measure: string, figure: Figure, unit: string, of, to, atMost?: number): Row =>
    row(measure, of(figure) / to(figure), 'times', {
      atMost,
      note: `${of(figure).toFixed(1)} against ${to(figure).toFixed(1)} ${unit}`,
    });
  // A node has two agents.
  const traffic = (name: string, of, atMost = {}): Row[] => {
    const monthly = (measure: string, figure: Figure): Row =>
      row(measure, (2 * of(figure) * MONTH_S) / 1e9, 'GB a month', { how: 'multiplied', atMost: atMost[figure] });
    return [
      monthly(`Traffic of a node, ${name}`, 'bytes'),
      monthly(`Of that between zones, ${name}`, 'betweenZones'),
      row(`Conntrack entries of a node, ${name}`, 2 * of('flows'), 'entries', {
        atMost: atMost.flows,
        note: `the mean; at most ${Math.round(2 * of('mostFlows'))}`,
      }),
    ];
  };
  return [
    ratio('CPU, against the release', 'millicores', 'millicores', today, released, 0.5),
    ratio('RSS, against the release', 'rss', 'MiB', today, released, 1.1),
    ratio('Anonymous memory, against the release', 'anonymous', 'MiB', today, released),
    ratio('Counted probes, against the release', 'probes', 'a second', today, released),
    ratio('CPU of the five paths, against the defaults', 'millicores', 'millicores', fivePaths, today),
    ratio('RSS of the five paths, against the defaults', 'rss', 'MiB', fivePaths, today),
    ...traffic('released', released),
    ...traffic('defaults', today, { bytes: 20, betweenZones: 6, flows: 600 }),
    ...traffic('five paths', fivePaths),
    row('Probes that failed meanwhile', sum(seen.flat().map(({ failed }) => failed)), 'probes'),
    row('Findings meanwhile', sum(seen.flat().map(({ findings }) => findings)), 'findings', { atMost: 0 }),
  ];
}
