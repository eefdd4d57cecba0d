// The accounts of traffic that should work, and is lost on its way.
import type { Evidence } from '../../../engine/evidence.ts';
import { capture, command, onHost, podsOn, type Step } from '../../../engine/explain/commands.ts';
import { showFirewall, showMasquerading } from '../../../engine/explain/firewall-rules.ts';
import { restrict } from '../../../engine/explain/restricted.ts';
import { percent } from '../../../engine/explain/words.ts';
import { isAt } from '../../../engine/fault.ts';
import type { NamedPod } from '../../../model/flow-names.ts';
import { serverOf, type FailingFlow, type Traffic, type WorkloadFlow } from '../../../model/traffic.ts';
import { distinct, groupBy, type Group } from '../../../util/groups.ts';
import { listOf } from '../../../util/text.ts';
import { selectingPolicies, type Blame } from '../blame.ts';
import { hasWorked, podOf, stopsOnNode } from '../classify.ts';
import { changedExit } from '../contrast.ts';
import { caveats, flowsOf, ofFamily, podName, secret, traceSteps, type FlowAccount } from './words.ts';

const NEW_PODS = 'new_pods_get_no_network';

interface CutPod {
  address: string;
  pod: NamedPod | undefined;
}

/** This node's pods that the faults are about. Where a flow has two of them, the localiser has said which. */
function podsOf(blames: Blame[], node: string): CutPod[] {
  const ends = blames.flatMap(({ fault, flows }) =>
    flows.flatMap((flow) => {
      const client = { address: flow.client, pod: podOf(flow.names?.client) };
      const server = { address: serverOf(flow).address, pod: podOf(flow.names?.server) };
      const own = [...(server.pod?.node === node ? [server] : []), ...(flow.origin === 'pod' ? [client] : [])];
      return own.find(({ address }) => !isAt(fault, 'pod_link') || address === fault.component.name) ?? [];
    }),
  );
  return groupBy(ends, ({ address, pod }) => (pod ? podName(pod) : address)).map(([end]) => end);
}

const podsLine = (pods: CutPod[]): string[] =>
  pods.length > 0
    ? [
        restrict(
          `The pods: ${listOf(
            pods.map(({ address, pod }) => (pod ? podName(pod) : address)),
            8,
          )}`,
        ),
      ]
    : [];

const contrastOf = (blames: Blame[]): string[] => blames.flatMap(({ contrast }) => contrast ?? []).slice(0, 1);

const shareOf = (blames: Blame[]): string =>
  blames.every(({ fault }) => fault.partial)
    ? `about ${percent(Math.max(...blames.map(({ fault }) => fault.rate)))} of the `
    : '';

function routeSteps(node: string, flow: FailingFlow, pods: CutPod[]): Step[] {
  const family = ofFamily(flow).family === 'ipv6' ? '-6' : '-4';
  const address = pods[0]?.address ?? serverOf(flow).address;
  return [
    secret(onHost(node, command`ip route get ${address}; ip neighbour show ${address}`)),
    onHost(node, `ip ${family} rule; ip ${family} route show table all`, 'compare them with those of a healthy node'),
    secret(capture(node, command`host ${address}`, 'where the packets stop')),
  ];
}

/** They all started while this agent was watching, and nothing has ever got to or from them. */
export function areNewPods(blames: Blame[], traffic: Traffic, { inventory }: Evidence): boolean {
  // The same pods must keep one name for their fault.
  if (traffic.standing.includes(NEW_PODS) || traffic.standing.includes('pod_routing_broken'))
    return !traffic.standing.includes('pod_routing_broken');
  const pods = podsOf(blames, inventory.node);
  return pods.every((pod) => !predatesWatch(pod, traffic)) && haveNeverWorked(blames, pods, traffic, inventory.node);
}

const predatesWatch = ({ pod }: CutPod, { at, watchedMs }: Traffic): boolean => !pod || pod.createdAt <= at - watchedMs;

/** As far as this agent has seen. */
function haveNeverWorked(blames: Blame[], pods: CutPod[], traffic: Traffic, node: string): boolean {
  // The node takes an answer for delivered if it misses the client's next try, so a lone, late one does not count.
  const failingMs = Math.max(...flowsOf(blames).map((flow) => flow.failingMs));
  const hasAnswers = ({ passed }: WorkloadFlow): boolean => passed.length > 1 || (passed[0] ?? 0) > failingMs;
  // A Service may have answered by another backend.
  const hadAnswer = (flow: FailingFlow): boolean =>
    flow.backend && podOf(flow.names?.server)?.node === node
      ? hasAnswers(flow)
      : hasWorked(flow, traffic.at) && (flow.worked?.ageMs ?? Infinity) > failingMs;
  const isAnswered = (address: string): boolean =>
    traffic.working.some((flow) => [flow.client, serverOf(flow).address].includes(address) && hasAnswers(flow));
  return (
    pods.length > 0 &&
    pods.every(({ pod, address }) => pod && !isAnswered(address)) &&
    flowsOf(blames).every((flow) => !hadAnswer(flow) && selectingPolicies(flow).length === 0) &&
    blames.some(({ fault }) => isAt(fault, 'pod_link'))
  );
}

