import { listOf, plain } from '../../util/text.ts';
import { onNode, type Cause, type Explanation } from '../cause.ts';
import { command, describeNode, podsOn } from '../commands.ts';
import { ownObservations, type Evidence } from '../evidence.ts';
import { isAt } from '../fault.ts';
import { GRACE, RAISE } from '../thresholds.ts';

/** Kubernetes sets these itself, as a result of the fault. */
const BUILT_IN_TAINT = /^node\.kubernetes\.io\//;

export default {
  name: 'pod_network_missing',
  layer: 'pod network',
  claim: 'it has no pod network',
  accountsFor: ['pod_routing_broken', 'forwarding_off', 'service_hairpin_broken', 'dns_replica_failing'],
  explain(fault, evidence) {
    const isOwnPodNetwork =
      isAt(fault, 'pod_network', 'service_hairpin') && fault.component.name === evidence.inventory.node;
    return isOwnPodNetwork ? missingPodNetwork(evidence) : undefined;
  },
  withoutProbes: missingPodNetwork,
} satisfies Cause;

/** What says that this node has no pod network, unless it is too new to have one. */
function problemOf({ inventory, wallClock, hadPodNetwork }: Evidence): string | undefined {
  const status = inventory.nodes.find(({ name }) => name === inventory.node);
  const waiting = inventory.podAgentWaiting;
  if (!hadPodNetwork && wallClock - Date.parse(status?.createdAt ?? '') < GRACE.newNodeMs) return undefined;
  if (status?.networkProblem) return `The kubelet says: ${plain(status.networkProblem)}`;
  const isStuck = waiting && wallClock - Date.parse(waiting.since) > RAISE.sandboxWaitMs;
  return isStuck ? `${waiting.pod} has waited for its network since ${waiting.since}` : undefined;
}

function missingPodNetwork(evidence: Evidence): Explanation | undefined {
  const problem = problemOf(evidence);
  if (!problem) return undefined;
  const { node, nodes, untoleratingDaemonSets: candidates = [] } = evidence.inventory;
  const taints = nodes.find(({ name }) => name === node)?.taints.filter((taint) => !BUILT_IN_TAINT.test(taint)) ?? [];
  const hasPodAgent = ownObservations(evidence).some((check) => check.path === 'pod' && check.node === node);
  const [namespace, daemonSet] = candidates[0]?.split('/') ?? [];
  return {
    ...onNode(node),
    holdMs: RAISE.nodeStatusHoldMs,
    summary: `${node} has no pod network, so new pods there get no address${candidates.length > 0 ? ': the network plugin may not tolerate its taints' : ''}.`,
    evidence: [
      problem,
      ...(hasPodAgent ? [] : [`The host agent runs on ${node}, and no pod agent has an address there`]),
      ...(taints.length > 0 ? [`${node} is tainted ${listOf(taints)}`] : []),
      ...(candidates.length > 0
        ? [`Host-network DaemonSets that do not tolerate its taints: ${listOf(candidates, 8)}`]
        : []),
    ],
    next: [
      ...(namespace && daemonSet
        ? [command`kubectl -n ${namespace} get daemonset ${daemonSet} -o jsonpath='{.spec.template.spec.tolerations}'`]
        : []),
      podsOn(node),
      describeNode(node),
    ],
  };
}
