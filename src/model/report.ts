// The JSON of /v1/report and /v1/cluster. The commands read it from agents of any version, so causes, paths and reasons
// are plain strings, and what cannot be read gives way to a default.
import * as v from 'valibot';
import { applicationReportSchema, MOST_APPLICATIONS, ownerSchema } from './application.ts';
import { freshnessSchema } from './inventory.ts';
import { notCheckedSchema } from './not-checked.ts';
import { slownessSchema } from './observation.ts';
import { pathReportsSchema } from './path-status.ts';
import { platformSchema } from './platform.ts';
import { amount, list, maybe, name, or, type Reader, text, word } from './schema-parts.ts';
import { FAMILIES, SEVERITIES, STATUSES, SUBJECT_KINDS, VARIANTS } from './terms.ts';

/** Of the documented JSON, which is only ever added to. */
export const REPORT_VERSION = 1;

export const REPORT_LIMITS = {
  findings: 300,
  lines: 20,
  checks: 1000,
  links: 400,
  shared: 64,
  nodes: 5000,
  text: 2000,
};

const sentence = text(REPORT_LIMITS.text);
const lines = or(list(sentence, REPORT_LIMITS.lines), []);
const ratio = v.pipe(amount, v.maxValue(1));
const variant = v.picklist(VARIANTS);
const applications = maybe(list(applicationReportSchema, MOST_APPLICATIONS));
const status = v.pipe(
  v.string(),
  v.transform((given) => STATUSES.find((known) => known === given) ?? 'unknown'),
);

export const findingSchema = v.object({
  cause: word,
  subject: name,
  // Of the kinds, only `check` is a bare name that blames no part of the cluster.
  subjectKind: or(v.picklist(SUBJECT_KINDS), 'check'),
  severity: or(v.picklist(SEVERITIES), 'warning'),
  since: or(word, ''),
  summary: or(sentence, ''),
  evidence: lines,
  next: lines,
  /** Those lines of `evidence` and `next` that only a caller gets who may see everything. */
  restricted: maybe(list(sentence, 2 * REPORT_LIMITS.lines)),
  /** The node that a pod subject runs on. */
  node: maybe(name),
  /** Set if it is about one team's application. */
  owner: maybe(ownerSchema),
  /** In a cluster's verdict: the nodes that report it. */
  seenBy: maybe(list(name, REPORT_LIMITS.nodes)),
  /** It stands for so many findings, for which the report has no room. */
  count: maybe(amount),
});
export type Finding = v.InferOutput<typeof findingSchema>;

const marks = (pattern: RegExp): Reader<string> =>
  v.pipe(
    v.string(),
    v.transform((all) => all.slice(-60)),
    v.regex(pattern),
  );

const checkReport = v.object({
  path: word,
  target: name,
  address: or(name, ''),
  port: or(amount, 0),
  /** The address is that of a user's check, which not every caller gets. */
  restricted: maybe(v.boolean()),
  protocol: word,
  family: v.picklist(FAMILIES),
  /** Scheduled probes in the window. A check with none yet is not listed. */
  sent: amount,
  ok: amount,
  ratio,
  /** Whether it counts in its path's ratio. ICMP does not, except in `custom`. */
  counted: or(v.boolean(), true),
  /** Median of the window's successes. */
  latencyMs: maybe(amount),
  /** Set while it is slow: `count` of its `of` recent probes, extra ones included, took far longer than usual. */
  slow: maybe(v.object({ ...slownessSchema.entries, count: amount, of: amount })),
  /** The last scheduled probes, oldest first: `.` passed and `x` failed. */
  recent: or(marks(/^[.x]*$/), ''),
  /** What each of those took: see `latencyMark`. */
  recentLatency: maybe(marks(/^[A-Za-z-]*$/)),
  /**
   * What its latest probes show, extra ones included, of which `recent` may know nothing yet. It is set once a few in a
   * row have failed, and is 0 once a few have passed since the failure that ends `recent`.
   */
  failedInARow: maybe(amount),
  /** Outlives the window. */
  lastFailure: maybe(v.object({ time: word, reason: word, message: text(300) })),
});
export type CheckReport = v.InferOutput<typeof checkReport>;

