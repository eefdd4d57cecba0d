// Takes a fault that the localiser has found in real traffic to a cause and a subject, if there is a contrast.
import type { Evidence } from '../../engine/evidence.ts';
import { onNode, type Subject } from '../../engine/explain/cause.ts';
import { isAt, type Fault } from '../../engine/fault.ts';
import { isSameEndpoint, serverOf, type FailingFlow, type Traffic, type WorkloadFlow } from '../../model/traffic.ts';
import { distinct } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import { hasWorked, isOpenQuestion, podOf, stopsOnNode, streakOf, type FlowKind } from './classify.ts';
import {
  areWellAtServers,
  changedExit,
  goBetter,
  mayBeKeptOut,
  mayBeSlowNames,
  nodesThatReach,
  othersThatReach,
  stoppedTogether,
} from './contrast.ts';

/** Less loss than this, or for a shorter time, can be a busy server's. */
const PARTIAL = { leastRate: 0.25, spanMs: 20_000, successesBetween: 3 };
/** A client that has not tried for this long may have met a fault that has since been mended. */
const NEWS_MS = 20_000;
/** A backend on a node that has died leaves its Service within this time. */
const DEAD_NODE_MS = 60_000;
/** A proxy needs a moment to follow the API. */
const PROXY_LAG_MS = 10_000;
/** A server that stalls for less than this is nobody's concern. */
const SILENT_POD = { failures: 8, spanMs: 25_000 };

export interface SeenFault {
  fault: Fault;
  kind: FlowKind;
  flows: [FailingFlow, ...FailingFlow[]];
}

export interface Blame extends SeenFault {
  /** Which account is given of it. */
  account:
    'stale_rule' | 'no_rule' | 'host_port' | 'policy' | 'silent_pod' | 'egress' | 'cut_off' | 'far_pod' | 'unseen';
  cause: string;
  place: Subject;
  /** A sentence that says why it is not the application's own failure. */
  contrast?: string;
  /** Something that pathprobe cannot see may have meant it. */
  isUnsure?: boolean;
}

export function blame(seen: SeenFault, traffic: Traffic, evidence: Evidence): Blame | undefined {
  if (!seen.flows.some(({ isSettled }) => isSettled)) return undefined;
  // A finding that stands needs no new proof, since its contrast may be long past. Any other does.
  const found = blameAsItIs(seen, traffic, evidence);
  if (!found || found.place.subject !== evidence.inventory.node || traffic.standing.includes(found.cause)) return found;
  if (found.account === 'cut_off' && traffic.standing.includes('new_pods_get_no_network')) return found;
  const [first, ...rest] = seen.flows.map((flow) => ({ ...flow, wasReported: false }));
  return first && blameAsItIs({ ...seen, flows: [first, ...rest] }, traffic, evidence);
}

/** An outage that has just ended also looks like loss for a moment. */
function isLastingLoss({ fault, flows }: SeenFault): boolean {
  const between = flows.flatMap(({ passed, failed }) =>
    passed.filter((age) => age < (failed[0] ?? 0) && age > (failed.at(-1) ?? Infinity)),
  );
  const spanMs = fault.lastFailureAt - fault.since;
  return fault.rate >= PARTIAL.leastRate && spanMs >= PARTIAL.spanMs && between.length >= PARTIAL.successesBetween;
}

/** A Service whose endpoints come and go is rightly refused in between, and the API may have been asked at a good moment. */
function mayBeUnready({ fault, flows }: SeenFault, traffic: Traffic): boolean {
  if (!flows.every(({ outcome }) => outcome === 'refused')) return false;
  const wasReadMeanwhile = (flow: FailingFlow): boolean =>
    (flow.failed.at(-streakOf(flow)) ?? 0) - (traffic.at - (flow.names?.readAt ?? 0)) >= PROXY_LAG_MS;
  const flapsElsewhere = flows.some(({ elsewhere }) =>
    elsewhere.some(({ passed, failed }) => passed.length > 0 && failed.length > 1),
  );
  return fault.partial || flapsElsewhere || !flows.some(wasReadMeanwhile);
}

