/** In characters of JSON. */
const MOST_SIZE = 1 << 20;
const ENTRY_SIZE = 200;
const SWEEP_MS = 30_000;

interface Entry {
  value: unknown;
  expiresAt: number;
  size: number;
}

/** Bounded, and empty again some time after its last use. Each key must always be used with one type. */
export class ExpiringCache {
  readonly #entries = new Map<string, Entry>();
  #timer: NodeJS.Timeout | undefined;

  get size(): number {
    return this.#entries.size;
  }

  get<T>(key: string): T | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAt > Date.now() ? (entry.value as T) : undefined;
  }

  set(key: string, value: unknown, keepMs: number, size = 0): void {
    this.#entries.delete(key);
    this.#entries.set(key, { value, expiresAt: Date.now() + keepMs, size: size + ENTRY_SIZE });
    this.#sweepLater();
  }

  /** Drops what has expired, and then the largest until the rest fits. */
  sweep(): void {
    let total = 0;
    for (const [key, { expiresAt, size }] of [...this.#entries].reverse().sort(([, a], [, b]) => a.size - b.size)) {
      if (expiresAt > Date.now() && total + size <= MOST_SIZE) total += size;
      else this.#entries.delete(key);
    }
  }

  #sweepLater(): void {
    if (this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.sweep();
      if (this.size > 0) this.#sweepLater();
    }, SWEEP_MS).unref();
  }
}
