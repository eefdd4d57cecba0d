// Watches the peers while their checks run at the calm speed. A heartbeat decides nothing and counts in no ratio: its
// flow is old, so it passes firewalls that stop a new one, and a busy peer answers it late. It only sets off fresh probes.
import type { Check } from '../engine/check.ts';
import { SLOW } from '../engine/thresholds.ts';
import type { SendHeartbeat } from '../net/heartbeat.ts';
import { saysLeaving, saysSuspects } from '../peers/news.ts';
import { groupBy } from '../util/groups.ts';
import { untilNext } from '../util/whole-seconds.ts';

const LEAST_BEAT_MS = 500;
/** Every peer gets a heartbeat within so many beats, which is before one that leaves has stopped answering. */
const BEATS_IN_LAP = 9;
const BEATS_IN_INTERVAL = 10;
const LEAST_IN_BEAT = 2;
/** With no reply by then, on top of two slow round trips, fresh probes start. So they are under way when it counts as lost. */
const OVERDUE_MS = 120;
const LOST_MS = 950;
/** At each reply. */
const WORST_FADES = 0.9;
/** A flow that loses so many in a row watches nothing any more. */
const DEAD_AFTER = 2;
/** So many lost or slow heartbeats within this time call for the fast speed. One is lost by chance. */
const ALARM = { lost: 2, slow: 3, withinMs: 12_000 };
/** Peers that are short of CPU are slow all day, and must not keep the agent busy too. */
const SLOW_ALARM_GAP_MS = 600_000;
/** Between the fresh probes that heartbeats set off for one check. */
const PROMPT_GAP_MS = 400;

export interface HeartbeatOptions {
  fastIntervalMs: number;
  send: SendHeartbeat;
  /** Asks for one extra probe, unless the check has had one within `gapMs`. False if none is sent. */
  prompt(id: string, gapMs: number): boolean;
  /** Asks for the fast speed. */
  onAlarm(): void;
}

/** The heartbeats to one address of one peer. */
interface Flow {
  /** Its echoes, of which there is at least one. */
  checks: [Check, ...Check[]];
  bestMs: number;
  /** Of late. */
  worstMs: number;
  /** Infinite until the first reply. */
  lostInRow: number;
  /** `isSteady`: it has answered its last heartbeat since the plan was made, and is not leaving. */
  peer: { flows: Flow[]; news?: number; isSteady?: boolean };
}

interface Beat {
  flow: Flow;
  sentAt: number;
  isAnswered: boolean;
  isOverdue: boolean;
}

export class Heartbeats {
  private readonly options: HeartbeatOptions;
  private readonly beatMs: number;
  /** By the `id` of each of its checks. */
  private flows = new Map<string, Flow>();
  private peers: Flow['peer'][] = [];
  private step = Math.floor(Math.random() * 2 ** 16);
  private awaited: Beat[] = [];
  private readonly lostAt: number[] = [];
  private readonly slowAt: number[] = [];
  private slowAlarmAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;
  private deadline: NodeJS.Timeout | undefined;

  constructor(options: HeartbeatOptions) {
    this.options = options;
    this.beatMs = LEAST_BEAT_MS * Math.ceil(options.fastIntervalMs / BEATS_IN_INTERVAL / LEAST_BEAT_MS);
  }

  /** Takes the echoes to other agents. A peer that stays keeps what is known of it. */
  follow(echoes: Check[]): void {
    const before = this.flows;
    this.flows = new Map();
    this.peers = groupBy(echoes, ({ node, toPod }) => `${node} ${toPod}`).map((ofPeer) => {
      const peer: Flow['peer'] = { flows: [], news: before.get(ofPeer[0].id)?.peer.news };
      for (const checks of groupBy(ofPeer, ({ address }) => address)) {
        const known = before.get(checks[0].id) ?? { bestMs: Infinity, worstMs: 0, lostInRow: Infinity };
        const flow = Object.assign(known, { checks, peer });
        peer.flows.push(flow);
        for (const { id } of checks) this.flows.set(id, flow);
      }
      return peer;
    });
    this.timer ??= setTimeout(this.beat, untilNext(this.beatMs, Date.now()));
  }

  /** Where heartbeats get no reply, as where UDP is closed, the TCP echo must keep watch in their place. */
  leavesWatchTo({ id, protocol }: Check): boolean {
    return protocol === 'tcp' && (this.flows.get(id)?.lostInRow ?? 0) >= DEAD_AFTER;
  }

