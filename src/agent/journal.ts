import { identityOf } from '../engine/explain/cause.ts';
import { Outages, pathKey } from '../history/outages.ts';
import { MOST_SUMMARY, HISTORY_LIMITS, type History, type HistoryRecords, type PastFinding } from '../model/history.ts';
import type { Log } from '../model/log.ts';
import type { Observation } from '../model/observation.ts';
import type { Finding } from '../model/report.ts';
import { distinct, groupsOf } from '../util/groups.ts';
import { plain } from '../util/text.ts';

type DownPath = Pick<Observation, 'variant' | 'path' | 'family'> & { targets: string[] };

/** Remembers this agent's own findings and outages, and logs each change once. */
export class Journal {
  private readonly since = new Date().toISOString();
  /** Newest first. */
  private readonly findings: PastFinding[] = [];
  private readonly active = new Map<string, PastFinding>();
  private readonly outages = new Outages();
  private readonly downPaths = new Map<string, DownPath>();
  private readonly log: Log;

  constructor(log: Log) {
    this.log = log;
  }

  /** `explained` holds the keys of the checks that the findings account for. */
  update(findings: Finding[], observations: Observation[], explained: Set<string>, now: number): void {
    const current = new Set(findings.map(identityOf));
    for (const [key, entry] of this.active) {
      if (current.has(key)) continue;
      entry.end = new Date().toISOString();
      this.active.delete(key);
      this.log('info', 'finding_cleared', { cause: entry.cause, subject: entry.subject });
    }
    for (const finding of findings) this.note(finding);
    this.logOutages(this.outages.update(observations, explained, now));
  }

  history(): Pick<History, 'since' | 'findings' | 'outages'> {
    return { since: this.since, findings: this.findings, outages: this.outages.entries() };
  }

  /** For the cluster's history. */
  records(self: string): Pick<HistoryRecords, 'findings' | 'outages'> {
    return {
      findings: this.findings.map(({ start, end, summary, ...finding }) => ({
        ...finding,
        summary: plain(summary, MOST_SUMMARY),
        start: Date.parse(start),
        end: end ? Date.parse(end) : Date.now(),
        open: !end,
        seenBy: [self],
      })),
      outages: this.outages.unexplained(self),
    };
  }

  private note({ cause, subject, subjectKind, node, severity, summary, since }: Finding): void {
    const known = this.active.get(identityOf({ cause, subject }));
    if (known) {
      if (severity !== 'critical' || known.severity === 'critical') return;
      known.severity = severity;
      this.log('warn', 'finding_escalated', { cause, subject });
      return;
    }
    const entry = { cause, subject, subjectKind, ...(node && { node }), severity, summary, start: since };
    this.active.set(identityOf(entry), entry);
    // What is still active is never pushed out by what came and went.
    const oldest = this.findings.findLastIndex(({ end }) => end);
    if (this.findings.length >= HISTORY_LIMITS.records) this.findings.splice(oldest, 1);
    this.findings.unshift(entry);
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
