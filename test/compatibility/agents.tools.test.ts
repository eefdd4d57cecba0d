// Released agents and today's, side by side in one cluster on loopback.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { startApi } from '../cli/status-api.ts';
import { Agent, fetchText } from '../process/support/agent.ts';
import { finds, healthy, staysUnharmed, TEST_TIMEOUT_MS, until } from '../process/support/expectations.ts';
import { Program } from '../process/support/program.ts';
import type { Seat } from '../process/support/stand-ins.ts';
import { World } from '../process/support/world.ts';
import { fieldsOf, lost, released } from './support.ts';

vi.setConfig({ testTimeout: 2 * TEST_TIMEOUT_MS });
const { bundle } = released();

const JSON_ROUTES = ['/v1/report', '/v1/cluster', '/v1/history', '/v1/cluster/history'];
const OTHER_ROUTES = [
  '/',
  '/cluster',
  '/history',
  '/verdict',
  '/metrics',
  '/healthz',
  '/readyz',
  '/v1/summary',
  '/v1/snapshot',
  '/v1/inventory',
  '/v1/state',
  '/v1/incidents',
];
/** Their values are an interface too. Those of other labels name nodes and targets, or are bounds of buckets. */
const FIXED_LABELS = ['path', 'family', 'protocol', 'variant', 'reason', 'cause', 'severity'];

async function seriesOf(agent: Agent): Promise<string[]> {
  const types = (await agent.text('/metrics')).match(/^# TYPE .*/gm);
  const labels = (await agent.metrics()).flatMap(({ name, labels }) =>
    Object.entries(labels).map(([key, value]) => `${name} ${key}${FIXED_LABELS.includes(key) ? `=${value}` : ''}`),
  );
  return [...types, ...labels];
}

/** What docs/upgrading.md gives up for fewer series: some histograms, and ratios that are 1. */
const GIVEN_UP = [
  /^pathprobe_probe_duration_seconds_\w+ path=(api_endpoint|hairpin|dns_endpoint|mtu|service|service_hairpin)$/,
  /^pathprobe_target_success_ratio path=(service_vip|hairpin|dns|mtu|service|service_hairpin)$/,
  /^pathprobe_target_success_ratio protocol=(udp|icmp|https)$/,
];

async function expectSameInterface(old: Agent, today: Agent): Promise<void> {
  const gone = lost(await seriesOf(old), await seriesOf(today));
  expect(gone.filter((item) => !GIVEN_UP.some((pattern) => pattern.test(item)))).toEqual([]);
  for (const route of JSON_ROUTES) {
    const [before, after] = await Promise.all([old, today].map(async (agent) => JSON.parse(await agent.text(route))));
    expect(lost(fieldsOf(before), fieldsOf(after)), route).toEqual([]);
  }
  for (const route of OTHER_ROUTES)
    expect((await fetchText(today.http, route)).status, route).toBe((await fetchText(old.http, route)).status);
}

/** n1 is released, n2 is new, and n3 and n4 are halfway through a rollout. */
const IS_RELEASED = [true, true, false, false, true, false, false, true];

function releasedAgent(world: World, seat: Seat): Agent {
  const agent = new Agent(bundle, world.flagsFor(seat), world.env, { address: seat.addresses[0], port: seat.httpPort });
  world.keep(() => agent.kill());
  return agent;
}

async function startRollout(world: World, seats: Seat[]): Promise<Agent[]> {
  world.setReady(seats, false);
  const agents = seats.map((seat, index) => (IS_RELEASED[index] ? releasedAgent(world, seat) : world.agent(seat)));
  await Promise.all(agents.map((agent) => until(() => agent.text('/readyz'))));
  world.setReady(seats, true);
  await Promise.all(
    agents.map((agent, index) =>
      healthy(
        agent,
        seats.filter(({ node }) => node !== seats[index].node),
      ),
    ),
  );
  return agents;
}

/** Runs that program's `status`, with a stand-in kubectl that leads to this agent alone. */
async function status(world: World, program: string, { node, variant }: Seat, agent: Agent) {
  const kubectl = fileURLToPath(new URL('../cli/stand-in-kubectl.js', import.meta.url));
  writeFileSync(join(world.folder, 'kubectl'), `#!/bin/sh\nexec '${process.execPath}' '${kubectl}' "$@"\n`, {
    mode: 0o755,
  });
  const { port } = await startApi([{ node, variant, api: { cluster: () => agent.cluster() } }]);
  const env = { PATH: world.folder, STAND_IN_PORT: String(port), STAND_IN_LOG: join(world.folder, 'kubectl.log') };
  const run = new Program(program, ['status'], env);
  return { code: await run.ended, stdout: run.stdout };
}

/** The agents whose probes this one has diagnosed from. */
async function sourcesOf(agent: Agent): Promise<string[]> {
  const { frames } = JSON.parse(await agent.text('/v1/recording'));
  const checks = frames.flatMap((frame) => frame.checks ?? []);
  return [...new Set<string>(checks.map(([, source, variant]) => `${source} ${variant}`))];
}

test('in a rollout no agent raises a false finding, or calls a healthy node silent', () =>
  World.run({}, async (world) => {
    const seats = [1, 2, 3, 4].flatMap((number) => world.addNode(number));
    const agents = await startRollout(world, seats);
    await staysUnharmed(...agents);

    for (const [index, agent] of agents.entries()) {
      const { missing } = await agent.report();
      const differsFromSibling = IS_RELEASED[index] !== IS_RELEASED[index ^ 1];
      expect(missing.map(({ variant }) => variant)).toEqual(differsFromSibling ? [seats[index ^ 1].variant] : []);
      if (differsFromSibling && !IS_RELEASED[index]) expect(missing[0].why).toContain('another version');

      // A node's host agent is asked first, and speaks for it.
      const statusOf = (node: string, host: number) =>
        node === seats[index].node || IS_RELEASED[host] === IS_RELEASED[index] ? 'ok' : 'unknown';
      await until(async () =>
        expect(await agent.cluster()).toMatchObject({
          status: 'ok',
          settled: true,
          findings: [],
          nodes: [0, 2, 4, 6].map((host) => ({ node: seats[host].node, status: statusOf(seats[host].node, host) })),
        }),
      );
    }

    for (const program of [bundle, world.bundle]) {
      for (const index of [0, 2]) {
        const { code, stdout } = await status(world, program, seats[index], agents[index]);
        expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/^OK +cluster of 4 nodes/) });
        expect(stdout).not.toMatch(/^Silent|unresponsive/m);
        expect(stdout.includes('another version')).toBe(!IS_RELEASED[index]);
      }
    }
    // A node's own report is documented, so it crosses versions.
    expect(await agents[0].text('/node?name=n2')).toMatch(/^OK +node n2/);
    expect(await agents[2].text('/node?name=n1')).toMatch(/^OK +node n1/);
    await staysUnharmed(...agents);
  }));

