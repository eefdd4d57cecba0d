// The endings that lay a failure on NetworkPolicies, or on an active finding.
import type { TraceSymptom } from '../engine/explain/cause.ts';
import type { Finding } from '../model/report.ts';
import { serviceLabel } from '../model/service.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import type { TraceFacts } from './facts.ts';
import { findingAbout, findingThatExplains } from './findings.ts';
import type { Receiver } from './flows.ts';
import type { Denial } from '../discovery/policy-flow.ts';
import { ENDINGS, type TraceConclusion } from './result.ts';
import { symptomsAt } from './symptoms.ts';
import { failureAt } from './walk-format.ts';

export const denialsOf = (receivers: Receiver[]): Denial => ({
  egress: distinct(receivers.flatMap(({ denial }) => denial?.egress ?? [])),
  ingress: distinct(receivers.flatMap(({ denial }) => denial?.ingress ?? [])),
});

function selecting(policies: string[], end: string, direction: string): string[] {
  if (policies.length === 0) return [];
  const names = listOf(policies, 6);
  return policies.length === 1
    ? [`NetworkPolicy ${names} selects ${end} and does not allow this ${direction}`]
    : [`NetworkPolicies ${names} select ${end} and none allows this ${direction}`];
}

export const policyWords = ({ egress, ingress }: Denial, receiver: string): string =>
  [...selecting(egress, 'the source', 'egress'), ...selecting(ingress, receiver, 'ingress')].join(', and ');

export const byPolicy = (what: string, denial: Denial, receiver = 'the destination'): TraceConclusion => ({
  ending: 'network_policy',
  summary: `${what}: ${policyWords(denial, receiver)}.`,
  policies: denial,
});

/** Without `failing`, the trouble is at the source's own node. */
function findingFor(
  facts: TraceFacts,
  symptom: TraceSymptom,
  failing?: Receiver[],
  nodes = failing?.map(({ node }) => node),
): Finding | undefined {
  const { verdict, source, receivers, walk, destination, target } = facts;
  // The agents know nothing of the way from a machine outside the cluster.
  if (!verdict || !source.inPod) return undefined;
  const { service, servicePort, backends } = destination;
  const sourceNode = source.pod?.node;
  const working = failing ? receivers.filter(({ visit }) => !failureAt(visit)) : [];
  const visits = failing?.map(({ visit }) => visit) ?? walk.fronts;
  const isOwnBackend = backends?.some(({ address }) => source.pod?.addresses.includes(address));
  const ports = servicePort ? [servicePort.port, servicePort.name].filter(Boolean) : [];
  const trouble = {
    symptom,
    // One lost query can fail a lookup.
    isPartial: symptom === 'name' || visits.some(({ connect }) => connect.passed > 0),
    spared: [
      ...(source.pod?.hostNetwork ? [] : ['host_to_service_broken']),
      ...(isOwnBackend ? [] : ['service_hairpin_broken']),
    ],
    sourceNode,
    failing: nodes ?? [sourceNode],
    working: working.map(({ node }) => node),
    endpoints: visits.filter(failureAt),
    labels: service ? ports.map((port) => serviceLabel({ ...service, port })) : [target.url ?? target.text],
  };
  return findingThatExplains(trouble, verdict);
}

function nameOf({ cause, subject, subjectKind }: Finding): string {
  return `the active finding ${cause} on ${subjectKind === 'cluster' ? 'the whole cluster' : `${subjectKind} ${subject}`}`;
}

export const explained = (what: string, finding: Finding | undefined): TraceConclusion | undefined =>
  finding && { ending: 'finding', summary: `${what}; ${nameOf(finding)} explains it.`, finding };

export const withClause = (sentence: string, clause: string): string => `${sentence.replace(/\.$/, '')}; ${clause}.`;

export const seeAlso = (ended: TraceConclusion, finding: Finding | undefined): TraceConclusion =>
  finding && !ended.finding
    ? { ...ended, finding, summary: withClause(ended.summary, `see also ${nameOf(finding)}`) }
    : ended;

/** `what` is the sentence so far. The trouble is at the source's own node. */
export const byFinding = (facts: TraceFacts, symptom: TraceSymptom, what: string): TraceConclusion | undefined =>
  explained(what, findingFor(facts, symptom));

export function byFindingAt(facts: TraceFacts, failing: Receiver[], what: string): TraceConclusion | undefined {
  const findings = distinct(failing.flatMap((receiver) => symptomsAt(facts, receiver))).map((symptom) => {
    const showing = failing.filter((receiver) => symptomsAt(facts, receiver).includes(symptom));
    return findingFor(facts, symptom, symptom === 'api_from_pod' ? undefined : showing);
  });
  return explained(what, findings.find(Boolean));
}

/** Adds a finding to a failure that stands by itself: one on the same target, or on why its pods have no address. */
export function withRelatedFinding(facts: TraceFacts, ended: TraceConclusion): TraceConclusion {
  const {
    verdict,
    servicePods = [],
    destination: { service },
  } = facts;
  // Other clients may fail where this one does not.
  const own = service && verdict && findingAbout({ ...service, kind: 'Service' }, verdict);
  if (own || ENDINGS[ended.ending] !== 'failing' || ended.finding || ended.policies) return seeAlso(ended, own);
  const waiting = servicePods.filter(({ node, addresses }) => node && addresses.length === 0);
  const waitingOn = waiting.map(({ node }) => node);
  const finding =
    verdict?.findings.find(({ subject }) => waiting.some(({ name }) => subject === `${service?.namespace}/${name}`)) ??
    findingFor({ ...facts, source: { ...facts.source, pod: undefined } }, 'no_address', undefined, waitingOn) ??
    findingFor(facts, 'same');
  return seeAlso(ended, finding);
}
