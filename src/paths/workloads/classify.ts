// What kind of fault a failing flow could show. Most show none: applications fail by themselves all day.
import { isLinkLocal } from '../../model/address.ts';
import type { FlowNames, NamedPod } from '../../model/flow-names.ts';
import type { Inventory } from '../../model/inventory.ts';
import { serverOf, type FailingFlow, type FlowAttempts, type ServerOutage } from '../../model/traffic.ts';
import { isPublicAddress } from '../../net/address-set.ts';

export type FlowKind =
  // The node translates a Service's address to what is no endpoint, or does not translate it.
  | 'stale_rule'
  | 'no_rule'
  | 'host_port'
  // A NetworkPolicy denies it, and it is DNS, or flowed before.
  | 'policy_dns'
  | 'policy_cut'
  // Its packets get to a pod, which says nothing.
  | 'silent_pod'
  // It should work, and is lost on its way: to something in the cluster, or outside.
  | 'inside'
  | 'outside';

type Cluster = Pick<Inventory, 'node' | 'dns'>;

/** A policy's time is in whole seconds, and the clocks of a node and of the API may differ. */
const POLICY_SLACK_MS = 10_000;
/** A lookup can be slow for its name alone, so only so many failures in a row say anything of the way. */
const LOOKUPS_IN_A_ROW = 8;

export const podOf = (owner: FlowNames['client']): NamedPod | undefined => (owner?.kind === 'pod' ? owner : undefined);

/** Its pod has been deleted, or is about to be. */
export const isGone = (owner: FlowNames['client']): boolean =>
  (owner?.kind === 'none' ? owner.isInPodRange : podOf(owner)?.terminating) === true;

/** The failures since the last success. */
export const streakOf = ({ passed, failed }: FlowAttempts): number =>
  failed.filter((age) => age < (passed.at(-1) ?? Infinity)).length;

/** A frame for a wrong address is flooded to the bridge's other pods. It has not reached its server for that. */
export function stopsOnNode({ reached, names, outcome }: FailingFlow, node: string): boolean {
  if (reached !== 'pod') return reached === 'node';
  return outcome === 'lost' && (names?.server ? podOf(names.server)?.node !== node : names?.service !== undefined);
}

/** It seems to stop on the node, but eBPF or IPsec may have taken it on unseen, to a server that is silent. */
export function mayHaveGoneOn({ mayHaveReached = [], names, isNewToNode }: FailingFlow, node: string): boolean {
  // An answer would have shown which way its requests take.
  if (!isNewToNode) return false;
  if (!names?.server) return mayHaveReached.length > 0;
  return mayHaveReached.includes(podOf(names.server)?.node === node ? 'pod' : 'network');
}

/** An address may have been another pod's when it worked. */
export function hasWorked({ worked, wasReported, names, backend, origin }: FailingFlow, wallClock: number): boolean {
  if (wasReported) return true;
  const pods = [origin === 'pod' && podOf(names?.client), !backend && !names?.hostPort && podOf(names?.server)];
  return worked !== undefined && pods.every((pod) => !pod || pod.createdAt < wallClock - worked.ageMs);
}

export const answeredElsewhere = ({ elsewhere, failingMs }: FailingFlow): string[] =>
  elsewhere.filter(({ passed }) => passed.some((age) => age < failingMs)).map(({ node }) => node);

/** An agent that started during an outage, and a pod that did, have only the word of other nodes for its beginning. */
export const knownOutage = ({ worked, failingMs, elsewhere }: FailingFlow): ServerOutage | undefined =>
  worked ? { workedMs: worked.ageMs, failingMs } : elsewhere.find(({ outage }) => outage)?.outage;

export function classify(flow: FailingFlow, cluster: Cluster, wallClock: number): FlowKind | undefined {
  const { names, backend, origin, outcome, reached } = flow;
  const { service, hostPort, policy, server, client } = names ?? {};
  const isDenied = policy?.verdict === 'denied';
  const isServed = service !== undefined && service.usable > 0 && !service.mayRefuse;
  // A plugin may redirect a Service to a pod of its own, as for a DNS cache.
  const isStale = isServed && backend && service.backend !== 'ready' && !isLinkLocal(backend.address);
  if (isStale && !(isDenied && podOf(server)?.ready)) return 'stale_rule';
  if (hostPort && backend && !hostPort.isBackend && !service) return 'host_port';
  // The address has since become the right one.
  if (outcome === 'misdirected') return undefined;

  const isStopped = stopsOnNode(flow, cluster.node);
  const isClientGone = origin === 'pod' && client !== undefined && podOf(client)?.terminating !== false;
  const worked = hasWorked(flow, wallClock);
  const isUntranslated = isServed && !backend && reached === 'network';
  if (isUntranslated && (service.via === 'cluster_ip' ? origin !== 'network' || worked : flow.worked?.wasTranslated))
    return flow.probesFailToo ? undefined : 'no_rule';
  // A gateway may reject in a server's name.
  const isServersRefusal = outcome === 'refused' && !isStopped && !(worked && !backend && server?.kind === 'none');
  if (isClientGone || isGone(server) || isServersRefusal) return undefined;
  if (service && (service.usable === 0 || service.backend === 'not_ready' || service.mayRefuse)) return undefined;
  if (flow.client === serverOf(flow).address) return undefined;
  const mayBeSlow = flow.protocol === 'udp' && outcome === 'lost' && !isStopped && !flow.wasReported;
  if (mayBeSlow && streakOf(flow) < Math.min(LOOKUPS_IN_A_ROW, flow.failed.length)) return undefined;
  // What has left the node has passed its sender's policies, if they are enforced at all.
  const mayBeDeniedThere =
    reached === 'network' && !flow.probesFailToo && (policy?.ingress.length !== 0 || flow.destination.port === 53);
  if (isDenied && (isStopped || mayBeDeniedThere)) return deniedKind(flow, cluster, wallClock);
  if (flow.probesFailToo) return undefined;

  // A plugin's own kinds of policy cannot be read, and may well deny what has never worked.
  if (isStopped && !worked && outcome !== 'refused' && isOpenQuestion(flow)) return undefined;
  if (hostPort && !backend && !service)
    return (worked || leadsNowhere(flow)) && hostPort.pod.ready ? 'host_port' : undefined;
  if (service && !backend) {
    // A server beside the node that is switched off looks the same.
    if (!isStopped || (service.leadsOutside && outcome !== 'refused')) return undefined;
    // Not every address of a node serves NodePorts, and a firewall may always have kept strangers out.
    const mustWork = service.via === 'cluster_ip' && origin !== 'network';
    return mustWork || worked || leadsNowhere(flow) ? 'no_rule' : undefined;
  }
  const pod = podOf(server);
  if (pod) return pod.node === cluster.node ? localKind(flow, pod, worked) : remoteKind(flow, pod);
  return beyondPodsKind(flow, cluster, worked);
}

