// Diagnoses the paths that watch traffic and send none. Their observations go through the same localiser, after the
// probes' faults have accounted for what they can. No probe can be sent to settle a tie, so none is awaited.
import { plain } from '../util/text.ts';
import type { Evidence, Observed } from './evidence.ts';
import { describe, MOST_CHARACTERS, type Conclusion } from './explain/conclusion.ts';
import type { CauseError } from './explain/explain.ts';
import type { OnsetOf } from './explain/absorb.ts';
import { identityOf } from './explain/cause.ts';
import type { Fault } from './fault.ts';
import { localiseSecondary, withoutExcused, type ExcusedUntil } from './localise/secondary.ts';
import type { Registry } from './path-registry.ts';
import { CLEAR, RAISE } from './thresholds.ts';

/** It ends the summary of each such finding, so that an Event too says that no probe can show its end. */
const NOTE = "Seen in the workloads' own traffic.";

export const wasWatched = ({ summary }: { summary: string }): boolean => summary.endsWith(NOTE);

export interface Watched {
  observations: Observed[];
  conclusions: Conclusion[];
  excusedUntil: ExcusedUntil;
  errors: CauseError[];
}

export interface WatchedInput {
  evidence: Evidence;
  /** Those that the probes show. */
  faults: Fault[];
  excusedUntil: ExcusedUntil;
  onsetOf: OnsetOf;
}

export function diagnoseWatched(input: WatchedInput, registry: Registry, now: number): Watched {
  const { faults, onsetOf } = input;
  const all: Watched = { observations: [], conclusions: [], excusedUntil: {}, errors: [] };
  for (const path of registry.paths) {
    try {
      const observations = path.watch?.observe(input.evidence, faults, now) ?? [];
      if (!path.watch || observations.length === 0) continue;
      const { evidence, excusedUntil } = withoutExcused(
        { ...input.evidence, observations },
        { faults, cutsOpenFlows: () => true },
        input.excusedUntil,
        now,
      );
      const ongoing = localiseSecondary(evidence, [path], now).flatMap(({ fault }) => (fault.ongoing ? fault : []));
      all.observations.push(...observations);
      Object.assign(all.excusedUntil, excusedUntil);
      for (const { cause: name, faults: own, ...explanation } of path.watch.explain(ongoing, input.evidence)) {
        const cause = registry.cause(name);
        if (!cause) throw new Error(`no cause is named ${name}`);
        const since = Math.min(...own.map((fault) => fault.since));
        const onset = onsetOf(identityOf({ cause: name, subject: explanation.subject }), since);
        const summary = `${plain(explanation.summary, MOST_CHARACTERS - NOTE.length - 1)} ${NOTE}`;
        const lastFailureAt = Math.max(...own.map((fault) => fault.lastFailureAt));
        all.conclusions.push({
          ...describe({ holdMs: RAISE.watchedHoldMs, ...explanation, summary, cause }, input.evidence, onset),
          isWatched: true,
          lastFailureAt,
          // No extra probes can be sent, so a run of luck lasts longer than it does for the agents' own.
          ...(own.every(({ partial }) => partial) && {
            lastPartialFailureAt: lastFailureAt,
            clearAfterMs: CLEAR.watchedLossMs,
          }),
          symptoms: own.flatMap(({ failing }) => failing.map(({ key }) => key)),
        });
      }
    } catch (error) {
      all.errors.push({ cause: path.name, error });
    }
  }
  return all;
}
