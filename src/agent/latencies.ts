import type { Check } from '../engine/check.ts';
import { SLOW } from '../engine/thresholds.ts';
import type { Success } from '../model/check.ts';
import type { Slowness } from '../model/observation.ts';
import { memoize } from '../util/memoize.ts';

/** A target that has not answered for this long is forgotten. One whose pod is only replaced keeps its past. */
const MEMORY_MS = 3_600_000;

interface Past {
  /** The least that it has ever taken. It never rises, so slowness that lasts or creeps does not become normal. */
  bestMs: number;
  seenAt: number;
  /** Set if it is the round trip to another node. */
  node: string | undefined;
}

const keyOf = memoize(({ path, target, protocol, family }: Check) => `${path}|${target}|${protocol}|${family}`);

/** Tells a slow probe from a usual one, by the check's own past and by the round trips to the same zone. */
export class Latencies {
  /** Of every node that has an agent. */
  zones = new Map<string, string>();
  private readonly pasts = new Map<string, Past>();
  private readonly self: string;

  constructor(self: string) {
    this.self = self;
  }

  /** Undefined unless it was slow. */
  judge(check: Check, success: Success, now: number): Slowness | undefined {
    const floorMs = check.definition.slowFloorMs?.(check);
    if (floorMs === undefined) return undefined;
    // A handshake is the kernels' work, so a starved responder has no part in it.
    const tookMs = check.protocol === 'tcp' ? (success.connectMs ?? success.durationMs) : success.durationMs;
    const key = keyOf(check);
    const past = this.pasts.get(key) ?? { bestMs: tookMs, seenAt: now, node: undefined };
    past.bestMs = Math.min(past.bestMs, tookMs);
    past.seenAt = now;
    past.node = check.definition.echo && check.node !== this.self ? check.node : undefined;
    this.pasts.set(key, past);

    const waitedMs = tookMs - (success.ownDelayMs ?? 0);
    if (waitedMs < floorMs || success.untimed) return undefined;
    const usualMs = this.usualMs(check);
    return waitedMs > SLOW.factor * usualMs + floorMs ? { worstMs: waitedMs, usualMs } : undefined;
  }

  /** 0 if nothing is known. */
  usualMs(check: Check): number {
    const ownMs = this.pasts.get(keyOf(check))?.bestMs;
    const roundTrips = check.protocol === 'https' ? SLOW.requestRoundTrips : 1;
    const all = [...this.pasts.values()].filter(({ node }) => node !== undefined);
    if (check.node === undefined) {
      // Behind a VIP, a balancer or a cache, the best time is that of the nearest backend, and the next may be far.
      const farthestMs = Math.max(0, ...all.map(({ bestMs }) => bestMs));
      return Math.max(ownMs ?? 0, SLOW.requestRoundTrips * farthestMs);
    }
    // Nodes with no zone may be continents apart.
    const zone = this.zones.get(check.node);
    const alike = all.filter(({ node = '' }) => zone && this.zones.get(node) === zone).map(({ bestMs }) => bestMs);
    const typicalMs = alike.sort((a, b) => a - b)[(alike.length - 1) >> 1];
    return typicalMs === undefined ? (ownMs ?? 0) : Math.min(ownMs ?? Infinity, roundTrips * typicalMs);
  }

  forgetOld(now: number): void {
    for (const [key, { seenAt, node }] of this.pasts) {
      if (now - seenAt > MEMORY_MS || (node !== undefined && !this.zones.has(node))) this.pasts.delete(key);
    }
  }
}
