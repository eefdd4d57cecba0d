// What the causes about one part of cluster DNS share.
import { isScarce, ownObservations, type Evidence, type Observed } from '../../../engine/evidence.ts';
import { onNode, WHOLE_CLUSTER, type Subject } from '../../../engine/explain/cause.ts';
import { changing, command, local, type Step } from '../../../engine/explain/commands.ts';
import { isAt, type Fault } from '../../../engine/fault.ts';
import { worksSince } from '../../../engine/observations.ts';
import { RAISE } from '../../../engine/thresholds.ts';
import { isDnsReplica } from '../observations.ts';

/** The subject, and the words that begin the summary. */
export function whichDns(fault: Fault): Subject & { who: string } {
  const { name, other: node } = fault.component;
  if (isAt(fault, 'dns_replica')) {
    return {
      subject: name,
      subjectKind: 'pod',
      node: node || undefined,
      who: `DNS replica ${name}${node ? ` on ${node}` : ''}`,
    };
  }
  if (isAt(fault, 'dns_cache')) return { ...onNode(name), who: `The DNS cache on ${name}` };
  if (isAt(fault, 'dns_access')) return { ...onNode(name), who: `Cluster DNS, from ${name} alone,` };
  return { ...WHOLE_CLUSTER, who: 'Cluster DNS' };
}

export function dnsLogs(fault: Fault, { settings: { dnsNamespace, dnsSelector } }: Evidence, why?: string): Step {
  const line = isAt(fault, 'dns_replica')
    ? command`kubectl -n ${dnsNamespace} logs --tail=50 ${fault.component.name}`
    : command`kubectl -n ${dnsNamespace} logs --tail=20 --prefix -l ${dnsSelector}`;
  return local(line, why);
}

export const replaceReplica = (pod: string, { settings }: Evidence): Step =>
  changing(local(command`kubectl -n ${settings.dnsNamespace} delete pod ${pod}`, 'replaces the replica'));

/**
 * The checks of the other DNS replicas, unless one has answered well into this replica's outage. All replicas seldom
 * fail in the same instant, and packet loss can be taken for the reason why the others are silent.
 */
export function unprovenReplicas(fault: Fault, evidence: Evidence): Observed[] {
  if (!isAt(fault, 'dns_replica') || fault.partial) return [];
  const [{ path, protocol, family }] = fault.failing;
  if (!isDnsReplica(fault.failing[0])) return [];
  const others = ownObservations(evidence).filter(
    (check) =>
      check.path === path && check.protocol === protocol && check.family === family && !fault.perhapsExposed.has(check),
  );
  if (others.some((check) => worksSince(check, fault.since + RAISE.outageSpanMs))) return [];
  return others.filter((check) => !isScarce(evidence, check));
}
