import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { shell } from '../../capture/namespaces.ts';

export const WORKLOAD = { pod: '172.20.0.2', server: '172.21.0.2', port: 8080 };
export type LoadKind = 'connections' | 'syn-flood' | 'port-scan' | 'packets';

/** Gives the namespace `node` a pod on a bridge, and a server beyond a second link. Their packets cross three devices. */
export function addWorkload(node: string): void {
  shell(`ip netns add ${node}-pod; ip netns add ${node}-server
    ip -n ${node} -batch - <<END
link add cni0 up type bridge
link add veth0 up master cni0 type veth peer name eth0 netns ${node}-pod
link add eth1 up type veth peer name eth0 netns ${node}-server
address add 172.20.0.1/16 dev cni0
address add 172.21.0.1/16 dev eth1
END`);
  for (const [name, address] of Object.entries({ pod: WORKLOAD.pod, server: WORKLOAD.server })) {
    const gateway = address.replace(/2$/, '1');
    shell(
      `ip address add ${address}/16 dev eth0; ip link set eth0 up; ip route add default via ${gateway}`,
      `${node}-${name}`,
    );
  }
  // A full conntrack table would be a fault, with a cost of its own.
  shell(
    `nft 'add table ip load; add chain ip load raw { type filter hook prerouting priority raw; }
      add rule ip load raw ip daddr 172.20.0.0/15 notrack'`,
    node,
  );
}

/** Gives the rate that each node got, in a second. */
export async function sendLoad(kind: LoadKind, rate: number, seconds: number, nodes: string[]): Promise<number[]> {
  const args = [join(import.meta.dirname, 'load.ts'), kind, String(rate), String(seconds), ...nodes];
  const { stdout } = await promisify(execFile)(process.execPath, [...process.execArgv, ...args]);
  return JSON.parse(stdout) as number[];
}
