import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { encodeRequest, REQUEST_BYTES } from '../../src/net/echo-message.ts';
import {
  assertUnharmed,
  finds,
  goesOnProbing,
  healthy,
  LONG,
  ownReport,
  staysUnharmed,
  throughout,
  until,
} from './support/expectations.ts';
import { addDns, firewall } from './support/sealed.ts';
import { deadlines, World } from './support/world.ts';

const MIB = 2 ** 20;
const FLOOD = fileURLToPath(new URL('support/flood.cjs', import.meta.url));

const assertBelow = (value: number, limit: number, unit: string): void =>
  assert.ok(value < limit, `${value} ${unit}, against a limit of ${limit}`);

export const OUTAGES: Record<string, () => Promise<void>> = {
  'with every target black-holed it stays bounded, answers, and recovers': () =>
    World.run({}, async (world) => {
      const [seat, podSeat] = world.addNode(1);
      await addDns(world);
      await world.peers([podSeat, ...[2, 3, 4, 5].flatMap((number) => world.addNode(number))]);
      const [agent] = await world.start([seat], ...deadlines('1s'), '--icmp=on');
      await healthy(agent, world.seats);

      // Answers go to 127.0.0.1.
      firewall(`ip daddr ${seat.addresses} tcp dport ${seat.httpPort} accept`, 'ip daddr != 127.0.0.1 drop');
      await until(async () => assert.equal((await agent.report()).status, 'failing'));
      const early = { heap: await agent.liveHeap(), series: (await agent.metrics()).length };
      const most = { descriptors: 0, timers: 0, rss: 0 };
      await throughout(LONG ? 600 : 20, async () => {
        assert.match(await agent.text('/'), /^FAILING/);
        assert.ok((await agent.metrics()).length < early.series + 20, 'series pile up');
        const vitals = await agent.vitals();
        for (const key of ['descriptors', 'timers', 'rss'] as const) most[key] = Math.max(most[key], vitals[key]);
      });
      const growth = (await agent.liveHeap()) - early.heap;
      console.log(
        `at most ${most.descriptors} descriptors, ${most.timers} timers and ${Math.round(most.rss / MIB)} MiB; the heap grew by ${Math.round(growth / 1024)} KiB`,
      );
      assertBelow(most.descriptors, 250, 'descriptors');
      assertBelow(most.timers, 60, 'timers');
      assertBelow(most.rss, 128 * MIB, 'bytes of RSS');
      assertBelow(growth, 3 * MIB, 'bytes of heap growth');

      firewall();
      await healthy(agent, world.seats);
      await until(async () => assert.equal((await ownReport(agent)).inventory.stale, false));
      assert.ok(agent.logs.length < 50, agent.stdout);
    }),

  "running out of descriptors is the agent's own trouble": () =>
    World.run({}, async (world) => {
      const [seat] = world.addNode(1, { variants: ['host'] });
      await addDns(world);
      await world.peers([...world.addNode(2), ...world.addNode(3)]);
      const [agent] = await world.start([seat]);
      await healthy(agent, world.seats);

      const limit = (count: number): unknown => execFileSync('prlimit', [`--pid=${agent.pid}`, `--nofile=${count}:`]);
      const { descriptors } = await agent.vitals();
      limit(3);
      // It must open its watches anew in this state, too.
      for (const watch of world.api.watches) watch.end();
      await sleep(8000);
      // Too few, rather than none: some sockets open, and others do not.
      limit(descriptors);
      await sleep(5000);
      limit(1024);

      await goesOnProbing(agent);
      assert.match((await ownReport(agent)).notices.join(), /ran out of file descriptors/);
      assert.ok((await agent.total('discarded_samples_total', { cause: 'resources' })) > 0, 'nothing was discarded');
      await until(async () => assert.deepEqual((await ownReport(agent)).inventory.problems, []));
      await assertUnharmed(agent);
    }),

  'floods on both ports leave its ratios unharmed': () =>
    World.run({}, async (world) => {
      const seats = world.addNode(1, { variants: ['host'] });
      await addDns(world);
      await world.peers(world.addNode(2));
      const [agent] = await world.start(seats);
      await healthy(agent, world.seats);

      const echoHex = encodeRequest({ nonce: 1, size: REQUEST_BYTES, sameSize: true }).toString('hex');
      const plan = {
        host: seats[0].addresses[0],
        localAddress: world.address('other', 99),
        ...world.ports,
        echoHex,
        ticks: 300,
      };
      const [{ stdout }] = await Promise.all([
        // A real flood takes no CPU from the agent, or from its nameserver.
        promisify(execFile)('nice', ['-n', '10', process.execPath, FLOOD, JSON.stringify(plan)]),
        staysUnharmed(agent),
      ]);
      const { bytesSent, bytesReceived, statuses } = JSON.parse(stdout);
      assert.ok(bytesReceived > 0 && bytesReceived < bytesSent, stdout);
      for (const status of [200, 400, 431]) assert.ok(statuses[status] > 0, stdout);
      await until(async () => assertBelow((await agent.vitals()).descriptors, 80, 'descriptors'));
      await goesOnProbing(agent);
      await assertUnharmed(agent);
      assertBelow((await agent.vitals()).rss, 128 * MIB, 'bytes of RSS');
      assert.ok(agent.logs.length < 6, agent.stdout);
    }),

  'it listens on its own addresses and loopback alone': () =>
    World.run({}, async (world) => {
      for (const address of ['10.0.0.1', '10.0.0.2']) execFileSync('ip', ['address', 'add', address, 'dev', 'lo']);
      const [agent] = await world.start([world.addPod(1, 'host', { addresses: ['10.0.0.1'] })]);
      const { echoPort, httpPort } = world.ports;
      await until(() => {
        const sockets = execFileSync('ss', ['-Hltunp'], { encoding: 'utf8' })
          .split('\n')
          .filter((line) => line.includes(`pid=${agent.pid},`));
        assert.deepEqual(
          sockets
            .map((line) => line.split(/\s+/))
            .map((words) => `${words[0]} ${words[4]}`)
            .sort(),
          [
            `tcp 10.0.0.1:${echoPort}`,
            `udp 10.0.0.1:${echoPort}`,
            `tcp 10.0.0.1:${httpPort}`,
            `tcp 127.0.0.1:${httpPort}`,
          ].sort(),
        );
      });
    }),

  'custom ICMP checks work with no privilege left': () =>
    World.run({}, async (world) => {
      const [seat] = world.addNode(1, { variants: ['host'] });
      const [open, closed] = [world.address('other', 1), world.address('other', 2)];
      const inventory = world.write('nodes.json', { nodes: [{ name: 'n1', host: seat.addresses }] });
      const config = world.write('settings.json', {
        custom: [
          { name: 'open', type: 'icmp', host: open },
          { name: 'closed', type: 'icmp', host: closed, mustFail: true },
        ],
      });
      chmodSync(world.folder, 0o755);
      firewall(`ip daddr ${closed} drop`);
      const [agent] = await world.start(
        [seat],
        `--inventory=${inventory}`,
        `--config=${config}`,
        ...deadlines('2s'),
        '--icmp=on',
        '--run-as=65532:65532',
      );
      assert.match(
        readFileSync(`/proc/${agent.pid}/status`, 'utf8'),
        /Uid:(\t65532){4}\n[^]*CapPrm:\t0+\nCapEff:\t0+\n/,
      );
      await until(async () =>
        assert.deepEqual(
          (await agent.series('target_success_ratio', { path: 'custom' })).map(({ value }) => value),
          [1, 1],
        ),
      );

      firewall(`ip daddr ${open} drop`);
      await finds(agent, 'critical custom_check_failing closed', 'critical custom_check_failing open');
    }),
};