test('a rollback at the same address dents no ratio, though the release refuses short echoes', () =>
  World.run({}, async (world) => {
    const seats = [1, 2].flatMap((number) => world.addNode(number, { variants: ['host'] }));
    const [staying, leaving] = await world.start(seats);
    await healthy(staying, [seats[1]]);
    // Long enough to become calm.
    await staysUnharmed(staying);

    leaving.signal('SIGTERM');
    await leaving.ended;
    const seat = world.addPod(2, 'host', { ready: false });
    const old = releasedAgent(world, seat);
    await until(() => old.text('/readyz'));
    world.setReady([seat], true);
    await healthy(staying, [seat]);
    await staysUnharmed(staying);
  }));

test('both name a fault from their own kind alone, and today has every metric and field of the release', () =>
  World.run({}, async (world) => {
    const seats = [1, 2, 3, 4].flatMap((number) => world.addNode(number));
    const [, victim] = await world.peers(world.addNode(5));
    const agents = await startRollout(world, seats);
    const [old, , today] = agents;
    await until(() => expectSameInterface(old, today));

    await victim.stop();
    const finding = 'warning agent_unresponsive n5';
    await Promise.all(agents.map((agent) => finds(agent, finding)));
    await until(() => expectSameInterface(old, today));

    for (const [index, agent] of agents.entries()) {
      const ownKind = seats.filter((_, other) => IS_RELEASED[other] === IS_RELEASED[index]);
      expect(ownKind.map(({ node, variant }) => `${node} ${variant}`)).toEqual(
        expect.arrayContaining(await sourcesOf(agent)),
      );
      expect(agent.raised).toEqual([finding]);
    }
    for (const [agent, own, other] of [
      [old, 'n1', 'n2'],
      [today, 'n2', 'n1'],
    ] as const) {
      const { findings } = JSON.parse(await agent.text('/v1/cluster/history'));
      expect(findings).toMatchObject([{ cause: 'agent_unresponsive', seenBy: expect.arrayContaining([own]) }]);
      expect(findings[0].seenBy).not.toContain(other);
    }

    const replay = world.program(['replay', world.write('released.json', await old.text('/v1/recording'))]);
    await replay.ended;
    expect(replay.stdout).toContain('agent_unresponsive');
  }));
