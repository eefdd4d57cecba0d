// An agent at defaults, probing and being probed, in clusters of each size.
import { mean, nodes, row, type Row, sum } from '../table.ts';
import { identityAt, nodeName } from '../world/addresses.ts';
import { metricIn, type RealAgent } from '../world/agents.ts';
import { memoryLimit } from '../world/objects.ts';
import { memoryOf, usageOver } from '../world/processes.ts';
import type { World } from '../world/world.ts';

const SWEEP = { size: 100, seconds: 120 };

async function observe(agent: RealAgent, seconds: number) {
  const [metricsBefore, countersBefore] = [await agent.get('/metrics'), await agent.namespace.counters()];
  await agent.namespace.takeTried();
  const usage = await usageOver(agent.process, seconds);
  const tried = new Set((await agent.namespace.takeTried()).map((address) => identityAt(address).node));
  const [metrics, counters] = [await agent.get('/metrics'), await agent.namespace.counters()];
  const growth = (name: string, having?: string): number =>
    metricIn(metrics, name, having) - metricIn(metricsBefore, name, having);
  const durations = 'pathprobe_probe_duration_seconds';
  return {
    ...usage,
    size: agent.installation.size,
    isWatcher: (await agent.json('/v1/inventory')).message.inventory.clusterWide !== undefined,
    peak: memoryOf(agent.process).peak,
    series: metrics.split('\n').filter((line) => /^\w/.test(line)).length,
    failed: growth('pathprobe_probes_failed_total'),
    echoMs: (1000 * growth(`${durations}_sum`, 'path="pod"')) / growth(`${durations}_count`, 'path="pod"'),
    discoveryPerMinute: ((counters.discovery.bytes - countersBefore.discovery.bytes) * 60) / seconds,
    untried: agent.installation.nodes.filter((index) => index !== agent.index && !tried.has(nodeName(index))).length,
  };
}

export async function steady(world: World, agents: RealAgent[]): Promise<Row[]> {
  const seconds = world.seconds(SWEEP.seconds);
  const seen = await Promise.all(agents.map((agent) => observe(agent, seconds)));

  type Figure = keyof (typeof seen)[number];
  const of = (size: number, figure: Figure): number[] =>
    seen.filter((one) => one.size === size).map((one) => one[figure]);
  const range = (size: number, figure: Figure): string =>
    `${Math.min(...of(size, figure)).toFixed(1)} to ${Math.max(...of(size, figure)).toFixed(1)}`;
  const [smallest = 0, ...larger] = [...new Set(seen.map(({ size }) => size))];
  const ofWatchers = (size: number, figure: Figure): number =>
    mean(seen.filter((one) => one.size === size && one.isWatcher).map((one) => one[figure]));
  const largest = larger.at(-1);
  const figures = [
    ['CPU', 'millicores', 'millicores', 15],
    ['RSS', 'rss', 'MiB', 80],
    ['Anonymous memory', 'anonymous', 'MiB', 28],
  ] as const;
  return [
    ...figures.flatMap(([name, figure, unit, atMost]) => [
      row(`${name}, ${nodes(smallest)}`, mean(of(smallest, figure)), unit, {
        atMost,
        note: `${range(smallest, figure)} over ${of(smallest, figure).length} agents`,
      }),
      ...larger.map((size) =>
        row(
          `${name}, ${nodes(size)}`,
          mean(of(size, figure)) / mean(of(smallest, figure)),
          `times that at ${smallest}`,
          { atMost: 1.25, note: `${mean(of(size, figure)).toFixed(1)} ${unit}, ${range(size, figure)}` },
        ),
      ),
      row(
        `${name} with the cluster-wide checks, ${nodes(largest)}`,
        ofWatchers(largest, figure) / ofWatchers(smallest, figure),
        `times that at ${smallest}`,
        {
          atMost: 1.25,
          note: `${ofWatchers(largest, figure).toFixed(1)} against ${ofWatchers(smallest, figure).toFixed(1)} ${unit}`,
        },
      ),
    ]),
    ...[smallest, ...larger].map((size) =>
      row(`Peak RSS since the start, ${nodes(size)}`, Math.max(...of(size, 'peak')), 'MiB', { atMost: memoryLimit() }),
    ),
    ...[smallest, ...larger].map((size) =>
      row(`Series, ${nodes(size)}`, Math.max(...of(size, 'series')), 'series', { atMost: 150 }),
    ),
    ...[smallest, ...larger].map((size) =>
      row(
        `From the API when nothing changes, ${nodes(size)}`,
        mean(of(size, 'discoveryPerMinute')) / 1000,
        'kB a minute',
      ),
    ),
    row(`Nodes not tried in ${seconds} s, ${nodes(SWEEP.size)}`, Math.max(...of(SWEEP.size, 'untried')), 'nodes', {
      atMost: 0,
      note: 'by the worst agent',
    }),
    row('Mean latency that `pod` reports', mean(seen.map(({ echoMs }) => echoMs)), 'ms'),
    row('Probes that failed meanwhile', sum(seen.map(({ failed }) => failed)), 'probes'),
  ];
}
