// A cluster in which every agent is real: is each node probed, is the load even, and is a cut-off node named?
import { setTimeout as sleep } from 'node:timers/promises';
import { mean, row, type Row } from '../table.ts';
import { type RealAgent, removeAll, startNodes } from '../world/agents.ts';
import type { Json } from '../world/api-server.ts';
import { lose } from '../world/network.ts';
import { memoryLimit } from '../world/objects.ts';
import { memoryOf, poll, usageOver } from '../world/processes.ts';
import type { World } from '../world/world.ts';

const spread = (values: number[], digits = 0): string =>
  `${Math.min(...values).toFixed(digits)} to ${Math.max(...values).toFixed(digits)}`;

async function cutOff(world: World, agents: RealAgent[], victim: string): Promise<Row[]> {
  const others = agents.filter(({ node }) => node !== victim);
  const probers = others.filter((agent) => agent.peers().includes(victim));
  const addresses = `{ ${agents
    .filter(({ node }) => node === victim)
    .map(({ address }) => address)
    .join(', ')} }`;
  const mend = await lose(
    `ip saddr ${addresses} ip daddr != ${addresses}`,
    `ip daddr ${addresses} ip saddr != ${addresses}`,
  );
  const cutAt = Date.now();
  const raised = (agent: RealAgent): Json[] =>
    agent.events('finding_raised').filter(({ time }) => Date.parse(time) > cutAt);
  const namedAfter = (agent: RealAgent): number =>
    Math.min(
      ...raised(agent)
        .filter(({ subject }) => subject === victim)
        .map(({ time }) => (Date.parse(time) - cutAt) / 1000),
    );
  await poll(60, () => probers.every((agent) => namedAfter(agent) < Infinity));
  // Long enough for the others' sweeps to come by.
  await sleep(world.seconds(60) * 1000);
  // It is asked of an agent that has no probe of its own to go by.
  const findings = (await (others.find((agent) => !probers.includes(agent)) ?? others[0]!).json('/v1/cluster'))
    .findings as Json[];
  const wrong = others
    .flatMap(raised)
    .filter(({ cause, subject }) => cause !== 'node_unreachable' || subject !== victim);
  const peak = Math.max(...agents.map((agent) => memoryOf(agent.process).peak));
  await mend();
  return [
    row('Cut-off node first named', Math.min(...others.map(namedAfter)), 's', {
      note: `by all ${probers.length} of its probers after ${Math.max(...probers.map(namedAfter)).toFixed(1)} s`,
    }),
    row(
      'Findings in /v1/cluster that name it',
      findings.filter(({ subject }) => subject === victim).length,
      'findings',
      { atLeast: 1, note: findings.map(({ cause }) => cause).join(', ') },
    ),
    row('Findings of another cause or subject', wrong.length, 'findings', {
      atMost: 0,
      note: [...new Set(wrong.map(({ cause }) => cause))].join(', '),
    }),
    row('Peak RSS with a node cut off', peak, 'MiB', { atMost: memoryLimit() }),
  ];
}

export async function mesh(world: World, size: number): Promise<Row[]> {
  const agents = await startNodes(world, await world.installation(size), size);
  await sleep(world.seconds(35) * 1000);
  const seconds = world.seconds(30);
  const loads = await Promise.all(
    agents.map(async (agent) => {
      const before = (await agent.namespace.counters()).echoes.packets;
      const { millicores } = await usageOver(agent.process, seconds);
      return { millicores, echoes: ((await agent.namespace.counters()).echoes.packets - before) / seconds };
    }),
  );
  const probers = agents.map(
    ({ node }) => new Set(agents.filter((other) => other.peers().includes(node)).map((other) => other.node)).size,
  );
  const [echoes, cpu] = [loads.map((load) => load.echoes), loads.map((load) => load.millicores)];
  const cut = await cutOff(world, agents, agents[0]!.node);
  await removeAll(agents);
  return [
    row('Real agents together', agents.length, 'agents', { atLeast: 40, note: `${size} nodes` }),
    row('Nodes that probe the least probed node', Math.min(...probers), 'nodes', { atLeast: 1, note: spread(probers) }),
    row('Echoes that the busiest agent answers', Math.max(...echoes) / mean(echoes), 'times the mean', {
      note: `${spread(echoes, 1)} a second`,
    }),
    row('CPU of the busiest agent', Math.max(...cpu) / mean(cpu), 'times the mean', {
      note: `${spread(cpu, 1)} millicores`,
    }),
    ...cut,
  ];
}
