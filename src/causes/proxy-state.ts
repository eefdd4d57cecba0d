// What kube-proxy's own state adds to `service_proxy_broken`: a finding before any client fails, and lines of evidence.
import { platformIn, type Evidence } from '../engine/evidence.ts';
import { onNode, type Explanation } from '../engine/explain/cause.ts';
import { command, local, onHost, podsOn } from '../engine/explain/commands.ts';
import { isAt, nodesOf, type Fault } from '../engine/fault.ts';
import { GRACE, RAISE } from '../engine/thresholds.ts';
import type { Finding } from '../model/report.ts';
import { PROXY_TROUBLES, type ProxyTrouble } from '../model/proxy-state.ts';
import { span } from '../util/text.ts';

const WHAT: Record<ProxyTrouble, string> = {
  late: 'no longer applies changes, so Services there lead to pods that have gone and miss new ones',
  unhealthy: 'reports itself unhealthy, so load balancers that ask it take the node out',
  silent: 'hangs, so its rules will go stale at the next change of a Service',
  gone: 'has stopped, so its rules will go stale at the next change of a Service',
  no_api: 'cannot read the API, though this agent can, so it hears of no change of a Service',
};
/** Time to read its pod from the API. */
const HOLD_MS = 10_000;
/** A rollout's new pod may have to pull its image. */
const NEW_POD_MS = 180_000;

const summaryOf = (kind: ProxyTrouble, node: string): string => `kube-proxy on ${node} ${WHAT[kind]}.`;

/** The trouble that a finding tells of, if it came from kube-proxy's state. */
export const proxyTroubleIn = ({ summary }: Finding, node: string): ProxyTrouble | undefined =>
  PROXY_TROUBLES.find((kind) => summary.includes(summaryOf(kind, node)));

export function proxyInTrouble(evidence: Evidence, faults: Fault[]): Explanation | undefined {
  const { inventory, readings, wallClock } = evidence;
  const { node } = inventory;
  if (!readings?.proxy?.trouble || isExcused(readings.proxy.trouble.kind, evidence, faults)) return undefined;
  const { kind, since } = readings.proxy.trouble;
  const pod = inventory.systemPods?.find(({ role }) => role === 'proxy');
  const isStarting = kind === 'gone' && pod?.restarts === 0 && wallClock - pod.createdAt < NEW_POD_MS;
  const found = {
    ...onNode(node),
    summary: summaryOf(kind, node),
    next: [
      pod
        ? local(command`kubectl -n ${pod.namespace} logs --tail=50 ${pod.name}`)
        : podsOn(node, "find kube-proxy's pod, and read its log"),
      onHost(node, 'curl -sS -m 5 http://127.0.0.1:10256/healthz'),
    ],
  };
  if (kind === 'late') return { ...found, failed: { first: since, last: wallClock } };
  // Closed ports alone may have been moved.
  const isSurelyDown = kind === 'silent' || (kind === 'gone' && pod?.ready === false);
  return {
    ...found,
    severity: 'warning',
    holdMs: isStarting ? NEW_POD_MS : HOLD_MS,
    escalateAfterMs: isSurelyDown ? RAISE.pluginDownMs : undefined,
  };
}

function isExcused(kind: ProxyTrouble, evidence: Evidence, faults: Fault[]): boolean {
  const { inventory, wallClock } = evidence;
  const status = inventory.nodes.find(({ name }) => name === inventory.node);
  // These plugins can serve a health page in kube-proxy's place.
  if (['cilium', 'ovn-kubernetes'].includes(platformIn(evidence).proxy ?? '')) return true;
  if (kind === 'late') return false;
  if (status?.leaving || status?.deleted || wallClock - Date.parse(status?.createdAt ?? '') < GRACE.newNodeMs)
    return true;
  // It stops with its node, and in k3s with the kubelet.
  if (kind === 'gone') return status?.notReady !== undefined;
  // What cuts off the whole node can stop the agent's questions, and kube-proxy's.
  return faults.some((fault) => isAt(fault, 'node') && nodesOf(fault).includes(inventory.node));
}

export function proxyStateLines({ readings, wallClock }: Evidence): string[] {
  if (!readings?.proxy) return [];
  const { trouble, answeredAt, startedAt, syncedAt, pendingSince, failedSyncs, healthy, apiError } = readings.proxy;
  const ago = (time: number): string => `${span((wallClock - time) / 1000)} ago`;
  if (trouble?.kind === 'silent' || trouble?.kind === 'gone') {
    const how = trouble.kind === 'gone' ? 'are closed' : 'give no answer';
    return [`kube-proxy's ports 10249 and 10256 ${how}${answeredAt ? `; it last answered ${ago(answeredAt)}` : ''}`];
  }
  const { withoutLocalEndpoints: unserved } = readings.proxy;
  const syncs = [
    startedAt && `started ${ago(startedAt)}`,
    startedAt && (syncedAt ? `last applied its rules ${ago(syncedAt)}` : 'has never applied its rules'),
    startedAt && (pendingSince ? `has yet to apply a change that came ${ago(pendingSince)}` : 'has no change waiting'),
  ].filter(Boolean);
  return [
    syncs.length > 0 && `kube-proxy ${syncs.join('; ')}`,
    failedSyncs && `Syncs that have failed since kube-proxy started: ${failedSyncs}`,
    healthy === false && "kube-proxy's health page says that a change is overdue",
    apiError && `kube-proxy's requests to the API get ${apiError === '<error>' ? 'no answer' : `status ${apiError}`}`,
    unserved && `Services with a Local traffic policy for which kube-proxy sees no endpoint on this node: ${unserved}`,
  ].filter((line) => typeof line === 'string');
}
