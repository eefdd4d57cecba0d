// Finds who has an address, by the cheapest read that can tell.
import { familyOf, isLinkLocal } from '../../model/address.ts';
import { isLoopback } from '../../net/ip.ts';
import { compareText } from '../../util/text.ts';
import { isWithin } from '../objects/network-policy.ts';
import { NODES, readPodRanges } from '../objects/node.ts';
import { podQuery, readPod, type Pod } from '../objects/pod.ts';
import type { Holder } from './names.ts';
import { KnownAddresses } from './ranges.ts';
import type { FlowReads } from './reads.ts';

const PODS = '/api/v1/pods';
/** How many nodes' pods are read for an address that no selector can find. */
const MOST_NODES_TRIED = 6;

/** The API server keeps an index of pods by node. */
export const podsOn = (node: string, reads: FlowReads): Promise<Pod[] | undefined> =>
  reads.list({ path: PODS, params: { fieldSelector: `spec.nodeName=${node}` } }, readPod, { right: 'list pods' });

/** A pod that is ending may still list an address that a new one has been given. */
export const liveFirst = (pods: Pod[]): Pod[] =>
  pods
    .filter(({ finished }) => !finished)
    .sort((a, b) => Number(a.terminating) - Number(b.terminating) || compareText(b.createdAt, a.createdAt));

function holderAmong(pods: Pod[] | undefined, address: string): Holder | undefined {
  const [pod] = liveFirst(pods?.filter(({ addresses }) => addresses.includes(address)) ?? []);
  return pod && (pod.hostNetwork ? { kind: 'node', node: pod.node } : { kind: 'pod', pod });
}

export class Owners {
  readonly #reads: FlowReads;
  readonly #local: Pod[] | undefined;
  readonly #known: KnownAddresses;
  readonly #ownAddresses: string[];

  /** `local` are this node's pods, and `ownAddresses` those of its devices. */
  constructor(reads: FlowReads, local: Pod[] | undefined, ownAddresses: string[]) {
    this.#reads = reads;
    this.#local = local;
    this.#known = new KnownAddresses(reads.inventory, local ?? []);
    this.#ownAddresses = ownAddresses;
  }

  /** With no further read. */
  atHand(address: string): Holder | undefined {
    const isOwn = isLoopback(address) || this.#ownAddresses.includes(address);
    const node = this.#known.nodeAt(address) ?? (isOwn ? this.#reads.inventory.node : undefined);
    return node === undefined ? holderAmong(this.#local, address) : { kind: 'node', node };
  }

  /** For what came from a pod of this node. */
  ofLocal(address: string): Holder | undefined {
    return this.atHand(address) ?? (this.#local && this.#nobody(address));
  }

  /** `named` is the pod that an EndpointSlice gives for it. Undefined if it cannot be told. */
  async of(address: string, named?: Pick<Pod, 'namespace' | 'name'>): Promise<Holder | undefined> {
    const atHand = this.atHand(address);
    if (atHand) return atHand;
    if (isLinkLocal(address)) return { kind: 'none', isInPodRange: false };

    const key = `holder of ${address}`;
    const remembered = this.#reads.recall<Pick<Pod, 'namespace' | 'name'> | 'outside'>(key);
    const likely = named ?? remembered;
    if (likely === 'outside') return this.#nobody(address);
    const pod = likely && (await this.#reads.get(podQuery(likely), readPod, { right: 'get pods' }));
    const confirmed = pod && !pod.terminating && holderAmong([pod], address);
    if (confirmed) return confirmed;

    const found = await this.#find(address);
    if (found?.kind === 'pod') this.#reads.remember(key, { namespace: found.pod.namespace, name: found.pod.name });
    // A free address of the pods' range may be given out at any time.
    if (found?.kind === 'none' && !found.isInPodRange) this.#reads.remember(key, 'outside');
    return found ?? (this.#known.isFarOff(address) ? this.#nobody(address) : undefined);
  }

  async #find(address: string): Promise<Holder | undefined> {
    const { groups, nodeCount } = this.#reads.inventory;
    if (!this.#local || (groups && this.#known.isFarOff(address))) return undefined;
    // `status.podIP` is only the address of the first family.
    const primary = this.#local.find(({ hostNetwork, primaryAddress }) => !hostNetwork && primaryAddress);
    const isSelectable = familyOf(primary?.primaryAddress ?? address) === familyOf(address);
    const isInPodRange = this.#known.isInPodRange(address);
    // In a large cluster it may be a node that is not known here.
    if (!isInPodRange && !isSelectable) return groups ? undefined : this.#nobody(address);

    const nodes = isInPodRange ? this.#known.nodesNear(address).slice(0, isSelectable ? 1 : MOST_NODES_TRIED) : [];
    for (const node of nodes) {
      const pods = await podsOn(node, this.#reads);
      if (!pods) return undefined;
      const holder = holderAmong(pods, address);
      if (holder) return holder;
      if (await this.#isInRangeOf(node, address)) return this.#nobody(address);
    }
    if (!isSelectable) return nodes.length >= nodeCount ? this.#nobody(address) : undefined;

    const query = { path: PODS, params: { fieldSelector: `status.podIP=${address}` } };
    const pods = await this.#reads.list(query, readPod, { right: 'list pods', cost: 'podScan' });
    return pods && (holderAmong(pods, address) ?? this.#nobody(address));
  }

  /** Only where the plugin goes by the Nodes' ranges, which shows in that each known pod lies in its own node's. */
  async #isInRangeOf(node: string, address: string): Promise<boolean> {
    const isKept = async (name: string, more: string[]): Promise<boolean> => {
      const query = { path: `${NODES}/${encodeURIComponent(name)}` };
      const ranges = await this.#reads.get(query, readPodRanges, { right: 'get nodes', mayBeOld: true });
      const addresses = [...more, ...this.#known.podAddressesOn(name)];
      return addresses.every((one) => ranges?.some((range) => isWithin(one, range)));
    };
    return (await isKept(this.#reads.inventory.node, [])) && isKept(node, [address]);
  }

  #nobody(address: string): Holder {
    return { kind: 'none', isInPodRange: this.#known.isInPodRange(address) };
  }
}
