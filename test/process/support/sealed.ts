import { execFileSync, spawn } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { fileURLToPath } from 'node:url';
import { dnsSlice } from '../../support/fake-api-objects.ts';
import { startDns } from './stand-ins.ts';
import type { World } from './world.ts';

const SET_UP = `mount -t sysfs sysfs /sys && ip link set lo mtu 1500 up
  if [ -d /proc/sys/net/ipv6 ]; then ip -6 route add local fd00::/64 dev lo && echo 1 > /proc/sys/net/ipv6/ip_nonlocal_bind; fi
  exec "$@"`;

/** Runs a script in a network namespace that has loopback and nothing else. All that it starts ends with it. Needs root. */
export const spawnSealed = (script: URL, args: string[], stdio: 'inherit' | 'pipe'): ReturnType<typeof spawn> =>
  spawn(
    'unshare',
    [
      '--net',
      '--pid',
      '--mount-proc',
      '--fork',
      '--kill-child',
      'sh',
      '-ec',
      SET_UP,
      'sh',
      process.execPath,
      '--import',
      'tsx',
      fileURLToPath(script),
      ...args,
    ],
    { stdio: ['ignore', stdio, stdio] },
  );

/** The first process of a namespace whose one interface is loopback. */
export const isSealed = (): boolean => process.pid === 1 && Object.keys(networkInterfaces()).join() === 'lo';

/** Replaces the rules that arriving packets pass. With none, all pass. */
export function firewall(...rules: string[]): void {
  if (!isSealed()) throw new Error('the firewall is only for a sealed namespace');
  const input = `flush ruleset\ntable inet faults {\nchain in {\ntype filter hook input priority 0;\n${rules.join('\n')}\n}\n}\n`;
  execFileSync('nft', ['-f', '-'], { input });
}

/** Cluster DNS on port 53: the pods' nameserver, and the replicas behind it. Returns the replicas' addresses. */
export async function addDns(
  world: World,
  { domain = 'cluster.local', nameserver = world.address('service', 10), replicas = 2 } = {},
): Promise<string[]> {
  const addresses = Array.from({ length: replicas }, (_, index) => world.address('other', 10 + index));
  for (const address of [nameserver, ...addresses]) {
    world.keep(
      await startDns({ address, port: 53 }, { [`kubernetes.default.svc.${domain}`]: world.api.endpoint.address }),
    );
  }
  world.write(
    'resolv.conf',
    `nameserver ${nameserver}\nsearch pathprobe.svc.${domain} svc.${domain} ${domain}\noptions ndots:5\n`,
  );
  if (replicas > 0)
    world.api.put(dnsSlice(addresses.map((address, index) => ({ address, pod: `coredns-${index + 1}`, node: 'n1' }))));
  return addresses;
}
