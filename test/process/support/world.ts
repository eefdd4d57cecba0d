import { randomInt } from 'node:crypto';
import { mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { portFinder } from '../../../src/demo/sockets.ts';
import { type Variant, VARIANTS } from '../../../src/model/terms.ts';
import { startFakeApi } from '../../support/fake-api.ts';
import { installation, node } from '../../support/fake-api-objects.ts';
import { Agent } from './agent.ts';
import { until } from './expectations.ts';
import { copyBundle, Program } from './program.ts';
import { Peer, type Seat } from './stand-ins.ts';

const NETWORKS = { host: 1, pod: 2, service: 3, other: 4 };
const freePort = portFinder(0);

/** For a test in which probes must time out. */
export const deadlines = (duration: string): string[] => [
  `--connect-timeout=${duration}`,
  `--reply-timeout=${duration}`,
];

export interface WorldOptions {
  /** Only in a sealed namespace, which has fd00::/64 on its loopback. */
  ipv6?: boolean;
  /** Flags for every agent. */
  flags?: string[];
}

/** A cluster on loopback: a stand-in API, real agents and stand-in peers, each on an address of its own. */
export class World {
  readonly folder = mkdtempSync(join(tmpdir(), 'pathprobe-process-'));
  readonly bundle = copyBundle(this.folder);
  /** With no nameserver, until a test writes one. */
  readonly resolvConf = this.write('resolv.conf', '');
  seats: Seat[] = [];
  api!: Awaited<ReturnType<typeof startFakeApi>>;
  ports!: { echoPort: number; httpPort: number };
  readonly #options: WorldOptions;
  readonly #subnet = randomInt(16, 250);
  readonly #undo: (() => unknown)[] = [];
  #published = new Map<string, object>();
  #pods = 0;

  private constructor(options: WorldOptions) {
    this.#options = options;
  }

  /** Ends all that `use` started, however it ends. */
  static async run<T>(options: WorldOptions, use: (world: World) => Promise<T>): Promise<T> {
    const world = new World(options);
    try {
      world.ports = { echoPort: await freePort(), httpPort: await freePort() };
      world.api = await startFakeApi({ address: world.address('service', 1), port: await freePort() });
      world.keep(() => world.api.stop());
      return await use(world);
    } finally {
      for (const undo of world.#undo.reverse()) await undo();
      rmSync(world.folder, { recursive: true, force: true });
    }
  }

  keep(undo: () => unknown): void {
    this.#undo.push(undo);
  }

  address(network: keyof typeof NETWORKS, number: number): string {
    return this.#options.ipv6
      ? `fd00::${NETWORKS[network]}:${number}`
      : `127.${this.#subnet}.${NETWORKS[network]}.${number}`;
  }

  write(name: string, content: string | object): string {
    const path = join(this.folder, name);
    writeFileSync(`${path}.new`, typeof content === 'string' ? content : JSON.stringify(content));
    renameSync(`${path}.new`, path);
    return path;
  }

  /** Node `nNUMBER` joins with these agents' pods. Nothing runs in them yet. */
  addNode(
    number: number,
    {
      variants = VARIANTS as readonly Variant[],
      ...fields
    }: { variants?: readonly Variant[]; [field: string]: unknown } = {},
  ): Seat[] {
    this.api.put(node(`n${number}`, { addresses: [this.address('host', number)], zone: 'a', ...fields }));
    return variants.map((variant) => this.addPod(number, variant));
  }

  /** It replaces the node's earlier pod of that variant. */
  addPod(number: number, variant: Variant, fields: Partial<Seat> = {}): Seat {
    const seat = {
      node: `n${number}`,
      variant,
      zone: 'a',
      pod: `pathprobe-${variant}-${++this.#pods}`,
      addresses: [this.address(variant, number)],
      ...this.ports,
      ...fields,
    };
    this.seats = [...this.seats.filter((other) => other.node !== seat.node || other.variant !== variant), seat];
    this.publish();
    return seat;
  }

  removeNode(number: number): void {
    this.seats = this.seats.filter((seat) => seat.node !== `n${number}`);
    this.publish();
    this.api.remove(node(`n${number}`));
  }

  /** Does the controllers' work: the API comes to say what `seats` says. */
  publish(): void {
    const before = this.#published;
    this.#published = new Map(
      installation(this.seats).map((object) => [`${object.kind}/${object.metadata.name}`, object]),
    );
    for (const [key, object] of this.#published)
      if (JSON.stringify(before.get(key)) !== JSON.stringify(object)) this.api.put(object);
    for (const [key, object] of before) if (!this.#published.has(key)) this.api.remove(object);
  }

  /** What the chart would tell the pod in this seat. */
  flagsFor({ node: name, variant, pod, addresses, echoPort, httpPort }: Seat): string[] {
    return [
      `--node-name=${name}`,
      `--variant=${variant}`,
      `--pod-name=${pod}`,
      `--pod-ips=${addresses}`,
      `--node-ips=${this.address('host', Number(name.slice(1)))}`,
      `--echo-port=${echoPort}`,
      `--http-port=${httpPort}`,
      `--service-account-dir=${this.api.serviceAccountDir}`,
      `--resolv-conf=${this.resolvConf}`,
    ];
  }

  /** Variables, so that any flag wins over them. The deadlines are long: on a busy machine the stand-ins are slow. */
  get env(): Record<string, string> {
    return {
      ...this.api.env,
      PATHPROBE_INTERVAL: '1s',
      PATHPROBE_CONNECT_TIMEOUT: '10s',
      PATHPROBE_REPLY_TIMEOUT: '10s',
      PATHPROBE_HTTP_TIMEOUT: '30s',
      // One process serves all the stand-in APIs of a test file, and TLS is what costs it most.
      PATHPROBE_API_CONNECT_BUDGET: '8',
      PATHPROBE_API_TLS_BUDGET: '2',
      PATHPROBE_ICMP: 'off',
      PATHPROBE_OWN_SERVICE: 'off',
    };
  }

  agent(seat: Seat, ...flags: string[]): Agent {
    const args = [...this.flagsFor(seat), ...(this.#options.flags ?? []), ...flags];
    return this.#kept(new Agent(this.bundle, args, this.env, { address: seat.addresses[0]!, port: seat.httpPort }));
  }

  /** As the kubelet would: their pods turn Ready once they listen. */
  async start(seats: Seat[], ...flags: string[]): Promise<Agent[]> {
    this.setReady(seats, false);
    const agents = seats.map((seat) => this.agent(seat, ...flags));
    await Promise.all(
      agents.map(async (agent) => {
        await until(() => !agent.running || agent.text('/readyz'));
        if (!agent.running) throw new Error(agent.stderr);
      }),
    );
    this.setReady(seats, true);
    return agents;
  }

  setReady(seats: Seat[], ready: boolean): void {
    for (const seat of seats) seat.ready = ready;
    this.publish();
  }

  program(args: string[], env: Record<string, string> = {}): Program {
    return this.#kept(new Program(this.bundle, args, env));
  }

  peer(seat: Seat, options?: Parameters<Peer['start']>[0]): Promise<Peer> {
    const peer = new Peer(seat);
    this.keep(() => peer.stop());
    return peer.start(options);
  }

  peers(seats: Seat[]): Promise<Peer[]> {
    return Promise.all(seats.map((seat) => this.peer(seat)));
  }

  #kept<T extends Program>(program: T): T {
    this.keep(() => program.kill());
    return program;
  }
}
