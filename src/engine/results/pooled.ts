/** Adds up the rows that share a key. */
export function pooled<T extends { sent: number; ok: number }>(rows: T[], keyOf: (row: T) => string): Map<string, T> {
  const pools = new Map<string, T>();
  for (const row of rows) {
    const pool = pools.get(keyOf(row));
    pools.set(keyOf(row), pool ? { ...pool, sent: pool.sent + row.sent, ok: pool.ok + row.ok } : row);
  }
  return pools;
}
