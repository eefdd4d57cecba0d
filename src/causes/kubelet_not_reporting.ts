import { ownObservations, platformIn, type Evidence } from '../engine/evidence.ts';
import { onNode, type Cause } from '../engine/explain/cause.ts';
import { command, describeNode, local, withOwnProgram, type Step } from '../engine/explain/commands.ts';
import { isApiDown } from '../engine/explain/kubectl-reach.ts';
import { measurements } from '../engine/explain/words.ts';
import { isAt, nodesOf, type Fault } from '../engine/fault.ts';
import { isFailing, keepsFailing } from '../engine/observations.ts';
import { GRACE } from '../engine/thresholds.ts';
import { isApiServer } from '../paths/api/observations.ts';
import { KUBELET } from '../paths/control-plane/index.ts';

/** After a reboot or an outage, a kubelet needs a moment to report again. */
const HOLD_MS = 20_000;

export default {
  name: 'kubelet_not_reporting',
  layer: 'node',
  breaks: undefined,
  traceSymptoms: [],
  staysPerNode: true,
  explain: () => undefined,
  // Only the node itself looks: that it has heard of its own condition shows that its way to the API works.
  withoutProbes(evidence, faults) {
    const { node, nodes } = evidence.inventory;
    const status = nodes.find(({ name }) => name === node);
    if (!status?.notReady || status.leaving) return undefined;
    const { since, message, isSilent } = status.notReady;
    const isNew = evidence.wallClock - Date.parse(status.createdAt ?? '') < GRACE.newNodeMs;
    if (isNew || message.includes('node is shutting down')) return undefined;
    const own = ownObservations(evidence);
    const servers = own.filter((check) => isApiServer(check) && check.canRaiseFinding);
    // The kubelet may have been given the one API server that fails.
    const mayBeCutOff = isApiDown(evidence) || servers.some(keepsFailing) || faults.some((one) => cutsOff(one, node));
    if (isSilent && mayBeCutOff) return undefined;
    if (own.some((check) => check.path === KUBELET.name && check.target === node && keepsFailing(check)))
      return undefined;
    return {
      ...onNode(node),
      severity: 'warning',
      holdMs: HOLD_MS,
      summary: isSilent
        ? `${node} is NotReady though its network works: its kubelet has stopped reporting to the API, so its pods leave their Services and will be evicted.`
        : `${node} is NotReady though its network works, so its pods leave their Services. Its kubelet says: ${message}`,
      evidence: [
        `The Node's Ready condition has been ${isSilent ? 'Unknown' : 'False'}${since ? ` since ${since}` : ''}: ${message}`,
        ...measurements(
          servers.filter((check) => check.attempts.length > 0 && !isFailing(check)),
          -Infinity,
        ),
      ],
      next: [describeNode(node), kubeletLog(node, evidence)],
    };
  },
} satisfies Cause;

function kubeletLog(node: string, evidence: Evidence): Step {
  const { distribution } = platformIn(evidence);
  if (distribution === 'talos') return local(command`talosctl -n ${node} logs kubelet --tail 50`);
  const units = distribution === 'k3s' ? '-u k3s -u k3s-agent' : '-u kubelet';
  if (distribution === 'rke2') return withOwnProgram(node, 'tail -n 50 /var/lib/rancher/rke2/agent/logs/kubelet.log');
  return withOwnProgram(node, `journalctl --no-pager ${units} -n 50`);
}

const cutsOff = (fault: Fault, node: string): boolean =>
  !fault.topic && (isAt(fault, 'network') || (isAt(fault, 'node') && nodesOf(fault).includes(node)));
