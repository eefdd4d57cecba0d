import type { Handshake, HandshakeSource } from '../model/handshake.ts';
import { untilNext } from '../util/whole-seconds.ts';
import { FairShare } from './fair-share.ts';
import { HandshakeTracker, type NodeView } from './handshake-tracker.ts';
import { LoadMeter, type DeviceCounters } from './load-meter.ts';
import type { PacketSocket } from './packet-socket.ts';
import { Packet } from './packet.ts';
import { samplingFor, type Sampling } from './sampling.ts';
import { WAIT_MS } from './trail.ts';

export type Tap = Pick<PacketSocket, 'capacity' | 'listen' | 'park' | 'read' | 'dropped' | 'close'>;

export interface CaptureOptions {
  /** By the size of their sample. */
  taps: Map<number, Tap>;
  node: NodeView & { refresh(): void };
  readCounters: () => DeviceCounters;
  /** It has stopped for good. */
  onError: (error: unknown) => void;
}

/** A window takes new requests for its share of `periodMs`, and then lasts until it knows how they ended. */
const WINDOW = { periodMs: 20_000, queriesEndSoonerMs: 1000 };
const READ_GAP_MS = { least: 10, most: 500 };
/** The next read is timed to find the ring this full, which leaves room for a burst. */
const RING_SHARE = 0.25;
const SETTLE_GAP_MS = 200;
const REST_STEP_MS = 1000;
const REFRESH_MS = 60_000;
const SHARE_OVER_MS = 60_000;

/** Listens to as much of the node's traffic as it can afford, from its construction until `stop`. */
export class Capture implements HandshakeSource {
  onHandshake: (handshake: Handshake) => void = () => {};
  private readonly options: CaptureOptions;
  private readonly packet = new Packet();
  private readonly meter: LoadMeter;
  private readonly fairShare: FairShare;
  private readonly tracker: HandshakeTracker;
  private sampling: Sampling;
  private isClose = false;
  private isStopped = false;
  private wake = (): void => {};
  private readAt = 0;
  private readGapMs = READ_GAP_MS.least;
  private refreshedAt = performance.now();
  /** Sums that fade with time. */
  private readonly recent = { at: performance.now(), ms: 0, seenMs: 0, reported: 0, weight: 0 };

  constructor(options: CaptureOptions) {
    this.options = options;
    this.meter = new LoadMeter(options.readCounters);
    this.sampling = samplingFor(this.meter, false);
    this.fairShare = new FairShare(this.sampling.attemptsASecond);
    this.tracker = new HandshakeTracker(options.node, this.fairShare);
    this.run()
      .catch(options.onError)
      .finally(() => options.taps.forEach((tap) => tap.close()));
  }

  share(): number {
    const { ms, seenMs, reported, weight } = this.recent;
    return (ms > 0 ? seenMs / ms : 1) * (weight > 0 ? reported / weight : 1);
  }

  listenClosely(isWanted: boolean): void {
    this.isClose = isWanted;
  }

  stop(): void {
    this.isStopped = true;
    this.wake();
  }

  private async run(): Promise<void> {
    while (!this.isStopped) {
      const { oneIn } = this.sampling;
      const tap = this.options.taps.get(oneIn);
      if (!tap) throw new Error(`no socket takes one handshake in ${oneIn}`);
      await tap.listen();
      const limitedSince = await this.follow(tap, oneIn);
      await tap.park();
      await this.rest(performance.now() - limitedSince);
    }
  }

