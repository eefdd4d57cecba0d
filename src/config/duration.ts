const UNITS: [string, number][] = [
  ['ms|msecs?|milliseconds?', 1],
  ['s|secs?|seconds?', 1000],
  ['m|mins?|minutes?', 60_000],
  ['h|hrs?|hours?', 3_600_000],
  ['d|days?', 86_400_000],
];

export const DURATION = new RegExp(`(\\d*\\.?\\d+ *(${UNITS.map(([names]) => names).join('|')}) *)+`, 'i');

/** Milliseconds in `900ms`, `5 s` or `1m30s`. A number with no unit is refused, except 0. */
export function parseDuration(text: string): number | undefined {
  let rest = text.trim().toLowerCase();
  if (rest === '0') return 0;
  let total = 0;
  let previous = Infinity;
  do {
    const part = /^(\d{1,12}(?:\.\d+)?|\.\d+)\s*([a-z]+)\s*/.exec(rest);
    const unit = UNITS.find(([names]) => new RegExp(`^(${names})$`).test(part?.[2] ?? ''))?.[1];
    // Units must fall: `5s5m` and `1m1m` are more likely slips than sums.
    if (!part || unit === undefined || unit >= previous) return undefined;
    total += Number(part[1]) * unit;
    previous = unit;
    rest = rest.slice(part[0].length);
  } while (rest);
  return Math.round(total);
}

/** In the largest unit that leaves a whole number. */
export function formatDuration(ms: number): string {
  if (ms > 0 && ms % 3_600_000 === 0) return `${ms / 3_600_000}h`;
  if (ms > 60_000 && ms % 60_000 === 0) return `${ms / 60_000}m`;
  return ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`;
}
