import * as v from 'valibot';
import type { AgentReport, ClusterReport, Finding, NodeSummary, Report } from './report.ts';
import { FAMILIES, SEVERITIES, STATUSES, SUBJECT_KINDS, VARIANTS } from './terms.ts';
import { plain } from './text.ts';

// Readers for JSON from other agents, which may be newer, older or hostile. Whatever they return is bounded and plain.

type Reader<T> = v.GenericSchema<unknown, T>;

export const MOST = { findings: 200, lines: 20, checks: 1000, links: 400, nodes: 5000, nameLength: 600, textLength: 2000 };

function read<T>(schema: Reader<T>, json: unknown): T | undefined {
  const result = v.safeParse(schema, json, { abortEarly: true });
  return result.success ? result.output : undefined;
}

const text = (limit: number): Reader<string> => v.pipe(v.string(), v.transform((value) => plain(value, limit)));

/** The readable ones among the first `most` entries. */
const list = <T>(entry: Reader<T>, most: number): Reader<T[]> =>
  v.pipe(
    v.custom<unknown[]>(Array.isArray),
    v.transform((entries) => entries.slice(0, most).map((json) => read(entry, json)).filter((item) => item !== undefined)),
  );

/** For a field that the rest can do without, when it is absent or unreadable. */
const or = <T>(schema: Reader<T>, otherwise: T): Reader<T> =>
  v.pipe(v.optional(v.unknown(), null), v.transform((json) => read(schema, json) ?? structuredClone(otherwise)));

const maybe = <T>(schema: Reader<T>): v.OptionalSchema<Reader<T | undefined>, undefined> =>
  v.optional(v.pipe(v.unknown(), v.transform((json) => read(schema, json))));

const word = text(64);
const name = text(MOST.nameLength);
const sentence = text(MOST.textLength);
const lines = or(list(sentence, MOST.lines), []);
const amount = v.pipe(v.number(), v.finite(), v.minValue(0));
const ratio = v.pipe(amount, v.maxValue(1));
const variant = v.picklist(VARIANTS);
const status = v.pipe(v.string(), v.transform((given) => STATUSES.find((known) => known === given) ?? 'unknown'));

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
  recent: or(v.pipe(v.string(), v.transform((marks) => marks.slice(-60)), v.regex(/^[.x]*$/)), ''),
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
});

const verdict = { version: or(amount, 0), status, settled: or(v.boolean(), true), findings: or(list(finding, MOST.findings), []) };
const place = { node: name, zone: or(name, '') };
const links = or(list(v.object({ variant, path: word, target: name, ratio }), MOST.links), []);

const summary: Reader<NodeSummary> = v.object({ ...verdict, ...place, links });

const report: Reader<Report> = v.object({
  ...verdict,
  ...place,
  time: or(word, ''),
  agents: list(agentReport, 2 * VARIANTS.length),
  missing: or(list(v.object({ variant, why: sentence }), 2 * VARIANTS.length), []),
});

const cluster: Reader<ClusterReport> = v.object({
  ...verdict,
  time: or(word, ''),
  answeredBy: or(name, ''),
  asked: amount,
  total: amount,
  complete: v.boolean(),
  nodes: list(v.object({ ...place, status: v.union([v.literal('silent'), status]), links }), MOST.nodes),
});

export const readFinding = (json: unknown): Finding | undefined => read(finding, json);
export const readSummary = (json: unknown): NodeSummary | undefined => read(summary, json);
export const readAgentReport = (json: unknown): AgentReport | undefined => read(agentReport, json);
export const readReport = (json: unknown): Report | undefined => read(report, json);
export const readCluster = (json: unknown): ClusterReport | undefined => read(cluster, json);
