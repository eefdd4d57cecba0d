import { watchersIn } from '../discovery/cluster-wide/watchers.ts';
import { identityOf } from '../engine/explain/cause.ts';
import { successors } from '../engine/plan/ring.ts';
import { foldedTo } from '../engine/track/fold.ts';
import { mergeFindings } from '../engine/track/merge.ts';
import { statusOf } from '../engine/track/order.ts';
import type { AgentInfo, Inventory } from '../model/inventory.ts';
import { MOST_NODES_NAMED, MOST_NOT_CHECKED, type NotChecked } from '../model/not-checked.ts';
import { REPORT_LIMITS, REPORT_VERSION, summarySchema, type ClusterReport, type NodeSummary } from '../model/report.ts';
import { FAMILIES, VARIANTS } from '../model/terms.ts';
import { envelope, messageFrom } from '../peers/protocol.ts';
import { REGISTRY } from '../registry.ts';
import { distinct, groupBy, inTurns } from '../util/groups.ts';
import type { AskAgent, Question } from './agent-client.ts';
import { clusterApplications } from './applications.ts';
import { fanOut } from './fan-out.ts';
import { clusterPaths } from './path-reports.ts';
import { withoutCommands } from './local-commands.ts';

/** From the caller's question, so that the answer is there within 5 s however many nodes are dead. */
const WHOLE_MS = 4000;
/** For one node. The least is for an agent that is itself running late: a node must have a fair chance. */
const TIMEOUT_MS = { most: 2800, least: 1500 };
const MOST_SUMMARY_BYTES = 128 << 10;
/** In a summary that is too large, so many findings keep their evidence and commands. */
const IN_FULL = 20;
/** Merging compares each finding with every other. */
const MOST_FINDINGS = 500;
/** Held until the last node has answered. Each node has its share, and its first findings are its worst. */
const HELD_FINDINGS = { all: 4000, leastEach: 8 };

/** What the leads to other nodes' findings came to. */
export interface Followed {
  summaries: NodeSummary[];
  /** There is word of a finding, and its witness could not be asked. */
  isLost: boolean;
  /** Word of a critical finding may still be on its way. */
  mayHide: boolean;
}

interface FanOutInput {
  inventory: Inventory;
  agents: AgentInfo[];
  own: NodeSummary;
  cap: number;
  /** When the caller asked, on the monotonic clock. */
  startedAt: number;
  ask: AskAgent;
  /** The nodes that have said in an echo that they have a finding. */
  witnesses: string[];
  followLeads(): Promise<Followed>;
}

export const summaryQuestion = (
  node: string,
  timeoutMs: number,
  mostFindings = Infinity,
  ofOtherVersion?: NodeSummary,
): Question<NodeSummary> => ({
  route: '/v1/summary',
  maxBytes: MOST_SUMMARY_BYTES,
  timeoutMs,
  read(json) {
    const summary = messageFrom(node, summarySchema, ofOtherVersion)(json);
    return summary && { ...summary, findings: foldedTo(mostFindings, summary.findings.map(withoutCommands)) };
  },
});

