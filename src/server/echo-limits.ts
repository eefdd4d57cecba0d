import type { Socket } from 'node:net';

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
  private readonly buckets = new Map<string, { tokens: number; at: number }>();

  admit(source: string, now = performance.now()): boolean {
    const { requestsPerSecond, requestBurst, sources } = ECHO_LIMITS;
    let bucket = this.buckets.get(source);
    if (!bucket) {
      // Forgetting errs on the side of answering, so forged sources cannot lock a peer out.
      if (this.buckets.size >= sources) this.buckets.clear();
      this.buckets.set(source, (bucket = { tokens: requestBurst, at: now }));
    }
    bucket.tokens = Math.min(requestBurst, bucket.tokens + ((now - bucket.at) * requestsPerSecond) / 1000);
    bucket.at = now;
    if (bucket.tokens < 1) return false;
    bucket.tokens--;
    return true;
  }
}

/** The open connections, oldest first. */
export class Connections {
  private readonly open = new Map<Socket, { source: string; timer: NodeJS.Timeout }>();
  private readonly perSource = new Map<string, number>();

  admit(socket: Socket, source: string): boolean {
    if ((this.perSource.get(source) ?? 0) >= ECHO_LIMITS.connectionsPerSource) return false;
    if (this.open.size >= ECHO_LIMITS.connections) {
      const [oldest] = this.open.keys();
      if (oldest) this.drop(oldest);
    }
    // After a pause, a request that is already here is read before its connection is dropped.
    const timer = setTimeout(() => setImmediate(() => this.drop(socket)), ECHO_LIMITS.connectionMs);
    this.open.set(socket, { source, timer });
    this.perSource.set(source, (this.perSource.get(source) ?? 0) + 1);
    return true;
  }

  drop(socket: Socket): void {
    socket.destroy();
    this.release(socket);
  }

  /** Stops counting and timing it, and leaves it open. */
  release(socket: Socket): void {
    const entry = this.open.get(socket);
    if (!entry) return;
    this.open.delete(socket);
    clearTimeout(entry.timer);
    const left = (this.perSource.get(entry.source) ?? 1) - 1;
    if (left > 0) this.perSource.set(entry.source, left);
    else this.perSource.delete(entry.source);
  }

  dropAll(): void {
    for (const socket of this.open.keys()) this.drop(socket);
  }
}
