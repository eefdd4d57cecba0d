import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { node } from '../support/fake-api-objects.ts';
import type { Agent } from './support/agent.ts';
import { assertUnharmed, goesOnProbing, healthy, ownReport, staysUnharmed, until } from './support/expectations.ts';
import { addDns, firewall } from './support/sealed.ts';
import { deadlines, World } from './support/world.ts';
import { REGISTRY } from '../../src/registry.ts';

const ALL_PATHS = ['api_endpoint', 'dns', 'dns_endpoint', 'mtu', 'node_ip', 'pod', 'service_vip'];
const without = (...paths: string[]): string[] => ALL_PATHS.filter((path) => !paths.includes(path));

/** Both agents of n1, and stand-ins on n2 and n3. */
async function threeNodes(world: World): Promise<Agent[]> {
  const seats = world.addNode(1);
  await world.peers([...world.addNode(2), ...world.addNode(3)]);
  return world.start(seats);
}

/** The secondary paths appear late, and some on a few agents alone. `staysUnharmed` covers them too. */
const basicPathsOf = async (agent) =>
  (await agent.labelled('success_ratio', 'path')).filter((path) => !REGISTRY.path(path).secondary);

/** Exactly these paths are probed, and there is no finding and no dent. */
async function allWell(agents: Agent[], paths = ALL_PATHS): Promise<void> {
  await Promise.all(
    agents.map(async (agent) => {
      await until(async () => assert.deepEqual(await basicPathsOf(agent), paths));
      await staysUnharmed(agent);
      await healthy(agent);
      assert.deepEqual(await basicPathsOf(agent), paths);
    }),
  );
}

/** The values that one field takes among the node's counted checks of a path. */
async function checked(agent: Agent, path: string, field: 'target' | 'protocol' = 'target'): Promise<string[]> {
  const checks = (await agent.report()).agents.flatMap(({ checks }) => checks);
  return [...new Set(checks.filter((check) => check.path === path && check.counted).map((check) => check[field]))];
}