function blameAsItIs(seen: SeenFault, traffic: Traffic, evidence: Evidence): Blame | undefined {
  const { fault, kind, flows } = seen;
  const [flow] = flows;
  const here = onNode(evidence.inventory.node);
  const stands = flows.some(({ wasReported }) => wasReported);
  const isNews = flows.some(({ failed }) => (failed.at(-1) ?? Infinity) < NEWS_MS);
  if (!stands && (!isNews || (fault.partial && !isLastingLoss(seen)))) return undefined;

  if (kind === 'stale_rule') return { ...seen, account: kind, cause: 'service_proxy_broken', place: here };
  if (kind === 'host_port') return { ...seen, account: kind, cause: 'host_port_broken', place: here };
  if (kind === 'policy_dns' || kind === 'policy_cut') return fault.partial ? undefined : onPolicy(seen, traffic);
  if (kind === 'silent_pod') return onSilentPod(seen, traffic);
  if (kind === 'outside') return onWayOut(seen, traffic, evidence);
  if (kind === 'no_rule' && !stands && mayBeUnready(seen, traffic)) return undefined;
  const isStuck = flows.every(
    (one) => one.protocol === 'udp' && one.isOneSocket && selectingPolicies(one).length === 0,
  );
  if (kind === 'no_rule' && isStuck && hasWorked(flow, traffic.at) && fault.failing.length === flows.length)
    return { ...seen, account: 'stale_rule', cause: 'service_proxy_broken', place: here };
  if (kind === 'inside' || isAt(fault, 'pod_link')) return onWayInside(seen, traffic, evidence);

  const isStopped = stopsOnNode(flow, evidence.inventory.node) && flow.outcome === 'lost';
  const probesAllNodes = evidence.others.length <= evidence.peers.length;
  if (fault.partial && !probesAllNodes && flow.failingMs < DEAD_NODE_MS && !stands) return undefined;
  // What enforces a policy drops a packet before its translation shows.
  if (isStopped && (isAt(fault, 'flow') || selectingPolicies(flow).length > 0))
    return onWayInside(seen, traffic, evidence);
  const isUnsure = isStopped && flows.every(isOpenQuestion);
  return { ...seen, account: 'no_rule', cause: 'service_proxy_broken', place: here, isUnsure };
}

export const selectingPolicies = ({ names }: FailingFlow): string[] =>
  distinct([...(names?.policy?.egress ?? []), ...(names?.policy?.ingress ?? [])].map(({ name }) => name));

function onPolicy(seen: SeenFault, { working }: Traffic): Blame | undefined {
  const [flow] = seen.flows;
  const [subject] = selectingPolicies(flow);
  // The client gets through to other backends, so it was never meant to reach this one.
  const stillFlows = working.filter(
    (other) =>
      other.client === flow.client &&
      other.protocol === flow.protocol &&
      isSameEndpoint(other.destination, flow.destination),
  );
  if (!subject || goBetter(stillFlows, flow, 1)) return undefined;
  const cause = seen.kind === 'policy_dns' ? 'policy_blocks_dns' : 'policy_blocks_traffic';
  return { ...seen, account: 'policy', cause, place: { subject, subjectKind: 'policy' } };
}

function onSilentPod(seen: SeenFault, { working }: Traffic): Blame | undefined {
  const { fault, flows } = seen;
  const [flow] = flows;
  const pod = podOf(flow.names?.server);
  const hasLasted = streakOf(flow) >= SILENT_POD.failures && flow.failingMs >= SILENT_POD.spanMs;
  if (!pod || fault.partial || !(hasLasted || flow.wasReported)) return undefined;
  const isSameServer = (other: WorkloadFlow): boolean => isSameEndpoint(serverOf(other), serverOf(flow));
  const siblings = working.filter(
    (other) => !isSameServer(other) && isSameEndpoint(other.destination, flow.destination),
  );
  const ofNode = working.filter((other) => isSameServer(other) && other.origin === 'node' && flow.origin === 'network');
  let contrast: string | undefined;
  if (goBetter(siblings, flow, 1)) contrast = "the Service's other backends answer";
  else if (goBetter(ofNode, flow, 1)) contrast = 'it answers its own node on the same port';
  else if (!flow.wasReported) return undefined;
  const place: Subject = { subject: `${pod.namespace}/${pod.name}`, subjectKind: 'pod', node: pod.node };
  return { ...seen, account: 'silent_pod', cause: 'backend_unresponsive', place, contrast };
}

