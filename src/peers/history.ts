import * as v from 'valibot';
import { HISTORY_LIMITS, type ClusterHistory, type HistoryRecords } from '../model/history.ts';
import { SEVERITIES, SUBJECT_KINDS } from '../model/terms.ts';
import { amount, list, maybe, name, or, read, text, word, type Reader } from './schema-parts.ts';

/** A summary is cut to this, which bounds what every agent holds. */
export const MOST_SUMMARY = 400;

const names = list(name, HISTORY_LIMITS.names);
const diagnosis = {
  cause: word,
  subject: name,
  subjectKind: or(v.picklist(SUBJECT_KINDS), 'check'),
  node: maybe(name),
  severity: or(v.picklist(SEVERITIES), 'warning'),
  summary: text(MOST_SUMMARY),
  seenBy: names,
};
const failure = { paths: list(word, HISTORY_LIMITS.names), seenBy: names, reason: word, message: text(200) };
const period = { start: amount, end: amount, open: v.boolean() };
const times = { start: word, end: maybe(word) };
const entries = <T>(entry: Reader<T>): Reader<T[]> => list(entry, 2 * HISTORY_LIMITS.records);

const records: Reader<HistoryRecords> = v.object({
  version: amount,
  node: name,
  began: amount,
  dropped: v.object({ findings: amount, outages: amount }),
  findings: entries(v.object({ ...diagnosis, ...period })),
  outages: entries(v.object({ ...failure, ...period, target: name })),
});

const clusterHistory: Reader<ClusterHistory> = v.object({
  version: amount,
  time: word,
  answeredBy: name,
  since: word,
  outagesSince: word,
  answered: amount,
  total: amount,
  findings: entries(v.object({ ...diagnosis, ...times })),
  outages: entries(v.object({ ...failure, ...times, targets: names })),
});

export const readHistoryRecords = (json: unknown): HistoryRecords | undefined => read(records, json);
export const readClusterHistory = (json: unknown): ClusterHistory | undefined => read(clusterHistory, json);
