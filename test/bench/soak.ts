// Both agents of one node at ten times the usual probe rate, amid churn and faults. Fails unless they stay flat.
// Usage, as root: npm run soak [-- MINUTES]
import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent } from '../process/support/agent.ts';
import { IMAGE_FLAGS } from '../process/support/program.ts';
import { addDns, isSealed, spawnSealed } from '../process/support/sealed.ts';
import { World } from '../process/support/world.ts';
import { service } from '../support/fake-api-objects.ts';
import { Chaos } from './soak-chaos.ts';

const SAMPLE_MS = 5000;
const MIB = 2 ** 20;
const FLAGS = [
  '--interval=500ms',
  '--connect-timeout=900ms',
  '--reply-timeout=1s',
  '--http-timeout=6s',
  '--icmp=on',
  '--own-service=on',
  '--api-tls-budget=500',
  '--api-connect-budget=5000',
  '--dns-budget=5000',
];

/** How far the median of the last round of faults may lie above that of the second. The first warms up. */
const MOST_GROWTH = { 'RSS MiB': 6, 'heap MiB': 1.5, descriptors: 10, timers: 15, series: 15 };

type Reading = Record<keyof typeof MOST_GROWTH, number>;
const QUANTITIES = Object.keys(MOST_GROWTH) as (keyof Reading)[];

async function read(agent: Agent): Promise<Omit<Reading, 'heap MiB'>> {
  const [metrics] = await Promise.all([agent.metrics(), agent.text('/'), agent.cluster()]);
  const { rss, descriptors, timers } = await agent.vitals();
  return { 'RSS MiB': rss / MIB, descriptors, timers, series: metrics.length };
}

const sorted = (round: Reading[], quantity: keyof Reading): number[] =>
  round.map((reading) => reading[quantity]).sort((a, b) => a - b);
const median = (round: Reading[], quantity: keyof Reading): number => sorted(round, quantity)[round.length >> 1]!;
const figure = (value: number): string => String(Number(value.toFixed(1)));
const row = (cells: string[]): void =>
  console.log(cells.map((cell, index) => cell.padStart(index < 2 ? 7 : 15)).join(''));

async function soak(world: World, minutes: number): Promise<boolean> {
  const seats = world.addNode(1);
  const chaos = new Chaos(world, await addDns(world));
  const rounds = Math.round((minutes * 60_000) / chaos.roundMs);
  if (!(rounds >= 3)) throw new Error('a soak takes at least 10 minutes');
  world.api.put(service('pathprobe', 'pathprobe', seats[1]!.addresses, [{ name: 'echo', port: world.ports.echoPort }]));
  await chaos.populate();
  const watched = seats.map((seat) => ({ variant: seat.variant, agent: world.agent(seat), rounds: [] as Reading[][] }));
  await sleep(SAMPLE_MS);
  // An agent runs on without ICMP, and a leak in the addon would go unseen.
  for (const { agent } of watched) {
    if (!(await agent.total('icmp_available')))
      throw new Error(`the soak needs ICMP: build raw-socket for Node ${process.version}, and check npm's \`nodedir\``);
  }

  console.log(
    `Node ${process.version} ${IMAGE_FLAGS.join(' ')}\nMedian (maximum) in each round of faults. The heap is what a collection at its end leaves.\n`,
  );
  row(['minute', 'agent', ...QUANTITIES]);
  const start = performance.now();
  const chaosEnded = chaos.runUntil(start + rounds * chaos.roundMs);
  for (let number = 1; number <= rounds; number++) {
    await Promise.all(
      watched.map(async (own) => {
        const readings = [];
        while (performance.now() < start + number * chaos.roundMs)
          readings.push((await Promise.all([read(own.agent), sleep(SAMPLE_MS)]))[0]);
        const heap = (await own.agent.liveHeap()) / MIB;
        const round = readings.map((reading) => ({ ...reading, 'heap MiB': heap }));
        own.rounds.push(round);
        row([
          figure((number * chaos.roundMs) / 60_000),
          own.variant,
          ...QUANTITIES.map(
            (quantity) => `${figure(median(round, quantity))} (${figure(sorted(round, quantity).at(-1)!)})`,
          ),
        ]);
      }),
    );
  }
  await chaosEnded;

  console.log(
    `\n${chaos.counts.faults} faults, ${chaos.counts.nodes} nodes joined, ${chaos.counts.pods} more pods replaced`,
  );
  let flat = true;
  for (const { variant, agent, rounds: seen } of watched) {
    const cpu = (await agent.metrics()).find(({ name }) => name === 'process_cpu_seconds_total')!.value;
    console.log(
      `${variant}: ${await agent.total('probes_total')} counted and ${await agent.total('extra_probes_total')} extra probes, ` +
        `${agent.raised.length} findings, ${agent.logs.length} log lines, ${figure(cpu)} s of CPU`,
    );
    for (const quantity of QUANTITIES) {
      const growth = median(seen.at(-1)!, quantity) - median(seen[1]!, quantity);
      if (growth > MOST_GROWTH[quantity])
        console.log(`  ${quantity} grew by ${figure(growth)}; at most ${MOST_GROWTH[quantity]} is flat`);
      flat &&= growth <= MOST_GROWTH[quantity];
    }
    if (agent.stderr) console.log(`  it wrote to stderr: ${agent.stderr}`);
    flat &&= agent.stderr === '';
  }
  console.log(flat ? 'PASS: flat' : 'FAIL');
  return flat;
}

// The first process of a namespace gets only the signals that it asks for.
process.on('SIGINT', () => process.exit(130));
if (isSealed())
  process.exit((await World.run({ flags: FLAGS }, (world) => soak(world, Number(process.argv[2] ?? 30)))) ? 0 : 1);
else
  spawnSealed(new URL(import.meta.url), process.argv.slice(2), 'inherit').on(
    'exit',
    (code) => (process.exitCode = code ?? 1),
  );
