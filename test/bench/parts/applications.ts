// Pod agents beside 1,000 annotated Services, of which their settings allow none, 100 or all.
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { mean, nodes, row, type Row, sum } from '../table.ts';
import { nodeName, PORTS } from '../world/addresses.ts';
import { type RealAgent, removeAll, startNodes } from '../world/agents.ts';
import type { Json } from '../world/api-server.ts';
import { Installation } from '../world/installation.ts';
import { LONG_AGO, sliceObject } from '../world/objects.ts';
import { usageOver } from '../world/processes.ts';
import type { World } from '../world/world.ts';

const SIZES = [10, 200];
const WATCHED = [0, 100, 1000];
const EACH_NAMESPACE = 50;
const REAL_NODES = 2;
const WARM_UP_S = 135;
const MEASURE_S = 120;

const namespacesFor = (services: number): string[] =>
  Array.from({ length: services / EACH_NAMESPACE }, (_, index) => `team-${index}`);

async function createService(world: World, namespace: string, index: number): Promise<Json[]> {
  const name = `web-${index}`;
  const service = await (
    await world.api()
  ).create({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { namespace, name, annotations: { 'pathprobe.io/probe': 'true' } },
    spec: { selector: { app: name }, ports: [{ port: PORTS.sink }] },
  });
  writeFileSync(join(world.dir, 'names', `${name}.${namespace}.svc.cluster.local.txt`), service.spec.clusterIP);
  const pods = [0, 1, 2].map((replica) => {
    const ip = `10.${200 + replica}.${Math.floor(index / 250)}.${(index % 250) + 1}`;
    const metadata = { namespace, name: `${name}-${replica}`, uid: randomUUID(), creationTimestamp: LONG_AGO };
    return {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, labels: { app: name } },
      spec: { nodeName: nodeName(5000 + replica), containers: [{ name: 'web', image: 'web' }] },
      status: { phase: 'Running', podIP: ip, podIPs: [{ ip }] },
    };
  });
  const endpoints = pods.map(({ metadata, spec, status }) => ({
    addresses: [status.podIP],
    nodeName: spec.nodeName,
    targetRef: { kind: 'Pod', namespace, name: metadata.name, uid: metadata.uid },
  }));
  const managed = { 'endpointslice.kubernetes.io/managed-by': 'endpointslice-controller.k8s.io' };
  const slice = sliceObject(namespace, name, managed, [{ name: '', port: PORTS.sink }], endpoints);
  return [...pods, { ...slice, metadata: { ...slice.metadata, name, uid: randomUUID() } }];
}

async function observe(agent: RealAgent, seconds: number) {
  await agent.namespace.nft(`add counter ip bench targets
    add rule ip bench out tcp dport ${PORTS.sink} tcp flags & (syn | ack) == syn counter name targets`);
  const before = await agent.namespace.counters();
  const usage = await usageOver(agent.process, seconds);
  const after = await agent.namespace.counters();
  const { applications = [] } = await agent.json('/v1/report');
  return {
    ...usage,
    connects: after.targets.packets / seconds,
    fromApi: ((after.discovery.bytes - before.discovery.bytes) * 60) / seconds / 1000,
    series: (await agent.get('/metrics')).split('\n').filter((line) => /^\w/.test(line)).length,
    probed: applications.length,
    notPassing: applications.filter(({ status }) => status !== 'passing').length,
  };
}

export async function applications(world: World): Promise<Row[]> {
  const api = await world.api();
  for (const [first, namespace] of namespacesFor(Math.max(...WATCHED)).entries()) {
    await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    for (let index = 0; index < EACH_NAMESPACE; index++)
      await api.store(await createService(world, namespace, first * EACH_NAMESPACE + index));
  }
  const groups = [];
  for (const size of SIZES) {
    const installation = new Installation(api, size);
    await installation.load();
    for (const watched of WATCHED) {
      const settings = join(world.dir, `applications-${watched}.yaml`);
      const own = { events: false, annotations: watched > 0, annotationNamespaces: namespacesFor(watched) };
      writeFileSync(settings, stringify({ ...parse(readFileSync(world.builds.today.settings, 'utf8')), ...own }));
      const agents = await startNodes(world, installation, REAL_NODES, { ...world.builds.today, settings });
      groups.push({ size, watched, agents });
    }
  }
  await sleep(world.seconds(WARM_UP_S) * 1000);
  const seen = await Promise.all(
    groups.map(({ agents }) =>
      Promise.all(
        agents.filter(({ variant }) => variant === 'pod').map((one) => observe(one, world.seconds(MEASURE_S))),
      ),
    ),
  );
  await removeAll(groups.flatMap(({ agents }) => agents));

  const figures = [
    ['Services probed', 'probed', 'Services'],
    ['Connects', 'connects', 'a second'],
    ['CPU', 'millicores', 'millicores'],
    ['RSS', 'rss', 'MiB'],
    ['Series', 'series', 'series'],
    ['From the API', 'fromApi', 'kB a minute'],
  ];
  return [
    ...figures.flatMap(([name, figure, unit]) =>
      groups.map(({ size, watched }, index) =>
        row(`${name}, ${nodes(size)}, ${watched} watched`, mean(seen[index].map((one) => one[figure])), unit),
      ),
    ),
    row('Services that did not pass', sum(seen.flat().map(({ notPassing }) => notPassing)), 'Services', { atMost: 0 }),
  ];
}
