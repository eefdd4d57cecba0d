// How many of the workloads' handshakes were answered, in a few figures that do not grow with pods or destinations.
import { familyOf } from '../model/address.ts';
import type { Handshake, HandshakeOutcome } from '../model/handshake.ts';
import type { HandshakeCount } from '../model/metrics.ts';
import { FAMILIES, type Family } from '../model/terms.ts';

const BUCKETS = 6;

interface Tally {
  sent: number;
  failed: number;
}

function resultOf(outcome: HandshakeOutcome, repeated: boolean): string {
  if (outcome === 'answered') return repeated ? 'repeated' : outcome;
  return outcome === 'refused' ? outcome : 'lost';
}

export class HandshakeTotals {
  private readonly counts = { tcp: new Map<string, number>(), udp: new Map<string, number>() };
  /** For each part of the window. */
  private readonly buckets = { ipv4: new Map<number, Tally>(), ipv6: new Map<number, Tally>() };
  private readonly bucketMs: number;

  constructor(windowMs: number) {
    this.bucketMs = windowMs / BUCKETS;
  }

  add({ at, protocol, client, outcome, repeated, weight = 1 }: Handshake): void {
    const result = resultOf(outcome, repeated);
    this.counts[protocol].set(result, (this.counts[protocol].get(result) ?? 0) + weight);

    const buckets = this.buckets[familyOf(client)];
    const index = Math.floor(at / this.bucketMs);
    const bucket = buckets.get(index) ?? { sent: 0, failed: 0 };
    if (bucket.sent === 0) {
      buckets.set(index, bucket);
      for (const old of buckets.keys()) if (old < index - BUCKETS) buckets.delete(old);
    }
    bucket.sent += weight;
    if (outcome !== 'answered') bucket.failed += weight;
  }

  /** Of the families that have had an attempt in the window. */
  ratios(now: number): { family: Family; ratio: number }[] {
    return FAMILIES.flatMap((family) => {
      const { sent, failed } = this.inWindow(now, [family]);
      return sent > 0 ? { family, ratio: 1 - failed / sent } : [];
    });
  }

  inWindow(now: number, families: readonly Family[] = FAMILIES): Tally {
    const first = Math.floor(now / this.bucketMs) - BUCKETS;
    return families
      .flatMap((family) => [...this.buckets[family]])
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
