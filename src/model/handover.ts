// What outlasts an agent: the documents in which others keep it for the agent that takes its place.
import * as v from 'valibot';
import { findingSchema, REPORT_LIMITS, type Finding } from './report.ts';
import { amount, list, maybe, name, text } from './schema-parts.ts';

/** Each of 1,000 named Services can have ten keys: its own, its backends', and its NodePort's on three nodes. */
export const HANDOVER_LIMITS = { keys: 12_000, checks: 2000, marks: 32 };

/** The lines of one finding that tell what changed before its fault. */
export const MOST_CHANGES = 6;

const key = text(1200);

/** The best time of a check. `node` is set if that is the round trip to another node. */
const usualTime = v.object({ key, bestMs: amount, node: maybe(name) });
export type UsualTime = v.InferOutput<typeof usualTime>;

/** It has no evidence and no commands: the agent that takes it finds those again by itself. */
const account = v.pick(findingSchema, [
  'cause',
  'subject',
  'subjectKind',
  'node',
  'severity',
  'since',
  'summary',
  'owner',
]).entries;

/**
 * A finding, with the checks that it rests on. If it is `partial`, a probe that passes does not show its end. Recordings
 * hold these, so a new field must be optional.
 */
export const standingSchema = v.object({
  finding: v.object(account),
  checks: list(key, HANDOVER_LIMITS.checks),
  partial: v.boolean(),
  /** The only evidence that no later agent can find again. */
  changes: maybe(list(text(400), MOST_CHANGES)),
});
export type StandingFinding = v.InferOutput<typeof standingSchema>;

type Account = StandingFinding['finding'];

export const accountOf = ({
  cause,
  subject,
  subjectKind,
  node,
  severity,
  since,
  summary,
  owner,
}: Account): Account => ({ cause, subject, subjectKind, node, severity, since, summary, ...(owner && { owner }) });

export const findingFrom = (told: Account): Finding => ({ ...told, evidence: [], next: [] });

/** A finding whose Events have a start and no end. `writer` is the node that told of it. */
const openIncident = v.object({
  ...account,
  writer: name,
  usualMs: maybe(amount),
  /** The marks of the workloads' flows that it rests on. */
  marks: maybe(list(text(32), HANDOVER_LIMITS.marks)),
});
export type OpenIncident = v.InferOutput<typeof openIncident>;
const openIncidents = list(openIncident, REPORT_LIMITS.findings);

/** A finding that ended this long ago, since its checks passed. */
const ending = v.object({ identity: key, ageMs: amount });
export type EndedFinding = v.InferOutput<typeof ending>;

export const knowledgeSchema = v.object({
  zone: name,
  /** In epoch milliseconds. It tells one run of a container from the next. */
  startedAt: amount,
  leaving: v.boolean(),
  worked: list(key, HANDOVER_LIMITS.keys),
  usual: list(usualTime, HANDOVER_LIMITS.keys),
  findings: list(standingSchema, REPORT_LIMITS.findings),
  /** The incidents whose checks it takes to have worked. Absent while it does not know which were open. */
  presumed: maybe(openIncidents),
});
export type Knowledge = v.InferOutput<typeof knowledgeSchema>;

/** The answer on `/v1/handover`. */
export const handoverSchema = v.object({
  /** Absent until the agent has asked for its predecessor's. */
  own: maybe(knowledgeSchema),
  /** Of the agent that asks. `ageMs` counts from the last sign of life. */
  copy: maybe(v.object({ knowledge: knowledgeSchema, ageMs: amount })),
  /** The copy may be older than these. */
  ended: maybe(list(ending, REPORT_LIMITS.findings)),
  /** What the Events said, if it or a neighbour has lately read them. */
  events: maybe(v.object({ incidents: openIncidents, ageMs: amount })),
});
export type HandoverMessage = v.InferOutput<typeof handoverSchema>;
