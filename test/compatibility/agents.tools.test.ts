// Released agents and today's, side by side in one cluster on loopback.
import { expect, test, vi } from 'vitest';
import { Agent, fetchText } from '../process/support/agent.ts';
import { finds, healthy, staysUnharmed, TEST_TIMEOUT_MS, until } from '../process/support/expectations.ts';
import { World } from '../process/support/world.ts';
import { fieldsOf, lost, released } from './support.ts';

vi.setConfig({ testTimeout: TEST_TIMEOUT_MS });
const { bundle } = released();

const JSON_ROUTES = ['/v1/report', '/v1/cluster', '/v1/history', '/v1/summary', '/v1/snapshot', '/v1/inventory'];
const OTHER_ROUTES = ['/', '/cluster', '/history', '/verdict', '/metrics', '/healthz', '/readyz'];
/** Their values are an interface too. Those of other labels name nodes and targets, or are bounds of buckets. */
const FIXED_LABELS = ['path', 'family', 'protocol', 'variant', 'reason', 'cause', 'severity'];

async function seriesOf(agent: Agent): Promise<string[]> {
  const types = (await agent.text('/metrics')).match(/^# TYPE .*/gm);
  const labels = (await agent.metrics()).flatMap(({ name, labels }) =>
    Object.entries(labels).map(([key, value]) => `${name} ${key}${FIXED_LABELS.includes(key) ? `=${value}` : ''}`),
  );
  return [...types, ...labels];
}

async function expectSameInterface(old: Agent, today: Agent): Promise<void> {
  expect(lost(await seriesOf(old), await seriesOf(today))).toEqual([]);
  for (const route of JSON_ROUTES) {
    const [before, after] = await Promise.all([old, today].map(async (agent) => JSON.parse(await agent.text(route))));
    expect(lost(fieldsOf(before), fieldsOf(after)), route).toEqual([]);
  }
  for (const route of OTHER_ROUTES)
    expect((await fetchText(today.http, route)).status, route).toBe((await fetchText(old.http, route)).status);
}

test('together they raise no finding, agree on a fault, and today has every metric and field of the release', () =>
  World.run({}, async (world) => {
    // n1 is released, n2 is new, and n3 and n4 are halfway through a rollout.
    const seats = [1, 2, 3, 4].flatMap((number) => world.addNode(number));
    const isReleased = [true, true, false, false, true, false, false, true];
    const victim = world.addNode(5);
    const peers = await world.peers(victim);
    world.setReady(seats, false);
    const agents = seats.map((seat, index) => {
      if (!isReleased[index]) return world.agent(seat);
      const http = { address: seat.addresses[0], port: seat.httpPort };
      const agent = new Agent(bundle, world.flagsFor(seat), world.env, http);
      world.keep(() => agent.kill());
      return agent;
    });
    await Promise.all(agents.map((agent) => until(() => agent.text('/readyz'))));
    world.setReady(seats, true);
    const [old, , today] = agents;

    await Promise.all(
      agents.map((agent, index) =>
        healthy(
          agent,
          seats.filter(({ node }) => node !== seats[index].node),
        ),
      ),
    );
    await staysUnharmed(...agents);
    expect(new Set(agents.map((agent) => agent.logged('started')[0].version)).size).toBe(2);
    for (const agent of agents) {
      expect((await agent.report()).missing).toEqual([]);
      expect(await agent.cluster()).toMatchObject({ findings: [], total: 5 });
    }
    await until(() => expectSameInterface(old, today));

    await peers[1].stop();
    await Promise.all([old, today].map((agent) => finds(agent, 'warning agent_unresponsive n5')));
    await until(() => expectSameInterface(old, today));
  }));
