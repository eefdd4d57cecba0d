// Turns what each node says into the cluster's verdict.
import { REPORT_LIMITS, type Finding, type NodeSummary } from '../../model/report.ts';
import { distinct } from '../../util/groups.ts';
import { listOf } from '../../util/text.ts';
import { accountsFor, identityOf, nodesNamed, WHOLE_CLUSTER } from '../explain/cause.ts';
import { tellsOfPods } from '../explain/system-pods.ts';
import type { Registry } from '../path-registry.ts';
import { MERGE } from '../thresholds.ts';
import { changesOf, withChanges } from './changes.ts';
import { withEarlyWarnings } from './early-warnings.ts';
import { inOrder } from './order.ts';

type Merged = Finding & { seenBy: string[] };
type Sighting = Pick<Merged, 'cause' | 'subject' | 'subjectKind' | 'node' | 'severity' | 'seenBy'>;
type Speaker = Pick<NodeSummary, 'node' | 'zone' | 'findings' | 'settled' | 'rarePaths'>;
type Zones = Map<string, string>;

const MOST_SEEN_BY = 20;

export const staysPerNode = ({ cause }: Pick<Finding, 'cause'>, registry: Registry): boolean =>
  registry.cause(cause)?.staysPerNode === true;

/** The verdict is the one seen from `homeZone`, at the epoch time `wallClock`. */
export function mergeFindings(speakers: Speaker[], homeZone: string, wallClock: number, registry: Registry): Finding[] {
  const zones = new Map(speakers.map(({ node, zone }) => [node, zone]));
  const said = speakers.map((speaker) => ({
    ...speaker,
    findings: speaker.findings.map((finding) =>
      narrowedToWitness(finding, speaker.node, speakers, wallClock, registry),
    ),
  }));
  const all = withClusterWide(withEarlyWarnings(grouped(said), registry), speakers.length, registry);
  const findings = all.filter((finding) => !all.some((other) => isOtherSideOf(finding, other, zones, homeZone)));
  const covers = (whole: Merged, part: Merged): boolean =>
    absorbs(whole, part, zones, registry) || includes(whole, part, registry);
  const kept = findings.filter((finding) => !findings.some((other) => other !== finding && covers(other, finding)));
  return inOrder(
    kept.map((finding) => ({
      ...withParts(
        finding,
        findings.filter((other) => includes(finding, other, registry)),
      ),
      seenBy: finding.seenBy.toSorted().slice(0, MOST_SEEN_BY),
    })),
    registry,
  );
}

const isAsGrave = (whole: Sighting, part: Sighting): boolean =>
  whole.severity === 'critical' || part.severity === 'warning';

const includes = (whole: Merged, part: Merged, registry: Registry): boolean =>
  registry.cause(whole.cause)?.includes?.(whole, part) === true && isAsGrave(whole, part);

/** Whoever has had the alert of a part must find it here. */
function withParts(whole: Merged, parts: Merged[]): Merged {
  if (parts.length === 0) return whole;
  const line = `The same fault also shows as ${listOf(parts.map(({ cause, subject }) => `${cause} for ${subject}`))}`;
  return { ...whole, evidence: [line, ...whole.evidence].slice(0, REPORT_LIMITS.lines) };
}

function grouped(speakers: Speaker[]): Merged[] {
  const groups = new Map<string, Merged>();
  for (const { node, findings } of speakers) {
    for (const finding of findings) {
      const known = groups.get(identityOf(finding));
      const since = known && known.since < finding.since ? known.since : finding.since;
      const [best, other] = known && !isBetterAccount(finding, node, known) ? [known, finding] : [finding, known];
      // An agent that has restarted may be the only one not to know what changed on its node.
      const account = other && changesOf(best).length === 0 ? withChanges(best, changesOf(other)) : best;
      groups.set(identityOf(finding), { ...account, since, seenBy: [...(known?.seenBy ?? []), node] });
    }
  }
  return [...groups.values()];
}

/** The subject's own account is the fullest. It also knows best whether it is cordoned. */
function isBetterAccount(finding: Finding, speaker: string, known: Merged): boolean {
  if (speaker === finding.subject) return true;
  if (known.seenBy.includes(known.subject)) return false;
  // Only a few witnesses read the pods that it is about.
  return finding.severity === known.severity
    ? tellsOfPods(finding) && !tellsOfPods(known)
    : finding.severity === 'critical';
}

