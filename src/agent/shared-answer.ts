/** Callers share one run of `produce`, while it lasts and for `keepMs` after it. */
export function sharedAnswer<T>(produce: () => Promise<T>, keepMs: number): () => Promise<T> {
  let latest: { answer: Promise<T>; freshUntil: number } | undefined;
  return () => {
    if (latest && performance.now() < latest.freshUntil) return latest.answer;
    const entry = {
      freshUntil: Infinity,
      answer: produce().finally(() => {
        entry.freshUntil = performance.now() + keepMs;
      }),
    };
    latest = entry;
    return entry.answer;
  };
}