export const NON_INCIDENTS: Record<string, () => Promise<void>> = {
  'an IPv6 address that appears after the start is bound, with or without another': () =>
    World.run({}, async (world) => {
      writeFileSync('/proc/sys/net/ipv6/ip_nonlocal_bind', '0');
      const [dual] = world.addNode(1, { variants: ['host'] });
      const single = world.addPod(2, 'host', { addresses: ['fd01::2'] });
      const nodes = [
        { name: 'n1', host: [...dual.addresses, 'fd01::1'] },
        { name: 'n2', host: single.addresses },
      ];
      const inventory = `--inventory=${world.write('nodes.json', { nodes })}`;
      const [first] = await world.start([dual], inventory);
      await until(async () => assert.match((await ownReport(first)).notices.join(), /cannot listen on \[fd01::1\]/));

      const second = world.agent(single, inventory);
      await sleep(4000);
      for (const address of ['fd01::1', 'fd01::2']) execFileSync('ip', ['address', 'add', address, 'dev', 'lo']);
      await healthy(second, [{ ...dual, addresses: ['fd01::1'] }]);
      await healthy(first, [single]);
      assert.deepEqual((await ownReport(first)).notices, []);
      assert.equal(first.logged('addresses_bound').length, 1);
    }),

  // The stand-in API answers 401 to whoever has no token, on /readyz too.
  'a managed control plane with anonymous auth off': () =>
    World.run({}, async (world) => {
      let admitted = 0;
      world.api.intercept = ({ resource }) => void (admitted += Number(resource === 'readyz'));
      await addDns(world);
      const agents = await threeNodes(world);
      await allWell(agents);
      assert.deepEqual(await checked(agents[0], 'api_endpoint'), [
        `${world.api.endpoint.address}:${world.api.endpoint.port}`,
      ]);
      assert.notEqual(admitted, 0);
      assert.equal(world.api.requests.filter(({ resource }) => resource === 'readyz').length, admitted);
    }),

  'a single node': () =>
    World.run({}, async (world) => {
      await addDns(world);
      const [host, pod] = await world.start(world.addNode(1, { controlPlane: true }));
      await Promise.all([allWell([host], without('mtu')), allWell([pod], without('mtu', 'pod'))]);
      const { status, settled, asked, complete } = await host.cluster();
      assert.deepEqual({ status, settled, asked, complete }, { status: 'ok', settled: true, asked: 1, complete: true });
    }),

  'NodeLocal DNS, and another cluster domain': () =>
    World.run({}, async (world) => {
      execFileSync('ip', ['address', 'add', '169.254.20.10', 'dev', 'lo']);
      await addDns(world, { nameserver: '169.254.20.10', domain: 'k8s.example.test' });
      const agents = await threeNodes(world);
      await allWell(agents);
      assert.deepEqual(await checked(agents[1], 'dns'), ['kubernetes.default.svc.k8s.example.test.@169.254.20.10']);
    }),

  'cloud DNS with no replicas in the cluster': () =>
    World.run({}, async (world) => {
      await addDns(world, { replicas: 0 });
      await allWell(await threeNodes(world), without('dns_endpoint'));
    }),

  'IPv6 alone': () =>
    World.run({ ipv6: true }, async (world) => {
      await addDns(world);
      // The two share one loopback here, as they never do on a node.
      const seats = [...world.addNode(1, { variants: ['host'] }), world.addPod(1, 'pod', { httpPort: 9473 })];
      await world.peers([...world.addNode(2), ...world.addNode(3)]);
      const agents = await world.start(seats);
      await allWell(agents);
      for (const agent of agents) assert.deepEqual(await agent.labelled('success_ratio', 'family'), ['ipv6']);
      assert.deepEqual(
        (await agents[1].cluster()).nodes.map(({ status }) => status),
        ['ok', 'ok', 'ok'],
      );
    }),

  'nodes that run no agent': () =>
    World.run({}, async (world) => {
      await addDns(world);
      world.addNode(8, { variants: [], labels: { 'kubernetes.io/os': 'windows' } });
      world.addNode(9, { variants: [], labels: { type: 'virtual-kubelet' } });
      firewall(`ip daddr { ${world.address('host', 8)}, ${world.address('host', 9)} } drop`);
      const agents = await threeNodes(world);
      await allWell(agents);
      const { status, complete, nodes } = await agents[0].cluster();
      assert.deepEqual(
        { status, complete, nodes: nodes.map((each) => each.node) },
        { status: 'ok', complete: true, nodes: ['n1', 'n2', 'n3'] },
      );
    }),

  'a node that joins, and gets its pod network late': () =>
    World.run({ flags: deadlines('3s') }, async (world) => {
      await addDns(world);
      const agents = await threeNodes(world);
      await healthy(agents[0], world.seats);

      const fields = { addresses: [world.address('host', 4)], createdAt: new Date().toISOString() };
      const message = 'container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady';
      world.api.put(
        node('n4', { ...fields, conditions: [{ type: 'Ready', status: 'False', reason: 'KubeletNotReady', message }] }),
      );
      const hostSeat = world.addPod(4, 'host', { ready: false });
      world.addPod(4, 'pod', { addresses: [] });
      await sleep(3000);
      const [joiner] = await world.start([hostSeat]);
      await goesOnProbing(joiner);
      await sleep(5000);

      // The pod has its address before the routes to it are there.
      firewall(`ip daddr ${world.address('pod', 4)} drop`);
      world.api.put(node('n4', fields));
      await world.peer(world.addPod(4, 'pod'));
      await staysUnharmed(joiner, ...agents);
      firewall();
      for (const agent of [joiner, ...agents]) {
        await healthy(
          agent,
          world.seats.filter((seat) => seat.node === 'n4'),
        );
        await assertUnharmed(agent);
      }
    }),

  'UDP that never passes between nodes is not checked, and TCP tests the MTU': () =>
    World.run({ flags: deadlines('3s') }, async (world) => {
      await addDns(world);
      firewall(
        `ip daddr != { ${world.address('host', 1)}, ${world.address('pod', 1)} } udp dport ${world.ports.echoPort} drop`,
      );
      await Promise.all(
        (await threeNodes(world)).map(async (agent) => {
          const mtuProtocols = () => checked(agent, 'mtu', 'protocol');
          await until(async () => assert.deepEqual(await mtuProtocols(), ['tcp']));
          await until(async () => assert.match(await agent.text('/'), /^OK [^]*NOT CHECKED[^]*UDP port \d+ has never/));
          await staysUnharmed(agent);
        }),
      );
    }),
};
