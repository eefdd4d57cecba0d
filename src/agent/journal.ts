import { identityOf } from '../engine/explain/cause.ts';
import { reportedIn, type Tracked } from '../engine/track/tracker.ts';
import { SteadyClock } from '../history/clock.ts';
import { pastFindingOf } from '../history/incidents.ts';
import { Outages, pathKey } from '../history/outages.ts';
import { worseState } from '../history/shared-history.ts';
import {
  MOST_SUMMARY,
  HISTORY_LIMITS,
  type FindingRecord,
  type History,
  type HistoryRecords,
} from '../model/history.ts';
import type { Log } from '../model/log.ts';
import type { Observation } from '../model/observation.ts';
import type { Finding } from '../model/report.ts';
import { distinct, groupsOf } from '../util/groups.ts';
import { plain } from '../util/text.ts';

type DownPath = Pick<Observation, 'variant' | 'path' | 'family'> & { targets: string[] };

/** An active finding. `at` has times on the monotonic clock. */
interface Entry {
  worst: Pick<FindingRecord, 'cause' | 'subject' | 'subjectKind' | 'node' | 'owner' | 'severity' | 'summary' | 'harm'>;
  at: { raised: number; lastFailure: number };
  /** In epoch milliseconds. */
  raised: number;
  firstFailure: number;
}

/** Remembers this agent's own findings and outages, and logs each change once. */
export class Journal {
  private readonly clock = new SteadyClock();
  private readonly startedAt = performance.now();
  /** Oldest first. */
  private readonly ended: FindingRecord[] = [];
  private readonly active = new Map<string, Entry>();
  private readonly outages = new Outages(this.clock);
  private readonly downPaths = new Map<string, DownPath>();
  private readonly log: Log;

  constructor(log: Log) {
    this.log = log;
  }

  update(findings: Finding[], tracked: Tracked[], observations: Observation[], now: number): void {
    const current = new Set(findings.map(identityOf));
    for (const [key, entry] of this.active) {
      if (current.has(key)) continue;
      this.clock.stamp(now);
      this.ended.push(this.recordOf(entry, now, false));
      this.active.delete(key);
      this.log('info', 'finding_cleared', { cause: entry.worst.cause, subject: entry.worst.subject });
    }
    this.ended.splice(0, this.ended.length - HISTORY_LIMITS.records);
    const byIdentity = new Map(tracked.map((entry) => [identityOf(entry.conclusion), entry]));
    for (const finding of findings) this.note(finding, byIdentity.get(identityOf(finding)), now);
    this.logOutages(this.outages.update(observations, reportedIn(tracked), now));
  }

  history(): Pick<History, 'time' | 'since' | 'findings' | 'outages'> {
    const iso = (time: number): string => new Date(time).toISOString();
    return {
      time: iso(this.clock.read(performance.now())),
      since: iso(this.clock.read(this.startedAt)),
      findings: this.findingRecords().map((record) => ({ ...pastFindingOf(record), detected: iso(record.start) })),
      outages: this.outages.entries(),
    };
  }

  /** For the cluster's history. */
  records(self: string): Pick<HistoryRecords, 'findings' | 'outages'> {
    return {
      findings: this.findingRecords().map((record) => ({ ...record, seenBy: [self] })),
      outages: this.outages.unexplained(self),
    };
  }

  /** Newest first. What is still active is never pushed out by what came and went. */
  private findingRecords(): FindingRecord[] {
    const active = [...this.active.values()].map((entry) => this.recordOf(entry, performance.now(), true));
    return [...active, ...this.ended.toReversed()].slice(0, HISTORY_LIMITS.records).sort((a, b) => b.start - a.start);
  }

  private recordOf({ worst, at, raised, firstFailure }: Entry, now: number, open: boolean): FindingRecord {
    // It keeps its true length if the wall clock steps back meanwhile.
    const timeOf = (time: number): number => Math.max(this.clock.read(time), Math.round(raised + time - at.raised));
    const failed = { first: firstFailure, last: Math.max(firstFailure, timeOf(at.lastFailure)) };
    const summary = plain(worst.summary, MOST_SUMMARY);
    return { ...worst, summary, start: raised, end: timeOf(now), open, failed, seenBy: [] };
  }

  private note(finding: Finding, tracked: Tracked | undefined, now: number): void {
    const { cause, subject, subjectKind, node, severity, summary } = finding;
    const { namespace, controller } = finding.owner ?? {};
    const { firstFailureAt = now, lastFailureAt = tracked?.lastSeen ?? now, harm } = tracked?.conclusion ?? {};
    const state: Entry['worst'] = { cause, subject, subjectKind, ...(node && { node }), severity, summary, harm };
    if (namespace) state.owner = { namespace, ...(controller && { controller }) };
    const known = this.active.get(identityOf(finding));
    if (known) {
      if (severity === 'critical' && known.worst.severity !== 'critical')
        this.log('warn', 'finding_escalated', { cause, subject });
      known.worst = worseState(state, known.worst);
      known.at.lastFailure = Math.max(known.at.lastFailure, lastFailureAt);
      return;
    }
    // The evidence may still hold failures of the incident before.
    const before = this.ended.findLast((record) => identityOf(record) === identityOf(finding));
    const firstAt = Math.min(firstFailureAt, tracked?.firstSeen ?? now);
    this.active.set(identityOf(finding), {
      worst: state,
      at: { raised: now, lastFailure: lastFailureAt },
      firstFailure: Math.max(this.clock.stamp(firstAt), before?.failed?.last ?? 0),
      raised: this.clock.stamp(now),
    });
    this.log('warn', 'finding_raised', { cause, subject, severity, summary });
  }

  /** One pair of lines for each path, however many of its targets come and go. */
  private logOutages(downChecks: Observation[]): void {
    const down = groupsOf(downChecks, pathKey);
    for (const [key, fields] of this.downPaths) {
      if (down.has(key)) continue;
      this.downPaths.delete(key);
      this.log('info', 'outage_ended', fields);
    }
    for (const [key, checks] of down) {
      const [{ variant, path, family, failure }] = checks;
      const known = this.downPaths.get(key);
      const targets = distinct([...(known?.targets ?? []), ...checks.map(({ target }) => target)]);
      const fields = { variant, path, family, targets: targets.slice(0, HISTORY_LIMITS.names) };
      this.downPaths.set(key, fields);
      if (known) continue;
      this.log('warn', 'outage_started', {
        ...fields,
        reason: failure?.reason ?? 'other',
        message: failure?.message ?? '',
      });
    }
  }
}
