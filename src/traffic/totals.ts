// How many of the workloads' handshakes were answered, in a few figures that do not grow with pods or destinations.
import { familyOf } from '../model/address.ts';
import type { Handshake } from '../model/handshake.ts';
import type { HandshakeCount } from '../model/metrics.ts';
import { FAMILIES, type Family } from '../model/terms.ts';

const BUCKETS = 6;
const RESULTS = { answered: 'answered', refused: 'refused', unreachable: 'lost', lost: 'lost', answer_lost: 'lost' };

interface Tally {
  sent: number;
  failed: number;
}

export class HandshakeTotals {
  private readonly counts = { tcp: new Map<string, number>(), udp: new Map<string, number>() };
  /** Since the start, and in each part of the window. */
  private readonly families = new Map<Family, Tally & { buckets: Map<number, Tally> }>();
  private readonly bucketMs: number;

  constructor(windowMs: number) {
    this.bucketMs = windowMs / BUCKETS;
  }

  add({ at, protocol, client, outcome, repeated, weight = 1 }: Handshake): void {
    const result = outcome === 'answered' && repeated ? 'repeated' : RESULTS[outcome];
    this.counts[protocol].set(result, (this.counts[protocol].get(result) ?? 0) + weight);

    const family = familyOf(client);
    const total = this.families.get(family) ?? { sent: 0, failed: 0, buckets: new Map<number, Tally>() };
    this.families.set(family, total);
    const index = Math.floor(at / this.bucketMs);
    const bucket = total.buckets.get(index) ?? { sent: 0, failed: 0 };
    if (bucket.sent === 0) {
      total.buckets.set(index, bucket);
      for (const old of total.buckets.keys()) if (old < index - BUCKETS) total.buckets.delete(old);
    }
    for (const tally of [total, bucket]) {
      tally.sent += weight;
      if (outcome !== 'answered') tally.failed += weight;
    }
  }

  /** `ratio` is absent while the window is empty. */
  byFamily(now: number): (Tally & { family: Family; ratio?: number })[] {
    return FAMILIES.flatMap((family) => {
      const total = this.families.get(family);
      if (!total) return [];
      const { sent, failed } = this.inWindow(now, [family]);
      return { family, sent: total.sent, failed: total.failed, ratio: sent > 0 ? 1 - failed / sent : undefined };
    });
  }

  inWindow(now: number, families: readonly Family[] = FAMILIES): Tally {
    const first = Math.floor(now / this.bucketMs) - BUCKETS;
    return families
      .flatMap((family) => [...(this.families.get(family)?.buckets ?? [])])
      .filter(([index]) => index >= first)
      .reduce((sum, [, { sent, failed }]) => ({ sent: sum.sent + sent, failed: sum.failed + failed }), {
        sent: 0,
        failed: 0,
      });
  }

  byResult(): HandshakeCount[] {
    return (['tcp', 'udp'] as const).flatMap((protocol) =>
      [...this.counts[protocol]].map(([result, count]) => ({
        kind: protocol === 'tcp' ? 'connect' : 'lookup',
        result,
        count,
      })),
    );
  }
}
