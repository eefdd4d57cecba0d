import type { TrafficLoad } from './sampling.ts';

/** Of every device, as /proc/net/dev has them. */
export type DeviceCounters = Map<string, { received: number; sent: number }>;

/** Reading the counters takes longer with each device. */
const COUNTERS_GAP_MS = { least: 4000, perDevice: 80 };
const FRAMES_OVER_MS = 1000;
/** A flood that pauses is expected back. */
const DECAY = 0.8;
/** A full ring shows that the agent cannot keep up, whatever the rate. */
const OVERFLOW_WEIGHT = 1.5;

/** Measures how busy the node is. */
export class LoadMeter implements TrafficLoad {
  packets = 0;
  frames = 0;
  private readonly readCounters: () => DeviceCounters;
  private counters: DeviceCounters = new Map();
  private countedAt = -Infinity;
  private recentFrames = 0;
  private recentMs = 0;

  constructor(readCounters: () => DeviceCounters) {
    this.readCounters = readCounters;
  }

  /** It may be called at any rate. */
  countPackets(now: number): void {
    const elapsedMs = now - this.countedAt;
    if (elapsedMs < Math.max(COUNTERS_GAP_MS.least, this.counters.size * COUNTERS_GAP_MS.perDevice)) return;
    const counters = this.readCounters();
    let packets = 0;
    for (const [name, { received, sent }] of counters) {
      const before = this.counters.get(name);
      if (before) packets += Math.max(0, received + sent - before.received - before.sent);
    }
    this.packets = (1000 * packets) / elapsedMs;
    this.counters = counters;
    this.countedAt = now;
  }

  countFrames(frames: number, elapsedMs: number, hasOverflowed: boolean): void {
    this.recentFrames += frames;
    this.recentMs += elapsedMs;
    if (this.recentMs < FRAMES_OVER_MS && !hasOverflowed) return;
    const rate = (1000 * this.recentFrames) / Math.max(1, this.recentMs);
    this.frames = Math.max(hasOverflowed ? OVERFLOW_WEIGHT * rate : rate, this.frames * DECAY);
    this.recentFrames = this.recentMs = 0;
  }
}
