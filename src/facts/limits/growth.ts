import type { Usage } from '../../model/shortage.ts';

/** Tells how much a counter has lately grown. */
export class Growth {
  /** Oldest first. */
  private samples: { at: number; total: number }[] = [];
  private readonly overMs: number;

  /** With 0, it goes by the last two samples. */
  constructor(overMs: number) {
    this.overMs = overMs;
  }

  /** Undefined if it has not grown. */
  add(total: number, now: number): Usage['refused'] {
    // A counter starts anew when its device is reset.
    if (total < (this.samples.at(-1)?.total ?? 0)) this.samples = [];
    while (now - (this.samples[1]?.at ?? now) > this.overMs) this.samples.shift();
    const [oldest] = this.samples;
    this.samples.push({ at: now, total });
    if (!oldest || total === oldest.total) return undefined;
    return { count: total - oldest.total, seconds: Math.round((now - oldest.at) / 1000) };
  }
}
