import * as v from 'valibot';
import { ownerSchema } from './application.ts';
import { findingSchema } from './report.ts';
import { amount, list, maybe, name, or, text, word } from './schema-parts.ts';
import { FAMILIES, REASONS, VARIANTS } from './terms.ts';

/** The limits of each list of records. */
export const HISTORY_LIMITS = { records: 200, names: 8, days: 14 };
/** A summary is cut to this, which bounds what every agent holds. */
export const MOST_SUMMARY = 400;
const MOST_READ = 2 * HISTORY_LIMITS.records;

/** An entry with no `end` is still active. */
const times = v.object({ start: word, end: maybe(word) });

/** In epoch milliseconds. While it is open, `end` is the last time at which it was known to go on. */
const period = v.object({
  start: amount,
  end: amount,
  open: v.boolean(),
  /** When an agent first showed it as ended. From then on it does not change. */
  finalAt: maybe(amount),
});
export type Period = v.InferOutput<typeof period>;

/** The first few. */
const names = list(name, HISTORY_LIMITS.names);
const diagnosis = {
  ...v.pick(findingSchema, ['cause', 'subject', 'subjectKind', 'node', 'severity']).entries,
  owner: maybe(v.pick(ownerSchema, ['namespace', 'controller'])),
  summary: text(MOST_SUMMARY),
  seenBy: names,
};
const failure = { paths: list(word, HISTORY_LIMITS.names), seenBy: names, reason: word, message: text(200) };

const pastFinding = v.object({ ...diagnosis, ...times.entries });
export type PastFinding = Omit<v.InferOutput<typeof pastFinding>, 'seenBy'>;

/** Its period is that of the finding, by which the witnesses' records are matched. */
const findingRecord = v.object({
  ...diagnosis,
  ...period.entries,
  /** The first failure and the last, which are the times that people are shown. */
  failed: maybe(v.object({ first: amount, last: amount })),
  /** Of the state that the summary tells of: see `Conclusion`. */
  harm: maybe(amount),
});

/** Targets that failed together and came back together. `targets` holds the first few. */
const pastOutage = v.object({
  ...times.entries,
  variant: v.picklist(VARIANTS),
  path: word,
  family: v.picklist(FAMILIES),
  targets: names,
  reason: or(v.picklist(REASONS), 'other'),
  message: failure.message,
});
export type PastOutage = v.InferOutput<typeof pastOutage>;

/** What one agent has seen, newest first. */
export const historySchema = v.object({
  node: name,
  variant: v.picklist(VARIANTS),
  time: word,
  /** When this agent started: it knows nothing earlier. */
  since: word,
  /** `detected` is when the finding was raised. */
  findings: list(v.object({ ...v.omit(pastFinding, ['seenBy']).entries, detected: word }), MOST_READ),
  outages: list(pastOutage, MOST_READ),
  /** Set if it was narrowed to one. */
  namespace: maybe(word),
  /** As in a report. */
  leftOut: maybe(text(600)),
});
export type History = v.InferOutput<typeof historySchema>;

/** An outage that no finding explains. */
const shortOutage = v.object({ ...failure, ...times.entries, targets: names });
export type ShortOutage = v.InferOutput<typeof shortOutage>;

/** What all agents, and those before them, have seen, newest first. */
export const clusterHistorySchema = v.object({
  version: amount,
  time: word,
  answeredBy: name,
  /** No finding is missing from this time on, and no outage from `outagesSince` on. */
  since: word,
  outagesSince: word,
  /** The nodes that gave their latest entries just now, and all nodes. */
  answered: amount,
  total: amount,
  findings: list(pastFinding, MOST_READ),
  outages: list(shortOutage, MOST_READ),
  namespace: maybe(word),
  leftOut: maybe(text(600)),
});
export type ClusterHistory = v.InferOutput<typeof clusterHistorySchema>;

/** The cluster's history as agents hand it to each other. Times are epoch milliseconds. */
export const historyRecordsSchema = v.object({
  /** When the first agent started whose records these include. */
  began: amount,
  /** The latest end of a record that was dropped for room or age. */
  dropped: v.object({ findings: amount, outages: amount }),
  findings: list(findingRecord, MOST_READ),
  outages: list(v.object({ ...failure, ...period.entries, target: name }), MOST_READ),
});
export type HistoryRecords = v.InferOutput<typeof historyRecordsSchema>;
export type FindingRecord = HistoryRecords['findings'][number];
export type OutageRecord = HistoryRecords['outages'][number];
