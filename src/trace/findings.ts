// Which of the agents' active findings could cause what a trace saw. One that merely coincides must not be blamed.
import { nodesNamed } from '../engine/explain/cause.ts';
import type { ClusterReport, Finding } from '../model/report.ts';

export type Symptom = 'name' | 'answer' | 'pod' | 'outside' | 'vip' | 'size';

export interface Trouble {
  symptom: Symptom;
  sourceNode: string | undefined;
  /** Some connections to what fails did pass. */
  isPartial: boolean;
  /** Causes that do not touch this source. */
  spared: string[];
  /** The nodes of the receivers that fail, and of those that work. Undefined where the node is not known. */
  failing: (string | undefined)[];
  working: (string | undefined)[];
}

/** These let some connections through, so one that works does not clear them. */
const PARTIAL = ['packet_loss', 'link_flapping', 'conntrack_full', 'network_slow'];
/** These seldom stop every one of several connections. */
const MILD = ['packet_loss', 'network_slow'];
const NODE = ['node_unreachable', 'forwarding_off', 'route_conflict', 'pod_network_missing', ...PARTIAL];
const BETWEEN_NODES = ['link_broken', 'zone_partition', 'pod_routing_broken'];
const PROXY = ['service_proxy_broken', 'bridge_netfilter_off', 'service_hairpin_broken', 'host_to_service_broken'];
const DNS = ['dns_down', 'dns_replica_failing', 'dns_wrong_answer', 'dns_stale', 'dns_upstream_failing', 'dns_slow'];

const CAUSES: Record<Symptom, string[]> = {
  name: [...NODE, ...BETWEEN_NODES, 'service_proxy_broken', 'bridge_netfilter_off', ...DNS],
  answer: ['dns_stale', 'dns_wrong_answer'],
  pod: [...NODE, ...BETWEEN_NODES],
  outside: [...NODE, 'pod_egress_broken'],
  vip: [...PROXY, ...PARTIAL],
  size: ['mtu_black_hole', 'bulk_transfer_broken'],
};

type Verdict = Pick<ClusterReport, 'findings' | 'nodes'>;

function liesBetween(finding: Finding, from: string | undefined, to: string | undefined, verdict: Verdict): boolean {
  const named = nodesNamed(finding);
  const isNamed = (node: string | undefined): boolean => node !== undefined && named.includes(node);
  const isInZone = (node: string | undefined): boolean =>
    verdict.nodes.some((entry) => entry.node === node && entry.zone === finding.subject);
  switch (finding.subjectKind) {
    case 'cluster':
      return true;
    case 'node':
      return isNamed(from) || isNamed(to);
    case 'link':
      return from !== to && isNamed(from) && isNamed(to);
    case 'zone':
      return from !== undefined && to !== undefined && isInZone(from) !== isInZone(to);
    // A DNS replica serves every pod.
    case 'pod':
      return DNS.includes(finding.cause);
    case 'check':
      return false;
  }
}

export function findingThatExplains(trouble: Trouble, verdict: Verdict): Finding | undefined {
  const { symptom, sourceNode, failing, working, isPartial, spared } = trouble;
  return verdict.findings.find((finding) => {
    const isOnTheWayTo = (node: string | undefined): boolean => liesBetween(finding, sourceNode, node, verdict);
    if (!CAUSES[symptom].includes(finding.cause) || !failing.some(isOnTheWayTo)) return false;
    if (spared.includes(finding.cause) || (MILD.includes(finding.cause) && !isPartial)) return false;
    // Traffic within one node may never meet the fault.
    return PARTIAL.includes(finding.cause) || !working.some((node) => node !== sourceNode && isOnTheWayTo(node));
  });
}
