import { nodesNamed } from './cause.ts';
import type { Finding } from '../../model/report.ts';

/**
 * Real traffic can take minutes to show that a node drops a pod's packets, and by then the pod's application has a finding.
 * A pod that the node's finding does not name is another fault, even on the same node.
 */
export function cutsOffSilentPods(finding: Finding, { owner }: Finding): boolean {
  const isNamed = (pod: string): boolean => finding.evidence.some((line) => line.split(/,? /).includes(pod));
  const { silentPods = [] } = owner ?? {};
  return (
    silentPods.length > 0 && silentPods.every(({ pod, node }) => nodesNamed(finding).includes(node) && isNamed(pod))
  );
}
