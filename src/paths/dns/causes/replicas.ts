// What the causes about one part of cluster DNS share.
import { onNode, WHOLE_CLUSTER, type Subject } from '../../../engine/explain/cause.ts';
import { changing, command, local, type Step } from '../../../engine/explain/commands.ts';
import type { Evidence } from '../../../engine/evidence.ts';
import { isAt, type Fault } from '../../../engine/fault.ts';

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
