import { execFile, execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { API_ENDPOINTS, API_FOR_DISCOVERY, API_VIP, DNS_REPLICAS, DNS_VIP, GATEWAY, PORTS } from './addresses.ts';

/** Never blocks: this process also scrapes and probes. */
function run(command: string[], input = ''): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(command[0]!, command.slice(1), (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin?.on('error', () => {}).end(input);
  });
}

/** Makes this namespace the network between the agents. It answers for all of 10/8 but the addresses of real agents. */
export function becomeFabric(): void {
  if (Object.keys(networkInterfaces()).length > 0) throw new Error('this must run in a new, empty network namespace');
  execFileSync('mount', ['-t', 'tmpfs', 'tmpfs', '/run']);
  execFileSync('ip', ['-batch', '-'], {
    input: `link set lo up\naddress add ${GATEWAY}/32 dev lo\nroute add local 10.0.0.0/8 dev lo\n`,
  });
  writeFileSync('/proc/sys/net/ipv4/ip_forward', '1');
}

export const ALL_API = `{ ${[API_VIP, ...API_ENDPOINTS].join(', ')} }`;
export const ALL_DNS = `{ ${[DNS_VIP, ...DNS_REPLICAS].join(', ')} }`;
const SYN = 'tcp flags & (syn | ack) == syn';

/** Counted on the wire, so that nothing rests on the agent's own account. A TLS request is known by its ClientHello. */
const COUNTING = `table ip bench {
  counter apiConnect {}
  counter apiSyns {}
  counter apiTls {}
  counter dns {}
  counter discovery {}
  counter echoes {}
  counter traffic {}
  counter betweenZones {}
  set tried { type ipv4_addr; flags dynamic; }
  chain out {
    type filter hook output priority raw
    ip daddr ${ALL_API} ${SYN} counter name apiSyns
    ip daddr ${ALL_API} meta l4proto tcp @ih,0,24 0x160301 counter name apiTls
    ip daddr ${ALL_DNS} udp dport 53 counter name dns
    tcp dport ${PORTS.echo} ${SYN} add @tried { ip daddr }
    udp dport ${PORTS.echo} add @tried { ip daddr }
  }
  # The kernel sends a lost SYN again while the probe listens for a late answer. That is no new connect.
  chain connects {
    type filter hook output priority -150
    ip daddr ${ALL_API} ${SYN} ct status ! confirmed counter name apiConnect
    ip daddr ${ALL_DNS} ${SYN} ct status ! confirmed counter name dns
  }
  chain in {
    type filter hook input priority raw
    ip saddr ${API_FOR_DISCOVERY} counter name discovery
    tcp dport ${PORTS.echo} ${SYN} counter name echoes
    udp dport ${PORTS.echo} counter name echoes
  }
  chain translate { type nat hook output priority -100; }
}`;

export type Counters = Record<
  'apiConnect' | 'apiSyns' | 'apiTls' | 'dns' | 'discovery' | 'echoes' | 'traffic' | 'betweenZones',
  { packets: number; bytes: number }
>;

let made = 0;

/** A network namespace with one address, on a link to the fabric. */
export class Namespace {
  readonly name = `n${made++}`;
  readonly prefix = ['ip', 'netns', 'exec', this.name];
  readonly address: string;

  private constructor(address: string) {
    this.address = address;
  }

  static async create(address: string): Promise<Namespace> {
    const namespace = new Namespace(address);
    const { name } = namespace;
    await run(
      ['ip', '-batch', '-'],
      `netns add ${name}
      link add ${name} type veth peer name eth0 netns ${name}
      link set ${name} addrgenmode none up
      route add unicast ${address}/32 dev ${name} src ${GATEWAY} table local\n`,
    );
    await run(
      ['ip', '-n', name, '-batch', '-'],
      `link set lo up
      link set eth0 addrgenmode none up
      address add ${address}/32 dev eth0
      route add default via ${GATEWAY} dev eth0 onlink\n`,
    );
    await run([...namespace.prefix, 'sh', '-c', 'echo 1 > /proc/sys/net/ipv4/ip_forward']);
    await namespace.nft(COUNTING);
    return namespace;
  }

  nft(script: string): Promise<string> {
    return run([...this.prefix, 'nft', '-f', '-'], `${script}\n`);
  }

  async counters(): Promise<Counters> {
    const { nftables } = JSON.parse(await run([...this.prefix, 'nft', '-j', 'list', 'counters'])) as {
      nftables: { counter?: { name: string } }[];
    };
    return Object.fromEntries(
      nftables.flatMap(({ counter }) => (counter ? [[counter.name, counter]] : [])),
    ) as unknown as Counters;
  }

  /** Counts each IP packet that leaves the node once: at its sender, or here if no agent sent it. Scrapes are left out. */
  async countTraffic(agents: string[], sameNode: string[], otherZones: string[]): Promise<void> {
    await this.nft(`add rule ip bench out ip daddr != { ${[...sameNode, GATEWAY, '127.0.0.1']} } counter name traffic
      add rule ip bench in ip saddr != { ${[...agents, GATEWAY, '127.0.0.1']} } counter name traffic
      add rule ip bench out ip daddr { ${otherZones} } counter name betweenZones`);
  }

  async trackedFlows(): Promise<number> {
    return Number(await run([...this.prefix, 'conntrack', '--count']));
  }

  /** The addresses to which an echo or a heartbeat went since the last call. */
  async takeTried(): Promise<string[]> {
    const listing = await run([...this.prefix, 'nft', 'list set ip bench tried']);
    await this.nft('flush set ip bench tried');
    return listing.match(/\d+\.\d+\.\d+\.\d+/g) ?? [];
  }

  /** Its address goes back to the stand-ins. */
  async remove(): Promise<void> {
    await run(['ip', '-batch', '-'], `link delete ${this.name}\nnetns delete ${this.name}\n`);
  }
}

/** Silently loses the packets that reach the fabric and match one of `matches`, until the result is called. */
export async function lose(...matches: string[]): Promise<() => Promise<unknown>> {
  const table = `ip fault${made++}`;
  const rules = matches.map((match) => `${match} drop`).join('\n');
  await run(
    ['nft', '-f', '-'],
    `table ${table} {\nchain lose {\ntype filter hook prerouting priority raw\n${rules}\n}\n}\n`,
  );
  return () => run(['nft', `delete table ${table}`]);
}
