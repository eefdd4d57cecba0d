// A probe's time as one letter, so that a check's last sixty add little to a report.

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const FIRST_MS = 0.05;
const STEPS_TO_DOUBLE = 3;

/** A negative time stands for none, and gives `-`. */
export function latencyMark(ms: number): string {
  if (ms < 0) return '-';
  const step = Math.round(STEPS_TO_DOUBLE * Math.log2(ms / FIRST_MS));
  return LETTERS.charAt(Math.max(0, Math.min(LETTERS.length - 1, step)));
}

export function latencyOfMark(mark: string): number | undefined {
  const step = LETTERS.indexOf(mark);
  return step < 0 ? undefined : FIRST_MS * 2 ** (step / STEPS_TO_DOUBLE);
}
