/** How often the loop ticks, how often it diagnoses, and how soon it diagnoses again when a check begins or ceases to fail. */
export interface Pace {
  tickMs: number;
  diagnoseMs: number;
  afterChangeMs: number;
}

export const PACE = {
  decided: { tickMs: 225, diagnoseMs: 3600, afterChangeMs: 1100 },
  /** The fault is partial, or a finding is clearing: either takes seconds. */
  waiting: { tickMs: 225, diagnoseMs: 1100, afterChangeMs: 1100 },
  urgent: { tickMs: 115, diagnoseMs: 225, afterChangeMs: 225 },
} satisfies Record<string, Pace>;

const TICKS_FOR_A_DIAGNOSIS = 5;
/** With longer ticks, the frames of a recording would leave gaps between them. */
const MOST_TICK_S = 3;
/** So that a tick which comes a moment early still diagnoses. */
const SLACK_MS = 100;

/** With all well, a diagnosis only renews the note. One for each interval is enough, since a failure brings its own. */
export function calmPace(intervalMs: number): Pace {
  const seconds = Math.floor(intervalMs / TICKS_FOR_A_DIAGNOSIS / 1000);
  const tickMs = 1000 * Math.min(Math.max(seconds, 1), MOST_TICK_S);
  return { tickMs, diagnoseMs: TICKS_FOR_A_DIAGNOSIS * tickMs - SLACK_MS, afterChangeMs: 300 };
}
