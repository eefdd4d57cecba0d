import type { Handshake, HandshakeSource } from '../model/handshake.ts';
import { FairShare } from './fair-share.ts';
import { HandshakeTracker, type NodeView } from './handshake-tracker.ts';
import { LoadMeter, type DeviceCounters } from './load-meter.ts';
import { RING_FRAMES, type PacketSocket } from './packet-socket.ts';
import { Packet } from './packet.ts';
import { samplingFor, type Sampling } from './sampling.ts';

export type Tap = Pick<PacketSocket, 'listen' | 'park' | 'read' | 'dropped' | 'close'>;

export interface CaptureOptions {
  /** By the size of their sample. */
  taps: Map<number, Tap>;
  node: NodeView & { refresh(): void };
  readCounters: () => DeviceCounters;
  /** It has stopped for good. */
  onError: (error: unknown) => void;
}

/** A window takes new requests for this long, and then lasts until it knows how they ended. */
const WINDOW_MS = 2000;
/** Only this much of the time before a rest counts towards it, since the rest may follow hours of calm. */
const LONGEST_WINDOW_MS = 7500;
const READ_GAP_MS = { least: 15, most: 500 };
/** The next read is timed to find the ring this full, which leaves room for a burst. */
const RING_SHARE = 0.3;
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
      const startedAt = performance.now();
      await this.follow(tap, oneIn, startedAt);
      await tap.park();
      await this.rest(Math.min(performance.now() - startedAt, LONGEST_WINDOW_MS));
    }
  }

  /** Returns once the sampling calls for a rest or for another socket, and no attempt is open. */
  private async follow(tap: Tap, oneIn: number, startedAt: number): Promise<void> {
    const { tracker, packet } = this;
    const take = (): void => tracker.take(packet);
    let [readAt, settledAt] = [startedAt, startedAt];
    [tracker.from, tracker.until] = [startedAt, Infinity];
    while (tracker.until === Infinity || tracker.size > 0) {
      await this.sleep(this.readGapMs);
      if (this.isStopped) return;
      // Taken before the read, so that a stall in between cannot hide an answer.
      const now = performance.now();
      const frames = tap.read(packet, take);
      const dropped = frames > RING_FRAMES / 2 ? tap.dropped() : 0;
      if (dropped > 0) {
        tracker.forgetOpen();
        tracker.from = performance.now();
      }
      this.meter.countFrames((frames + dropped) * oneIn, now - readAt);
      this.timeNextRead(frames + dropped, now - readAt);
      readAt = now;
      if (dropped === 0 && now - settledAt < SETTLE_GAP_MS) continue;
      settledAt = now;
      this.review(now, dropped === 0 && tracker.until === Infinity ? 1 / oneIn : 0);
      const isContinuous = this.sampling.duty === 1;
      tracker.settle(now, isContinuous, this.report);
      if (this.sampling.oneIn !== oneIn || (!isContinuous && now - startedAt >= WINDOW_MS))
        tracker.until = Math.min(tracker.until, now);
    }
  }

  private async rest(listenedMs: number): Promise<void> {
    const startedAt = performance.now();
    // Else the windows could keep in step with a client's timer, and always miss it.
    const jitter = 0.85 + 0.3 * Math.random();
    while (!this.isStopped) {
      const leftMs = startedAt + jitter * listenedMs * (1 / this.sampling.duty - 1) - performance.now();
      if (leftMs <= 0) return;
      await this.sleep(Math.min(leftMs, REST_STEP_MS));
      this.review(performance.now(), 0);
    }
  }

  /** It hurries at once, and slows down by degrees. */
  private timeNextRead(frames: number, elapsedMs: number): void {
    const fittingMs = (elapsedMs * RING_SHARE * RING_FRAMES) / Math.max(1, frames);
    this.readGapMs = Math.max(READ_GAP_MS.least, Math.min(fittingMs, 1.25 * this.readGapMs, READ_GAP_MS.most));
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