function onWayOut(seen: SeenFault, traffic: Traffic, { inventory }: Evidence): Blame | undefined {
  const { fault, flows } = seen;
  if (isAt(fault, 'far_server')) return undefined;
  const found = { ...seen, account: 'egress', cause: 'pod_egress_broken', place: onNode(inventory.node) } as const;
  const isUnsure = flows.every((flow) => stopsOnNode(flow, inventory.node) && isOpenQuestion(flow));
  const change = flows.map((flow) => changedExit(flow, inventory)).find(Boolean);
  if (change && !fault.partial)
    return { ...found, isUnsure, contrast: `it worked until the packets changed: they ${change}` };

  if (flows.some(({ outcome }) => outcome === 'answer_lost'))
    return { ...found, isUnsure, contrast: 'their answers are lost on the node' };
  if (mayBeSlowNames(flows) && !flows.some(({ wasReported }) => wasReported)) return undefined;

  // A firewall outside may tell one pod from another, and a server may shut out one client.
  const differsHere = flows.filter((flow) => othersThatReach(flow, traffic.working, fault.rate).length > 0);
  const nodes = distinct(
    flows.filter((flow) => !differsHere.includes(flow)).flatMap((flow) => nodesThatReach(flow, fault.rate)),
  );
  const isDoubtful = mayBeKeptOut(flows, traffic.working);
  const doubt = isDoubtful ? ', though it has never worked from here, so a firewall may mean that' : '';
  if (nodes.length > 0)
    return {
      ...found,
      isUnsure: isUnsure || isDoubtful,
      contrast: `the same works for pods on ${listOf(nodes)}${doubt}`,
    };
  const stopped = differsHere.filter((flow) => hasWorked(flow, traffic.at));
  if (distinct(stopped.map(({ destination }) => destination.address)).length > 1)
    return { ...found, isUnsure, contrast: 'it worked before, and still does for other pods on the node' };
  const together = fault.partial ? undefined : stoppedTogether(flows);
  if (together)
    return { ...found, isUnsure: isUnsure || together === 'likely', contrast: 'they all worked until the same moment' };
  return flows.some(({ wasReported }) => wasReported) ? { ...found, isUnsure: isUnsure || isDoubtful } : undefined;
}

function onWayInside(seen: SeenFault, traffic: Traffic, { inventory }: Evidence): Blame | undefined {
  const { fault, flows } = seen;
  const { node } = inventory;
  const isLocal = (flow: FailingFlow): boolean => podOf(flow.names?.server)?.node === node;
  const isStopped = (flow: FailingFlow): boolean => stopsOnNode(flow, node);
  const hasOtherWays = ({ names }: FailingFlow): boolean =>
    [names?.client, names?.server].some((end) => podOf(end)?.hasOtherWays);
  const isUnsure = flows.every(
    (flow) => !flow.names?.policy || hasOtherWays(flow) || (isStopped(flow) && isOpenQuestion(flow)),
  );
  const found = { ...seen, cause: 'pod_routing_broken', isUnsure };
  const stands = flows.some(({ wasReported }) => wasReported);

  if (!stands && mayBeSlowNames(flows)) return undefined;
  if (isAt(fault, 'far_server')) {
    const [flow] = flows;
    const pod = podOf(flow.names?.server);
    if (!pod || !(stands || areWellAtServers(flows))) return undefined;
    // Unless the client reaches something else beyond its node, the fault may be at either end.
    const beyond = traffic.working.filter(
      (other) => other.reached === 'network' && flows.some(({ client }) => client === other.client),
    );
    const isPlaced =
      goBetter(beyond, flow, 1) || flow.origin !== 'pod' || flow.elsewhere.some(({ failed }) => failed.length > 1);
    const link: Subject = { subject: [node, pod.node].sort().join(), subjectKind: 'link' };
    return { ...found, account: 'far_pod', place: isPlaced ? onNode(pod.node) : link };
  }

  const others = flows.some((flow) => othersThatReach(flow, traffic.working, fault.rate).length > 0);
  const nodes = distinct(flows.flatMap((flow) => nodesThatReach(flow, fault.rate)));
  // The node has seen the packets stop, or the server's node has seen nothing wrong.
  const isSeen =
    areWellAtServers(flows) ||
    flows.some(
      (flow) =>
        flow.names?.policy &&
        (isLocal(flow) || flow.outcome === 'answer_lost' || (isStopped(flow) && flow.names.service)),
    );
  let contrast: string | undefined;
  if (others) contrast = `Other pods on ${node} get answers from the same servers`;
  else if (nodes.length > 0) contrast = `Pods on ${listOf(nodes)} get answers from the same servers`;
  else if (!isSeen && !stands) return undefined;
  return { ...found, account: 'cut_off', place: onNode(node), contrast };
}
