// The plugin's store of leases is a host path. But every sandbox has a link on the node, also one that has outlived its pod.
import { join } from 'node:path';
import { familyOf } from '../../model/address.ts';
import type { RouteFacts } from '../../model/facts.ts';
import type { Usage } from '../../model/shortage.ts';
import { addressBytes } from '../../net/ip.ts';
import { eachLine, fields, namesIn } from '../files.ts';

/** The node's end of a pod's link, as Calico, Cilium, ptp, GKE and Antrea name it. Docker's have a digit less. */
export const POD_LINK = /^(cali|lxc|veth|gke)[\da-f]{8,}$|^[\w.-]{1,8}-[\da-f]{6}$/;
/** They count towards maxPods and take no address: the host agent, the Service proxy and the network plugin. */
const HOST_NETWORK_PODS = 3;
/** No node has pods enough for a larger range. */
const MOST_HOST_BITS = 12;

export interface PodRangeClues {
  podCidrs?: string[];
  maxPods?: number;
  /** To the addresses of this node's pod agent. */
  toLocalPod: RouteFacts[];
}

function hostBitsOf(cidr: string): number {
  const [network = '', length] = cidr.split('/');
  return 8 * (addressBytes(network)?.length ?? NaN) - Number(length);
}

function isWithin(cidr: string, address: string): boolean {
  const [network = ''] = cidr.split('/');
  const [a, b] = [network, address].map((one) => BigInt(`0x0${addressBytes(one)?.toString('hex') ?? ''}`));
  const bits = hostBitsOf(cidr);
  return bits >= 0 && familyOf(network) === familyOf(address) && (a! ^ b!) >> BigInt(bits) === 0n;
}

/** Calico's own IPAM may by chance have a block in the node's podCIDR. Its other blocks give it away. */
function hasPodsOutside(root: string, cidr: string): boolean {
  let found = false;
  eachLine(join(root, 'proc/net/route'), (line) => {
    const [device = '', destination = ''] = fields(line);
    if (!device.startsWith('cali') || !/^[\dA-F]{8}$/.test(destination)) return;
    found ||= !isWithin(cidr, new Uint8Array(Uint32Array.of(parseInt(destination, 16)).buffer).join('.'));
  });
  return found;
}

/** Nothing where the pods' addresses come from no fixed range of this node. */
export function readPodAddresses(root: string, { podCidrs = [], maxPods, toLocalPod }: PodRangeClues): Usage[] {
  const devices = join(root, 'sys/class/net');
  return toLocalPod.flatMap(({ address, prefix = '', interface: device, gateway }): Usage[] => {
    const ports = device && !gateway ? namesIn(join(devices, device, 'brif')) : undefined;
    // A bridge's subnet is its plugin's range, whatever the Node says.
    const cidr = [...(ports ? [prefix] : []), ...podCidrs].find((one) => isWithin(one, address));
    const bits = hostBitsOf(cidr ?? '');
    if (!cidr || bits < 2 || bits > MOST_HOST_BITS || maxPods === undefined) return [];
    // Neither the network's address nor the gateway's is given out, nor IPv4's broadcast address.
    const isIpv4 = familyOf(address) === 'ipv4';
    const limit = 2 ** bits - (isIpv4 ? 3 : 2);
    const used = (ports ?? namesIn(devices)?.filter((name) => POD_LINK.test(name)) ?? []).length;
    if (used <= limit / 2 || (!ports && isIpv4 && hasPodsOutside(root, cidr))) return [];
    const planned = maxPods - HOST_NETWORK_PODS <= limit ? maxPods : undefined;
    return [{ resource: 'pod_addresses', of: cidr, used: Math.min(used, limit), limit, planned }];
  });
}
