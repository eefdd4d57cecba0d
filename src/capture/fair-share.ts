import type { PacketPlace } from '../model/handshake.ts';

const PERIOD_MS = 1000;
/** Clients are counted in groups, by their hash. The network has few, so that forged addresses crowd out no pod. */
const GROUP_BITS = { local: 9, network: 4 };
const GROUPS = (1 << GROUP_BITS.local) + (1 << GROUP_BITS.network);
/** More than this from one group in a period tells nothing new. */
const LARGEST_QUOTA = 100;

/** Chooses which attempts to follow when there are too many. The busiest clients give way, and the others lose none. */
export class FairShare {
  /** How many to follow in a second. */
  budget: number;
  private counts = new Int32Array(GROUPS);
  private lastCounts = new Int32Array(GROUPS);
  private total = 0;
  private quota = LARGEST_QUOTA;
  private periodEnd = 0;

  constructor(budget: number) {
    this.budget = budget;
  }

  /** How many attempts this one stands for, or 0 if it is not to be followed. */
  weigh(at: number, origin: PacketPlace, clientHash: number): number {
    if (at >= this.periodEnd) this.beginPeriod(at);
    const group =
      origin === 'network'
        ? (1 << GROUP_BITS.local) + (clientHash >>> (32 - GROUP_BITS.network))
        : clientHash >>> (32 - GROUP_BITS.local);
    const count = (this.counts[group] ?? 0) + 1;
    this.counts[group] = count;
    // A sudden flood must not fill the tracker before the period ends.
    if (++this.total % this.budget === 0) this.quota = Math.min(this.quota, this.quotaFor(this.counts));
    const expected = Math.max(count, this.lastCounts[group] ?? 0);
    const weight = Math.ceil(expected / this.quota);
    return weight === 1 || Math.random() * weight < 1 ? weight : 0;
  }

  private beginPeriod(at: number): void {
    [this.lastCounts, this.counts] = [this.counts, this.lastCounts.fill(0)];
    this.quota = this.total > this.budget ? this.quotaFor(this.lastCounts) : LARGEST_QUOTA;
    this.total = 0;
    this.periodEnd = at + PERIOD_MS;
  }

  /** About the most that each group can have within the budget. */
  private quotaFor(counts: Int32Array): number {
    for (let quota = LARGEST_QUOTA; ;) {
      let sum = 0;
      for (let group = 0; group < GROUPS; group++) sum += Math.min(counts[group] ?? 0, quota);
      if (sum <= this.budget) return quota;
      quota = Math.floor(quota * Math.min(0.9, this.budget / sum));
      if (quota <= 1) return 1;
    }
  }
}
