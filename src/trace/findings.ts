// Which of the agents' active findings could cause what a trace saw. One that merely coincides must not be blamed.
import { nodesNamed, type TraceSymptom } from '../engine/explain/cause.ts';
import type { Endpoint } from '../model/address.ts';
import type { ClusterReport, Finding } from '../model/report.ts';
import { REGISTRY } from '../registry.ts';

export interface Trouble {
  symptom: TraceSymptom;
  sourceNode: string | undefined;
  /** Some connections to what fails did pass. */
  isPartial: boolean;
  /** Causes that do not touch this source. */
  spared: string[];
  /** The nodes of the receivers that fail, and of those that work. Undefined where the node is not known. */
  failing: (string | undefined)[];
  working: (string | undefined)[];
  /** The addresses that fail, and what else a finding may call the target. */
  endpoints: Endpoint[];
  labels: string[];
}

/** As a whole word: 10.0.0.1:80 is not in 10.0.0.1:8080, nor 10.0.0.1 in 10.0.0.12. */
export function mentions(texts: string[], word: string): boolean {
  const pattern = new RegExp(`(?<![\\w.-])${word.replace(/[^\w]/g, '\\$&')}(?![\\w-]|\\.\\w)`);
  return texts.some((text) => pattern.test(text));
}

/** Some findings hold only for what they name. */
function isAbout({ subject, subjectKind, summary, evidence }: Finding, trouble: Trouble): boolean {
  const { symptom, endpoints, labels } = trouble;
  if (symptom === 'named_port') return endpoints.some(({ port }) => mentions([summary], String(port)));
  if (symptom === 'named_address') return endpoints.some(({ address }) => mentions([summary], address));
  if (subjectKind !== 'check') return true;
  return [...labels, ...endpoints.map(({ address }) => address)].some((name) =>
    mentions([subject, summary, ...evidence], name),
  );
}

type Verdict = Pick<ClusterReport, 'findings' | 'nodes'>;

/** An application's finding about this very object. */
export const findingAbout = (
  object: { kind: string; namespace: string; name: string },
  { findings }: Verdict,
): Finding | undefined =>
  findings.find(
    ({ owner }) =>
      owner?.namespace === object.namespace && owner.object?.kind === object.kind && owner.object.name === object.name,
  );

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
      return REGISTRY.cause(finding.cause)?.layer === 'dns';
    case 'policy':
      return false;
    case 'check':
      return true;
  }
}

export function findingThatExplains(trouble: Trouble, verdict: Verdict): Finding | undefined {
  const { symptom, sourceNode, failing, working, isPartial, spared } = trouble;
  return verdict.findings.find((finding) => {
    const isOnTheWayTo = (node: string | undefined): boolean => liesBetween(finding, sourceNode, node, verdict);
    const cause = REGISTRY.cause(finding.cause);
    if (!cause?.traceSymptoms.includes(symptom) || !isAbout(finding, trouble)) return false;
    if (symptom === 'named_address' || finding.subjectKind === 'check') return true;
    if (!failing.some(isOnTheWayTo)) return false;
    if (spared.includes(finding.cause) || (cause.letsThrough === 'most' && !isPartial)) return false;
    // Traffic within one node may never meet the fault.
    return cause.letsThrough !== undefined || !working.some((node) => node !== sourceNode && isOnTheWayTo(node));
  });
}
