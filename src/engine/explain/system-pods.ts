// The state of the pods that a finding's subject depends on: the node's network plugin and kube-proxy, or DNS replicas.
import type { ApiQuestions } from '../../model/inventory.ts';
import type { Finding } from '../../model/report.ts';
import type { SystemPod } from '../../model/system-pod.ts';
import { distinct } from '../../util/groups.ts';
import { span } from '../../util/text.ts';
import type { Evidence } from '../evidence.ts';
import type { Cause, Subject } from './cause.ts';

const TITLES = { plugin: "The network plugin's pod", proxy: "kube-proxy's pod", dns: 'The DNS pod' };

type About = Subject & { cause: Pick<Cause, 'layer' | 'breaks'> | undefined };

/** Only the node itself reads its pods, so that the cost does not grow with the witnesses. */
const isAboutOwnNode = ({ subject, subjectKind, cause }: About, { inventory }: Evidence): boolean =>
  subjectKind === 'node' && subject === inventory.node && (cause?.layer !== 'other' || cause.breaks !== undefined);

/** Those that are not ready come first. */
function replicasOf({ subject, subjectKind, cause }: About, { inventory }: Evidence): string[] {
  if (cause?.layer !== 'dns') return [];
  if (subjectKind === 'pod') return [subject];
  if (subjectKind !== 'cluster') return [];
  return inventory.dns.replicas.toSorted((a, b) => Number(a.ready) - Number(b.ready)).map(({ pod }) => pod);
}

export function podsWanted(findings: About[], evidence: Evidence): Pick<ApiQuestions, 'ownNodePods' | 'dnsPods'> {
  const replicas = distinct(findings.flatMap((finding) => replicasOf(finding, evidence)));
  return {
    ...(findings.some((finding) => isAboutOwnNode(finding, evidence)) && { ownNodePods: true }),
    ...(replicas.length > 0 && { dnsPods: replicas.map((pod) => `${evidence.settings.dnsNamespace}/${pod}`) }),
  };
}

export function systemPodLines(finding: About, evidence: Evidence): string[] {
  const { systemPods } = evidence.inventory;
  if (!systemPods) return [];
  const replicas = replicasOf(finding, evidence);
  return systemPods
    .filter(({ role, name }) => (role === 'dns' ? replicas.includes(name) : isAboutOwnNode(finding, evidence)))
    .map((pod) => lineOf(pod, evidence.wallClock));
}

export const tellsOfPods = ({ evidence }: Finding): boolean =>
  evidence.some((line) => Object.values(TITLES).some((title) => line.startsWith(`${title} `)));

function lineOf({ role, namespace, name, ready, waiting, restarts, lastEnd }: SystemPod, wallClock: number): string {
  const state = ready ? 'ready' : `not ready${waiting ? ` (${waiting})` : ''}`;
  const often = restarts === 0 ? 'never restarted' : `restarted ${restarts === 1 ? 'once' : `${restarts} times`}`;
  const line = `${TITLES[role]} ${namespace}/${name} is ${state}, and has ${often}`;
  if (!lastEnd) return line;
  const when = lastEnd.at ? ` ${span((wallClock - lastEnd.at) / 1000)} ago` : '';
  return `${line}; ${lastEnd.container} last ended${when}: ${lastEnd.reason}, exit code ${lastEnd.exitCode}`;
}
