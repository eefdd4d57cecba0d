import { cutsOffSilentPods } from '../../engine/explain/cut-off-pods.ts';
import type { Evidence } from '../../engine/evidence.ts';
import { onNode, type Cause, type Explanation } from '../../engine/explain/cause.ts';
import { podsOn } from '../../engine/explain/commands.ts';
import { FURTHER } from '../../engine/thresholds.ts';
import type { SandboxFailure } from '../../model/cluster-wide.ts';
import type { NodeStatus } from '../../model/inventory.ts';
import { accountOf, lastingFailures, pluginWords } from './failures.ts';

/** A new node's plugin may take this long to start. */
const NEW_NODE_MS = 300_000;
/** The pods that waited for a new node reach it by then. Failures that begin later are not those of its start. */
const FIRST_PODS_MS = 45_000;

export default {
  name: 'new_pods_get_no_network',
  layer: 'pod network',
  breaks: 'pod-network',
  accountsFor: ['pod_addresses_running_out'],
  traceSymptoms: ['no_address'],
  includes: cutsOffSilentPods,
  explain: () => undefined,
  withoutProbes(evidence) {
    const failures = lastingFailures(evidence).filter(({ isOwnFault }) => !isOwnFault);
    return failures.map((failure) => explanation(failure, failures.length, evidence));
  },
} satisfies Cause;

function explanation(failure: SandboxFailure, nodeCount: number, { inventory, wallClock }: Evidence): Explanation {
  const { node, spanMs } = failure;
  const status = inventory.nodes.find(({ name }) => name === node);
  // Only a few nodes' ages are read, and the others may all have just joined.
  const mayBeNew = status
    ? isStarting(status, failure, wallClock)
    : nodeCount > FURTHER.mostNodes && spanMs < NEW_NODE_MS;
  const account = accountOf(failure);
  return {
    ...onNode(node),
    ...account,
    // It stays suspected meanwhile, so that the node's status goes on being read.
    holdMs: mayBeNew || status?.deleted ? Infinity : 0,
    summary: `New pods on ${node} get no network. ${pluginWords(failure)}`,
    next: [...account.next, podsOn(node, 'is the network plugin well, and are all addresses in use?')],
  };
}

function isStarting(
  { createdAt = '', readySince = '' }: NodeStatus,
  { failed }: SandboxFailure,
  wallClock: number,
): boolean {
  const beganLater = (failed?.first ?? 0) - Date.parse(readySince) > FIRST_PODS_MS;
  return wallClock - Date.parse(createdAt) < NEW_NODE_MS && !beganLater;
}
