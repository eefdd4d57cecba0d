import { identityOf } from '../engine/explain/cause.ts';
import {
  HISTORY_LIMITS,
  type FindingRecord,
  type HistoryRecords,
  type OutageRecord,
  type Period,
} from '../model/history.ts';
import { distinct } from '../util/groups.ts';
import { Periods } from './periods.ts';

/** A record counts as recent for this long after it changed here. That is ample for it to reach every agent. */
const RECENT_MS = 20 * 60_000;
/** Another agent's clock may be this far ahead. A record from further in the future would swallow real ones. */
const CLOCK_SLACK_MS = 60_000;
const OLDEST_MS = HISTORY_LIMITS.days * 86_400_000;

export const firstNames = (...lists: string[][]): string[] =>
  distinct(lists.flat()).sort().slice(0, HISTORY_LIMITS.names);

/** The gravest, and then the fullest. */
function betterRecord(a: FindingRecord, b: FindingRecord): FindingRecord {
  if (a.severity !== b.severity) return a.severity === 'critical' ? a : b;
  if (a.summary.length !== b.summary.length) return a.summary.length > b.summary.length ? a : b;
  return a.summary < b.summary ? a : b;
}

/** The whole cluster's findings and short outages. Every agent holds a copy, so it outlives any of them. */
export class SharedHistory {
  private began = Date.now();
  private readonly changedAt = new WeakMap<Period, number>();
  private readonly findings = new Periods<FindingRecord>({
    keyOf: identityOf,
    kindOf: ({ cause }) => cause,
    combine: (a, b) => ({ ...betterRecord(a, b), seenBy: firstNames(a.seenBy, b.seenBy) }),
    // An open one has lost its witness, whose successor needs a while to find the fault again.
    gapMs: { open: 90_000, closed: 5000 },
    most: HISTORY_LIMITS.records,
  });
  private readonly outages = new Periods<OutageRecord>({
    keyOf: ({ target }) => target,
    kindOf: ({ target }) => target,
    combine: (a, b) => ({
      ...(a.reason + a.message < b.reason + b.message ? a : b),
      paths: firstNames(a.paths, b.paths),
      seenBy: firstNames(a.seenBy, b.seenBy),
    }),
    gapMs: { open: 0, closed: 1000 },
    most: HISTORY_LIMITS.records,
  });

  /** What is not `isRecent` is held, and is not passed on unless the whole is asked for. */
  take({ findings, outages, began, dropped }: Partial<HistoryRecords>, isRecent: boolean): void {
    this.addTo(this.findings, findings, dropped?.findings, isRecent);
    this.addTo(this.outages, outages, dropped?.outages, isRecent);
    this.began = Math.min(this.began, began ?? Infinity);
  }

  records(which: 'all' | 'recent'): HistoryRecords {
    const isWanted = (record: Period): boolean =>
      which === 'all' || performance.now() - (this.changedAt.get(record) ?? -Infinity) < RECENT_MS;
    return {
      began: Math.max(this.began, Date.now() - OLDEST_MS),
      dropped: { findings: this.findings.droppedUntil, outages: this.outages.droppedUntil },
      findings: this.findings.all().filter(isWanted),
      outages: this.outages.all().filter(isWanted),
    };
  }

  private addTo<T extends Period>(periods: Periods<T>, records: T[] = [], droppedUntil = 0, isRecent: boolean): void {
    const now = Date.now();
    for (const record of records.toSorted((a, b) => a.start - b.start)) {
      if (record.start > record.end || record.end > now + CLOCK_SLACK_MS) continue;
      const kept = periods.add(record);
      if (!this.changedAt.has(kept)) this.changedAt.set(kept, isRecent ? performance.now() : -Infinity);
    }
    periods.droppedUntil = Math.max(periods.droppedUntil, Math.min(droppedUntil, now));
    periods.trim(now - OLDEST_MS);
  }
}
