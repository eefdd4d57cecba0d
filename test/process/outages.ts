import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  assertNoDent,
  assertUnharmed,
  finds,
  goesOnProbing,
  healthy,
  LONG,
  ownReport,
  reaches,
  staysUnharmed,
  throughout,
  until,
} from './support/expectations.ts';
import type { Seat } from './support/stand-ins.ts';
import { deadlines, World } from './support/world.ts';

const DAY_MS = 86_400_000;

test.concurrent('while the API is down agents go on, start, say what is stale, and recover', () =>
  World.run({ flags: ['--api-connect-budget=500', '--api-tls-budget=50'] }, async (world) => {
    const [hostSeat, podSeat] = world.addNode(1);
    const others = world.addNode(2);
    const [loneSeat] = world.addNode(3, { variants: ['host'] });
    world.setReady([podSeat, loneSeat], false);
    await world.peers(others);
    const [host] = await world.start([hostSeat]);
    await reaches(host, others);

    await world.api.down();
    const agents = [host, ...(await world.start([podSeat, loneSeat]))];
    const [, pod, lone] = agents;
    const joined = world.addNode(4);
    await world.peers(joined);
    for (const [agent, source] of [
      [host, 'api'],
      [pod, 'host-agent'],
      [lone, 'environment'],
    ] as const) {
      await until(async () => {
        expect((await ownReport(agent)).inventory).toMatchObject({
          source,
          stale: true,
          problems: [expect.stringContaining('no working connection to an API server')],
        });
        expect(await agent.findings()).toEqual([expect.stringMatching(/^critical api_server_unreachable /)]);
      });
      expect(await agent.total('inventory_stale')).toBe(1);
      expect(await agent.text('/')).toMatch(/no\s+working\s+connection/);
      expect(await agent.text('/readyz')).toBe('ok\n');
    }
    expect(await pod.labelled('target_success_ratio', 'target', { path: 'pod' })).toEqual(['n2']);
    await throughout(LONG ? 300 : 0, async () => {
      for (const agent of agents) expect(await agent.findings()).toHaveLength(1);
      await goesOnProbing(host, { path: 'pod' }, 2);
    });

    await world.api.up();
    for (const agent of agents) {
      await healthy(agent, [...others, ...joined]);
      await until(async () =>
        expect((await ownReport(agent)).inventory).toMatchObject({ source: 'api', stale: false, problems: [] }),
      );
      for (const path of ['node_ip', 'pod']) await assertNoDent(agent, { path });
      for (const event of ['discovery_problem', 'discovery_recovered']) expect(agent.logged(event)).toHaveLength(1);
      expect(agent.logs.length).toBeLessThan(25);
    }
  }),
);

const PAUSES = {
  'stopped for 10 s': [10_000],
  // As a CPU quota does it: short turns between pauses, some longer than a deadline.
  'starved of CPU for 10 s': [...Array(20).fill(95), 400, 3200, 200, 1200, 3200],
};

test.concurrent.each(Object.entries(PAUSES))('an agent %s blames nobody, and its peer only warns', (_name, pauses) =>
  World.run({}, async (world) => {
    const [seat, witnessSeat] = [
      ...world.addNode(1, { variants: ['host'] }),
      ...world.addNode(2, { variants: ['host'] }),
    ];
    // With no stand-in to probe, whose slowness would be a failure that the agent is right to count.
    const list = (name: string, seats: Seat[]): string =>
      `--inventory=${world.write(name, { nodes: seats.map(({ node, addresses }) => ({ name: node, host: addresses })) })}`;
    const [[agent], [witness]] = await Promise.all(
      [seat, witnessSeat].map((own) => world.start([own], list(own.node, [own]), ...deadlines('3s'))),
    );
    for (const { node } of world.seats) list(node, world.seats);
    await Promise.all([agent, witness].map((each) => healthy(each, world.seats)));

    for (const ms of pauses) {
      agent.signal('SIGSTOP');
      await sleep(ms);
      agent.signal('SIGCONT');
      await sleep(5);
    }
    await Promise.all([staysUnharmed(agent), goesOnProbing(agent)]);
    expect(witness.raised.filter((finding) => finding !== 'warning agent_unresponsive n1')).toEqual([]);
  }),
);

