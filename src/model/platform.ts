import type { Facts } from './facts.ts';
import type { Inventory, NodeStatus } from './inventory.ts';

/** What a node runs on. What has not been recognised is absent. Plain JSON. */
export interface Platform {
  /** `eks`, `gke`, `openshift`, `k3s`, `rke2` or `talos`. */
  distribution?: string;
  /** As `calico`, `cilium`, `flannel` or `aws-vpc-cni`. */
  plugin?: string;
  /** What carries pod traffic between nodes. It is `missing` if the node should have it, and has not. */
  tunnel?: { kind: string; device?: string; missing?: boolean };
  /** Whether the node's pods are on a Linux bridge. */
  bridge?: boolean;
  /** `iptables`, `ipvs` or `nftables` for kube-proxy, or the plugin that takes its place. */
  proxy?: string;
  /** The nameserver address that the node itself answers on. */
  dnsCache?: string;
  /** As `namespace/name`. */
  dnsService?: string;
  /** The API server on this node reaches the cluster through Konnectivity. */
  apiTunnel?: boolean;
}

/** Until a plugin removes one of these, a new pod may get its network from an earlier plugin. */
const STARTUP_TAINT =
  /^(node\.cilium\.io\/agent-not-ready|(ignore|startup)-taint\.cluster-autoscaler\.kubernetes\.io\/cilium-agent-not-ready)[=:]/;

export const startupTaintOf = (status: NodeStatus | undefined): string | undefined =>
  status?.taints.find((taint) => STARTUP_TAINT.test(taint));

/** Whether the node answers on this nameserver address, and no Service leads it to the replicas. */
export function isNodeLocalDns(address: string, facts: Facts | undefined): boolean {
  if (/^(169\.254\.|fe80:)/.test(address)) return true;
  const route = facts?.routes.find((known) => known.address === address);
  return route?.interface === 'lo' && !/^(127\.|::1$)/.test(address);
}

/** Puts together what the Node object says and what the host agent sees. The devices are the better witness. */
export function platformOf(inventory: Pick<Inventory, 'node' | 'nodes' | 'dns'>, facts: Facts | undefined): Platform {
  const said = inventory.nodes.find(({ name }) => name === inventory.node)?.platform;
  const seen = facts?.platform;
  const { service, nameservers } = inventory.dns;
  return {
    distribution: said?.distribution,
    plugin: seen?.plugin ?? said?.plugin,
    tunnel: seen?.tunnel ?? (said?.tunnel && { ...said.tunnel, missing: seen && true }),
    bridge: seen?.bridge,
    proxy: seen?.proxy,
    apiTunnel: seen?.apiTunnel,
    dnsCache: nameservers.find(({ address }) => isNodeLocalDns(address, facts))?.address,
    dnsService: service && `${service.namespace}/${service.name}`,
  };
}
