import type { FindingState } from '../model/metrics.ts';

const FIGURES_KEPT_MS = 300_000;

const withoutFigures = (summary: string): string => summary.replace(/\d+(\.\d+)?( m?s\b)?/g, '');

/** Each new sentence is a new series in Prometheus. So one whose figures alone have changed must wait a while. */
export class SteadySummaries {
  #shown = new Map<string, { summary: string; since: number }>();

  of(findings: FindingState[], now: number): FindingState[] {
    const previous = this.#shown;
    this.#shown = new Map();
    return findings.map((finding) => {
      const key = `${finding.cause}|${finding.subject}`;
      const last = previous.get(key);
      const stays =
        last && now - last.since < FIGURES_KEPT_MS && withoutFigures(last.summary) === withoutFigures(finding.summary);
      const shown = stays ? last : { summary: finding.summary, since: now };
      this.#shown.set(key, shown);
      return { ...finding, summary: shown.summary };
    });
  }
}
