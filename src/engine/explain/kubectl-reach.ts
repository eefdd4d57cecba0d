// Whether kubectl can run a command on a node, as far as this agent can tell.
import type { Evidence } from '../evidence.ts';

export const isApiDown = (evidence: Evidence): boolean => evidence.paths.some((path) => path.isApiDown?.(evidence));

export function isKubeletAway(node: string, evidence: Evidence): boolean {
  const status = evidence.inventory.nodes.find(({ name }) => name === node);
  // A kubelet that says that it has no pod network is NotReady, and still runs pods on the host's network.
  if (status?.ready === false && !status.networkProblem) return true;
  return evidence.paths.some((path) => path.isKubeletAway?.(node, evidence));
}
