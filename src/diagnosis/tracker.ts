import type { Finding } from '../model/report.ts';
import type { Severity } from '../model/terms.ts';
import { plain } from '../util/text.ts';
import { identityOf, type Conclusion } from './diagnose.ts';
import { PARTIAL_HOLD_MS } from './evidence.ts';
import { inOrder, rankOf } from './order.ts';

/** A conclusion becomes a finding after this long, and stops being one after this long without it. */
const HOLD_MS = 2500;
const CLEAR_MS = 8000;
/** A candidate survives so short a gap: one rule waiting for one more sample. */
const GAP_MS = 1200;
/** In a large cluster the budget may not afford a fresh probe, so a check that stays down this long is believed. */
const STALE_DOWN_MS = 7500;

interface Entry {
  conclusion: Conclusion;
  firstSeen: number;
  lastSeen: number;
  /** When it last accounted for each check that it has lately explained. */
  explained: Map<string, number>;
  /** Since when the conclusion has asked for a severity other than the finding's. */
  disagreesSince?: number;
  finding?: { since: string; severity: Severity };
}

/** Hysteresis: turns conclusions, which can flicker, into findings, which do not. */
export class Tracker {
  private readonly entries = new Map<string, Entry>();
  private updatedAt = 0;

  /** When a finding clears, returns the time at which its fault was last seen. */
  update(conclusions: Conclusion[], now: number, wallClock: number): number | undefined {
    this.updatedAt = now;
    const ended = this.fading().find(
      ({ conclusion, lastSeen }) =>
        now - lastSeen > CLEAR_MS && !conclusions.some((latest) => identityOf(latest) === identityOf(conclusion)),
    );
    for (const conclusion of conclusions) {
      const entry = this.entries.get(identityOf(conclusion)) ?? {
        firstSeen: now,
        explained: new Map<string, number>(),
      };
      for (const { key } of conclusion.symptoms) entry.explained.set(key, now);
      for (const [key, at] of entry.explained) if (now - at > CLEAR_MS) entry.explained.delete(key);
      this.entries.set(identityOf(conclusion), { ...entry, conclusion, lastSeen: now });
    }
    for (const [key, entry] of this.entries) {
      if (now - entry.lastSeen > (entry.finding ? CLEAR_MS : GAP_MS)) this.entries.delete(key);
      else if (entry.lastSeen === now) {
        if (entry.finding) this.adjustSeverity(entry, entry.finding, now);
        else if (this.isAftermath(entry.conclusion)) entry.firstSeen = now;
        else if (this.isDue(entry, now)) this.raise(entry, wallClock);
      }
    }
    return ended?.lastSeen;
  }

  findings(): Finding[] {
    return inOrder(
      [...this.entries.values()].flatMap(({ conclusion, finding }) => {
        const { cause, subject, subjectKind, node, summary, evidence, next } = conclusion;
        const lines = (texts: string[]): string[] => texts.map((text) => plain(text, 400));
        return finding
          ? [
              {
                cause,
                subject,
                subjectKind,
                ...finding,
                summary: plain(summary, 400),
                evidence: lines(evidence),
                next: lines(next),
                node,
              },
            ]
          : [];
      }),
    );
  }

  /** The findings that the latest evidence still bears out. */
  current(): Conclusion[] {
    return [...this.entries.values()]
      .filter(({ finding, lastSeen }) => finding && lastSeen === this.updatedAt)
      .map(({ conclusion }) => conclusion);
  }

  /** Something is about to be raised or cleared. */
  get changing(): boolean {
    return [...this.entries.values()].some(({ finding, lastSeen }) => !finding || lastSeen < this.updatedAt);
  }

  get idle(): boolean {
    return this.entries.size === 0;
  }

  private fading(): Entry[] {
    return [...this.entries.values()].filter(({ finding, lastSeen }) => finding && lastSeen < this.updatedAt);
  }

  private isDue({ conclusion, firstSeen }: Entry, now: number): boolean {
    const held = now - firstSeen;
    if (held < (conclusion.holdMs ?? HOLD_MS)) return false;
    // Failures from before it was first concluded may be the remains of a fault that is over: paths recover one by
    // one, and the last of them looks like a fault of its own.
    const { symptoms } = conclusion;
    return (
      symptoms.length === 0 ||
      symptoms.some(({ state, failureAge }) =>
        state === 'down' ? failureAge < held || held >= STALE_DOWN_MS : failureAge < held / 2,
      )
    );
  }

  /** Paths recover one by one, and scattered failures are remembered for a while: neither is a fault of its own. */
  private isAftermath(conclusion: Conclusion): boolean {
    const enough = (conclusion.holdMs ?? HOLD_MS) >= PARTIAL_HOLD_MS ? 0 : 0.5;
    const earlier = [...this.entries.values()].filter(
      (old) => old.finding && rankOf(old.conclusion.cause) <= rankOf(conclusion.cause),
    );
    return (
      shareOf(conclusion, (key) => earlier.some(({ explained }) => (explained.get(key) ?? Infinity) < this.updatedAt)) >
      enough
    );
  }

  private raise(entry: Entry, wallClock: number): void {
    entry.finding = { severity: entry.conclusion.severity, since: new Date(wallClock).toISOString() };
    // A better explanation of the same failures replaces the old one at once.
    for (const old of this.fading())
      if (shareOf(old.conclusion, (key) => entry.explained.has(key)) > 0.5)
        this.entries.delete(identityOf(old.conclusion));
  }

  private adjustSeverity(entry: Entry, finding: { severity: Severity }, now: number): void {
    const { severity, escalateAfterMs = Infinity } = entry.conclusion;
    const wanted = now - entry.firstSeen > escalateAfterMs ? 'critical' : severity;
    entry.disagreesSince = wanted === finding.severity ? undefined : (entry.disagreesSince ?? now);
    if (now - (entry.disagreesSince ?? now) >= (wanted === 'critical' ? HOLD_MS : CLEAR_MS)) finding.severity = wanted;
  }
}

const shareOf = ({ symptoms }: Conclusion, holds: (key: string) => boolean): number =>
  symptoms.filter(({ key }) => holds(key)).length / Math.max(symptoms.length, 1);
