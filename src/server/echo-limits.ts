import type { Socket } from 'node:net';
import { TokenBucket } from '../engine/schedule/token-bucket.ts';

export const ECHO_LIMITS = {
  /** For each source address, over TCP and UDP each. A peer sends up to about 100 in an outage. */
  requestsPerSecond: 300,
  /** Covers what a peer queued while this agent was paused for 10 s. */
  requestBurst: 1500,
  /** Sources whose rate is remembered. */
  sources: 4096,
  connectionsPerSource: 128,
  /** Past this, the oldest makes room: a peer's connection lives for a millisecond. */
  connections: 512,
  /** From the accept to the close. */
  connectionMs: 5000,
  /** While the agent is paused its kernel goes on accepting, which tells its peers that the network is fine. */
  backlog: 4096,
  /** Asked of the kernel for each UDP socket; it may grant less. */
  receiveBufferBytes: 1 << 20,
} as const;

/** A token bucket for each source. There is no shared one, which a single source could drain. */
export class SourceRates {
  private readonly buckets = new Map<string, TokenBucket>();

  admit(source: string, now = performance.now()): boolean {
    const { requestsPerSecond, requestBurst, sources } = ECHO_LIMITS;
    let bucket = this.buckets.get(source);
    if (!bucket) {
      // Forgetting errs on the side of answering, so forged sources cannot lock a peer out.
      if (this.buckets.size >= sources) this.buckets.clear();
      this.buckets.set(source, (bucket = new TokenBucket({ perSecond: requestsPerSecond, burst: requestBurst })));
    }
    if (!bucket.has(now)) return false;
    bucket.take();
    return true;
  }
}

/** The open connections. */
export class EchoConnections {
  /** Oldest first. A Map would be quicker to search, but its old tables keep closed sockets in memory. */
  private readonly open: { socket: Socket; source: string; dueAt: number }[] = [];
  private timer: NodeJS.Timeout | undefined;

  admit(socket: Socket, source: string): boolean {
    const { connections, connectionsPerSource, connectionMs } = ECHO_LIMITS;
    const fromSource = this.open.reduce((count, entry) => count + Number(entry.source === source), 0);
    if (fromSource >= connectionsPerSource) return false;
    if (this.open.length >= connections) this.drop(this.open[0]!.socket);
    this.open.push({ socket, source, dueAt: performance.now() + connectionMs });
    if (!this.timer) this.awaitOldest();
    return true;
  }

  drop(socket: Socket): void {
    socket.destroy();
    this.release(socket);
  }

  /** Stops counting and timing it, and leaves it open. */
  release(socket: Socket): void {
    const index = this.open.findIndex((entry) => entry.socket === socket);
    if (index >= 0) this.open.splice(index, 1);
  }

  dropAll(): void {
    this.dropDue(Infinity);
  }

  private awaitOldest(): void {
    clearTimeout(this.timer);
    const [oldest] = this.open;
    // After a pause, a request that is already here is read before its connection is dropped.
    const expire = (): void => void setImmediate((asOf: number) => this.dropDue(asOf), performance.now());
    this.timer = oldest && setTimeout(expire, Math.ceil(oldest.dueAt - performance.now()));
  }

  private dropDue(asOf: number): void {
    for (const { socket } of this.open.filter(({ dueAt }) => dueAt <= asOf)) this.drop(socket);
    this.awaitOldest();
  }
}
