import * as v from 'valibot';
import type { AgentReport, ClusterReport, Finding, NodeSummary, Report } from '../model/report.ts';
import { notCheckedSchema, platformSchema } from './platform.ts';
import { amount, list, maybe, name, or, read, text, word, type Reader } from './schema-parts.ts';
import { FAMILIES, SEVERITIES, STATUSES, SUBJECT_KINDS, VARIANTS } from '../model/terms.ts';

// Readers for JSON from other agents, which may be newer, older or hostile. Whatever they return is bounded and plain.

export const MOST = { findings: 200, lines: 20, checks: 1000, links: 400, shared: 64, nodes: 5000, textLength: 2000 };

const sentence = text(MOST.textLength);
const lines = or(list(sentence, MOST.lines), []);
const ratio = v.pipe(amount, v.maxValue(1));
const variant = v.picklist(VARIANTS);
const status = v.pipe(
  v.string(),
  v.transform((given) => STATUSES.find((known) => known === given) ?? 'unknown'),
);

const finding: Reader<Finding> = v.object({
  cause: word,
  subject: name,
  // Of the kinds, only `check` is a bare name that blames no part of the cluster.
  subjectKind: or(v.picklist(SUBJECT_KINDS), 'check'),
  severity: or(v.picklist(SEVERITIES), 'warning'),
  since: or(word, ''),
  summary: or(sentence, ''),
  evidence: lines,
  next: lines,
  node: maybe(name),
  seenBy: maybe(list(name, MOST.nodes)),
});

export const slownessFields = { worstMs: amount, usualMs: amount };

const check = v.object({
  path: word,
  target: name,
  address: or(name, ''),
  port: or(amount, 0),
  protocol: word,
  family: v.picklist(FAMILIES),
  sent: amount,
  ok: amount,
  ratio,
  counted: or(v.boolean(), true),
  latencyMs: maybe(amount),
  slow: maybe(v.object({ ...slownessFields, count: amount, of: amount })),
  recent: or(
    v.pipe(
      v.string(),
      v.transform((marks) => marks.slice(-60)),
      v.regex(/^[.x]*$/),
    ),
    '',
  ),
  lastFailure: maybe(v.object({ time: word, reason: word, message: text(300) })),
});

const freshness = v.object({
  source: or(v.picklist(['api', 'file', 'host-agent', 'environment']), 'api'),
  ageSeconds: or(amount, 0),
  stale: or(v.boolean(), false),
  problems: lines,
});

const agentReport: Reader<AgentReport> = v.object({
  variant,
  version: or(word, ''),
  windowSeconds: or(amount, 0),
  inventory: or(freshness, { source: 'api', ageSeconds: 0, stale: false, problems: [] }),
  notices: lines,
  checks: list(check, MOST.checks),
  notChecked: maybe(notCheckedSchema),
  platform: maybe(platformSchema),
});

const verdict = {
  version: or(amount, 0),
  status,
  settled: or(v.boolean(), true),
  findings: or(list(finding, MOST.findings), []),
  notChecked: maybe(notCheckedSchema),
};
const place = { node: name, zone: or(name, '') };
const link = v.object({ variant, path: word, target: name, ratio, latencyMs: maybe(amount) });
const reach = { links: or(list(link, MOST.links), []), shared: maybe(list(link, MOST.shared)) };

const summary: Reader<NodeSummary> = v.object({ ...verdict, ...place, ...reach });

const report: Reader<Report> = v.object({
  ...verdict,
  ...place,
  time: or(word, ''),
  platform: maybe(platformSchema),
  agents: list(agentReport, 2 * VARIANTS.length),
  missing: or(list(v.object({ variant, why: sentence }), 2 * VARIANTS.length), []),
});

const cluster: Reader<ClusterReport> = v.object({
  ...verdict,
  time: or(word, ''),
  answeredBy: or(name, ''),
  platform: maybe(platformSchema),
  asked: amount,
  total: amount,
  complete: v.boolean(),
  nodes: list(v.object({ ...place, status: v.union([v.literal('silent'), status]), ...reach }), MOST.nodes),
});

export const readSummary = (json: unknown): NodeSummary | undefined => read(summary, json);
export const readAgentReport = (json: unknown): AgentReport | undefined => read(agentReport, json);
export const readReport = (json: unknown): Report | undefined => read(report, json);
export const readCluster = (json: unknown): ClusterReport | undefined => read(cluster, json);
