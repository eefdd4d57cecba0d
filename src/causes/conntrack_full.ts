import { ownObservations, type Evidence } from '../engine/evidence.ts';
import { onNode, type Cause } from '../engine/explain/cause.ts';
import { changing, onHost, type Step } from '../engine/explain/commands.ts';
import { SILENT } from '../engine/localise/failure-kinds.ts';
import { isSilence } from '../engine/observations.ts';
import { EVIDENCE } from '../engine/thresholds.ts';

/** What a node whose kernel drops new flows looks like to whoever knows less. */
export const DROPPED_FLOWS = [
  'node_unreachable',
  'zone_partition',
  'packet_loss',
  'link_broken',
  'link_flapping',
  'port_filtered',
  'pod_routing_broken',
  'service_proxy_broken',
  'api_server_unreachable',
  'api_unreachable_from_pods',
  'dns_down',
  'dns_replica_failing',
];

export function hitsMostChecks(evidence: Evidence): boolean {
  const checks = ownObservations(evidence).filter(
    ({ canRaiseFinding, definition }) => canRaiseFinding && !definition.secondary,
  );
  const hit = checks.filter(({ attempts }) => attempts.some(({ reason }) => isSilence(reason)));
  return hit.length >= checks.length * EVIDENCE.conntrackHitShare;
}

export const whoFillsConntrack = (node: string): Step =>
  onHost(node, 'conntrack -L | grep -o "src=[^ ]*" | sort | uniq -c | sort -rn | head', 'who fills it');

export const conntrackSteps = (node: string, max: number): Step[] => [
  whoFillsConntrack(node),
  changing(onHost(node, `sysctl -w net.netfilter.nf_conntrack_max=${max * 2}`, 'makes room')),
];

export default {
  name: 'conntrack_full',
  layer: 'node',
  breaks: 'node',
  traceSymptoms: ['name', 'pod', 'outside', 'vip'],
  letsThrough: 'some',
  sparesOpenFlows: true,
  claim: 'its connection-tracking table is full',
  accountsFor: [...DROPPED_FLOWS, 'conntrack_running_out'],
  explain(fault, evidence) {
    const table = evidence.facts?.conntrack;
    if (!table || table.count < table.max * EVIDENCE.conntrackFullShare || !(fault.failureKinds & SILENT))
      return undefined;
    // A full table drops new flows to every target alike.
    const { node } = evidence.inventory;
    if (fault.component.name !== node && !hitsMostChecks(evidence)) return undefined;
    return {
      ...onNode(node),
      summary: `The connection-tracking table on ${node} is full, so its kernel drops new connections.`,
      evidence: [`nf_conntrack_count is ${table.count} and nf_conntrack_max is ${table.max}`],
      next: conntrackSteps(node, table.max),
    };
  },
} satisfies Cause;