export function newPods(blames: Group<Blame>, { inventory: { node } }: Evidence): FlowAccount {
  const pods = podsOf(blames, node);
  const [flow] = blames[0].flows;
  const how = flow.outcome === 'answer_lost' ? 'they answer, and their answers go astray' : 'their packets are lost';
  return {
    summary: `New pods on ${node} run, and have no working network: ${how}, while older pods work. The network plugin sets them up wrongly.`,
    evidence: [...podsLine(pods), ...caveats(blames)],
    next: [podsOn(node, 'is the network plugin well?'), ...routeSteps(node, flow, pods)],
  };
}

/** Pods that lost their network before this agent started look just like pods that never had one. */
function mayBeNewPods(blames: Blame[], pods: CutPod[], node: string, traffic: Traffic | undefined): string[] {
  return traffic && pods.some((pod) => predatesWatch(pod, traffic)) && haveNeverWorked(blames, pods, traffic, node)
    ? [
        'They started before this agent, which has never seen them work. If they never did, the network plugin set them up wrongly',
      ]
    : [];
}

export function cutOff(blames: Group<Blame>, { inventory: { node }, readings }: Evidence): FlowAccount {
  const flows = flowsOf(blames);
  const [flow] = blames[0].flows;
  const pods = podsOf(blames, node);
  const policies = distinct(flows.flatMap(selectingPolicies));
  const isDropped = flows.every((one) => stopsOnNode(one, node));
  const who =
    pods.length === 0 ? 'the node itself' : pods.length === 1 ? 'one of its pods' : `${pods.length} of its pods`;
  let summary = `On ${node}, ${shareOf(blames)}connections of ${who} are lost beyond the node, while its other traffic passes: look at the routes and rules for those addresses.`;
  if (isDropped && policies.length > 0)
    summary = `${node} drops ${shareOf(blames)}connections of ${who} that the NetworkPolicies allow: the rules that enforce them are stale or wrong.`;
  else if (flows.every((one) => one.reached !== 'network' || one.outcome === 'answer_lost'))
    summary = `On ${node}, ${shareOf(blames)}connections of ${who} are lost within the node, while its other pods work: a route, a neighbour entry or a firewall rule is wrong for them.`;
  return {
    summary,
    evidence: [
      ...podsLine(pods),
      ...mayBeNewPods(blames, pods, node, readings?.traffic),
      ...contrastOf(blames),
      ...(policies.length > 0 ? [restrict(`NetworkPolicy ${listOf(policies)} allows it`)] : []),
      ...caveats(blames),
    ],
    next: [
      ...traceSteps(flows),
      ...(isDropped ? [showFirewall(node, ofFamily(flow), 'forward')] : []),
      ...routeSteps(node, flow, pods),
      podsOn(node, 'is the network plugin well?'),
    ],
  };
}

export function farPod(blames: Group<Blame>, { inventory: { node } }: Evidence): FlowAccount {
  const flows = flowsOf(blames);
  const [flow] = blames[0].flows;
  const there = podOf(flow.names?.server)?.node ?? '';
  const count = distinct(flows.map((one) => serverOf(one).address)).length;
  return {
    summary: `From ${node}, ${shareOf(blames)}connections to ${count === 1 ? 'a ready pod' : `${count} ready pods`} on ${there} are lost on their way, while the agents' probes pass: a route or a firewall is wrong for those addresses or ports.`,
    evidence: [`${there} does not see them get to the pod and go unanswered`, ...caveats(blames)],
    next: [...traceSteps(flows), ...routeSteps(node, flow, []), podsOn(there, 'is the network plugin well?')],
  };
}

export function unseen(blames: Group<Blame>, { inventory: { node } }: Evidence): FlowAccount {
  const [flow] = blames[0].flows;
  return {
    summary: `On ${node}, some connections get no answer. eBPF or IPsec hides where their packets go, so either the node drops them or their server is silent.`,
    evidence: contrastOf(blames),
    next: [...traceSteps(flowsOf(blames)), ...routeSteps(node, flow, []), podsOn(node, 'is the network plugin well?')],
  };
}

export function egress(blames: Group<Blame>, { inventory }: Evidence): FlowAccount {
  const { node } = inventory;
  const flows = flowsOf(blames);
  const [flow] = blames[0].flows;
  const count = distinct(flows.map(({ destination }) => destination.address)).length;
  const [contrast] = contrastOf(blames);
  const from = flows.some(({ origin }) => origin === 'pod') ? `pods on ${node}` : node;
  const isSentAsBefore = flows.every(
    (one) => one.reached === 'network' && one.outcome !== 'answer_lost' && !changedExit(one, inventory),
  );
  const hint = isSentAsBefore
    ? " The packets leave the node: look at the NAT gateway's ports, and at firewalls beyond it."
    : '';
  return {
    summary: `From ${from}, ${shareOf(blames)}connections to ${count === 1 ? 'an address' : `${count} addresses`} outside the cluster fail${contrast ? `, and ${contrast}` : ''}.${hint}`,
    evidence: caveats(blames),
    next: [
      ...traceSteps(flows),
      showMasquerading(node, ofFamily(flow), "compare the masquerading with a healthy node's"),
      stopsOnNode(flow, node)
        ? showFirewall(node, ofFamily(flow), 'forward')
        : secret(capture(node, command`host ${flow.destination.address}`, 'how the packets leave')),
    ],
  };
}
