// Turns the records of all witnesses into one entry for each incident, as the cluster's verdict does for the present.
import { nodesNamed, onNode, WHOLE_CLUSTER } from '../engine/explain/cause.ts';
import { MERGE } from '../engine/thresholds.ts';
import { isPartOf, staysPerNode } from '../engine/track/merge.ts';
import {
  HISTORY_LIMITS,
  type ClusterHistory,
  type FindingRecord,
  type OutageRecord,
  type PastFinding,
  type Period,
  type HistoryRecords,
} from '../model/history.ts';
import { REGISTRY } from '../registry.ts';
import { distinct, groupBy } from '../util/groups.ts';
import { compareText } from '../util/text.ts';
import { TOGETHER_MS } from './outages.ts';
import { overlap, simultaneous, spanOf, timesOf, WITNESSES_MS } from './periods.ts';
import { failuresOf, firstNames, worseState } from './shared-history.ts';

/** So many nodes are the cluster, however large that is. The records have no room for all. */
const MANY_NODES = 20;

export interface ClusterZones {
  /** Of each known node. */
  zones: Map<string, string>;
  nodeCount: number;
}

const liesWithin = (inner: Period, outer: Period): boolean =>
  inner.start >= outer.start - WITNESSES_MS && (outer.open || inner.end <= outer.end + WITNESSES_MS);

export function incidentsOf(
  records: HistoryRecords,
  layout: ClusterZones,
): Pick<ClusterHistory, 'findings' | 'outages'> {
  const seen = records.findings.map((record) => narrowedToWitness(record, layout));
  const all = [...seen, ...clusterWide(seen, layout.nodeCount)];
  // Every agent must tell the same story, so no zone is the asker's.
  const isSymptom = (record: FindingRecord): boolean =>
    all.some(
      (other) =>
        overlap(record, other) && liesWithin(record, other) && isPartOf(record, other, layout.zones, '', REGISTRY),
    );
  const outages = records.outages.filter((outage) => !seen.some((finding) => explains(finding, outage)));
  return {
    findings: all
      .filter((record) => !isSymptom(record))
      .map((record) => ({ ...pastFindingOf(record), seenBy: record.seenBy }))
      .sort((a, b) => compareText(b.start, a.start)),
    outages: simultaneous(outages, TOGETHER_MS).map((group) => ({
      targets: mostSeen(group),
      paths: firstNames(...group.map(({ paths }) => paths)),
      seenBy: firstNames(...group.map(({ seenBy }) => seenBy)),
      reason: group[0].reason,
      message: group[0].message,
      ...timesOf(spanOf(group)),
    })),
  };
}

/** From its first failure to its last. */
export function pastFindingOf(record: FindingRecord): PastFinding {
  const { cause, subject, subjectKind, node, owner, severity, summary, open } = record;
  const { first, last } = failuresOf([record]);
  const times = timesOf({ start: first, end: last, open });
  return { cause, subject, subjectKind, ...(node && { node }), ...(owner && { owner }), severity, summary, ...times };
}

/** What one node alone has long said of the cluster is about that node. */
function narrowedToWitness(record: FindingRecord, { nodeCount }: ClusterZones): FindingRecord {
  const [witness, ...others] = record.seenBy;
  if (record.subjectKind !== 'cluster' || !witness || others.length > 0) return record;
  if (nodeCount < MERGE.everywhereNodes || record.end - record.start < MERGE.aloneMs) return record;
  return { ...record, ...onNode(witness), summary: `Seen from ${witness} alone: ${record.summary}` };
}

/** A node that is cut off loses all its targets, and it is the one that the others lose. */
function mostSeen(outages: OutageRecord[]): string[] {
  const ranked = outages.toSorted((a, b) => b.seenBy.length - a.seenBy.length || compareText(a.target, b.target));
  return distinct(ranked.map(({ target }) => target)).slice(0, HISTORY_LIMITS.names);
}

/** A record about the cluster for each time that nearly all nodes had the same cause. */
function clusterWide(records: FindingRecord[], nodeCount: number): FindingRecord[] {
  const least = Math.max(MERGE.everywhereNodes, Math.min(nodeCount * MERGE.everywhereShare, MANY_NODES));
  const onNodes = records.filter((record) => record.subjectKind === 'node' && !staysPerNode(record, REGISTRY));
  return groupBy(onNodes, ({ cause }) => cause)
    .flatMap((same) => simultaneous(same, WITNESSES_MS))
    .flatMap((group) => {
      const [first] = group;
      const nodes = distinct(group.map(({ subject }) => subject)).length;
      const isKnown = records.some(
        (other) => other.cause === first.cause && other.subjectKind === 'cluster' && overlap(other, first),
      );
      if (nodes < least || isKnown) return [];
      const seenBy = firstNames(...group.map((record) => record.seenBy));
      const worst = group.reduce(worseState);
      const summary = `On ${nodes} nodes alike: ${worst.summary}`;
      return [{ ...worst, ...WHOLE_CLUSTER, ...spanOf(group), failed: failuresOf(group), seenBy, summary }];
    });
}

/** For an outage whose own witness had no finding, or had none yet. */
function explains(finding: FindingRecord, outage: OutageRecord): boolean {
  if (finding.severity !== 'critical' || outage.end < finding.start - TOGETHER_MS || outage.start > finding.end)
    return false;
  if (!liesWithin(outage, finding)) return false;
  // An application's fault explains nothing else that its probers have seen.
  if (finding.owner && !outage.target.startsWith(`${finding.owner.namespace}/`)) return false;
  if (nodesNamed(finding).includes(outage.target)) return true;
  const involved = [...finding.seenBy, ...nodesNamed(finding)];
  return outage.start < finding.start + WITNESSES_MS && outage.seenBy.some((node) => involved.includes(node));
}