test.concurrent("an address that another pod took is nobody's fault while the inventory is stale", () =>
  World.run({}, async (world) => {
    const [seat] = world.addNode(1, { variants: ['host'] });
    const peers = await world.peers([...world.addNode(2), ...world.addNode(3)].map((other) => ({ ...other })));
    const [agent] = await world.start([seat]);
    await healthy(agent, world.seats);

    world.api.intercept = ({ resource }) => (resource === 'readyz' ? undefined : 503);
    for (const watch of world.api.watches) watch.cut();
    await until(async () => expect(await agent.total('inventory_stale')).toBe(1));
    peers[1].seat.node = 'n9';
    await staysUnharmed(agent);
  }),
);

test.concurrent('with a fresh inventory it is a conflict, and each change is one line in the log', () =>
  World.run({}, async (world) => {
    const [seat] = world.addNode(1, { variants: ['host'] });
    const peers = await world.peers([...world.addNode(2), ...world.addNode(3)].map((other) => ({ ...other })));
    const [agent] = await world.start([seat]);
    await healthy(agent, world.seats);
    const quiet = agent.logs.length;
    await goesOnProbing(agent, {}, 20);
    expect(agent.logs).toHaveLength(quiet);

    peers[1].seat.node = 'n9';
    await finds(agent, 'critical address_conflict n2');
    await until(() => expect(agent.logged('outage_started')).toHaveLength(2));
    peers[1].seat.node = 'n2';
    await healthy(agent);
    await until(() =>
      expect(
        agent.logs
          .slice(quiet)
          .filter(({ event }) => !event.startsWith('discovery_'))
          .map(({ event, path, cause }) => `${event} ${path ?? cause}`)
          .sort(),
      ).toEqual([
        'finding_cleared address_conflict',
        'finding_raised address_conflict',
        'outage_ended mtu',
        'outage_ended pod',
        'outage_started mtu',
        'outage_started pod',
      ]),
    );
  }),
);

test.concurrent('steps of the wall clock stop neither the probes nor a cron check', () =>
  World.run({}, async (world) => {
    const [seat] = world.addNode(1, { variants: ['host'] });
    await world.peers(world.addNode(2));
    const config = world.write('settings.json', {
      custom: [
        {
          name: 'each-second',
          type: 'tcp',
          host: world.api.endpoint.address,
          port: world.api.endpoint.port,
          cron: '* * * * * *',
        },
      ],
    });
    const [agent] = await world.start([seat], `--config=${config}`);
    await healthy(agent, world.seats);

    let days = 0;
    for (const step of [1, -2, 3650, -7300]) {
      await agent.stepClock(step * DAY_MS);
      days += step;
      expect((Date.parse((await agent.report()).time) - Date.now()) / DAY_MS).toBeCloseTo(days, 1);
      const { checks: before } = await ownReport(agent);
      expect(before.find(({ path }) => path === 'pod')!.sent).toBeGreaterThan(0);
      await Promise.all([goesOnProbing(agent), goesOnProbing(agent, { path: 'custom' }, 2)]);
      expect((await ownReport(agent)).inventory).toMatchObject({ stale: false, ageSeconds: 0 });
    }
    await assertUnharmed(agent);
  }),
);

test.concurrent('SIGTERM tells the peers before the API does, and the exit code is 0', () =>
  World.run({}, async (world) => {
    const seats = [...world.addNode(1, { variants: ['host'] }), ...world.addNode(2, { variants: ['host'] })];
    world.setReady(seats, false);
    const [staying] = await world.start([seats[0]]);
    // Its goodbye lasts for its own interval: several of the other's, however busy the machine.
    const [leaving] = await world.start([seats[1]], '--interval=4s');
    await healthy(staying, seats);

    leaving.signal('SIGTERM');
    await until(() => expect(leaving.logged('leaving')).toHaveLength(1));
    leaving.signal('SIGTERM');
    await until(async () => expect(await staying.series('target_success_ratio', { target: 'n2' })).toEqual([]));
    expect(await leaving.ended).toBe(0);
    expect(leaving.logs.at(-1)!.event).toBe('stopped');
    await staysUnharmed(staying);
  }),
);