/** Early in an outage the ratio is still high, so this goes by the latest probes. */
export const isDownNow = ({ ok, recent, failedInARow }: CheckReport): boolean =>
  failedInARow === undefined ? ok === 0 || recent.endsWith('xx') : failedInARow > 0;

export const agentReportSchema = v.object({
  variant,
  version: or(word, ''),
  windowSeconds: or(amount, 0),
  inventory: or(freshnessSchema, { source: 'api', ageSeconds: 0, stale: false, problems: [] }),
  /** The agent's own trouble, and what to do: ICMP unavailable, descriptors used up. */
  notices: lines,
  checks: list(checkReport, REPORT_LIMITS.checks),
  notChecked: maybe(notCheckedSchema),
  paths: maybe(pathReportsSchema),
  /** Those that it probes. */
  applications,
  platform: maybe(platformSchema),
});
export type AgentReport = v.InferOutput<typeof agentReportSchema>;

const verdict = {
  status,
  /** False while failures are being looked into that have no finding yet. */
  settled: or(v.boolean(), true),
  findings: or(list(findingSchema, REPORT_LIMITS.findings), []),
  notChecked: maybe(notCheckedSchema),
  paths: maybe(pathReportsSchema),
  applications,
  /** Set if this caller does not get everything: what is missing, and how to see it. */
  leftOut: maybe(sentence),
};
const place = { node: name, zone: or(name, '') };

export const reportSchema = v.object({
  version: or(amount, 0),
  ...verdict,
  ...place,
  time: or(word, ''),
  platform: maybe(platformSchema),
  /** Host first. */
  agents: list(agentReportSchema, 2 * VARIANTS.length),
  /** A variant whose results could not be had. */
  missing: or(list(v.object({ variant, why: sentence }), 2 * VARIANTS.length), []),
});
export type Report = v.InferOutput<typeof reportSchema>;

/** How well one agent reaches one node, on `node_ip`, `pod` or `mtu`. */
const link = v.object({
  variant,
  path: word,
  target: name,
  ratio,
  /** Set while some of its checks have failed a few times in a row: the share of the others. */
  passingNow: maybe(ratio),
  /** Its checks' highest median. */
  latencyMs: maybe(amount),
  /** Set while one of its checks is slow: the longest that a recent probe took. A median lags by half a window. */
  slowMs: maybe(amount),
});
export type Link = v.InferOutput<typeof link>;

const reach = {
  /** A pair with no link was not sampled. */
  links: or(list(link, REPORT_LIMITS.links), []),
  /** One for each variant and path with a column in the heat map. The targets of `links` are nodes. */
  shared: maybe(list(link, REPORT_LIMITS.shared)),
};

/** A node's answer to the fan-out. */
export const summarySchema = v.object({
  ...verdict,
  ...place,
  ...reach,
  /** It probes these so seldom, or leaves their failures to a peer, that having no finding says nothing. */
  rarePaths: maybe(list(word, 255)),
});
export type NodeSummary = v.InferOutput<typeof summarySchema>;

/** It is settled once all nodes are, and lists what any of them does not check. */
export const clusterSchema = v.object({
  version: or(amount, 0),
  ...verdict,
  time: or(word, ''),
  /** The node that asked the others. `platform` is its own. */
  answeredBy: or(name, ''),
  platform: maybe(platformSchema),
  asked: amount,
  total: amount,
  /** False when the cap made this a sample. */
  complete: v.boolean(),
  nodes: list(v.object({ ...place, status: v.union([v.literal('silent'), status]), ...reach }), REPORT_LIMITS.nodes),
});
export type ClusterReport = v.InferOutput<typeof clusterSchema>;
