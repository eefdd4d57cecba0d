// Decides which figures are shortages, so that a warning neither comes with a peak nor flaps at its threshold.
import type { Resource, Usage } from '../../model/shortage.ts';

interface Rule {
  /** Shares of the limit. A shortage begins at the first, and ends under the second. */
  raise: number;
  clear: number;
  /** How long it must last. */
  afterMs: number;
  /** How long it must be over. */
  quietMs: number;
}

export const USUAL_SHARES = { raise: 0.8, clear: 0.7 };
const USUAL: Rule = { ...USUAL_SHARES, afterMs: 20_000, quietMs: 20_000 };
/** One burst of drops stays in a card's figure for up to a minute, so this takes two. */
const REPEATED_DROPS: Rule = { ...USUAL, afterMs: 80_000 };

const RULES: Record<Resource, Rule> = {
  conntrack: USUAL,
  neighbours: USUAL,
  local_ports: USUAL,
  pod_addresses: USUAL,
  nic_conntrack: REPEATED_DROPS,
  nic_link_local: REPEATED_DROPS,
  // Every image pull or backup exceeds these for a while, and TCP then slows down as it should.
  nic_rate: { raise: 0.02, clear: 0.005, afterMs: 300_000, quietMs: 60_000 },
};

function isHigh({ resource, used, limit, planned, refused }: Usage, threshold: 'raise' | 'clear'): boolean {
  if (refused) return true;
  // Pods that are being replaced overlap for a moment, so half of the spare room must be gone too.
  if (planned !== undefined && used <= (threshold === 'raise' ? Math.max(planned, (planned + limit) / 2) : planned))
    return false;
  return limit > 0 && used >= limit * RULES[resource][threshold];
}

interface Watched {
  usage: Usage;
  since: number;
  highAt: number;
  isShortage: boolean;
}

export class Shortages {
  private readonly watched = new Map<string, Watched>();

  get isWatching(): boolean {
    return this.watched.size > 0;
  }

  /** What was `inherited` as a shortage from before a restart need not prove itself again. */
  update(usages: Usage[], inherited: Resource[], now: number): Usage[] {
    for (const usage of usages) {
      const { resource, of, refused } = usage;
      const key = `${resource} ${of}`;
      const known = this.watched.get(key);
      const stands = known?.isShortage === true || inherited.includes(resource);
      if (!isHigh(usage, stands ? 'clear' : 'raise')) continue;
      const since = known?.since ?? now;
      // The kernel has already dropped packets, and the probes' failures need their explanation now.
      const hasOverflowed = resource === 'neighbours' && refused !== undefined;
      const isShortage = stands || hasOverflowed || now - since >= RULES[resource].afterMs;
      this.watched.set(key, { usage, since, highAt: now, isShortage });
    }
    for (const [key, { usage, highAt, isShortage }] of this.watched) {
      if (now - highAt > (isShortage ? RULES[usage.resource].quietMs : 0)) this.watched.delete(key);
    }
    return [...this.watched.values()].filter(({ isShortage }) => isShortage).map(({ usage }) => usage);
  }
}
