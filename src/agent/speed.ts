import type { Check } from '../engine/check.ts';
import type { Results } from '../engine/results/results.ts';
import type { Scheduler } from '../engine/schedule/scheduler.ts';
import { isEchoProbe } from '../model/check.ts';
import type { SendHeartbeat } from '../net/heartbeat.ts';
import { Heartbeats } from './heartbeats.ts';

/** Fast intervals for which a doubt keeps the fast speed up, and those that a new agent needs to learn what is usual. */
const FAST_FOR = { doubt: 2.5, start: 6 };

/** Chooses between the checks' two speeds: see engine/plan/intervals.ts. */
export class Speed {
  private isTroubled = false;
  private fastUntil = Infinity;
  private calmAt = -Infinity;
  private watched: string[] = [];
  private readonly heartbeats: Heartbeats;
  private readonly scheduler: Scheduler;
  private readonly results: Results;
  private readonly fastIntervalMs: number;

  constructor(scheduler: Scheduler, results: Results, fastIntervalMs: number, send: SendHeartbeat) {
    this.scheduler = scheduler;
    this.results = results;
    this.fastIntervalMs = fastIntervalMs;
    this.heartbeats = new Heartbeats({
      fastIntervalMs,
      send,
      prompt: (id, gapMs) => scheduler.prompt(id, gapMs),
      onAlarm: () => this.raise(),
    });
  }

  /** Until the first call it keeps the fast speed. `watched` are the nodes that diagnosis wants a close look at. */
  follow(checks: Check[], watched: string[]): void {
    if (this.fastUntil === Infinity) this.fastUntil = performance.now() + FAST_FOR.start * this.fastIntervalMs;
    this.watched = watched;
    this.heartbeats.follow(checks.filter((check) => this.isEchoToPeer(check)));
  }

  /** The fast speed holds while diagnosis has work to do. */
  setTroubled(isTroubled: boolean): void {
    // One lost probe is enough for that, and is not worth the costly checks.
    if (isTroubled && this.isCalm()) this.scheduler.catchUp(this.fastIntervalMs);
    if (this.isCalm()) this.calmAt = performance.now();
    this.isTroubled = isTroubled;
  }

  /** Something may be wrong. Every check runs at its fast speed for long enough to tell. */
  raise(): void {
    const now = performance.now();
    if (now > this.fastUntil) this.scheduler.catchUp();
    this.fastUntil = Math.max(this.fastUntil, now + FAST_FOR.doubt * this.fastIntervalMs);
  }

  isCalm(): boolean {
    return !this.isTroubled && performance.now() > this.fastUntil;
  }

  /** For so long that every peer has been probed since. */
  hasBeenFast(): boolean {
    return !this.isCalm() && performance.now() - this.calmAt > 2 * this.fastIntervalMs;
  }

  isCalmFor(check: Check): boolean {
    const wasSlow = this.results.series.get(check.id)?.attempts.at(-1)?.slow;
    const isWatched = this.watched.includes(check.node ?? '');
    return this.isCalm() && !wasSlow && !isWatched && !this.heartbeats.leavesWatchTo(check);
  }

  /** While anything looks wrong, echoes have the size that every version takes. */
  maySendShortEcho(check: Check): boolean {
    return this.isCalm() && this.heartbeats.takesShortEchoes(check);
  }

  stop(): void {
    this.heartbeats.stop();
  }

  private isEchoToPeer({ probe, use, definition }: Check): boolean {
    const { node, variant } = this.results.self;
    if (!definition.echo || !isEchoProbe(probe) || use !== 'ratio') return false;
    return probe.expect.node !== node || probe.expect.variant !== variant;
  }
}
