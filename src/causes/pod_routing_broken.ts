import { ownObservations, platformIn, routeTo, type Evidence, type Observed } from '../engine/evidence.ts';
import { onNode, subjectOf, type Cause, type Explanation } from '../engine/explain/cause.ts';
import { podsOn } from '../engine/explain/commands.ts';
import { showFirewall } from '../engine/explain/firewall-rules.ts';
import { traceRoute } from '../engine/explain/retest.ts';
import { contrast, interfaceTo, notReadyLines, over, placeName, routeLines } from '../engine/explain/words.ts';
import { hitsOnlyPods, isAt, isInNetwork, isLimitedTo, type Fault } from '../engine/fault.ts';
import { goesToNode, goesToPod, isEcho, isTcpEcho, triedSince, worksSince } from '../engine/observations.ts';
import { cutsOffSilentPods } from '../engine/explain/cut-off-pods.ts';
import { closesOwnNode, ownNodeClosed } from './own-node-closed.ts';
import { transportOf } from './pod-transport.ts';
import { unpluggedPods } from './unplugged-pods.ts';

export default {
  name: 'pod_routing_broken',
  layer: 'pod network',
  breaks: 'pod-network',
  traceSymptoms: ['name', 'pod'],
  claim: 'its routes to or from pods are broken',
  accountsFor: ['link_broken'],
  includes: cutsOffSilentPods,
  explain(fault, evidence) {
    if (closesOwnNode(fault)) return ownNodeClosed(fault, evidence);
    if (fault.symptom !== 'down' || !isInNetwork(fault) || !hitsOnlyPods(fault)) return undefined;
    const check = fault.failing.find(isPodEcho) ?? fault.failing[0];
    if (!isAt(fault, 'link')) return brokenRouting(fault, evidence, check);
    if (!lacksRoute(fault, evidence, check)) return undefined;
    const { node } = evidence.inventory;
    return {
      ...brokenRouting(fault, evidence, check),
      ...onNode(node),
      summary: `${node} lacks its route to the pods of ${check.node}, though it has one to other nodes' pods.`,
    };
  },
} satisfies Cause;

const isPodEcho = (check: Observed): boolean => isEcho(check) && goesToPod(check);

/** This node has a route of its own to the pods that answer, and none to those that do not. */
function lacksRoute(fault: Fault, evidence: Evidence, failing: Observed): boolean {
  const nodePrefixes = ownObservations(evidence)
    .filter(goesToNode)
    .map(({ address }) => routeTo(evidence, address)?.prefix);
  const hasOwnRoute = ({ address }: Observed): boolean | undefined => {
    const route = routeTo(evidence, address);
    // Where pods have addresses in the nodes' subnets, the route to such a subnet is no pod route.
    const leadsToNode = route?.gateway !== undefined || interfaceTo(evidence, address)?.tunnel !== undefined;
    return route && leadsToNode && route.prefix !== 'default' && !nodePrefixes.includes(route.prefix);
  };
  const working = ownObservations(evidence).filter(
    (check) =>
      isPodEcho(check) &&
      check.node !== check.source &&
      check.family === failing.family &&
      worksSince(check, fault.since),
  );
  return isPodEcho(failing) && hasOwnRoute(failing) === false && working.length > 0 && working.every(hasOwnRoute);
}

/** That only pods are hit is a guess, until the host network has been tried on the same way. */
function untriedHostEchoes({ failing, since }: Fault, evidence: Evidence): Observed[] {
  const echoes = ownObservations(evidence).filter(
    (check) =>
      isTcpEcho(check) &&
      goesToNode(check) &&
      check.variant === 'host' &&
      check.node !== check.source &&
      failing.some(({ node, family }) => node === check.node && family === check.family),
  );
  return echoes.some((check) => triedSince(check, since)) ? [] : echoes;
}

function brokenRouting(fault: Fault, evidence: Evidence, check: Observed): Explanation {
  const place = subjectOf(fault, evidence);
  const self = evidence.inventory.node;
  const culprit = place.subjectKind === 'node' ? place.subject : self;
  const unplugged = place.subjectKind === 'node' && unpluggedPods(culprit, fault, evidence);
  if (unplugged) return { ...place, ...unplugged };
  const transport = transportOf(check, culprit, evidence);
  const mechanism = transport.likelyCause;

  let summary = `Traffic between the pods of ${placeName(place)} and other nodes is lost${over(fault)}: ${mechanism}.`;
  if (place.subjectKind === 'cluster') {
    const senders = isLimitedTo(fault, 'fromHost') ? 'Nodes' : 'Pods';
    summary = `${senders} cannot reach pods on any other node${over(fault)}: ${mechanism}.`;
  } else if (fault.failing.some((one) => goesToPod(one) && one.variant === 'host' && one.node === self)) {
    const parts = platformIn(evidence).bridge ? 'pod bridge, routes' : 'pod routes';
    summary = `${self} cannot reach its own pods${over(fault)}: its ${parts} or firewall are broken.`;
  }
  return {
    ...place,
    summary,
    awaits: untriedHostEchoes(fault, evidence),
    evidence: [
      ...contrast(
        fault,
        evidence,
        (other) =>
          isTcpEcho(other) &&
          goesToNode(other) &&
          other.node === check.node &&
          other.variant === 'host' &&
          other.family === check.family,
      ),
      ...routeLines(evidence, check.address),
      ...transport.evidence,
      ...notReadyLines(evidence, place.subject),
    ],
    next: [
      traceRoute(fault, check, transport.traceHint ?? 'where the packets stop'),
      ...transport.next,
      showFirewall(culprit, check, 'forward'),
      podsOn(culprit, 'is the network plugin well?'),
    ],
  };
}