/** Asks every node for its summary, and merges the answers. Past the cap it asks a sample, and follows the leads. */
export async function askCluster(input: FanOutInput): Promise<ClusterReport> {
  const { inventory, agents, own, cap, startedAt, ask, witnesses } = input;
  const zones = new Map(agents.map(({ node, zone }) => [node, zone]));
  const known = successors(own.node, zones.keys());
  // A sample starts with those who know most: the suspects, some witnesses, the watchers and the control plane.
  const preferred = [
    ...own.findings.map(({ node, subject }) => node ?? subject),
    ...witnesses.toReversed().slice(0, cap / 2),
    ...(known.length < cap ? [] : watchersIn(inventory)),
    ...inventory.controlPlane.map(({ name }) => name),
  ];
  const asked = distinct([...preferred.filter((node) => known.includes(node)), ...known]).slice(0, cap - 1);
  const total = Math.max(inventory.groups ? inventory.nodeCount : 0, known.length + 1);
  const complete = asked.length + 1 >= total;
  const following = complete ? undefined : input.followLeads();

  const share = Math.max(HELD_FINDINGS.leastEach, Math.floor(HELD_FINDINGS.all / asked.length));
  const answers = await fanOut(ask, agents, asked, (node) => {
    const leftMs = Math.round(startedAt + WHOLE_MS - performance.now());
    const timeoutMs = Math.max(TIMEOUT_MS.least, Math.min(TIMEOUT_MS.most, leftMs));
    return summaryQuestion(node, timeoutMs, share, summaryOfOtherVersion(node, zones.get(node) ?? ''));
  });

  const followed = await following;
  const heard = [
    { ...own, findings: foldedTo(share, own.findings) },
    ...answers.filter((answer) => answer !== undefined),
    ...(followed?.summaries ?? []),
  ];
  const summaries = groupBy(heard, ({ node }) => node).map(([first]) => first);
  const silent = asked.filter((name) => !summaries.some(({ node }) => node === name));
  // An agent that has only just started has heard no leads yet.
  const knows = complete ? summaries.some(({ status }) => status !== 'unknown') : own.status !== 'unknown';
  const isInDoubt = followed !== undefined && (followed.isLost || followed.mayHide);
  const findings = mergeFindings(withinLimit(summaries), own.zone, Date.now(), REGISTRY);
  return {
    version: REPORT_VERSION,
    time: new Date().toISOString(),
    answeredBy: own.node,
    findings,
    status: statusOf(findings, knows && !followed?.isLost ? 'ok' : 'unknown'),
    settled:
      summaries.every(({ settled }) => settled) &&
      (silent.length === 0 || findings.length > 0) &&
      (!isInDoubt || statusOf(findings, 'ok') === 'failing'),
    notChecked: mergeNotChecked(summaries),
    paths: clusterPaths(summaries),
    applications: clusterApplications(summaries),
    asked: asked.length + 1,
    total,
    complete,
    nodes: [
      ...summaries.map(({ node, zone, status, links, shared }) => ({ node, zone, status, links, shared })),
      ...silent.map((node) => ({ node, zone: zones.get(node) ?? '', status: 'silent' as const, links: [] })),
    ].sort((a, b) => (a.node < b.node ? -1 : 1)),
  };
}

/** Its agents answer, so it is not silent. What they have found is a blind spot. */
function summaryOfOtherVersion(node: string, zone: string): NodeSummary {
  const message =
    'Some nodes run another version of pathprobe, so what only they see is missing. Ask each by its name.';
  const line = { path: 'any', protocol: 'any', reason: 'other_version', message, warns: false };
  const notChecked = VARIANTS.flatMap((variant) => FAMILIES.map((family) => ({ ...line, variant, family })));
  return { node, zone, status: 'unknown', settled: true, findings: [], notChecked, links: [] };
}

/** Whoever asks refuses a summary that is too large, and calls its node silent. What is least needed gives way first. */
export function withinSize(summary: NodeSummary): NodeSummary {
  const fits = (json: NodeSummary): boolean =>
    Buffer.byteLength(JSON.stringify(envelope(json, json))) < MOST_SUMMARY_BYTES;
  if (summary.links.length <= REPORT_LIMITS.links && fits(summary)) return summary;
  const untimed = { ...summary, links: summary.links.map((link) => ({ ...link, latencyMs: undefined })) };
  if (fits(untimed)) return untimed;
  const findings = summary.findings.map((one, index) =>
    index < IN_FULL ? one : { ...one, evidence: [], next: [], restricted: undefined },
  );
  let smaller: NodeSummary = { ...untimed, findings };
  const applications = summary.applications?.map((one) => ({ ...one, notChecked: undefined }));
  if (!fits(smaller)) smaller = { ...smaller, shared: undefined, applications };
  for (let most = findings.length >> 1; most > 0 && !fits(smaller); most >>= 1)
    smaller = { ...smaller, findings: foldedTo(most, findings) };
  return smaller;
}

function mergeNotChecked(summaries: NodeSummary[]): NotChecked[] {
  const lines = summaries.flatMap(({ node, notChecked = [] }) => notChecked.map((line) => ({ node, line })));
  return groupBy(lines, ({ line }) => [line.variant, line.path, line.protocol, line.family, line.message].join())
    .map((group) => {
      const nodes = distinct(group.map(({ node }) => node)).sort();
      return { ...group[0].line, nodes: nodes.slice(0, MOST_NODES_NAMED), nodeCount: nodes.length };
    })
    .slice(0, MOST_NOT_CHECKED);
}

/** Each node's first finding, then each one's second, and so on: one that says too much crowds nobody out. */
function withinLimit(summaries: NodeSummary[]): NodeSummary[] {
  const ranked = inTurns(summaries.map(({ findings }) => findings));
  const kept = new Set<string>();
  for (const finding of ranked) if (kept.add(identityOf(finding)).size === MOST_FINDINGS) break;
  return summaries.map((summary) => ({
    ...summary,
    findings: summary.findings.filter((finding) => kept.has(identityOf(finding))),
  }));
}