/** The node has found no way to where it sent the packet. A firewall may say the same, but mostly to the internet. */
const leadsNowhere = ({ outcome, client }: FailingFlow): boolean =>
  outcome === 'unreachable' && !isPublicAddress(client);

/** Whether something that pathprobe cannot read may be what stops it. */
export const isOpenQuestion = ({ names }: FailingFlow): boolean =>
  !names?.policy || names.policy.hasOtherKinds === true;

function deniedKind(flow: FailingFlow, { dns }: Cluster, wallClock: number): FlowKind | undefined {
  const { origin, destination, worked, failingMs, names, wasReported } = flow;
  const [policy] = [...(names?.policy?.egress ?? []), ...(names?.policy?.ingress ?? [])];
  if (!policy) return undefined;
  const isClusterDns = [...dns.nameservers, ...dns.replicas].some(
    ({ address, port }) => address === destination.address && port === destination.port,
  );
  if (isClusterDns && origin === 'pod') return 'policy_dns';
  if (!hasWorked(flow, wallClock)) return undefined;
  if (origin !== 'network' || wasReported) return 'policy_cut';
  // Clients beyond the node are not told apart, so what worked may have been another one's.
  const changedMs = wallClock - policy.changedAt;
  const isBetween = changedMs > failingMs - POLICY_SLACK_MS && changedMs < (worked?.ageMs ?? 0) + POLICY_SLACK_MS;
  return isBetween ? 'policy_cut' : undefined;
}

function localKind(flow: FailingFlow, pod: NamedPod, worked: boolean): FlowKind | undefined {
  const { origin, reached, outcome, protocol, names } = flow;
  if (reached === 'pod' && outcome === 'lost') {
    const hasRealClient = names?.service !== undefined || podOf(names?.client) !== undefined;
    return protocol === 'tcp' && pod.ready && hasRealClient ? 'silent_pod' : undefined;
  }
  if (origin === 'network' && !worked && !podOf(names?.client)) return undefined;
  // The kubelet probes only a pod that runs.
  return pod.ready || origin === 'node' || outcome === 'answer_lost' ? 'inside' : undefined;
}

/** Only the pod's own node can tell a pod that is silent from packets that never get to it. */
function remoteKind(
  { atServer, protocol, reached, outcome, backend }: FailingFlow,
  pod: NamedPod,
): FlowKind | undefined {
  if (!pod.ready || !atServer) return undefined;
  if (reached !== 'network' || outcome === 'answer_lost') return 'inside';
  if (atServer.dropped > 0) return undefined;
  if (atServer.silent === 0) return 'inside';
  return protocol === 'tcp' && backend && atServer.answered === 0 ? 'silent_pod' : undefined;
}

/** The server is a node, is outside the cluster, or has no known name. */
function beyondPodsKind(flow: FailingFlow, { node, dns }: Cluster, worked: boolean): FlowKind | undefined {
  const { names, origin, protocol, backend, reached, outcome, atServer } = flow;
  const server = names?.server;
  if (origin === 'network' || (server?.kind === 'node' && server.node === node)) return undefined;
  if (reached === 'pod' && !server && outcome === 'lost') return undefined;
  if (atServer?.dropped) return undefined;
  if (backend || server?.kind === 'node')
    return worked || (names?.policy && names.service?.backend === 'ready') ? 'inside' : undefined;
  // The way upstream of cluster DNS, and of a cache on the node, has its own probes.
  const isResolver = origin === 'node' || dns.replicas.some(({ address }) => address === flow.client);
  if (isResolver && flow.destination.port === 53) return undefined;
  // Its Service has been deleted.
  if (flow.worked?.wasTranslated) return undefined;
  if (!server && !flow.masqueraded && !flow.worked?.masqueraded) return worked ? 'inside' : undefined;
  // What a node itself may reach, a link-local service and a resolver's answers all rightly differ from node to node.
  const isComparable = origin === 'pod' && protocol === 'tcp' && !isLinkLocal(flow.destination.address);
  const hasWorkedElsewhere = answeredElsewhere(flow).length > 0 || knownOutage(flow) !== undefined;
  const shouldWork = isComparable && hasWorkedElsewhere && names?.policy?.verdict !== 'denied';
  return worked || outcome === 'answer_lost' || shouldWork ? 'outside' : undefined;
}
