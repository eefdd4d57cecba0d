// What a 5,000-node fleet sends to the API servers and DNS: counted for some real agents, and multiplied out.
import { countedInterval } from '../../../src/engine/plan/intervals.ts';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Check } from '../../../src/engine/check.ts';
import { mean, row, sum, type Row } from '../table.ts';
import { API_ENDPOINTS, PORTS, WEB } from '../world/addresses.ts';
import { removeAll, startNodes, type RealAgent } from '../world/agents.ts';
import { ALL_API, ALL_DNS, lose } from '../world/network.ts';
import { memoryLimit } from '../world/objects.ts';
import { plannedChecks } from '../world/planned.ts';
import { memoryOf, usageOver } from '../world/processes.ts';
import type { World } from '../world/world.ts';

const SIZE = 5000;
const REAL_NODES = 12;
const BUDGETS: Record<string, { name: string; perSecond: number }> = {
  apiTls: { name: 'TLS requests', perSecond: 50 },
  apiConnect: { name: 'API connects', perSecond: 500 },
  dns: { name: 'DNS queries', perSecond: 500 },
};
const ALL = Object.keys(BUDGETS) as string[];

/** A TLS request is a connect too. */
const rateOf = (checks: Check[], budget: string): number =>
  sum(
    checks
      .filter((check) => check.budget === budget || (budget === 'apiConnect' && check.budget === 'apiTls'))
      .map((check) => 1000 / countedInterval(check)),
  );

export async function fleet(world: World): Promise<Row[]> {
  const agents = await startNodes(world, await world.installation(SIZE), REAL_NODES);
  await sleep(world.seconds(10) * 1000);
  const [worker, controlPlane] = [await plannedChecks(agents[0]!), await plannedChecks(agents[0]!, 'cp1')];
  const exempt = 2 * API_ENDPOINTS.length;
  const wholeFleet = (budget: string, perAgent: number): number =>
    perAgent * (2 * SIZE - exempt) + exempt * rateOf(controlPlane, budget);

  async function count(
    state: string,
    group: RealAgent[],
    budgets: string[],
    seconds: number,
    times?: number,
  ): Promise<Row[]> {
    const read = () => Promise.all(group.map(({ namespace }) => namespace.counters()));
    const before = await read();
    await sleep(seconds * 1000);
    const after = await read();
    return budgets.map((budget) => {
      const packets = sum(after.map((counters, index) => counters[budget].packets - before[index]![budget].packets));
      return row(
        `Fleet's ${BUDGETS[budget].name}, ${state}`,
        wholeFleet(budget, packets / group.length / seconds),
        'a second',
        {
          how: 'multiplied',
          atMost: times && times * BUDGETS[budget].perSecond,
          note: `${packets} counted from ${group.length} agents in ${seconds} s`,
        },
      );
    });
  }

  // So few probes are a coarse sample of the schedule, so the budget is held against the schedule itself.
  const planned = ALL.map((budget) =>
    row(
      `Fleet's ${BUDGETS[budget].name}, healthy, as scheduled`,
      wholeFleet(budget, rateOf(worker, budget)),
      'a second',
      { how: 'multiplied', atMost: BUDGETS[budget].perSecond },
    ),
  );
  const healthy = await count('healthy, as counted', agents, ALL, world.seconds(75));

  // One half finds every API server silent. The other finds DNS silent, and the API servers up but not ready.
  const half = 2 * Math.floor(REAL_NODES / 2);
  const [first, second] = [agents.slice(0, half), agents.slice(half)];
  const from = (group: RealAgent[]): string => `ip saddr { ${group.map(({ address }) => address).join(', ')} }`;
  await Promise.all(
    second.map(({ namespace }) =>
      namespace.nft(`add rule ip bench translate ip daddr ${ALL_API} tcp dport 443 dnat to ${WEB}:${PORTS.sickApi}`),
    ),
  );
  const mend = await lose(`${from(first)} ip daddr ${ALL_API}`, `${from(second)} ip daddr ${ALL_DNS}`);
  const troubled = Promise.all(agents.map((agent) => usageOver(agent.process, world.seconds(120))));
  const synsSoFar = async () =>
    sum(await Promise.all(first.map(async ({ namespace }) => (await namespace.counters()).apiSyns.packets)));
  const synsBefore = await synsSoFar();
  const down = await Promise.all([
    count('API not ready', second, ['apiTls'], world.seconds(120), 3),
    count('API silent', first, ['apiConnect'], world.seconds(120), 3),
    count('DNS silent', second, ['dns'], world.seconds(120), 3),
  ]);
  const synsEach = ((await synsSoFar()) - synsBefore) / first.length / world.seconds(120);
  const cpu = (await troubled).map(({ millicores }) => millicores);
  const peak = Math.max(...agents.map((agent) => memoryOf(agent.process).peak));
  const selfBlamed = agents.filter((agent) =>
    agent.events('finding_raised').some(({ subject }) => subject === agent.node),
  );
  await mend();
  await removeAll(agents);
  return [
    ...planned,
    ...healthy,
    ...down.flat(),
    row("Fleet's SYNs with the kernel's repeats, API silent", wholeFleet('apiConnect', synsEach), 'a second', {
      how: 'multiplied',
    }),
    row('Agents that put these outages down to their own node', selfBlamed.length, 'agents', {
      atMost: 0,
      note: `of ${agents.length}`,
    }),
    row('CPU of an agent during these outages', mean(cpu), 'millicores', {
      note: `at most ${Math.max(...cpu).toFixed(1)}`,
    }),
    row('Peak RSS during these outages', peak, 'MiB', { atMost: memoryLimit() }),
  ];
}
