import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AgentInfo } from '../model/inventory.ts';
import { VARIANTS } from '../model/terms.ts';
import { anyOf } from '../util/groups.ts';
import { selfSignedCertificate } from './certificate.ts';
import { type Close, LOOPBACK, portFinder } from './sockets.ts';
import { startApiServer, startDnsServer, startForwarder } from './stand-ins.ts';
import { startWorkloads, type Workloads } from './workloads.ts';

/** One control-plane node only: on a single address, two could not each have a redirect port of the same number. */
const NODES = [
  { name: 'cp1', zone: 'a', controlPlane: true },
  { name: 'w1', zone: 'a' },
  { name: 'w2', zone: 'b' },
];
const SERVER_NAME = 'kubernetes.default.svc';
const SLOW_DNS_MS = 600;

export interface DemoAgent extends Pick<AgentInfo, 'node' | 'variant' | 'httpPort' | 'echoPort'> {
  hairpinPort: number;
}

type Mend = () => unknown;

export interface StagedFault {
  story: string;
  /** Gives what mends it. */
  stage(): Mend | Promise<Mend>;
}

/** All that the demo's agents find around them. */
export interface World {
  folder: string;
  inventoryOf(agent: DemoAgent): string;
  /** Until this is called each agent knows only itself, or the first to start would find the others down. */
  introduce(): void;
  agents: DemoAgent[];
  watchers: Workloads['watchers'];
  faults: StagedFault[];
}

const at = (port: number): { address: string; port: number } => ({ address: LOOPBACK, port });

const nodesWith = (agents: DemoAgent[]): object[] =>
  NODES.flatMap((node) => {
    const own = agents
      .filter((agent) => agent.node === node.name)
      .map(({ variant, echoPort, httpPort }) => [variant, { addresses: [LOOPBACK], echoPort, httpPort }] as const);
    return own.length > 0 ? [{ ...node, ...Object.fromEntries(own) }] : [];
  });

/** `keep` is given everything that must be undone at the end, as soon as it exists. */
export async function buildWorld(firstPort: number, keep: (undo: () => Promise<void> | void) => void): Promise<World> {
  const freePort = portFinder(firstPort);
  const start = async (open: (port: number) => Promise<Close>): Promise<number> => {
    const port = await freePort();
    keep(await open(port));
    return port;
  };

  const certificate = selfSignedCertificate({ names: [SERVER_NAME], addresses: [LOOPBACK] });
  const apiServer = (port: number): Promise<Close> => startApiServer(port, certificate);
  const apiPorts = [await start(apiServer), await start(apiServer)];
  const apiVip = await start((port) => startForwarder(port, apiPorts));

  // Each variant has its own redirect port, so that one of them can lose it.
  const redirect = (port: number): Promise<Close> => startForwarder(port, apiPorts.slice(0, 1));
  const redirectPorts = { host: await freePort(), pod: await start(redirect) };
  let closeHostRedirect = await redirect(redirectPorts.host);
  keep(() => closeHostRedirect());

  let mute: string | undefined;
  let dnsDelayMs = 0;
  const delayOf = (pod: string | undefined): number | undefined => (pod === mute ? undefined : dnsDelayMs);
  const replicas: { pod: string; node: string; address: string; port: number }[] = [];
  for (const [pod, node] of [
    ['coredns-1', 'w1'],
    ['coredns-2', 'w2'],
  ] as const) {
    replicas.push({ pod, node, ...at(await start((port) => startDnsServer(port, () => delayOf(pod)))) });
  }
  const dnsVip = await start((port) => startDnsServer(port, () => delayOf(anyOf(replicas)?.pod)));

  const workloads = await startWorkloads(
    NODES.map(({ name }) => name),
    freePort,
    keep,
  );

  const agents: DemoAgent[] = [];
  for (const { name: node } of NODES) {
    for (const variant of VARIANTS) {
      const httpPort = agents.length === 0 ? firstPort : await freePort();
      agents.push({ node, variant, httpPort, echoPort: await freePort(), hairpinPort: redirectPorts[variant] });
    }
  }

  const folder = mkdtempSync(join(tmpdir(), 'pathprobe-demo-'));
  keep(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, 'ca.crt'), certificate.cert);
  const inventoryOf = ({ node, variant }: DemoAgent): string => join(folder, `${node}-${variant}.json`);
  const tell = (agent: DemoAgent, inventory: object): void => {
    writeFileSync(join(folder, 'draft'), JSON.stringify(inventory, null, 2));
    renameSync(join(folder, 'draft'), inventoryOf(agent));
  };
  const trust = { caFile: 'ca.crt', serverName: SERVER_NAME };
  for (const agent of agents) tell(agent, { nodes: nodesWith([agent]), api: trust });
  const introduce = (): void =>
    agents.forEach((agent) =>
      tell(agent, {
        nodes: nodesWith(agents),
        api: { ...trust, vip: at(apiVip), endpoints: apiPorts.map(at) },
        dns: { nameservers: [at(dnsVip)], replicas },
      }),
    );

  const faults: StagedFault[] = [
    {
      story:
        "The shop's pod is replaced, and the Service proxy of cp1 goes on sending clients to the old one. No probe fails: only the workloads' own connections show it.",
      stage: () => workloads.replaceShop('cp1'),
    },
    {
      story: `Cluster DNS still answers every query, but now takes ${SLOW_DNS_MS} ms for each. No probe fails.`,
      stage() {
        dnsDelayMs = SLOW_DNS_MS;
        return () => (dnsDelayMs = 0);
      },
    },
    {
      story: 'The API redirect port of cp1 now refuses the node itself, and still works from its pods.',
      async stage() {
        await closeHostRedirect();
        return async () => {
          closeHostRedirect = await redirect(redirectPorts.host);
        };
      },
    },
    {
      story: 'One of the two DNS replicas goes mute, and the DNS Service goes on sending it queries.',
      stage() {
        mute = 'coredns-2';
        return () => (mute = undefined);
      },
    },
  ];
  return { folder, inventoryOf, introduce, agents, watchers: workloads.watchers, faults };
}
