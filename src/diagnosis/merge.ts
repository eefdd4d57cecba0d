import { distinct } from '../util/groups.ts';
import type { Finding, NodeSummary } from '../model/report.ts';
import type { Cause } from '../model/terms.ts';
import { listOf } from '../util/text.ts';
import { WHOLE_CLUSTER } from './blame.ts';
import { identityOf } from './diagnose.ts';
import { inOrder, rankOf } from './order.ts';

type Merged = Finding & { seenBy: string[] };
type Speaker = Pick<NodeSummary, 'node' | 'zone' | 'findings' | 'settled'>;

const isOneOf =
  (...causes: Cause[]) =>
  ({ cause }: Finding): boolean =>
    (causes as string[]).includes(cause);

/** A fault of a whole node, which accounts for whatever else is said of it or runs on it. */
const swallowsNode = isOneOf('conntrack_full', 'node_unreachable');
/** What a node finds on itself, and what its peers make of the same fault. */
const isInsideView = isOneOf('forwarding_off', 'pod_network_missing', 'api_unreachable_from_pods');
const isOutsideView = isOneOf('pod_routing_broken', 'unexplained');
/** Causes that keep the pods of a node from answering. */
const takesPodsWithIt = isOneOf('packet_loss', 'pod_network_missing', 'forwarding_off', 'pod_routing_broken');
/** Each of these nodes needs its own mend, however many there are. */
const staysPerNode = isOneOf(
  'node_unreachable',
  'hairpin_redirect_missing',
  'load_balancer_hairpin',
  'api_server_not_ready',
  'api_server_unreachable',
  'api_certificate_invalid',
  'address_conflict',
  'agent_unresponsive',
);
/** When this many nodes, and this share of those that answered, have the same fault, it is the cluster's. */
const EVERYWHERE = { nodes: 3, share: 0.8 };
const MOST_SEEN_BY = 20;

/** Turns what each node says into one verdict, as seen from `homeZone`. */
export function mergeFindings(speakers: Speaker[], homeZone: string): Finding[] {
  const zones = new Map(speakers.map(({ node, zone }) => [node, zone]));
  const said = speakers.map((speaker) => ({
    ...speaker,
    findings: speaker.findings.map((finding) => localised(finding, speaker.node, speakers)),
  }));
  const findings = oneSideOfPartition(everywhere(grouped(said), speakers.length), homeZone);
  const kept = findings.filter(
    (finding) => !findings.some((other) => other !== finding && absorbs(other, finding, zones)),
  );
  return inOrder(kept.map((finding) => ({ ...finding, seenBy: finding.seenBy.toSorted().slice(0, MOST_SEEN_BY) })));
}

/** The subject's own account is the fullest; it also knows best whether it is cordoned. */
function grouped(speakers: Speaker[]): Merged[] {
  const groups = new Map<string, Merged>();
  for (const { node, findings } of speakers) {
    for (const finding of findings) {
      const known = groups.get(identityOf(finding));
      const better =
        !known ||
        node === finding.subject ||
        (finding.severity === 'critical' && known.severity !== 'critical' && !known.seenBy.includes(known.subject));
      const since = known && known.since < finding.since ? known.since : finding.since;
      groups.set(identityOf(finding), {
        ...(better ? finding : known),
        since,
        seenBy: [...(known?.seenBy ?? []), node],
      });
    }
  }
  return [...groups.values()];
}

/** One node cannot tell "nothing works from here" from "nothing works". When it alone says the second, it is the first. */
function localised(finding: Finding, witness: string, speakers: Speaker[]): Finding {
  if (finding.subjectKind !== 'cluster' || speakers.length < 3) return finding;
  const disagrees = ({ settled, findings }: Speaker): boolean =>
    settled && !findings.some(({ cause, subject }) => cause === finding.cause && subject !== witness);
  if (!speakers.every((speaker) => speaker.node === witness || disagrees(speaker))) return finding;
  return {
    ...finding,
    subject: witness,
    subjectKind: 'node',
    summary: `Seen from ${witness} alone: ${finding.summary}`,
  };
}

function everywhere(findings: Merged[], speakers: number): Merged[] {
  const byNode = (cause: string): Merged[] =>
    findings.filter((finding) => finding.cause === cause && finding.subjectKind === 'node' && !staysPerNode(finding));
  const general = distinct(findings.map(({ cause }) => cause)).flatMap((cause): Merged[] => {
    const all = inOrder(byNode(cause)) as Merged[];
    const first = all[0];
    const alreadyGeneral = findings.some((finding) => finding.cause === cause && finding.subjectKind === 'cluster');
    if (!first || alreadyGeneral || all.length < EVERYWHERE.nodes || all.length < speakers * EVERYWHERE.share)
      return [];
    return [
      {
        ...first,
        ...WHOLE_CLUSTER,
        seenBy: distinct(all.flatMap(({ seenBy }) => seenBy)),
        summary: `On ${all.length} of ${speakers} nodes alike: ${first.summary}`,
        evidence: [
          `The same on ${listOf(
            all.map(({ subject }) => subject),
            8,
          )}`,
          ...first.evidence,
        ],
      },
    ];
  });
  return [...findings, ...general];
}

/** Where both sides of a partition can be heard, each blames the other: that is one incident. */
function oneSideOfPartition(findings: Merged[], homeZone: string): Merged[] {
  const sides = findings.filter(({ subjectKind }) => subjectKind === 'zone');
  return findings.filter((finding) => {
    const rivals = sides.filter(({ cause }) => cause === finding.cause);
    if (!rivals.includes(finding) || rivals.length !== 2) return true;
    return finding === (rivals.find(({ subject }) => subject !== homeZone) ?? rivals[0]);
  });
}

function absorbs(cause: Merged, symptom: Merged, zones: Map<string, string>): boolean {
  const place = symptom.subjectKind === 'node' ? symptom.subject : symptom.node;
  const sameCause = cause.cause === symptom.cause;
  if (cause.subjectKind === 'cluster') return sameCause && symptom.subjectKind !== 'cluster' && !staysPerNode(symptom);
  if (place === undefined) return false;
  if (cause.subjectKind === 'zone')
    return (
      zones.get(place) === cause.subject &&
      (sameCause || (cause.cause === 'zone_partition' && symptom.cause !== 'conntrack_full'))
    );
  if (cause.subjectKind !== 'node' || cause.subject !== place) return false;
  return (
    (swallowsNode(cause) && rankOf(cause.cause) < rankOf(symptom.cause)) ||
    (isInsideView(cause) && isOutsideView(symptom)) ||
    (symptom.cause === 'dns_replica_failing' && takesPodsWithIt(cause))
  );
}
