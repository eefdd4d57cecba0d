// The addresses from which an agent takes requests that nobody has signed.
import { familyOf, type Subnet } from '../model/address.ts';
import type { Inventory } from '../model/inventory.ts';
import { AddressSet } from '../net/address-set.ts';

/** What network plugins usually give to the pods of one node. */
const NODE_BLOCK_BITS = { ipv4: 24, ipv6: 64 };
const SITE_BITS = 48;

const alone = (address: string): Subnet => ({ address, bits: familyOf(address) === 'ipv4' ? 32 : 128 });
const nodeBlock = (address: string): Subnet => ({ address, bits: NODE_BLOCK_BITS[familyOf(address)] });

/** Room for twice the cluster's blocks. */
function clusterRange(address: string, nodeCount: number): Subnet {
  if (familyOf(address) === 'ipv6') return { address, bits: SITE_BITS };
  return { address, bits: NODE_BLOCK_BITS.ipv4 - Math.ceil(Math.log2(2 * nodeCount)) };
}

export interface ClusterAddresses {
  /** Those of nodes, API servers and pods. */
  members: AddressSet;
  /** Where the nodes that this agent does not know may be. Others may have addresses there too. */
  nearNodes: AddressSet;
  agents: AddressSet;
}

/** No API says which range the pods have, so it is taken from the pods that are known. A node's neighbour is a stranger. */
export function clusterAddresses(inventory: Inventory, ownAddresses: string[]): ClusterAddresses {
  const { agents, nodeAddresses, controlPlane, api, dns, groups, nodeCount } = inventory;
  const addressesOf = (variant: string): string[] =>
    agents.flatMap((agent) => (agent.variant === variant ? agent.addresses : []));
  const nodes = new Set([
    ...nodeAddresses,
    ...addressesOf('host'),
    ...controlPlane.flatMap(({ addresses }) => addresses),
  ]);
  const replicas = dns.replicas.flatMap(({ node, address }) => (node ? address : []));
  const pods = [...addressesOf('pod'), ...replicas, ...ownAddresses].filter((address) => !nodes.has(address));
  const isPartial = groups !== undefined && new Set(agents.map(({ node }) => node)).size < nodeCount;
  const widened = (address: string): Subnet => clusterRange(address, nodeCount);
  return {
    members: new AddressSet([
      ...[...nodes, ...api.endpoints.map(({ address }) => address)].map(alone),
      ...pods.map(isPartial ? widened : nodeBlock),
    ]),
    nearNodes: new AddressSet(isPartial ? [...nodes].map(widened) : []),
    agents: new AddressSet(groups ? [] : agents.flatMap(({ addresses }) => addresses.map(alone))),
  };
}
