import { identityOf } from '../diagnosis/cause.ts';
import { distinct, groupsOf, type Group } from '../util/groups.ts';
import type { Log } from '../model/log.ts';
import type { Observation } from '../model/observation.ts';
import type { Finding, History } from '../model/report.ts';
import { isFailing, streakOf } from '../diagnosis/observations.ts';
import { healthOf } from '../results/health.ts';

const MOST_ENTRIES = 200;
const MOST_TARGETS = 8;

type FindingEntry = History['findings'][number];
type OutageEntry = History['outages'][number];

/** A bounded list of things with a start and an end, newest first. */
class Episodes<T extends { end?: string }> {
  readonly entries: T[] = [];
  private readonly open = new Map<string, T>();

  sync(
    current: Map<string, T>,
    on: { start(entry: T): void; update(entry: T, latest: T): void; end(entry: T): void },
  ): void {
    for (const [key, entry] of this.open) {
      if (current.has(key)) continue;
      entry.end = new Date().toISOString();
      this.open.delete(key);
      on.end(entry);
    }
    for (const [key, latest] of current) {
      const entry = this.open.get(key);
      if (entry) on.update(entry, latest);
      else {
        this.open.set(key, latest);
        this.entries.unshift(latest);
        // What is still active is never pushed out by what came and went.
        if (this.entries.length > MOST_ENTRIES)
          this.entries.splice(
            this.entries.findLastIndex(({ end }) => end),
            1,
          );
        on.start(latest);
      }
    }
  }
}

/** Remembers findings and outages, and logs each change once. */
export class Journal {
  private readonly since = new Date().toISOString();
  private readonly findings = new Episodes<FindingEntry>();
  private readonly outages = new Episodes<OutageEntry>();
  private readonly log: Log;

  constructor(log: Log) {
    this.log = log;
  }

  update(findings: Finding[], observations: Observation[], now: number): void {
    const { log } = this;
    const down = observations.filter((check) => isOutage(check, now));
    this.findings.sync(
      new Map(
        findings.map(({ cause, subject, severity, summary, since }) => [
          identityOf({ cause, subject }),
          { cause, subject, severity, summary, start: since },
        ]),
      ),
      {
        start: ({ cause, subject, severity, summary }) =>
          log('warn', 'finding_raised', { cause, subject, severity, summary }),
        update: (entry, { cause, subject, severity }) => {
          if (severity !== 'critical' || entry.severity === 'critical') return;
          entry.severity = severity;
          log('warn', 'finding_escalated', { cause, subject });
        },
        end: ({ cause, subject }) => log('info', 'finding_cleared', { cause, subject }),
      },
    );
    this.outages.sync(
      new Map(
        [...groupsOf(down, ({ variant, path, family }) => `${variant}|${path}|${family}`)].map(([key, checks]) => [
          key,
          outageOf(checks, now),
        ]),
      ),
      {
        start: ({ variant, path, family, targets, reason, message }) =>
          log('warn', 'outage_started', { variant, path, family, targets, reason, message }),
        update: (entry, { targets }) => {
          entry.targets = distinct([...entry.targets, ...targets]).slice(0, MOST_TARGETS);
        },
        end: ({ variant, path, family, targets }) => log('info', 'outage_ended', { variant, path, family, targets }),
      },
    );
  }

  history(): Pick<History, 'since' | 'findings' | 'outages'> {
    return { since: this.since, findings: this.findings.entries, outages: this.outages.entries };
  }
}

function isOutage(check: Observation, now: number): boolean {
  // UDP that has never passed between agents is filtered, which a finding says. It has no start, and is no outage.
  const isFiltered = check.neverPassed && check.protocol === 'udp' && ['node_ip', 'pod', 'mtu'].includes(check.path);
  return check.matters && isFailing(check) && !isFiltered && healthOf(check.attempts, now).state === 'down';
}

function outageOf(checks: Group<Observation>, now: number): OutageEntry {
  const [{ variant, path, family, failure }] = checks;
  const targets = distinct(checks.map(({ target }) => target)).slice(0, MOST_TARGETS);
  const start = new Date(Date.now() - (now - (streakOf(checks[0])[0]?.at ?? now))).toISOString();
  return { variant, path, family, targets, reason: failure?.reason ?? 'other', message: failure?.message ?? '', start };
}
