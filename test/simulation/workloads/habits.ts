import { PORTS } from '../world.ts';
import {
  addHostPort,
  addOutsideServer,
  addPolicy,
  addService,
  anyNode,
  APP_PORT,
  deletePod,
  podsOf,
  replacePod,
  schedulable,
  startClient,
  startPod,
} from './objects.ts';
import { later, repeat } from './timers.ts';
import { call, keepCalling, NAMESERVER, visit } from './traffic.ts';

// How applications misbehave in a healthy cluster. Each habit sets its scene, and may give what then goes wrong.

/** On one node, where it looks most like that node's fault, or on several. */
function clientsOf(world, app, target, how) {
  const { random } = world;
  const nodes = random.shuffled(schedulable(world)).slice(0, random.pick([1, 1, 2, 3]));
  return nodes.map((node) => startClient(world, app, node, target, random.pick([500, 1000]), how));
}

function calledService(world, name, replicas, fields) {
  const nodes = Array.from({ length: replicas }, () => anyNode(world));
  const service = addService(world, name, nodes, fields);
  clientsOf(world, `${name}-client`, service);
  return service;
}

/** Calls `set(true)` and `set(false)` in turn. */
function onAndOff(world, [onMs, offMs], set, isOn = true) {
  set(isOn);
  later(world, (isOn ? onMs : offMs) * (0.5 + world.random.next()), () => onAndOff(world, [onMs, offMs], set, !isOn));
}

export const HABITS = {
  retiredAddress(world) {
    const retired = addOutsideServer(world, { ignores: 1 });
    return () => clientsOf(world, 'legacy', retired);
  },
  closedPort(world) {
    const { addresses } = startPod(world, 'quiet', anyNode(world));
    return () => clientsOf(world, 'scraper', { addresses, port: 9090 });
  },
  // The server says that there is no such name, once for each search domain.
  missingName: (world) => () => startClient(world, 'typo', anyNode(world), NAMESERVER, 200),
  slowName: (world) => () => clientsOf(world, 'resolver', NAMESERVER, { isIgnored: true }),
  alwaysDenied(world) {
    const vault = addService(world, 'vault', [anyNode(world)]);
    addPolicy(world, 'vault-clients', 'vault', 'ingress', ({ app }) => app === 'teller');
    addPolicy(world, 'sandbox', 'sandboxed', 'egress', (_peer, port) => port === PORTS.dns);
    clientsOf(world, 'teller', vault);
    return () => {
      clientsOf(world, 'stranger', vault);
      clientsOf(world, 'sandboxed', world.workloads.outside[0]);
    };
  },

  deletedService(world) {
    const { addresses } = calledService(world, 'old', 1);
    return () => addresses.forEach((address) => world.workloads.services.delete(address));
  },
  noEndpoints(world) {
    calledService(world, 'idle', 2);
    return () => podsOf(world, 'idle').forEach((pod) => deletePod(world, pod));
  },
  wrongTargetPort(world) {
    const service = calledService(world, 'edited', 2);
    return () => (service.targetPort = 8081);
  },

  crashLoop(world) {
    calledService(world, 'crashing', 1, { isProbed: world.random.chance(0.5) });
    const crash = (isDown) => podsOf(world, 'crashing').forEach((pod) => (pod.listensOn = isDown ? 0 : APP_PORT));
    return () => onAndOff(world, [25_000, 8000], crash);
  },
  // Its queue of connections is full.
  overloadedServer(world) {
    calledService(world, 'busy', 1, { isProbed: world.random.chance(0.5) });
    const share = world.random.pick([0.5, 0.9, 1]);
    const load = (isHigh) => podsOf(world, 'busy').forEach((pod) => (pod.ignores = isHigh ? share : 0));
    return () => onAndOff(world, [60_000, 20_000], load);
  },

  flakyDependency(world) {
    const server = addOutsideServer(world);
    clientsOf(world, 'mailer', server);
    return () => (server.ignores = world.random.pick([0.3, 0.6]));
  },
  dependencyDown(world) {
    const server = addOutsideServer(world);
    clientsOf(world, 'billing', server);
    return () => onAndOff(world, [120_000, 60_000], (isDown) => (server.ignores = Number(isDown)));
  },

  portScan: (world) => () => {
    const { random } = world;
    const scanner = startPod(world, 'scanner', anyNode(world));
    const scan = () => {
      const { addresses, node } = random.pick(world.workloads.pods);
      const unused = addresses[0].replace(/\d+$/, random.between(60, 120));
      const address = random.pick([addresses[0], node.host.addresses[0], unused, `198.19.0.${random.between(1, 250)}`]);
      const port = random.pick([22, 80, 443, APP_PORT, random.between(1024, 4000)]);
      call(world, scanner, { addresses: [address], port }, { tries: random.between(1, 2) });
    };
    repeat(world, 100, scan, () => !scanner.isDeleted);
    later(world, 60_000, () => deletePod(world, scanner));
  },
  // From forged addresses, which never send a SYN twice. The node is so busy that it samples.
  synFlood(world) {
    const { random, clock } = world;
    const node = anyNode(world);
    const { pod } = addHostPort(world, 'edge', node, 8443, 1000);
    const forged = () => ({ address: `100.${random.between(64, 127)}.${random.between(0, 255)}.7`, tries: 1 });
    return () => {
      const endsAt = clock.now + 60_000;
      const flood = () => visit(world, node, pod.hostPort, pod, forged());
      [pod.ignores, node.captureShare] = [0.8, 0.25];
      repeat(world, 50, flood, () => clock.now < endsAt);
      later(world, 60_000, () => ([pod.ignores, node.captureShare] = [0, undefined]));
    };
  },

  // It looked the pod up once, and never again.
  departedAddress(world) {
    const pod = startPod(world, 'member', anyNode(world));
    clientsOf(world, 'gossip', pod);
    return () => deletePod(world, pod);
  },
  // The old pods end before the slower proxies have heard of it.
  rollouts(world) {
    calledService(world, 'rolling', 3, { isProbed: true });
    return () => {
      world.workloads.proxyLagMs = ({ index }) => [5000, 500, 3000][index % 3];
      const oldest = () => podsOf(world, 'rolling').find(({ terminating }) => !terminating);
      repeat(world, 9000, () => replacePod(world, oldest()));
    };
  },
  // A new pod's first packets can come before its node has let it through.
  shortJobs: (world) => () =>
    repeat(world, 4000, () => {
      const { random, workloads } = world;
      const job = startPod(world, 'job', anyNode(world), { listensOn: 0, isHeldBack: true });
      later(world, random.between(0, 1500), () => (job.isHeldBack = false));
      keepCalling(world, job, NAMESERVER, 1000);
      keepCalling(world, job, random.pick([workloads.shop, ...workloads.outside]), 1000);
      later(world, random.between(1000, 6000), () => deletePod(world, job));
    }),
};
