// The endings that lay a failure on NetworkPolicies, or on an active finding.
import type { TraceSymptom } from '../engine/explain/cause.ts';
import { distinct } from '../util/groups.ts';
import { listOf } from '../util/text.ts';
import { failureAt, type TraceFacts } from './facts.ts';
import { findingThatExplains } from './findings.ts';
import type { Receiver } from './flows.ts';
import type { Denial } from './policy.ts';
import type { TraceConclusion } from './result.ts';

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

/** `what` is the sentence so far. Without `failing`, the trouble is at the source's own node. */
export function byFinding(
  facts: TraceFacts,
  symptom: TraceSymptom,
  what: string,
  failing?: Receiver[],
): TraceConclusion | undefined {
  const { verdict, source, receivers, walk, destination } = facts;
  const sourceNode = source.pod?.node;
  const working = failing ? receivers.filter(({ visit }) => !failureAt(visit)) : [];
  const visits = failing?.map(({ visit }) => visit) ?? walk.fronts;
  const isOwnBackend = destination.backends?.some(({ address }) => source.pod?.addresses.includes(address));
  const trouble = {
    symptom,
    // One lost query can fail a lookup.
    isPartial: symptom === 'name' || visits.some(({ connect }) => connect.passed > 0),
    spared: [
      ...(source.pod?.hostNetwork ? [] : ['host_to_service_broken']),
      ...(isOwnBackend ? [] : ['service_hairpin_broken']),
    ],
    sourceNode,
    failing: failing?.map(({ node }) => node) ?? [sourceNode],
    working: working.map(({ node }) => node),
  };
  // The agents know nothing of the way from a machine outside the cluster.
  const finding = verdict && source.inPod ? findingThatExplains(trouble, verdict) : undefined;
  if (!finding) return undefined;
  const place = finding.subjectKind === 'cluster' ? 'the whole cluster' : `${finding.subjectKind} ${finding.subject}`;
  return {
    ending: 'finding',
    summary: `${what}; the active finding ${finding.cause} on ${place} explains it.`,
    finding,
  };
}