/** A node that hears no peer cannot tell "nothing works from here" from "nothing works". The others can. */
function narrowedToWitness(
  finding: Finding,
  witness: string,
  speakers: Speaker[],
  wallClock: number,
  registry: Registry,
): Finding {
  if (finding.subjectKind !== 'cluster' || speakers.length < MERGE.everywhereNodes) return finding;
  // The others may be about to agree. A start that lies far ahead is from before a step of the clock.
  if (Math.abs(wallClock - Date.parse(finding.since)) < MERGE.aloneMs) return finding;
  const disagrees = ({ settled, findings }: Speaker): boolean =>
    settled && !findings.some(({ cause, subject }) => cause === finding.cause && subject !== witness);
  const path = registry.paths.find(({ causes }) => causes.some(({ name }) => name === finding.cause));
  const wouldKnow = ({ rarePaths = [] }: Speaker): boolean => !path || !rarePaths.includes(path.name);
  const others = speakers.filter(({ node }) => node !== witness);
  if (!others.every(disagrees) || !others.some(wouldKnow)) return finding;
  return {
    ...finding,
    subject: witness,
    subjectKind: 'node',
    summary: `Seen from ${witness} alone: ${finding.summary}`,
  };
}

/** Adds a finding about the cluster for each cause that nearly all nodes have. */
function withClusterWide(findings: Merged[], speakers: number, registry: Registry): Merged[] {
  const clusterWide = distinct(findings.map(({ cause }) => cause)).flatMap((cause): Merged[] => {
    const same = inOrder(
      findings.filter((finding) => finding.cause === cause),
      registry,
    );
    const onNodes = same.filter((finding) => finding.subjectKind === 'node' && !staysPerNode(finding, registry));
    const [first] = onNodes;
    if (!first || same.some(({ subjectKind }) => subjectKind === 'cluster')) return [];
    if (onNodes.length < Math.max(MERGE.everywhereNodes, speakers * MERGE.everywhereShare)) return [];
    return [
      {
        ...first,
        ...WHOLE_CLUSTER,
        seenBy: distinct(onNodes.flatMap(({ seenBy }) => seenBy)),
        summary: `On ${onNodes.length} of ${speakers} nodes alike: ${first.summary}`,
        evidence: [
          `The same on ${listOf(
            onNodes.map(({ subject }) => subject),
            8,
          )}`,
          ...first.evidence,
        ],
      },
    ];
  });
  return [...findings, ...clusterWide];
}

/** Two zones that blame each other are one incident. It goes under the name of the zone that is not the asker's. */
function isOtherSideOf(finding: Sighting, kept: Sighting, zones: Zones, homeZone: string): boolean {
  if (finding === kept || finding.cause !== kept.cause || finding.subjectKind !== 'zone' || kept.subjectKind !== 'zone')
    return false;
  const isSeenOnlyFrom = ({ seenBy }: Sighting, zone: string): boolean =>
    seenBy.every((node) => zones.get(node) === zone);
  if (!isSeenOnlyFrom(finding, kept.subject)) return false;
  if (!isSeenOnlyFrom(kept, finding.subject)) return true;
  return finding.subject === homeZone || (kept.subject !== homeZone && kept.subject < finding.subject);
}

/** Whether two findings of the same time are one incident, which goes under the name of `whole`. */
export const isPartOf = (
  part: Sighting,
  whole: Sighting,
  zones: Zones,
  homeZone: string,
  registry: Registry,
): boolean => part !== whole && (isOtherSideOf(part, whole, zones, homeZone) || absorbs(whole, part, zones, registry));

function absorbs(finding: Sighting, symptom: Sighting, zones: Zones, registry: Registry): boolean {
  const isSameCause = finding.cause === symptom.cause;
  if (finding.subjectKind === 'cluster') {
    return (
      isSameCause &&
      isAsGrave(finding, symptom) &&
      symptom.subjectKind !== 'cluster' &&
      !staysPerNode(symptom, registry)
    );
  }
  const cause = registry.cause(finding.cause);
  const isExplained = isSameCause || (cause !== undefined && accountsFor(cause, symptom.cause));
  if (!isExplained) return false;
  const nodes = nodesNamed(symptom);
  if (finding.subjectKind === 'zone') return nodes.some((node) => zones.get(node) === finding.subject);
  return finding.subjectKind === 'node' && nodes.includes(finding.subject);
}