  /** Every version that answers heartbeats takes them. An agent that goes may be replaced by one that does not. */
  takesShortEchoes({ id }: Check): boolean {
    return this.flows.get(id)?.peer.isSteady === true;
  }

  stop(): void {
    clearTimeout(this.timer);
    clearTimeout(this.deadline);
    this.awaited = [];
  }

  /** All agents beat at once, by the wall clock. So one waking sends this agent's heartbeats and answers its peers'. */
  private readonly beat = (): void => {
    this.timer = setTimeout(this.beat, untilNext(this.beatMs, Date.now()));
    // After a pause of this process, the replies have not been read yet.
    if (this.awaited.some(({ isAnswered }) => !isAnswered)) setImmediate(this.review);
    else this.awaited = [];
    const { length } = this.peers;
    const count = Math.min(length, Math.max(LEAST_IN_BEAT, Math.ceil(length / BEATS_IN_LAP)));
    for (let sent = 0; sent < count; sent++, this.step++) {
      // Neighbours in the lap take different families, and each lap takes the other.
      const [lap, place] = [Math.floor(this.step / length), this.step % length];
      const { flows = [] } = this.peers[place] ?? {};
      const flow = flows[(lap + place) % flows.length];
      if (flow) this.send(flow);
    }
    const waits = this.awaited.filter(isWatched).map(({ flow }) => overdueMs(flow));
    clearTimeout(this.deadline);
    // Replies that came during a pause of this process are read before the check.
    if (waits.length > 0) this.deadline = setTimeout(() => setImmediate(this.review), Math.max(...waits) + 1);
  };

  private send(flow: Flow): void {
    const beat: Beat = { flow, sentAt: performance.now(), isAnswered: false, isOverdue: false };
    this.awaited.push(beat);
    this.options.send(flow.checks[0], (news) => {
      beat.isAnswered = true;
      if (!this.awaited.some(isWatched)) clearTimeout(this.deadline);
      this.hear(flow, news, performance.now() - beat.sentAt);
    });
  }

  private readonly review = (): void => {
    const now = performance.now();
    this.awaited = this.awaited.filter((beat) => {
      const { flow, sentAt, isAnswered } = beat;
      if (isAnswered) return false;
      flow.peer.isSteady = false;
      if (isWatched(beat) && now - sentAt >= overdueMs(flow)) {
        beat.isOverdue = true;
        for (const { id } of flow.checks) this.options.prompt(id, PROMPT_GAP_MS);
      }
      if (now - sentAt < LOST_MS) return true;
      if (flow.lostInRow++ < DEAD_AFTER && isFrequent(this.lostAt, ALARM.lost, now)) this.options.onAlarm();
      return false;
    });
  };

  private hear(flow: Flow, news: number, tookMs: number): void {
    const now = performance.now();
    const { peer, checks } = flow;
    const isBack = flow.lostInRow >= DEAD_AFTER && flow.bestMs < Infinity;
    if (isBack) for (const { id } of checks) this.options.prompt(id, PROMPT_GAP_MS);
    peer.isSteady = !saysLeaving(news);
    flow.lostInRow = 0;
    flow.bestMs = Math.min(flow.bestMs, tookMs);
    flow.worstMs = Math.max(flow.worstMs * WORST_FADES, tookMs);

    const isSlow = tookMs > SLOW.factor * flow.bestMs + SLOW.networkFloorMs;
    if (isSlow && isFrequent(this.slowAt, ALARM.slow, now) && now - this.slowAlarmAt > SLOW_ALARM_GAP_MS) {
      this.slowAlarmAt = now;
      this.options.onAlarm();
    }

    if (news === peer.news) return;
    // A fault that heartbeats pass through may be this agent's too.
    if (saysSuspects(news) && !saysSuspects(peer.news ?? 0)) this.options.onAlarm();
    if (this.options.prompt(checks[0].id, 0)) peer.news = news;
  }
}

const overdueMs = ({ worstMs }: Flow): number => Math.min(Math.ceil(2 * worstMs) + OVERDUE_MS, LOST_MS);

const isWatched = ({ flow, isAnswered, isOverdue }: Beat): boolean =>
  !isAnswered && !isOverdue && flow.lostInRow < DEAD_AFTER;

/** Adds `now` to the latest times, and tells whether that makes `count` within the alarm's time. */
function isFrequent(times: number[], count: number, now: number): boolean {
  if (times.push(now) > count) times.shift();
  return times.length === count && now - (times[0] ?? now) < ALARM.withinMs;
}