  /**
   * Returns once the sampling calls for a rest or for another socket, and no handshake is open. It gives the time since
   * when it could not afford to listen without a rest.
   */
  private async follow(tap: Tap, oneIn: number): Promise<number> {
    const { tracker } = this;
    const { until } = tracker;
    this.readAt = tracker.from = performance.now();
    until.tcp = until.udp = Infinity;
    let [settledAt, limitedSince] = [this.readAt, this.readAt];
    while (until.tcp === Infinity || tracker.size > 0) {
      // On a quiet node it reads when the process wakes for its heartbeats anyway.
      await this.sleep(this.readGapMs < READ_GAP_MS.most ? this.readGapMs : untilNext(READ_GAP_MS.most, Date.now()));
      if (this.isStopped) break;
      const isWhole = this.read(tap, oneIn);
      const now = this.readAt;
      if (isWhole && now - settledAt < SETTLE_GAP_MS) continue;
      settledAt = now;
      this.review(now, isWhole && until.tcp === Infinity ? 1 / oneIn : 0);
      const { duty } = this.sampling;
      tracker.settle(now, duty === 1, this.report);
      if (duty === 1) limitedSince = now;
      const leftMs = limitedSince + duty * WINDOW.periodMs - now;
      const mustChange = this.sampling.oneIn !== oneIn && (duty === 1 || !isWhole);
      if (mustChange || leftMs < WINDOW.queriesEndSoonerMs) until.udp = Math.min(until.udp, now);
      // While a query keeps the window open, there is time for more connects.
      const isOver = until.udp <= now && (duty === 1 || leftMs <= 0) && !tracker.awaitsQueryAt(now + WAIT_MS.repeat);
      if (mustChange || isOver) until.tcp = Math.min(until.tcp, now);
    }
    return limitedSince;
  }

  /** False if packets were missed. */
  private read(tap: Tap, oneIn: number): boolean {
    // Taken before the read, so that a stall in between cannot hide an answer.
    const now = performance.now();
    const elapsedMs = now - this.readAt;
    this.readAt = now;
    const frames = tap.read(this.packet, this.take);
    const dropped = tap.dropped();
    if (dropped > 0) {
      this.tracker.forgetOpen();
      this.tracker.from = performance.now();
    }
    this.meter.countFrames((frames + dropped) * oneIn, elapsedMs, dropped > 0);
    // It hurries at once, and slows down by degrees.
    const fittingMs = (elapsedMs * RING_SHARE * tap.capacity) / Math.max(1, frames + dropped);
    this.readGapMs = Math.max(READ_GAP_MS.least, Math.min(fittingMs, 1.25 * this.readGapMs, READ_GAP_MS.most));
    return dropped === 0;
  }

  private async rest(listenedMs: number): Promise<void> {
    const startedAt = performance.now();
    // Else the windows could keep in step with a client's timer, and always miss it.
    const jitter = 0.85 + 0.3 * Math.random();
    while (!this.isStopped) {
      const leftMs = startedAt + jitter * listenedMs * (1 / this.sampling.duty - 1) - performance.now();
      if (leftMs <= 0) return;
      await this.sleep(Math.min(leftMs, untilNext(REST_STEP_MS)));
      this.review(performance.now(), 0);
    }
  }

  /** `seen` is the share of new requests that the socket has passed since the last call. */
  private review(now: number, seen: number): void {
    this.meter.countPackets(now);
    this.sampling = samplingFor(this.meter, this.isClose, this.sampling.oneIn);
    this.fairShare.budget = this.sampling.attemptsASecond;
    if (now - this.refreshedAt > REFRESH_MS) {
      this.options.node.refresh();
      this.refreshedAt = now;
    }
    const { recent } = this;
    const elapsedMs = now - recent.at;
    const kept = Math.exp(-elapsedMs / SHARE_OVER_MS);
    recent.at = now;
    recent.ms = recent.ms * kept + elapsedMs;
    recent.seenMs = recent.seenMs * kept + elapsedMs * seen;
    recent.reported *= kept;
    recent.weight *= kept;
  }

  private readonly take = (): void => this.tracker.take(this.packet);

  private readonly report = (handshake: Handshake): void => {
    this.recent.reported++;
    this.recent.weight += handshake.weight ?? 1;
    this.onHandshake(handshake);
  };

  private sleep(ms: number): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve;
      setTimeout(resolve, ms).unref();
    });
  }
}
