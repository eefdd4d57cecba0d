import { expect, test as anywhere, vi } from 'vitest';
import { MOST_HELD } from '../../src/agent/node-reports.ts';
import { fetchText } from './support/agent.ts';
import { TEST_TIMEOUT_MS, until } from './support/expectations.ts';
import { World } from './support/world.ts';

vi.setConfig({ testTimeout: TEST_TIMEOUT_MS });

// Only Linux has all of 127.0.0.0/8 on its loopback.
const test = anywhere.runIf(process.platform === 'linux');
const HOST_ALONE = { variants: ['host'] } as const;

test.concurrent("an agent gives another node's details by its name, with the token, and never by an address", () =>
  World.run({}, async (world) => {
    const seats = [1, 2].flatMap((number) => world.addNode(number, HOST_ALONE));
    const [agent] = await world.start(seats, `--token-file=${world.write('token', 'word')}`);
    agent.headers = { authorization: 'Bearer word' };

    await until(async () => {
      const report = JSON.parse(await agent.text('/node?name=n2', { accept: 'application/json' }));
      expect(report.node).toBe('n2');
      expect(report.agents[0].checks).not.toEqual([]);
      const { links, shared } = (await agent.cluster()).nodes[1];
      expect(links).toContainEqual(expect.objectContaining({ target: 'n1', latencyMs: expect.any(Number) }));
      expect(shared).toContainEqual(expect.objectContaining({ target: 'API', path: 'service_vip', ratio: 1 }));
    });
    expect(await agent.text('/node?name=n1')).toContain('node n1');
    expect(await agent.text('/cluster', { accept: 'text/html' })).toContain('href="node?name=n2"');
    expect(await agent.text('/cluster/history', { accept: 'text/html' })).toContain('cluster of 2 nodes');
    expect(JSON.parse(await agent.text('/v1/history?name=n2'))).toMatchObject({
      node: 'n2',
      outages: expect.any(Array),
    });
    expect((await fetchText(agent.http, '/history?name=n3', agent.headers)).status).toBe(404);
    const [address] = seats[1].addresses;
    for (const name of [address, `${address}:${seats[1].httpPort}`, 'n3', ''])
      expect((await fetchText(agent.http, `/node?name=${name}`, agent.headers)).status, name).toBe(404);
  }),
);

test.concurrent('callers share one question to a silent node, and only a few nodes are awaited at once', () =>
  World.run({}, async (world) => {
    const [seat] = world.addNode(1, HOST_ALONE);
    const numbers = Array.from({ length: MOST_HELD + 1 }, (_, index) => index + 2);
    const peers = await world.peers(numbers.flatMap((number) => world.addNode(number, HOST_ALONE)));
    const asked: string[] = [];
    for (const peer of peers) peer.serve = ({ url }) => void (url === '/v1/report' && asked.push(peer.seat.node));
    const [agent] = await world.start([seat]);
    await until(async () => expect((await agent.cluster()).total).toBe(numbers.length + 1));
    const statusOf = async (number: number) => (await fetchText(agent.http, `/node?name=n${number}`)).status;

    expect(await Promise.all([2, 2, 2].map(statusOf))).toEqual([502, 502, 502]);
    expect(asked).toEqual(['n2']);
    await until(async () => expect(await Promise.all(numbers.map(statusOf))).toContain(429));

    for (const [body, why] of [
      [JSON.stringify(await agent.report()), 'not that of the expected agent'],
      [' '.repeat(3 << 20), 'larger than'],
    ]) {
      peers[0].serve = (_request, response) => response.end(body);
      const answer = () => fetchText(agent.http, '/node?name=n2', { accept: 'application/json' });
      await until(async () =>
        expect(await answer()).toMatchObject({ status: 502, body: expect.stringContaining(why) }),
      );
    }
  }),
);
