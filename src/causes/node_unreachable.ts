import { component } from '../engine/route/components.ts';
import { subjectOf, type Cause } from '../engine/explain/cause.ts';
import { describeNode, local, onHost, type Step } from '../engine/explain/commands.ts';
import { showFirewall } from '../engine/explain/firewall-rules.ts';
import { ownObservations, type Evidence, type Observed } from '../engine/evidence.ts';
import { hitsOnlyPods, isAt, isLimitedTo, type Fault } from '../engine/fault.ts';
import { goesToNode, isEcho, isSilence } from '../engine/observations.ts';
import { RAISE, RESTART } from '../engine/thresholds.ts';
import { traceRoute } from '../engine/explain/retest.ts';
import { notReadyLines, over, routeLines } from '../engine/explain/words.ts';

export default {
  name: 'node_unreachable',
  layer: 'node',
  breaks: 'node',
  traceSymptoms: ['name', 'pod', 'outside'],
  staysPerNode: true,
  claim: 'it reaches no other node',
  accountsFor: [
    'link_broken',
    'port_filtered',
    'api_server_unreachable',
    'kubelet_unreachable',
    'kubelet_not_reporting',
    'node_port_blocked',
  ],
  explain(found, evidence) {
    if (found.symptom !== 'down' || !isAt(found, 'node', 'network') || hitsOnlyPods(found)) return undefined;
    // A node that hears no other in any way cannot know that they fail too.
    const isAlone = isAt(found, 'network') && found.scope.length === 0;
    const fault = isAlone ? { ...found, component: component('node', evidence.inventory.node) } : found;
    const { name } = fault.component;
    const [{ address }] = fault.failing;
    return {
      ...subjectOf(fault, evidence),
      outOfReach: [name || evidence.inventory.node],
      summary: summaryOf(fault, evidence),
      holdMs: holdMsOf(fault, evidence),
      // Even its Service addresses fail, where the node has no route that would take a packet as far as the proxy.
      covers: (check) =>
        isSilence(check.attempts.at(-1)?.reason) && fault.failing.some(({ family }) => family === check.family),
      evidence: [...routeLines(evidence, address), ...notReadyLines(evidence, name)],
      next: [
        name ? describeNode(name) : local('kubectl get nodes -o wide'),
        traceRoute(fault, fault.failing[0], 'where the packets stop'),
        ...(sparesPods(fault) ? showOwnRouting(name, fault.failing[0]) : []),
      ],
    };
  },
} satisfies Cause;

const sparesPods = (fault: Fault): boolean => isLimitedTo(fault, 'nearHost');

function holdMsOf(fault: Fault, evidence: Evidence): number | undefined {
  const isOwn = fault.component.name === evidence.inventory.node;
  if (isOwn && awaitsHostAgent(evidence)) return RESTART.startMs;
  // Another port, or the report of the node's pod agent, may yet show that only a firewall keeps pathprobe out.
  if (sparesPods(fault)) return isOwn ? RAISE.linkHoldMs : RAISE.proofHoldMs;
  return undefined;
}

/** Only the host agent tells a node that is cut off from one whose pods are. Other nodes have one, so this one's may come. */
function awaitsHostAgent(evidence: Evidence): boolean {
  const own = ownObservations(evidence);
  const isHeard = own.some(({ variant, attempts }) => variant === 'host' && attempts.length > 0);
  const echoes = own.filter(isEcho);
  // In a rollout every peer can be in its grace, and then nothing shows which agents there are.
  const isBlind = evidence.others.length > 0 && echoes.every(({ attempts }) => attempts.length === 0);
  return evidence.variant === 'pod' && !isHeard && (isBlind || echoes.some(goesToNode));
}

function showOwnRouting(node: string, check: Observed): Step[] {
  const ip = check.family === 'ipv6' ? 'ip -6' : 'ip';
  return [
    onHost(
      node,
      `${ip} rule show; ${ip} route show table local`,
      'a rule must look up "local"; if ssh fails too, use the console',
    ),
    showFirewall(node, check, 'input'),
  ];
}

function summaryOf(fault: Fault, { inventory }: Evidence): string {
  const { name } = fault.component;
  if (isAt(fault, 'network')) return `No node reaches any other${over(fault)}: the network between the nodes is down.`;
  if (isLimitedTo(fault, 'outbound')) {
    return `${name} cannot open connections to other nodes${over(fault)}, though they can to it: a firewall drops what it sends.`;
  }
  if (sparesPods(fault)) {
    return `Nothing gets through to ${name} itself${over(fault)}, on any port, though its pods answer: its own addresses, routes, policy rules or firewall are broken.`;
  }
  if (name === inventory.node) return `${name} reaches no other node${over(fault)}: it is cut off from the network.`;
  return `${name} does not answer on its node address${over(fault)}, on any port: it is down or cut off from the network.`;
}
