import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { service } from '../support/fake-api-objects.ts';
import type { Agent } from './support/agent.ts';
import { finds, ownReport, throughout, until } from './support/expectations.ts';
import { listenAt } from './support/stand-ins.ts';
import { World } from './support/world.ts';

/** Until each has a copy of what the other has found. */
const keepEachOther = (first: Agent, second: Agent): Promise<void> =>
  until(async () => {
    const { copy } = JSON.parse(await second.text('/v1/handover?of=host.n1')).message;
    expect(copy.knowledge.findings).toHaveLength((await first.findings()).length);
  });

test.concurrent('a daily check that has failed goes on failing after a restart, and one yet to run is listed', () =>
  World.run({}, async (world) => {
    const seats = [1, 2].flatMap((number) => world.addNode(number, { variants: ['host'] }));
    const closed = { type: 'tcp', host: world.address('other', 1), port: world.ports.httpPort };
    const dailyIn = (seconds: number): string => {
      const time = new Date(Date.now() + seconds * 1000);
      return `${time.getSeconds()} ${time.getMinutes()} ${time.getHours()} * * *`;
    };
    const put = (...custom: object[]): string => `--config=${world.write('settings.json', { custom })}`;
    // Only the first node has the checks, so no other can find the fault for it.
    const [[first], [second]] = await Promise.all([world.start([seats[0]], put()), world.start([seats[1]])]);
    const config = put(
      { ...closed, name: 'backup', cron: dailyIn(10), labels: { team: 'storage' } },
      { ...closed, name: 'report', cron: dailyIn(7200) },
    );
    await finds(first, 'critical custom_check_failing backup');
    await keepEachOther(first, second);
    const [{ since }] = (await first.report()).findings;

    await first.kill();
    const [again] = await world.start([world.addPod(1, 'host')], config);
    await finds(again, 'critical custom_check_failing backup');
    await until(async () =>
      expect((await again.report()).findings).toMatchObject([
        { since, next: expect.arrayContaining([expect.any(String)]) },
      ]),
    );
    await throughout(10, async () => expect(await again.findings()).toHaveLength(1));
    expect(again.logged('finding_cleared')).toEqual([]);
    const waiting = (await ownReport(again)).notChecked.filter(({ reason }) => reason === 'not_yet_run');
    expect(waiting).toMatchObject([{ message: expect.stringMatching(/: report\.$/) }]);

    put();
    for (let series; (series = await again.series('finding')).length > 0; await sleep(300))
      expect(series).toMatchObject([{ labels: { subject: 'backup', team: 'storage' } }]);
  }),
);

test.concurrent(
  'a Service that has worked and is deleted stays critical when the only agent restarts, and then ends',
  () =>
    World.run({}, async (world) => {
      const [seat] = world.addNode(1, { variants: ['host'] });
      const vip = { address: world.address('other', 1), port: world.ports.httpPort };
      const listen = () =>
        listenAt(
          createServer((socket) => socket.on('error', () => {}).end()),
          vip,
        );
      const close = await listen();
      const shop = service('shop', 'web', [vip.address], [{ port: vip.port, protocol: 'TCP' }]);
      const services = `--services=shop/web:${vip.port},shop/typo:80`;
      const expected = [`critical custom_check_failing shop/web:${vip.port}`, 'warning path_not_checked shop/typo:80'];
      const reasons = (namespace = 'pathprobe'): string[] =>
        world.api.store
          .select({ resource: 'events', params: {} })
          .filter(({ metadata }) => metadata.namespace === namespace)
          .map(({ reason, count }) => `${reason} x${count}`)
          .sort();
      world.api.onWrite = (_, __, body) => body.kind === 'Event' && world.api.put(body);
      world.api.put(shop);
      const [first] = await world.start([seat], services);
      await until(async () => expect(await first.total('probes_total', { path: 'service' })).toBeGreaterThan(0));

      world.api.remove(shop);
      await close();
      await finds(first, ...expected);
      await until(() => expect(reasons()).toEqual(['CustomCheckFailing x1', 'PathNotChecked x1']));
      await first.kill();
      const [again] = await world.start([world.addPod(1, 'host')], services);
      await finds(again, ...expected);
      await until(async () => expect((await again.report()).findings[0].next).not.toEqual([]));
      expect((await again.report()).findings[0].summary).toMatch(/has worked, and has been deleted/);

      world.keep(await listen());
      world.api.put(shop);
      await finds(again, expected[1]);
      await until(() =>
        expect(reasons()).toEqual(['CustomCheckFailing x1', 'CustomCheckFailingEnded x1', 'PathNotChecked x1']),
      );
      await until(() => expect(reasons('shop')).toEqual(['CustomCheckFailing x1', 'CustomCheckFailingEnded x1']));
      expect(again.raised.toSorted()).toEqual(expected);
    }),
);
