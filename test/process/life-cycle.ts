// How an agent starts, follows its files and ends.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fetchText } from './support/agent.ts';
import { assertUnharmed, finds, healthy, ownReport, until } from './support/expectations.ts';
import type { Seat } from './support/stand-ins.ts';
import { deadlines, World } from './support/world.ts';

const inventoryFlag = (world: World, seats: Seat[]): string =>
  `--inventory=${world.write('nodes.json', { nodes: seats.map(({ node, addresses }) => ({ name: node, host: addresses })) })}`;
const hosts = (world: World, count: number): Seat[] =>
  Array.from({ length: count }, (_, index) => world.addNode(index + 1, { variants: ['host'] })).flat();

test.concurrent('SIGHUP reloads the files, and the agent goes on', () =>
  World.run({}, async (world) => {
    const seats = hosts(world, 1);
    const config = world.write('settings.json', {});
    const [agent] = await world.start(seats, inventoryFlag(world, seats), `--config=${config}`);
    world.write('settings.json', { dnsNames: ['db.test'] });
    agent.signal('SIGHUP');
    await until(() => expect(agent.logged('reloading')).toHaveLength(1));
    await until(() => expect(agent.logged('settings_reloaded')).toMatchObject([{ changed: ['dnsNames'] }]));
    await healthy(agent);
  }),
);

test.concurrent('SIGTERM ends an agent whose log is a full pipe', () =>
  World.run({}, async (world) => {
    const [seat] = hosts(world, 1);
    const fifo = join(world.folder, 'log');
    execFileSync('mkfifo', [fifo]);
    const pipe = openSync(fifo, constants.O_RDWR | constants.O_NONBLOCK);
    world.keep(() => closeSync(pipe));
    expect(() => Array.from({ length: 1 << 20 }, () => writeSync(pipe, 'x'.repeat(64)))).toThrow('EAGAIN');

    const args = [world.bundle, 'run', ...world.flagsFor(seat), inventoryFlag(world, [seat])];
    const child = spawn(process.execPath, args, { env: world.env, stdio: ['ignore', pipe, 'ignore'] });
    world.keep(() => child.kill('SIGKILL'));
    await until(() => fetchText({ address: seat.addresses[0], port: seat.httpPort }, '/readyz'));
    child.kill('SIGTERM');
    expect(await once(child, 'exit', { signal: AbortSignal.timeout(30_000) })).toEqual([0, null]);
  }),
);

test.concurrent('an agent follows its address in the inventory', () =>
  World.run({}, async (world) => {
    const seats = hosts(world, 2);
    const [, peer] = await world.start(seats, inventoryFlag(world, seats));
    await healthy(peer, seats);
    const moved = { ...seats[0], addresses: [world.address('other', 1)] };
    inventoryFlag(world, [moved, seats[1]]);
    await healthy(peer, [moved]);
    await fetchText({ address: moved.addresses[0], port: moved.httpPort }, '/readyz');
    await expect(fetchText({ address: seats[0].addresses[0], port: moved.httpPort }, '/readyz')).rejects.toThrow(
      'ECONNREFUSED',
    );
  }),
);

test.concurrent('agents that start together from a file wait for each other, but not for ever', () =>
  World.run({}, async (world) => {
    const [first, second, absent] = hosts(world, 3);
    const inventory = inventoryFlag(world, [first, second]);
    const [early] = await world.start([first], inventory);
    // It has been refused for longer than its own start excuses.
    await until(async () => {
      const own = (await ownReport(early)).checks.find(
        ({ address, protocol }) => address === first.addresses[0] && protocol === 'tcp',
      );
      expect(own.recent.length).toBeGreaterThan(4);
    });
    await world.peer(second);
    await healthy(early, [second]);
    await assertUnharmed(early);

    await early.kill();
    const [alone] = await world.start([first], inventoryFlag(world, [first, second, absent]));
    await finds(alone, 'warning agent_unresponsive n3');
  }),
);

test.concurrent('with an interval of an hour, a peer that is silent from the start is found', () =>
  World.run({ flags: ['--interval=1h', '--window=3h', ...deadlines('2s')] }, async (world) => {
    const seats = hosts(world, 3);
    await world.peer(seats[1]);
    const [agent] = await world.start([seats[0]], inventoryFlag(world, seats));
    await finds(agent, 'warning agent_unresponsive n3');
  }),
);
