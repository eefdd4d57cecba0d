// Where the pods' addresses lie. Many plugins ignore the Nodes' `podCIDRs`, so this goes by the pods that are known.
import { familyOf } from '../../model/address.ts';
import type { Inventory } from '../../model/inventory.ts';
import { addressBytes } from '../../net/ip.ts';
import { distinct } from '../../util/groups.ts';
import type { Pod } from '../objects/pod.ts';

/** Prefix lengths: of what one node usually gets, of a usual pool, and of the widest pool. */
const BITS = { ipv4: { block: 24, pool: 16, widest: 8 }, ipv6: { block: 64, pool: 48, widest: 32 } };

/** The length of their common prefix, or -1 for two families. */
function sharedBits(a: string, b: string): number {
  const [left, right] = [addressBytes(a), addressBytes(b)];
  if (!left || left.length !== right?.length) return -1;
  const at = left.findIndex((byte, index) => byte !== right[index]);
  return at < 0 ? left.length * 8 : at * 8 + Math.clz32(left[at]! ^ right[at]!) - 24;
}

interface Placed {
  address: string;
  node: string;
}

const placed = (holders: { node: string; addresses: string[] }[]): Placed[] =>
  holders.flatMap(({ node, addresses }) => addresses.map((address) => ({ address, node })));

export class KnownAddresses {
  readonly #nodes: Placed[];
  readonly #pods: Placed[];
  readonly #vips: string[];
  readonly #knowsAllNodes: boolean;

  constructor({ node, nodeAddresses, agents, controlPlane, api, dns, ownService, groups }: Inventory, local: Pod[]) {
    this.#nodes = placed([
      { node, addresses: nodeAddresses },
      ...agents.filter(({ variant }) => variant === 'host'),
      ...controlPlane.map(({ name, addresses }) => ({ node: name, addresses })),
    ]);
    this.#pods = placed([
      ...local.filter(({ hostNetwork, finished }) => !hostNetwork && !finished),
      ...agents.filter(({ variant }) => variant === 'pod'),
      ...dns.replicas.flatMap(({ node, address }) =>
        node && !this.nodeAt(address) ? { node, addresses: [address] } : [],
      ),
    ]);
    this.#vips = [...(api.vip ? [api.vip.address] : []), ...(ownService?.clusterIps ?? [])];
    this.#knowsAllNodes = groups === undefined;
  }

  nodeAt(address: string): string | undefined {
    return this.#nodes.find((one) => one.address === address)?.node;
  }

  /** The nodes that may have this pod address, the likeliest first. Of a large cluster, only those with a pod in its block. */
  nodesNear(address: string): string[] {
    const least = this.#knowsAllNodes ? 0 : BITS[familyOf(address)].block;
    return distinct(this.#near(address, this.#pods).flatMap(({ node, bits }) => (bits >= least ? node : [])));
  }

  podAddressesOn(node: string): string[] {
    return this.#pods.filter((one) => one.node === node).map(({ address }) => address);
  }

  /** So far from all that is known that it can be taken for outside without asking. */
  isFarOff(address: string): boolean {
    const inside = this.#knowsAllNodes ? this.#pods : [...this.#pods, ...this.#nodes];
    return this.#pods.length > 0 && this.#near(address, inside).length === 0;
  }

  /**
   * In a known pod's block, or in the pool that holds the known pods. A pool with a node or a Service in it is the
   * network at large, as where pods take their addresses from the cloud's subnets.
   */
  isInPodRange(address: string): boolean {
    const { block, pool } = BITS[familyOf(address)];
    const near = this.#near(address, this.#pods);
    const [nearest] = near;
    if (!nearest) return false;
    if (nearest.bits >= block) return true;
    const spanned = Math.min(...near.map((one) => sharedBits(one.address, nearest.address)));
    const others = [...this.#nodes.map((one) => one.address), ...this.#vips];
    return [spanned, pool].some(
      (bits) => nearest.bits >= bits && others.every((other) => sharedBits(other, address) < bits),
    );
  }

  #near(address: string, among: Placed[]): (Placed & { bits: number })[] {
    return among
      .map((one) => ({ ...one, bits: sharedBits(one.address, address) }))
      .filter(({ bits }) => bits >= BITS[familyOf(address)].widest)
      .sort((a, b) => b.bits - a.bits);
  }
}
