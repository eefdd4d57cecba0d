const LEAST_GAP_MS = 1000;

/** Spaces the reads of one source by what they cost, so that a large source takes no more CPU than a small one. */
export class ReadBudget {
  readAt = -Infinity;
  private dueAt = -Infinity;
  private gapMs = LEAST_GAP_MS;

  /** An urgent read may come one turn early. The next then waits longer, so the cost stays the same. */
  allows(now: number, urgent: boolean): boolean {
    return now - this.readAt >= LEAST_GAP_MS && now >= this.dueAt - (urgent ? this.gapMs : 0);
  }

  spend(now: number, gapMs: number): void {
    this.readAt = now;
    this.gapMs = Math.max(LEAST_GAP_MS, gapMs);
    this.dueAt = Math.max(now, this.dueAt) + this.gapMs;
  }
}
