/** A second look follows soon, since the first may have come before the change showed. Later ones are rare. */
const REFRESH_MS = { second: 3000, later: 30_000 };

/** The latest answers to a changing set of questions that take a while, such as a trace. A failure keeps the old answer. */
export class Lookups<T> {
  private readonly entries = new Map<string, { dueAt: number; answer?: T }>();
  private readonly look: (key: string) => Promise<T | undefined>;

  constructor(look: Lookups<T>['look']) {
    this.look = look;
  }

  want(keys: string[], now: number): void {
    for (const key of this.entries.keys()) if (!keys.includes(key)) this.entries.delete(key);
    for (const key of keys) {
      const known = this.entries.get(key);
      if (known && now < known.dueAt) continue;
      const entry = { dueAt: now + (known ? REFRESH_MS.later : REFRESH_MS.second), answer: known?.answer };
      this.entries.set(key, entry);
      this.look(key).then(
        (answer) => (entry.answer = answer ?? entry.answer),
        () => {},
      );
    }
  }

  answers(): T[] {
    return [...this.entries.values()].flatMap(({ answer }) => answer ?? []);
  }
}
