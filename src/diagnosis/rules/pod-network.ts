import { FAMILIES } from '../../model/terms.ts';
import { listOf, plain } from '../../util/text.ts';
import { ownNode } from '../blame.ts';
import { NEW_NODE_GRACE_MS, type Evidence, type Rule, type Verdict } from '../evidence.ts';
import { crossesPodNetwork, from, isDown, isEcho, wasLost, workedSince } from '../select.ts';
import { command, describeNode, measurements, onNode, podsOn } from '../words.ts';

/** A sandbox is made before the image is pulled, and within seconds. */
const SANDBOX_WAIT_MS = 60_000;
/** Kubernetes sets these itself, as a result of the fault. */
const BUILT_IN_TAINT = /^node\.kubernetes\.io\//;

/** What says that this node has no pod network, unless it is too new to have one. */
export function podNetworkProblem({
  inventory,
  wallClock,
  hadPodNetwork,
}: Pick<Evidence, 'inventory' | 'wallClock' | 'hadPodNetwork'>): string | undefined {
  const status = inventory.nodes.find(({ name }) => name === inventory.node);
  const waiting = inventory.podAgentWaiting;
  if (!hadPodNetwork && wallClock - Date.parse(status?.createdAt ?? '') < NEW_NODE_GRACE_MS) return undefined;
  if (status?.networkProblem) return `The kubelet says: ${plain(status.networkProblem)}`;
  const stuck = waiting && wallClock - Date.parse(waiting.since) > SANDBOX_WAIT_MS;
  return stuck ? `${waiting.pod} has waited for its network since ${waiting.since}` : undefined;
}

export const podNetworkMissing: Rule = (evidence, open) => {
  const problem = podNetworkProblem(evidence);
  if (!problem) return [];
  const { node, nodes, untoleratingDaemonSets: candidates = [] } = evidence.inventory;
  const taints = nodes.find(({ name }) => name === node)?.taints.filter((taint) => !BUILT_IN_TAINT.test(taint)) ?? [];
  const hasPodAgent = open.some((o) => o.path === 'pod' && o.node === node);
  const [namespace, daemonSet] = candidates[0]?.split('/') ?? [];
  return [
    {
      cause: 'pod_network_missing',
      ...ownNode(evidence),
      severity: 'critical',
      explains: (o) => wasLost(o) && (o.variant === 'pod' || (o.node === node && crossesPodNetwork(o))),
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
          ? [
              command`kubectl -n ${namespace} get daemonset ${daemonSet} -o jsonpath='{.spec.template.spec.tolerations}'`,
            ]
          : []),
        podsOn(node),
        describeNode(node),
      ],
    },
  ];
};

export const forwardingOff: Rule = (evidence, open) =>
  FAMILIES.flatMap((family): Verdict[] => {
    if (evidence.facts.host?.forwarding[family] !== false) return [];
    const { node } = evidence.inventory;
    const offNode = from('pod', open).filter((o) => o.family === family && o.node !== node && o.matters);
    const failing = offNode.filter((o) => isDown(o) && wasLost(o));
    // Some datapaths forward without the kernel's help: the setting is the cause only when nothing gets out.
    if (failing.length === 0 || offNode.some((o) => isEcho(o) && workedSince(o, failing))) return [];
    const setting = family === 'ipv4' ? 'net.ipv4.ip_forward' : 'net.ipv6.conf.all.forwarding';
    return [
      {
        cause: 'forwarding_off',
        ...ownNode(evidence),
        severity: 'critical',
        explains: (o) => o.family === family && wasLost(o) && (o.variant === 'pod' || o.path === 'service'),
        summary: `IP forwarding is off on ${node}, so its pods reach nothing off the node and nothing reaches them.`,
        evidence: [`${setting} is 0`, ...measurements(failing)],
        next: [
          onNode(node, `sysctl -w ${setting}=1`),
          onNode(node, 'grep -r forward /etc/sysctl.conf /etc/sysctl.d', 'what turned it off'),
        ],
      },
    ];
  });
